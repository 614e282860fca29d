"""A fitted network handed to pgmpy, which answers any query about it."""

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from pricelab.errors import InputError, one_of
from pricelab.papers.kita.counts import count_table, shares

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # pgmpy warns on import, and prints a local path
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork


def of_tables(
    tables: Mapping[str, tuple[list[str], np.ndarray]], states: Mapping[str, Sequence[float | str]]
) -> DiscreteBayesianNetwork:
    """Each node has its parents, and a row of probabilities for each combination of theirs."""
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(tables)  # or pgmpy would leave out the nodes without an arrow
    for node, (parents, table) in tables.items():
        model.add_edges_from((parent, node) for parent in parents)
        cards, labels = [len(states[parent]) for parent in parents], {one: states[one] for one in (node, *parents)}
        model.add_cpds(TabularCPD(node, len(states[node]), table.T, parents or None, cards or None, state_names=labels))
    return model


def as_pgmpy(
    names: list[str], sizes: list[int], structure: list[tuple[int, ...]], days: np.ndarray
) -> DiscreteBayesianNetwork:
    tables = {
        names[node]: ([names[parent] for parent in parents], shares(count_table(days, sizes, node, parents)))
        for node, parents in enumerate(structure)
    }
    return of_tables(tables, {name: list(range(1, size + 1)) for name, size in zip(names, sizes, strict=True)})


def query(model: DiscreteBayesianNetwork, node: str, evidence: Mapping[str, float | str]) -> pd.Series:
    """P(node | evidence), with every other node summed out (the paper's section 3.4). Its states count from 1.

    >>> helpers.query(helpers.choose_network([-1, 1] * 50).best.to_pgmpy(), "r(t)", {"r(t-10)": 2}).tolist()
    [0.0, 1.0]
    """
    for name, state in evidence.items():
        one_of(name, [other for other in model if other != node], "A given node")
        one_of(state, model.states[name], f"The state of {name}")
    one_of(node, model, "The node")
    inference, given = VariableElimination(model), dict[str, float | str]()
    for name, state in evidence.items():  # pgmpy answers impossible evidence with NaN, or prunes part of it
        distribution = inference.query([name], given, show_progress=False)
        given[name] = state
        if not distribution.values[distribution.state_names[name].index(state)] > 0:
            raise InputError(f"The evidence {given} has probability zero in this network.")
    answer = inference.query([node], evidence, show_progress=False)
    return pd.Series(answer.values, pd.Index(answer.state_names[node], name="state"), name="probability")
