"""Many days ahead: runs of training days, each over its own scale, are fed back through the scale's averages."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pricelab.forecasting.bars import Bars
from pricelab.forecasting.models.draws import sample_quantiles, shuffled
from pricelab.forecasting.models.scale import Scale, averages_of

RUN = 10  # days drawn in a row, so that shocks keep their habit of following or undoing each other
_DRIFT = 0.6  # of the training mean, which is mostly noise
OWN, USUAL = 0.85, 0.1  # after the first day, a scale is these shares of the averages' own and of the usual one
_LARGEST_INPUT, _LARGEST_SCALE = 8, 1.5  # in scales, and in the largest scale so far: no path may explode
PATHS = 4000


@dataclass(frozen=True, eq=False)
class Ahead:
    """The averages with no weight are left out. The first of the rest is the constant."""

    weights: np.ndarray
    keep: np.ndarray  # the share of each average that stays from one day to the next
    days: np.ndarray  # by training day, in units of its scale: what it adds to each average, and last its shock
    usual: np.ndarray  # each average's mean
    usual_scale: float
    usual_floor: float
    ceiling: float
    drift: float

    @classmethod
    def of(cls, fitted: Scale, rows: pd.DataFrame, bars: Bars, start: int) -> Ahead:
        series, floors = fitted.series(bars, rows), fitted.floors(bars)
        averages = averages_of(series, len(rows))
        scale, returns = fitted.of_averages(averages, floors)[start:-1], bars.returns[start:]
        keep = np.array([1.0, *(0.5 ** (1 / half_life) for _, half_life in series)])
        added = np.array([0 * scale, *(one[start:] / scale for one in series.values())]).clip(max=_LARGEST_INPUT)
        reach = np.abs(returns).max() / np.median(scale)  # a return out of a dead calm is no model for other days
        shocks = (returns / scale).clip(-reach, reach)
        days = np.vstack([(1 - keep)[:, None] * added, shocks - shocks.mean()]).astype(np.float32)
        usual, drift = averages[:, start:-1].mean(axis=1), _DRIFT * float(returns.mean())
        usual_scale, usual_floor = float(scale.mean()), float(floors[start:].mean())
        return cls(fitted.mix, keep, days, usual, usual_scale, usual_floor, _LARGEST_SCALE * float(scale.max()), drift)

    def returns(
        self, averages: np.ndarray, floor: float, days: int, count: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Each day's return on every path, less the drift, from one day's averages and its least possible scale."""
        state = np.tile(averages.astype(np.float32)[:, None], count)
        weights, keep = self.weights.astype(np.float32), self.keep.astype(np.float32)[:, None]
        ceiling = max(self.ceiling, float(self.weights @ averages), floor)
        for day, drawn in enumerate(shuffled(self.days, days, count, rng, RUN)):
            own = (weights @ state).clip(floor, ceiling)
            yield drawn[-1] * (OWN * own + USUAL * self.usual_scale if day else own)
            state *= keep
            state += drawn[:-1] * own

    def widths(self, averages: np.ndarray, floors: np.ndarray, horizon: int) -> np.ndarray:
        """For each column of averages: the mean scale expected over the horizon, times the root of its days."""
        step = np.diag(self.keep) + np.outer(self.days[:-1].mean(axis=1), self.weights)
        step /= max(1, np.abs(np.linalg.eigvals(step[1:, 1:])).max(initial=0))
        later, reach = np.zeros(len(self.weights)), self.weights
        for _ in range(horizon - 1):
            later += (reach := reach @ step)
        first, rest = ((mix[:, None] * averages).sum(axis=0) for mix in (self.weights, later))
        rest = OWN * np.maximum(rest, (horizon - 1) * floors) + USUAL * (horizon - 1) * self.usual_scale
        return (np.maximum(first, floors) + rest) / horizon**0.5

    def shape(self, horizon: int, seed: int) -> np.ndarray:
        """The quantiles of the return over the horizon, in units of its width, as simulated from a usual day."""
        sums = sum(
            self.returns(self.usual, self.usual_floor, horizon, PATHS, np.random.default_rng(seed)), np.zeros(PATHS)
        )
        return sample_quantiles(sums - sums.mean()) / self.widths(
            self.usual[:, None], np.array([self.usual_floor]), horizon
        )
