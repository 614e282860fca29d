"""Networks learned from returns: the search for parents, and the number of states of least AIC."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pricelab.choices import chosen
from pricelab.errors import InputError
from pricelab.options import DEFAULTS, Options
from pricelab.papers.kita.counts import Family, combinations
from pricelab.papers.kita.network import Layout, Network
from pricelab.papers.kita.searches import search_parents
from pricelab.papers.kita.states import States


class Trial(NamedTuple):
    network: Network
    fit: float  # ln of the mean squared error in training

    @property
    def free(self) -> int:
        """The probabilities that its table holds, less one for each row."""
        sizes = self.network.layout.sizes
        return prod(sizes[parent] for parent in self.network.parents) * (sizes[-1] - 1)

    def aic(self, parameters: int) -> float:
        return self.fit + 2 * parameters / self.network.training.shape[1]


class Learner:
    """One layout's training days. Readings that come to the same parents and way of predicting share one network."""

    def __init__(self, returns: ArrayLike, layout: Layout, memory: dict[Hashable, Any] | None = None) -> None:
        data = layout.data(returns)
        self.layout, self.actual = layout, np.asarray(returns)[layout.warm_up :]
        self.family = Family(data, layout.sizes, len(data) - 1, layout.kinds, memory)
        self.count = len(layout.error_states or layout.states)
        self._parents: dict[Hashable, tuple[int, ...]] = {}
        self._trials: dict[Hashable, Trial] = {}

    def learn(self, options: Options) -> Trial:
        if (search := (options.search, options.score)) not in self._parents:
            self._parents[search] = search_parents(self.family, options).parents
        data, parents = self.family.data, self._parents[search]
        if (key := (parents, options.predict)) not in self._trials:
            network = Network(self.layout, data, parents, options)
            errors = self.actual - network.values[combinations(data, self.layout.sizes, parents)]
            fit = math.log(max(np.mean(errors**2), 1e-18))  # a series may be predicted without error
            self._trials[key] = Trial(network, fit)
        return self._trials[key]


def _states_to_try(values: ArrayLike, options: Options, what: str) -> Iterator[States]:
    cutter = chosen("cuts", options.cuts)(values)
    if options.min_states > (most := cutter.most_states):
        raise InputError(f"{options.min_states} states need as many distinct {what}; there are {most}.")
    return (cutter.states(count) for count in options.state_counts if count <= most)


def first_learners(returns: ArrayLike, options: Options) -> Iterator[Learner]:
    return (Learner(returns, Layout(one, options.lags)) for one in _states_to_try(returns, options, "returns"))


def error_learners(
    returns: ArrayLike, first: Network, options: Options, memory: dict[Hashable, Any] | None = None
) -> Iterator[Learner]:
    """Tables of returns alone are the same for every number of error states, and `memory` shares them."""
    tries = _states_to_try(first.errors(returns), options, "errors of the first network")
    return (Learner(returns, Layout(first.states, options.lags, first, states), memory) for states in tries)


@dataclass(frozen=True, eq=False)
class Choice:
    """The network of least AIC, and a row of `table` for each number of states tried."""

    best: Network
    rows: dict[int, tuple[float, float, list[int], list[int]]]

    @classmethod
    def among(cls, learners: Iterable[Learner], options: Options) -> Choice:
        rows, best, least = {}, None, np.inf
        for learner in learners:
            network, _ = trial = learner.learn(options)
            aic = trial.aic(learner.count)
            rows[learner.count] = aic, trial.aic(trial.free), network.parent_lags("r"), network.parent_lags("e")
            if aic < least:
                best, least = network, aic
        assert best is not None
        return cls(best, rows)

    @property
    def table(self) -> pd.DataFrame:
        columns = ["AIC", "AIC counting table cells", "parent lags", "error lags"]
        table = pd.DataFrame(self.rows.values(), pd.Index(self.rows, name="states"), columns)
        return table if self.best.layout.first else table.drop(columns="error lags")


def learn_network(returns: ArrayLike, layout: Layout, search: str = "one-pass") -> Network:
    return Learner(returns, layout).learn(Options(search=search)).network


def choose_network(returns: ArrayLike, options: Options = DEFAULTS) -> Choice:
    """The first network of these percent returns, with the number of states that gives the least AIC.

    >>> helpers.choose_network([-1, 1] * 50).best
    Network of 2 states; parents of r(t): r(t-10)
    """
    return Choice.among(first_learners(returns, options), options)


def choose_error_network(returns: ArrayLike, first: Network, options: Options = DEFAULTS) -> Choice:
    """The second network: the first one's states, and the number of error states of least AIC.

    >>> returns = helpers.log_returns("apple")
    >>> helpers.choose_error_network(returns, helpers.choose_network(returns).best).best.layout.warm_up
    20
    """
    return Choice.among(error_learners(returns, first, options, {}), options)
