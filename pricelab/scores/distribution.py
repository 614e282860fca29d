"""Scores for forecasts given as 99 percentiles a day."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, chdtrc, xlogy

LEVELS = np.arange(1, 100) / 100
BASEL_DAYS = 250


def crps(quantiles: ArrayLike, outcomes: ArrayLike) -> np.ndarray:
    """Each day's continuous ranked probability score: twice the mean pinball loss over the percentiles."""
    excess = np.asarray(outcomes)[:, None] - np.asarray(quantiles)
    return 2 * (excess * (LEVELS - (excess < 0))).mean(axis=1)


def calibration(quantiles: ArrayLike, outcomes: ArrayLike) -> np.ndarray:
    """The share of days below each percentile. A day exactly on it, such as an unchanged price, counts half."""
    excess = np.asarray(outcomes)[:, None] - np.asarray(quantiles)
    return (1 - np.sign(excess).mean(axis=0)) / 2


def kupiec(breaches: ArrayLike, level: float) -> float:
    """The p-value that value at risk is breached as often as it should be."""
    breaches = np.asarray(breaches, dtype=bool)
    counts = np.bincount(breaches, minlength=2)
    return float(chdtrc(1, max(2 * (_best_loglik(counts) - counts @ np.log([1 - level, level])), 0)))


def breach_record(breaches: ArrayLike, level: float, counted: np.ndarray | None = None) -> dict[str, float]:
    """The breaches counted, beside the number expected and the range that holds it 19 times in 20.

    The count takes only the `counted` periods, which do not overlap. The percent takes every day's.
    """
    every = np.asarray(breaches, dtype=bool)
    breaches = every if counted is None else every[counted]
    days = len(breaches)
    low, high = np.searchsorted(bdtr(np.arange(days + 1), days, level), [0.025, 0.975]).tolist()
    counts = {
        "count": int(breaches.sum()),
        "expected": days * level,
        "expected_low": low,
        "expected_high": high,
        "periods": days,
    }
    return {"percent": 100 * float(every.mean()), "kupiec_p": kupiec(breaches, level), **counts}


def traffic_light(breaches: ArrayLike) -> str:
    """Basel's zone for the last 250 days of one-day 1% value at risk: green to 4 breaches, yellow to 9, then red.

    A shorter record can show too many breaches, but cannot show few enough.
    """
    recent = np.asarray(breaches, dtype=bool)[-BASEL_DAYS:]
    chance = bdtr(recent.sum(), len(recent), 0.01)  # of so few, which sets the zones for a shorter record too
    if chance < 0.95 or not recent.any():
        return "green" if len(recent) == BASEL_DAYS else "too few days"
    return "yellow" if chance < 0.9999 else "red"


def shortfall_test(
    outcomes: np.ndarray, quantile: np.ndarray, shortfall: np.ndarray, counted: np.ndarray | None = None
) -> dict[str, float]:
    """On the days below the quantile: the mean outcome over the mean shortfall forecast, and the p-value that it is 1.

    This is McNeil and Frey's test, bootstrapped, on the `counted` periods. Under ten breaches give no p-value.
    """
    breached = outcomes < quantile
    ratio = float(outcomes[breached].sum() / shortfall[breached].sum()) if breached.any() else np.nan
    apart = np.flatnonzero(breached if counted is None else breached & counted)
    surprise = (outcomes - shortfall)[apart]
    if len(apart) < 10 or not np.ptp(surprise):
        return {"ratio": ratio, "p": np.nan}
    samples = np.random.default_rng(0).choice(
        surprise - surprise.mean(), (min(2000, 4_000_000 // len(apart)), len(apart))
    )
    chance = samples.mean(axis=1) / samples.std(axis=1).clip(min=1e-12)
    below = float(np.mean(chance <= surprise.mean() / surprise.std()))
    return {"ratio": ratio, "p": 2 * min(below, 1 - below)}


def christoffersen(breaches: ArrayLike) -> float:
    """The p-value that a breach is no likelier on the day after a breach."""
    breaches = np.asarray(breaches, dtype=int)
    before, after = breaches[:-1], breaches[1:]
    codes = 2 * before + after
    pairs = np.bincount(codes, minlength=4).reshape(2, 2)
    ratio = _best_loglik(pairs[0]) + _best_loglik(pairs[1]) - _best_loglik(pairs.sum(axis=0))
    return float(chdtrc(1, max(2 * ratio, 0)))


def _best_loglik(counts: np.ndarray) -> float:
    return float(xlogy(counts, counts / max(counts.sum(), 1)).sum())
