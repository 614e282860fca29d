"""Where other markets' latest returns put the centre of the next day: a regression that follows the recent years."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pricelab.forecasting.bars import Bars
from pricelab.forecasting.models.scale import WARM_UP, past_average, recency
from pricelab.forecasting.others import PLACE, RETURN, markets_in
from pricelab.prices.portfolio_columns import NEXT_DAY_MEAN

_MEMORY, _EVERY = 500, 10  # a day this old counts half; the slopes are renewed after so many days
_CLIP = 6  # times a series' usual size, so that one crash cannot set the slopes
_PRIOR_DAYS = 10  # of no link, that each slope starts from
ODDS = -3.0  # the prior log odds that a market matters


@dataclass(frozen=True, eq=False)
class Shift:
    markets: tuple[str, ...]  # those that matter, in the order found
    evidence: dict[str, float]  # for every market, its ln Bayes factor given those before it

    def predict(self, rows: pd.DataFrame, bars: Bars) -> np.ndarray:
        """For each day, and the day after the last, from earlier days alone. A portfolio brings its own."""
        if not self.markets:
            return rows[NEXT_DAY_MEAN].fillna(0).to_numpy() if NEXT_DAY_MEAN in rows else np.zeros(len(rows))
        raw, x, y = _inputs(rows, bars, self.markets)
        blocks = len(y) // _EVERY
        both = np.vstack([x[:, : blocks * _EVERY], y[: blocks * _EVERY]]).T.reshape(blocks, _EVERY, -1)
        sums = past_average((both.transpose(0, 2, 1) @ both).T, _MEMORY / _EVERY).T
        gram, days = sums[:, :-1, :-1], np.minimum(np.arange(blocks + 1) * _EVERY, 2 * _MEMORY)
        ridge = gram.diagonal(axis1=1, axis2=2) * (_PRIOR_DAYS / (days[:, None] + 1)) + 1e-9
        slopes = np.linalg.solve(gram + ridge[:, :, None] * np.eye(len(x)), sums[:, :-1, -1:])[..., 0]
        return (raw * slopes.repeat(_EVERY, axis=0)[: len(rows)].T).sum(axis=0)


def _inputs(rows: pd.DataFrame, bars: Bars, markets: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The series' last return and where it closed in its range; then the same, and the return before, for each market.

    Then those and the outcome, weighted for the regression.
    """
    latest = np.nan_to_num([np.append(0, bars.returns), *(rows[name + RETURN].to_numpy() for name in markets)])
    places = np.nan_to_num([np.append(0, bars.close_position), *(rows[name + PLACE].to_numpy() for name in markets)])
    usual, returns = past_average(np.abs(latest), 20)[:, 1:] + 1e-9, bars.returns
    latest, places = (part.clip(-_CLIP * usual, _CLIP * usual) for part in (latest, places))
    before = np.column_stack([np.zeros(len(latest)), latest[:, :-1]])
    raw = np.stack([before, latest, places], axis=1).reshape(-1, len(rows))[1:]
    size = np.maximum(usual[0], past_average(np.abs(returns), 250) / 4)[:-1]
    weight = np.where(np.arange(len(size)) < WARM_UP, 0, size > 1e-6) / size
    return raw, raw[:, :-1] * weight, (returns * weight).clip(-_CLIP, _CLIP)


def fit_shift(past: pd.DataFrame, bars: Bars) -> Shift:
    """K2's greedy search, with Schwarz's score: add the market that explains most, while that outweighs the prior."""
    if not (names := markets_in(past)):
        return Shift((), {})
    _, x, y = _inputs(past, bars, names)
    weight = recency(len(y))
    both = np.vstack([x, y])
    gram, days = (both * weight) @ both.T + 1e-9 * np.eye(len(both)), weight.sum()

    def score(chosen: list[str]) -> float:
        at = [0, 1, *(3 * names.index(name) + row for name in chosen for row in (2, 3, 4))]
        left = gram[-1, -1] - gram[-1, at] @ np.linalg.lstsq(gram[np.ix_(at, at)], gram[at, -1])[0]
        return -days / 2 * math.log(max(left, 1e-12)) - 1.5 * len(chosen) * math.log(days)

    chosen, evidence = list[str](), dict[str, float]()
    while waiting := [name for name in names if name not in chosen]:
        evidence |= {name: score([*chosen, name]) - score(chosen) for name in waiting}
        if evidence[best := max(waiting, key=evidence.__getitem__)] + ODDS < 0:
            break
        chosen.append(best)
    return Shift(tuple(chosen), evidence)
