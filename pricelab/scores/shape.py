"""Whether a sample has the shape that is claimed for it."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr

from pricelab.errors import one_of

# Each family's distribution function, as fitted to the rows.
_FAMILIES: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    "normal": lambda at, mean, rows: ndtr((at - mean) / rows.std(axis=-1, keepdims=True)),
    "exponential": lambda at, mean, rows: -np.expm1(-at / mean),
    "geometric": lambda at, mean, rows: 1 - (1 - 1 / mean) ** at,
}


def shape_test(sample: ArrayLike, family: str, seed: int = 0, resamples: int = 999) -> pd.Series:
    """Kolmogorov-Smirnov distance to the fitted family, and its p-value.

    The textbook p-value is too kind when the parameters come from the sample, so ours is bootstrapped:
    each resample is drawn from the fit, and fitted again.

    >>> float(helpers.shape_test([1, 9] * 50, "normal")["p-value"])
    0.001
    """
    from scipy.stats import monte_carlo_test

    sample, rng = np.asarray(sample, dtype=float), np.random.default_rng(seed)
    cdf = _FAMILIES[one_of(family, _FAMILIES, "The family")]

    def distance(rows: np.ndarray, axis: int) -> np.ndarray:
        rows, steps = np.sort(rows, axis=axis), np.arange(len(sample) + 1) / len(sample)
        upto = cdf(rows, mean := rows.mean(axis=-1, keepdims=True), rows)
        below = cdf(rows - 1, mean, rows) if family == "geometric" else upto
        over, under = steps[1:] - upto, below - steps[:-1]
        return np.maximum(over, under).max(axis=axis)

    def draw(size: tuple[int, ...]) -> np.ndarray:
        if family == "geometric":
            return rng.geometric(1 / sample.mean(), size).astype(float)
        return rng.normal(size=size) if family == "normal" else rng.exponential(size=size)

    batch = max(1, 500_000 // len(sample))
    test = monte_carlo_test(sample, draw, distance, n_resamples=resamples, batch=batch, alternative="greater")
    return pd.Series({"KS distance": float(test.statistic), "p-value": float(test.pvalue)}, name=family)


def distances(actual: ArrayLike, simulated: ArrayLike) -> dict[str, float]:
    """Two distances between the distributions of two samples."""
    from scipy.stats import ks_2samp, wasserstein_distance

    ks = ks_2samp(actual, simulated, method="asymp").statistic
    return {"Wasserstein": float(wasserstein_distance(actual, simulated)), "Kolmogorov-Smirnov": float(ks)}


def return_histogram(returns: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Counts and edges, in bins of an eighth of a standard deviation with one centred on zero."""
    returns = np.asarray(returns)
    width = returns.std() / 8
    return np.histogram(returns, (np.arange(returns.min() // width - 1, returns.max() // width + 2) + 0.5) * width)


def peak_count(returns: ArrayLike) -> int:
    """The histogram's peaks that stand above their troughs by more than three standard errors."""
    from scipy.signal import find_peaks

    counts, _ = return_histogram(returns)
    peaks, found = find_peaks(counts, prominence=0)
    return int((found["prominences"] > 3 * np.sqrt(2 * counts[peaks] - found["prominences"])).sum())
