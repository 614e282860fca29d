"""How large tomorrow's return will be: a non-negative mix of moving averages of ranges and losses."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.signal import lfilter

from pricelab.forecasting.bars import Bars
from pricelab.forecasting.others import RANGE, RETURN, markets_in

HALF_LIVES = {"range": (1.5, 5, 20, 120), "loss": (1.5, 5, 20), "absolute return": (60,)}
THEIR_HALF_LIVES = {"range": (0.5, 5), "loss": (0.5, 5)}
WARM_UP = 20  # days before the averages mean anything
_TICK_SHARE = 0.5  # of a move, for a price that hardly ever makes one
_MEMORY = 1500  # a training day this old counts half


def past_average(values: np.ndarray, half_life: float) -> np.ndarray:
    """For each day, and the day after the last, an exponential average of the days before it."""
    keep = 0.5 ** (1 / half_life)
    average = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    average[..., 1:] = lfilter([1 - keep], [1, -keep], values)
    early = average[..., 1 : int(40 * half_life)]
    early /= -np.expm1(np.log(keep) * np.arange(1, early.shape[-1] + 1))  # the weights so far, to sum to 1
    return average


def recency(days: int) -> np.ndarray:
    return np.exp2(np.arange(1 - days, 1) / _MEMORY)


@dataclass(frozen=True, eq=False)
class Inputs:
    """What the scale averages: the series' own ranges and losses, and those of any other markets."""

    range_ratio: float
    markets: dict[str, float]  # each one's ratio of our size to its range

    @classmethod
    def of(cls, bars: Bars, rows: pd.DataFrame) -> Inputs:
        size = np.abs(bars.returns)

        def ratio(ranges: np.ndarray) -> float:
            real = ranges > 0
            return float(size[real].sum() / ranges[real].sum()) if real.sum() > 50 else 0.0

        markets = {name: ratio(rows[name + RANGE].to_numpy()[1:]) for name in markets_in(rows)}
        # With too few ranges to measure it, the ratio is Brownian motion's.
        return cls(ratio(bars.true_range) or 0.5, {name: own for name, own in markets.items() if own})

    def series(self, bars: Bars, rows: pd.DataFrame) -> dict[tuple[str, float], np.ndarray]:
        """By name and half-life. Where a market has nothing new, the series' own day stands in."""
        own = {
            "range": bars.sizes(self.range_ratio),
            "loss": np.maximum(-bars.returns, 0),
            "absolute return": np.abs(bars.returns),
        }
        found = {(kind, days): own[kind] for kind, lives in HALF_LIVES.items() for days in lives}
        for name, ratio in self.markets.items():
            ranges, returns = (ratio * rows[name + part].to_numpy()[1:] for part in (RANGE, RETURN))
            theirs = {"range": ranges, "loss": np.maximum(-2 * returns, 0)}
            for kind, lives in THEIR_HALF_LIVES.items():
                filled = np.where(np.isnan(ranges), own[kind], theirs[kind])
                found |= {(f"{name}'s {kind}", days): filled for days in lives}
        return found


def averages_of(series: dict[tuple[str, float], np.ndarray], rows: int) -> np.ndarray:
    """A row of ones, and then one for each series."""
    return np.array([np.ones(rows), *(past_average(values, days) for (_, days), values in series.items())])


@dataclass(frozen=True, eq=False)
class Scale:
    inputs: Inputs
    weights: dict[tuple[str, float], float]
    constant: float
    floor: float

    @property
    def mix(self) -> np.ndarray:
        return np.array([self.constant, *filter(None, self.weights.values())])

    def series(self, bars: Bars, rows: pd.DataFrame) -> dict[tuple[str, float], np.ndarray]:
        return {key: values for key, values in self.inputs.series(bars, rows).items() if self.weights[key]}

    def of_averages(self, averages: np.ndarray, floors: np.ndarray) -> np.ndarray:
        """The expected absolute surprise of each day, and of the day after the last."""
        return np.maximum((self.mix[:, None] * averages).sum(axis=0), floors)

    def floors(self, bars: Bars) -> np.ndarray:
        return _tick_floor(bars).clip(min=self.floor)

    def table(self) -> pd.DataFrame:
        weights = {f"{kind}, half-life {days:g}": weight for (kind, days), weight in self.weights.items()}
        return pd.DataFrame({"weight": {"constant": self.constant} | weights})


def _tick_floor(bars: Bars) -> np.ndarray:
    """A price that rests for weeks still moves by a whole tick, so its scale must not dwindle meanwhile."""
    size = np.abs(bars.returns)
    total, moving = past_average(np.array([size, size > 1e-5]), 60)
    return _TICK_SHARE * (1 - moving) * total / moving.clip(min=1e-12)


def fit_scale(bars: Bars, rows: pd.DataFrame, surprises: np.ndarray) -> tuple[Scale, np.ndarray]:
    """Non-negative least squares on the size of each surprise, relative to its own scale. Also the averages used."""
    series = (inputs := Inputs.of(bars, rows)).series(bars, rows)
    size, every = np.abs(surprises), averages_of(series, len(rows))
    averages, usual = every[:, WARM_UP:-1], max(float(size.mean()), 1e-9)
    size, root_weight = size[WARM_UP:], np.sqrt(recency(len(size) - WARM_UP))
    scale = averages[1 + HALF_LIVES["range"].index(20)] + usual / 10
    for _ in range(2):
        x = averages * (root_weight / scale)
        y = np.minimum(size / scale, 4) * root_weight  # one crash must not set the weights
        gram = x @ x.T
        root = np.linalg.cholesky(gram + np.diag(1e-9 * gram.diagonal() + 1e-12))
        weights = nnls(root.T, np.linalg.solve(root, x @ y))[0]
        scale = np.maximum(weights @ averages, usual / 20)
    fitted = Scale(inputs, dict(zip(series, weights[1:].tolist(), strict=True)), float(weights[0]), usual / 20)
    return fitted, every[np.append(True, weights[1:] > 0)]
