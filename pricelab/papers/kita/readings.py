"""The paper's method under every reading of its text, and under some departures from it."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from pricelab.choices import ALLOWED, CHOICES, DEPARTURE, named
from pricelab.options import DEFAULTS, Day, Options, iso_date
from pricelab.papers.kita.baselines import Baselines, NoChange, fit_baselines
from pricelab.papers.kita.learning import Choice, Trial, error_learners, first_learners
from pricelab.papers.kita.network import Network
from pricelab.papers.kita.split import Split, prediction_split
from pricelab.papers.kita.study import Predictor, prices_by
from pricelab.prices.history import Prices, history_of
from pricelab.scores.comparison import best_of_many

type Steps = dict[str, list[str]]  # the choices to cross, for each step
GRID = {step: named(step, ALLOWED, DEPARTURE) for step in CHOICES}
IN_THE_TEXT = {step: named(step, ALLOWED) for step in CHOICES}


def each_reading(options: Options, steps: Steps) -> list[Options]:
    crossed: Iterator[Any] = product(*steps.values())
    return [replace(options, **dict(zip(steps, names, strict=True))) for names in crossed]


def learned(
    train: np.ndarray, options: Options, steps: Steps, errors: bool
) -> Iterator[tuple[Options, Network, Trial]]:
    """Each reading's network, and then its network with errors. Each comes with the first network's trial."""
    for cuts in steps["cuts"]:
        each = each_reading(options, steps | {"cuts": [cuts]})
        for learner in first_learners(train, each[0]):
            sharing: dict[Trial, list[Options]] = {}
            for reading in each:
                sharing.setdefault(trial := learner.learn(reading), []).append(reading)
                yield reading, trial.network, trial
            memory: dict[Hashable, Any] = {}
            for trial, alike in sharing.items() if errors else ():
                seconds = list(error_learners(train, trial.network, alike[0], memory))
                yield from ((reading, Choice.among(seconds, reading).best, trial) for reading in alike)


def absolute_errors(split: Split, model: Predictor) -> np.ndarray:
    return np.abs(prices_by(split, model) - split.close.to_numpy()[-split.test_days :])


def gain(errors: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """In percent, for sizes of error. A rival with no error cannot be beaten."""
    return 100 * (rival - errors) / np.maximum(rival, 1e-12 * errors + 1e-300)


@dataclass(frozen=True, eq=False)
class Grid:
    """A row of `table` and of `errors` for each reading. Errors are absolute, in price, on each test day."""

    table: pd.DataFrame
    errors: np.ndarray
    best_baseline: np.ndarray

    def luck(self, allowed_only: bool = False, seed: int = 0) -> float:
        """The p-value that the best reading beats the best baseline only because so many were tried."""
        rows = self.table["allowed"].to_numpy() | (not allowed_only)
        return best_of_many(self.errors[rows].T, self.best_baseline, seed)


def grid(
    split: Split, baselines: Baselines, options: Options = DEFAULTS, steps: Steps = GRID, errors: bool = True
) -> Grid:
    rows, by_day, scored = [], [], dict[Hashable, np.ndarray]()
    for reading, network, first in learned(split.train.to_numpy(), options, steps, errors):
        layout, count = network.layout, len(network.states)
        if (key := (layout.error_states or layout.states, network.parents, reading.predict)) not in scored:
            scored[key] = absolute_errors(split, network)
        by_day.append(scored[key])
        choices = {step: getattr(reading, step) for step in CHOICES}
        rows.append(
            {"cuts": reading.cuts, "states": count} | choices | {
                "errors": bool(layout.first),
                "allowed": all(name in IN_THE_TEXT[step] for step, name in choices.items()),
                "parents": network.parent_lags(),
                "error_states": len(layout.error_states or ()),
                "error_parents": network.parent_lags("e"),
                "aic": first.aic(count),
                "aic_counting_cells": first.aic(first.free),
            }
        )  # fmt: skip
    table, own = pd.DataFrame(rows), np.array(by_day)
    others = np.array([absolute_errors(split, fit) for fit in baselines.chosen().values()])
    best = others[others.mean(axis=1).argmin()]
    table["mean_error"] = means = own.mean(axis=1)
    table["gain_over_no_change"] = gain(means, absolute_errors(split, NoChange()).mean())
    table["gain_over_baselines"] = gain(means, best.mean())
    table["gain_in_max_error"] = gain(own.max(axis=1), others.max(axis=1).min())
    order = table.sort_values("errors", kind="stable").index
    return Grid(table.loc[order].reset_index(drop=True), own[order], best)


def describe(row: pd.Series) -> str:
    """A reading, by the choices in which it differs from ours."""
    others = [row[step] for step in CHOICES if row[step] != getattr(DEFAULTS, step)]
    return ", ".join([f"{row['states']} states", *others, *["with errors"] * bool(row["errors"])])


def readings(prices: Prices, train_end: Day = None, errors: bool = True, options: Options = DEFAULTS) -> pd.DataFrame:
    """A row for each reading of the second paper. Gains are in percent of the rival's mean error in price.

    Training ends at `train_end`, else as in the prediction study. `errors=False` leaves out the second network.
    `allowed` marks the readings that the text allows, and `attrs["notes"]` lists any rows that were left out.

    >>> table = helpers.readings("apple", train_end="2018-09-28", errors=False)
    >>> len(table), int(table["allowed"].sum())
    (486, 18)
    """
    history = history_of(prices, options)
    options = replace(options, train_end=iso_date(train_end, "train_end")) if train_end else options
    split = prediction_split(history, options)
    table = grid(split, fit_baselines(split.train), options, GRID, errors).table
    table.attrs["notes"] = [] if split.paper else history.cleaned.notes
    return table
