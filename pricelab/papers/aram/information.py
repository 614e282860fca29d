"""Entropy and mutual information from equal-width histograms, for one series or a row of them each.

Each series is binned between its own least and greatest value. NaN marks the end of a shorter row.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from pricelab.errors import InputError, one_of
from pricelab.prices.history import Prices, closes_of

_NATS_PER = {"bits": np.log(2), "nats": 1.0}


def entropy(values: ArrayLike, bins: int = 10, unit: str = "bits") -> np.ndarray | float:
    """H = -sum p log p, in bits or nats. Rows of values give an array.

    >>> round(float(helpers.entropy([0, 1, 2, 3], bins=4)), 9)
    2.0
    """
    counts = _count(_binned(np.asarray(values, dtype=float), bins), bins + 1)[..., :bins]
    return _nats(counts) / _NATS_PER[one_of(unit, _NATS_PER, "The unit")]


def mutual_information(x: ArrayLike, y: ArrayLike, bins: int = 10, unit: str = "bits") -> np.ndarray | float:
    """I = H(X) + H(Y) - H(X, Y), in bits or nats, over the places where both have a value.

    >>> round(float(helpers.mutual_information([0, 0, 1, 1], [5, 5, 9, 9])), 9)
    1.0
    """
    x, y = np.broadcast_arrays(np.asarray(x, dtype=float), np.asarray(y, dtype=float))
    if (absent := np.isnan(x) != np.isnan(y)).any():
        x, y = np.where(absent, np.nan, x), np.where(absent, np.nan, y)
    cells = _count(_binned(x, bins) * (bins + 1) + _binned(y, bins), (bins + 1) ** 2)
    joint = cells.reshape(*x.shape[:-1], bins + 1, bins + 1)[..., :bins, :bins]
    both = _nats(joint.reshape(*x.shape[:-1], -1))
    shared = _nats(joint.sum(axis=-1)) + _nats(joint.sum(axis=-2)) - both
    return np.maximum(shared, 0) / _NATS_PER[one_of(unit, _NATS_PER, "The unit")]


def consecutive_information(prices: Prices, bins: int = 10, unit: str = "bits") -> np.ndarray | float:
    """The mutual information between each price and the next."""
    prices = np.asarray(closes_of(prices), dtype=float)
    return mutual_information(prices[..., :-1], prices[..., 1:], bins, unit)


def _binned(values: np.ndarray, bins: int) -> np.ndarray:
    """Each value's bin, and `bins` for NaN. A value on an edge goes up, whatever the rounding."""
    if bins < 1 or not values.size or not values.ndim:
        raise InputError("Entropy and mutual information need some values, and at least one bin.")
    low = np.fmin.reduce(values, axis=-1, keepdims=True)
    span = np.fmax.reduce(values, axis=-1, keepdims=True) - low
    position = values - low
    position *= bins * (1 + 1e-11) / np.where(span > 0, span, 1)
    np.minimum(position, bins - 1, out=position)
    return np.fmin(position, bins, out=position).astype(np.intp)


def _count(codes: np.ndarray, size: int) -> np.ndarray:
    """One bincount for all rows, each with a range of codes to itself."""
    rows = codes.reshape(-1, codes.shape[-1])
    rows += size * np.arange(len(rows))[:, None]
    return np.bincount(rows.ravel(), minlength=size * len(rows)).reshape(*codes.shape[:-1], size)


def _nats(counts: np.ndarray) -> np.ndarray:
    total = np.maximum(counts.sum(axis=-1), 1)
    possible = np.arange(counts.max() + 1)
    return np.log(total) - xlogy(possible, possible)[counts].sum(axis=-1) / total
