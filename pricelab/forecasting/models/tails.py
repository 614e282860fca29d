"""Tails that calibrate themselves: each tail quantile tracks its own breaches, in units of scale."""

import math

import numpy as np

from pricelab.forecasting.protocol import ALL_LEVELS

TRACKED = np.array([0.01, 0.05, 0.95, 0.99])
MEMORY = 1500  # days of training over which the tracking gets up to speed
_STEPS = (0.1, 0.03, 0.03, 0.1)
_JOLT, _FADE = 0.15, 0.6  # one bad day makes another likelier for a few days, so the lower tail also gets a jolt
_OVERLAPPING = 1.5  # times those steps, spread over the days of a longer horizon
_SOFT_WIDTH = 0.4  # in units of scale
_SOFT_RATE = 0.5  # of the one-day steps, so that a few days near the quantile do not outweigh a change of weights
_LEFT_ALONE = (0.25, 0.75)


def tracked_shifts(
    misses: np.ndarray, level: float, step: float, jolt: float, horizon: int = 1, soft: bool = False
) -> list[float]:
    """The shift of one quantile on each day with a known outcome, and the `horizon` days after it.

    `misses` are outcome less quantile. As each becomes known, the shift moves by the step times the level less the
    breach. It can stay bounded only if the share of breaches is the level. A `soft` breach rises smoothly from 0 to 1.
    """
    lasting, passing, shifts = 0.0, 0.0, [0.0] * horizon
    for day, miss in enumerate(misses.tolist()):
        breach = (1 + math.tanh((shifts[day] - miss) / _SOFT_WIDTH)) / 2 if soft else miss < shifts[day]
        surprise = level - breach
        lasting += step * surprise
        passing = _FADE * passing + jolt * surprise
        shifts.append(lasting + passing)
    return shifts


def calibrated(
    quantiles: np.ndarray, tails: np.ndarray, outcomes: np.ndarray, horizon: int = 1, soft: bool = False
) -> np.ndarray:
    """The last days' quantiles, shifted. `tails` has the tracked quantiles for each of the known outcomes."""
    misses = outcomes - tails.T
    pace = 1 if horizon == 1 else _OVERLAPPING / horizon  # one bad spell breaches on many days
    pace *= _SOFT_RATE if soft and horizon == 1 else 1
    shifts = [
        tracked_shifts(days, level, pace * step, _JOLT * (level < 0.5 and horizon == 1), horizon, soft)
        for days, level, step in zip(misses, TRACKED.tolist(), _STEPS, strict=True)
    ]
    recent = np.array([[0.0] * (len(quantiles) - len(days)) + days[-len(quantiles) :] for days in shifts])
    # The levels between share their neighbours' shifts, and the middle half is left alone.
    knots = [*TRACKED[:2], *_LEFT_ALONE, *TRACKED[2:]]
    shares = [np.interp(ALL_LEVELS, knots, np.equal(knots, level)) for level in TRACKED]
    for days, share in zip(recent, shares, strict=True):
        quantiles = quantiles + np.outer(days, share)
    return np.sort(quantiles, axis=1)
