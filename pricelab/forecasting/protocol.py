"""The one protocol: a model is fitted on the past, and the fitted model forecasts from a history.

docs/adding-a-model.md describes it for users. Other series reach a model as further columns of its rows.
"""

import inspect
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from pricelab.errors import InputError
from pricelab.scores.distribution import LEVELS

TAIL_LEVELS = np.array([0.0001, 0.0004, 0.001, 0.0025, 0.005, 0.995, 0.9975, 0.999])
ALL_LEVELS = np.sort(np.append(LEVELS, TAIL_LEVELS))
_BELOW = int(np.sum(TAIL_LEVELS < 0.5))


class Forecast(NamedTuple):
    """A row for each day, in percent log returns. A plain pair of the first two arrays is one too."""

    percentiles: np.ndarray  # at LEVELS
    points: np.ndarray
    tails: np.ndarray | None = None  # at TAIL_LEVELS

    @classmethod
    def at_all_levels(cls, quantiles: np.ndarray, points: np.ndarray) -> Forecast:
        inner = slice(_BELOW, _BELOW + len(LEVELS))
        return cls(quantiles[:, inner], points, np.delete(quantiles, inner, axis=1))

    @classmethod
    def joined(cls, blocks: list[Forecast], days: int) -> Forecast:
        """The first `days` of them all."""
        parts = zip(*blocks, strict=True)
        return cls._make(None if any(one is None for one in part) else np.concatenate(part)[:days] for part in parts)

    def select_rows(self, rows: np.ndarray) -> Forecast:
        return Forecast._make(None if part is None else part[rows] for part in self)

    def curve(self) -> np.ndarray:
        """Every quantile that is known, in order."""
        if self.tails is None:
            return self.percentiles
        return np.hstack([self.tails[:, :_BELOW], self.percentiles, self.tails[:, _BELOW:]])

    def quantile(self, level: float) -> np.ndarray:
        """Between known levels it runs straight in the log odds, as an exponential tail does."""
        known = LEVELS if self.tails is None else ALL_LEVELS
        if not isinstance(level, float) or not 0.001 <= level <= 0.999:
            raise InputError(f"The level is a share from 0.001 to 0.999, not {level!r}.")
        if not known[0] <= level <= known[-1]:
            raise InputError("This model gives no tails, so its levels run from 0.01 to 0.99.")
        return self._blend(_shares(known, np.array([level]))[0])

    def compute_quantiles(self, levels: np.ndarray) -> np.ndarray:
        """Return the last day's quantiles at `levels`, interpolated as in `quantile`. The model must give tails."""
        curve, (upper, fraction) = self.curve()[-1], _locate_levels(ALL_LEVELS, levels.clip(1e-8, 1 - 1e-8))
        return (1 - fraction) * curve[upper - 1] + fraction * curve[upper]

    def tail_mean(self, level: float) -> np.ndarray:
        """The mean return below that quantile: the mean of the quantiles at all lower levels."""
        if self.tails is None:
            raise InputError("This model gives no tails, so it has no expected shortfall.")
        self.quantile(level)  # refuses a level out of range
        cuts = expit(np.linspace(-18, logit(level), 2000))
        middles = (cuts[1:] + cuts[:-1]) / 2
        return self._blend(np.average(_shares(ALL_LEVELS, middles), axis=0, weights=np.diff(cuts)))

    def _blend(self, shares: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(shares)
        return (self.curve()[:, used] * shares[used]).sum(axis=1)


def _locate_levels(known: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the index of the known level above each level, and the fraction of the way to it in log odds."""
    upper, odds = np.searchsorted(known, levels).clip(1, len(known) - 1), logit(known)
    return upper, (logit(levels) - odds[upper - 1]) / (odds[upper] - odds[upper - 1])


def _shares(known: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each level, the weight of each known one. The outermost line is carried on."""
    rows, (upper, along) = np.arange(len(levels)), _locate_levels(known, levels)
    shares = np.zeros((len(levels), len(known)))
    shares[rows, upper - 1], shares[rows, upper] = 1 - along, along
    return shares


class Fitted(Protocol):
    """Forecasts the day after each of the last `days` rows. If it takes a `horizon`, the sum of that many days.

    A simulator also has `paths(history, days, count, rng)`: prices of shape (count, days + 1), from the last close.
    """

    def __call__(self, history: pd.DataFrame, days: int, /) -> tuple[ArrayLike | None, ...]: ...


class Model(Protocol):
    @property
    def name(self) -> str: ...

    def fit(self, past: pd.DataFrame) -> Fitted: ...


def ask(name: str, fitted: Fitted, history: pd.DataFrame, days: int, horizon: int = 1) -> Forecast:
    """The fitted model's answer, checked."""
    if not callable(fitted):
        raise InputError(f"{name}: `fit` must return a function forecast(history, days).")
    if horizon > 1 and "horizon" not in inspect.signature(fitted).parameters:
        raise InputError(f"{name} forecasts one day only: its forecast(history, days) takes no `horizon`.")
    answer = fitted(history, days, **{"horizon": horizon} if horizon > 1 else {})
    parts = [np.array(part, dtype=float) for part in answer if part is not None] if isinstance(answer, tuple) else []
    shapes = [(days, len(LEVELS)), (days,), (days, len(TAIL_LEVELS))]
    if [part.shape for part in parts] not in (shapes[:2], shapes):
        raise InputError(
            f"{name}: a forecast of {days} days must be two arrays, of shapes {shapes[0]} and {shapes[1]}, "
            f"and perhaps its tails, {shapes[2]}."
        )
    forecast = Forecast(*parts)
    if not (all(np.isfinite(part).all() for part in parts) and np.diff(forecast.curve()).min() > -1e-9):
        raise InputError(f"{name}: its forecasts must be finite, and each day's quantiles must not fall.")
    return forecast
