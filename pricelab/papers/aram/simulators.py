"""Aram's two simulators: normal moves, and a birth-death process."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import DTypeLike
from scipy.special import ndtri

from pricelab.errors import InputError
from pricelab.prices.history import Prices
from pricelab.prices.returns import price_values

YEAR = 251  # the prices that the paper fits to
MAX_SIMULATED = 10**8
type Seed = int | np.random.Generator


def check_simulation_size(days: int, paths: int) -> None:
    if (days + 1) * paths > MAX_SIMULATED:
        raise InputError(
            f"{paths:,} paths of {days + 1:,} prices is over the limit of {MAX_SIMULATED:,} simulated prices."
        )


@dataclass(frozen=True, eq=False)
class Paths:
    """A row of prices for each path. With `times`, there is a price an event, and shorter rows end in NaN."""

    prices: np.ndarray
    days: int
    times: np.ndarray | None = None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.prices, dtype, copy=copy)

    @property
    def moves(self) -> np.ndarray:
        """Every move of every path, pooled."""
        moves = np.diff(self.prices).ravel()
        return moves[~np.isnan(moves)]

    @property
    def drift(self) -> float:
        """The mean change from the first price to the last."""
        return float(self.moves.sum() / len(self.prices))

    @property
    def below_zero(self) -> float:
        """The share of paths that ever fall below zero."""
        return float((self.prices < 0).any(axis=1).mean())

    def by_day(self) -> Paths:
        """The price at the end of each day, however many events the day held."""
        if self.times is None:
            return self
        path, event = np.nonzero(self.times < self.days)
        cell = path * (self.days + 1) + self.times[path, event].astype(int) + 1
        moves = np.bincount(cell, np.diff(self.prices)[path, event], len(self.prices) * (self.days + 1))
        return Paths(self.prices[:, :1] + moves.reshape(len(self.prices), -1).cumsum(axis=1), self.days)

    def exp(self) -> Paths:
        """Paths of log prices, as prices."""
        return replace(self, prices=np.exp(self.prices))


def _staggered(start: float, moves: np.ndarray) -> np.ndarray:
    prices = np.empty((len(moves), moves.shape[1] + 1))
    prices[:, 0], prices[:, 1:] = start, moves
    return prices.cumsum(axis=1, out=prices)


@dataclass(frozen=True)
class NormalWalk:
    """Model 1: each day adds a normal move, in the price's currency.

    >>> helpers.NormalWalk.fit([10, 13, 12])
    NormalWalk(mean=1.0, sd=2.0)
    """

    mean: float
    sd: float

    @classmethod
    def fit(cls, prices: Prices) -> NormalWalk:
        """The mean and standard deviation of these prices' moves."""
        moves = np.diff(price_values(prices))
        return cls(float(moves.mean()), float(moves.std()))

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        return self.mean + self.sd * ndtri(levels)

    def simulate(self, start: float, days: int, paths: int = 100, seed: Seed = 0) -> Paths:
        """Paths of prices from `start`, for so many trading days."""
        check_simulation_size(days, paths)
        return Paths(_staggered(start, np.random.default_rng(seed).normal(self.mean, self.sd, (paths, days))), days)


@dataclass(frozen=True, eq=False)
class Events:
    """The sizes of the rises and falls in a series, and the days from each to the next of its kind."""

    rises: np.ndarray
    falls: np.ndarray
    rise_gaps: np.ndarray
    fall_gaps: np.ndarray

    @classmethod
    def of(cls, prices: Prices) -> Events:
        prices = price_values(prices)
        moves = np.diff(prices)
        noise = 1e-12 * np.abs(prices).max()  # adjusting a price can leave an unchanged day not quite zero
        up, down = np.flatnonzero(moves > noise), np.flatnonzero(moves < -noise)
        if min(len(up), len(down)) < 2:
            raise InputError(f"The birth-death model needs rises and falls; there are {len(up)} and {len(down)}.")
        return cls(moves[up], -moves[down], np.diff(up), np.diff(down))


def rate_above_least(sizes: np.ndarray) -> float:
    """1 / (mean - minimum): the reading that gives the numbers the paper prints as means."""
    if (excess := sizes.mean() - sizes.min()) <= 1e-9 * sizes.mean():
        raise InputError("All rises, or all falls, are of one size, so no exponential can be fitted to them.")
    return float(1 / excess)


@dataclass(frozen=True)
class BirthDeath:
    """Model 2: rises and falls of exponential size, in currency, at exponential intervals. Rates are per day.

    >>> helpers.BirthDeath.fit([10, 12, 11, 13, 12]).daily_drift
    0.5
    """

    birth_rate: float
    death_rate: float
    rise_mean: float
    fall_mean: float
    one_draw: bool = False  # the pseudo-code uses one number for both the direction and the wait

    @classmethod
    def fit(cls, prices: Prices) -> BirthDeath:
        """The model as the paper's text means it."""
        events = Events.of(prices)
        means = [float(part.mean()) for part in (events.rise_gaps, events.fall_gaps, events.rises, events.falls)]
        return cls(1 / means[0], 1 / means[1], means[2], means[3])

    @classmethod
    def fit_as_printed(cls, prices: Prices) -> BirthDeath:
        """The model as the paper runs it: rates used as means, and one draw."""
        events = Events.of(prices := price_values(prices))
        rise, fall = rate_above_least(events.rises), rate_above_least(events.falls)
        return replace(cls.fit(prices), rise_mean=rise, fall_mean=fall, one_draw=True)

    @property
    def rate(self) -> float:
        return self.birth_rate + self.death_rate

    @property
    def rise_probability(self) -> float:
        return self.birth_rate / self.rate

    @property
    def daily_drift(self) -> float:
        return self.birth_rate * self.rise_mean - self.death_rate * self.fall_mean

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """Of one event's move."""
        up = self.rise_probability
        rises, falls = -self.rise_mean * np.log((1 - levels) / up), self.fall_mean * np.log(levels / (1 - up))
        return np.where(levels > 1 - up, rises, falls)

    def simulate(self, start: float, days: int, paths: int = 100, seed: Seed = 0) -> Paths:
        """Paths of prices from `start`, for so many trading days."""
        check_simulation_size(days, paths)
        rng = np.random.default_rng(seed)
        expected = self.rate * days
        shape = (paths, int(expected + 6 * expected**0.5 + 8))  # fewer than one path in 10^8 has more events
        draw = 1 - rng.random(shape)
        waits = (-np.log(draw) if self.one_draw else rng.standard_exponential(shape)) / self.rate
        times = waits.cumsum(axis=1) - (waits if self.one_draw else 0)  # the pseudo-code moves, then waits
        moves = rng.standard_exponential(shape)
        moves *= np.where(draw <= self.rise_probability, self.rise_mean, -self.fall_mean)
        moves[times >= days] = np.nan
        return Paths(_staggered(start, moves), days, times)


type Simulator = NormalWalk | BirthDeath
