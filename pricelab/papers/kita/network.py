"""Kita et al.'s two Bayesian networks: past states in, the most probable state of today out."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pricelab.choices import chosen
from pricelab.errors import InputError, one_of
from pricelab.options import DEFAULTS, Options
from pricelab.papers.kita.counts import Family, combinations, count_table, shares
from pricelab.papers.kita.predictions import mode
from pricelab.papers.kita.searches import Search, search_network, search_parents
from pricelab.papers.kita.states import States
from pricelab.papers.kita.table_scores import k2_score
from pricelab.prices.returns import finite_series, lagged

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork


class Node(NamedTuple):
    """The return (`r`) or the first network's error (`e`), `lag` days before the day predicted."""

    kind: str
    lag: int

    def __str__(self) -> str:
        return f"{self.kind}(t-{self.lag})" if self.lag else f"{self.kind}(t)"


@dataclass(frozen=True, eq=False)
class Layout:
    """A node for today and each of `lags` days before. The second network adds the first, and its errors' states.

    >>> helpers.Layout(helpers.ward_states([-1, 0, 4], 2), lags=2).sizes
    [2, 2, 2]
    """

    states: States
    lags: int = 10
    first: Network | None = None
    error_states: States | None = None

    @cached_property
    def nodes(self) -> list[Node]:
        """In time order: a day's error follows its return, and today comes last."""
        kinds = "re" if self.first else "r"
        return [Node(kind, lag) for lag in range(self.lags, 0, -1) for kind in kinds] + [Node("r", 0)]

    @cached_property
    def sizes(self) -> list[int]:
        return [len(self.states if node.kind == "r" else self.error_states or ()) for node in self.nodes]

    @cached_property
    def kinds(self) -> list[Hashable]:
        return [None if node.kind == "r" else self.error_states for node in self.nodes]

    @property
    def warm_up(self) -> int:
        """The days that pass before every node has a value."""
        return self.lags + (self.first.layout.warm_up if self.first else 0)

    def data(self, returns: ArrayLike) -> np.ndarray:
        """A row of states for each node, and a column for each day after the warm-up."""
        returns = finite_series(returns, "returns")
        if len(returns) <= self.warm_up:
            raise InputError(f"This network needs more than {self.warm_up} returns.")
        by_lag = lagged(self.states.of(returns[self.warm_up - self.lags :]), self.lags)
        if self.first is None or self.error_states is None:
            return by_lag[::-1]
        errors_by_lag = lagged(self.error_states.of(self.first.errors(returns)), self.lags)
        rows = [(by_lag if kind == "r" else errors_by_lag)[lag] for kind, lag in self.nodes]
        return np.array(rows, dtype=np.uint8 if len(returns) > 100_000 else np.intp)  # small, or else quick


@dataclass(frozen=True, eq=False)
class Network:
    """Today's parents, and the training days counted into its table."""

    layout: Layout
    training: np.ndarray
    parents: tuple[int, ...]
    reading: Options | None = None  # None where the parents were given

    @property
    def states(self) -> States:
        return self.layout.states

    @property
    def today(self) -> int:
        return len(self.training) - 1

    def parent_lags(self, kind: str = "r") -> list[int]:
        one_of(kind, "re", "The kind of node")
        nodes = [self.layout.nodes[parent] for parent in self.parents]
        return sorted(node.lag for node in nodes if node.kind == kind)

    @cached_property
    def counts(self) -> np.ndarray:
        return count_table(self.training, self.layout.sizes, self.today, self.parents)

    @property
    def score(self) -> float:
        """ln K2 of today's node."""
        return k2_score(self.counts)

    @cached_property
    def structure(self) -> list[tuple[int, ...]]:
        """The parents of every node. Only today's bear on a prediction, so the rest wait until asked for."""
        past = [found.parents for found in self.searches()[:-1]] if self.reading else [()] * self.today
        return [*past, self.parents]

    def searches(self) -> list[Search]:
        return search_network(self.training, self.layout.sizes, self.reading or DEFAULTS, self.layout.kinds)

    def steps(self) -> pd.DataFrame:
        """The search for today's parents, a row for each candidate tried."""
        family = Family(self.training, self.layout.sizes, self.today, self.layout.kinds)
        found = search_parents(family, self.reading or DEFAULTS)
        names = ["none" if s.candidate is None else str(self.layout.nodes[s.candidate]) for s in found.steps]
        columns = {"score": [s.score for s in found.steps], "kept": [s.kept for s in found.steps]}
        return pd.DataFrame(columns, index=pd.Index(names, name="candidate"))

    def rows(self, returns: ArrayLike) -> np.ndarray:
        """The row of the table that each day after the warm-up falls in, from earlier days alone."""
        return combinations(self.layout.data(returns), self.layout.sizes, self.parents)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """P(today's state | parents), a row for each combination of the parents."""
        return shares(self.counts)

    @cached_property
    def values(self) -> np.ndarray:
        """The return predicted for each combination of the parents."""
        return chosen("predict", (self.reading or DEFAULTS).predict)(self.counts, self.states.centres)

    def predict(self, returns: ArrayLike, preference: ArrayLike | None = None) -> np.ndarray:
        """Each day's predicted return, from the days before it. NaN during the warm-up.

        `preference` lists the states in the order in which they win a tie.
        """
        values = self.values if preference is None else mode(self.counts, self.states.centres, preference)
        return np.concatenate([np.full(self.layout.warm_up, np.nan), values[self.rows(returns)]])

    def errors(self, returns: ArrayLike) -> np.ndarray:
        """Return less prediction, for each day after the warm-up."""
        return (np.asarray(returns) - self.predict(returns))[self.layout.warm_up :]

    def undecided(self, returns: ArrayLike, days: int) -> dict[str, int]:
        """On how many of the last days the table had nothing to say, or tied."""
        rows = self.rows(returns)[-days:]
        counts = self.counts[rows]
        unseen = ~counts.any(axis=1)
        tied = (counts == counts.max(axis=1, keepdims=True)).sum(axis=1) > 1
        return {"never seen": int(unseen.sum()), "tied": int((tied & ~unseen).sum())}

    def to_pgmpy(self) -> DiscreteBayesianNetwork:
        """The whole network as a pgmpy model. Its states are numbered from 1, as in the tables."""
        from pricelab.papers.kita.pgmpy_model import as_pgmpy

        return as_pgmpy(list(map(str, self.layout.nodes)), self.layout.sizes, self.structure, self.training)

    def __repr__(self) -> str:
        parents = ", ".join(str(self.layout.nodes[parent]) for parent in self.parents) or "none"
        return f"Network of {len(self.states)} states; parents of r(t): {parents}"


def given_network(returns: ArrayLike, layout: Layout, lags: Iterable[int], error_lags: Iterable[int] = ()) -> Network:
    """A network whose parents are given, in days ago, and whose table is counted from the returns.

    >>> helpers.given_network([-1, 1] * 9, helpers.Layout(helpers.ward_states([-1, 1], 2)), [1]).counts.tolist()
    [[0, 4], [4, 0]]
    """
    nodes = [Node("r", lag) for lag in lags] + [Node("e", lag) for lag in error_lags]
    names = [str(node) for node in layout.nodes[:-1]]
    parents = {names.index(one_of(str(node), names, "A parent")) for node in nodes}
    return Network(layout, layout.data(returns), tuple(sorted(parents)))
