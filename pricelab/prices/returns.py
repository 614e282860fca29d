"""Returns, and the lagged views of a series that the models share."""

from typing import overload

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from pricelab.errors import InputError
from pricelab.prices.history import Prices, closes_of


def finite_series(values: ArrayLike, what: str) -> np.ndarray:
    try:
        array = np.asarray(values, dtype=float)
    except TypeError, ValueError:
        array = np.empty(0)
    if array.ndim != 1 or not array.size or not np.isfinite(array).all():
        raise InputError(f"The {what} must be one column of numbers, with none missing.")
    return array


def price_values(prices: Prices) -> np.ndarray:
    values = finite_series(closes_of(prices), "prices")
    if len(values) < 2:
        raise InputError("A move needs two prices; there is one.")
    return values


@overload
def log_returns(prices: np.ndarray | list[float]) -> np.ndarray: ...
@overload
def log_returns(prices: Prices) -> pd.Series: ...
def log_returns(prices: Prices) -> np.ndarray | pd.Series:
    """100 (ln P[t] - ln P[t-1]), in percent. An array gives an array; all else a Series, dated by the later day.

    >>> helpers.log_returns([100, 101]).round(3)
    array([0.995])
    """
    values = finite_series(prices := closes_of(prices), "prices")
    if values.min() <= 0:
        raise InputError("Returns need prices above zero.")
    before, after = values[:-1], values[1:]
    growth = after / before
    returns = 100 * np.log(growth)
    return pd.Series(returns, prices.index[1:], name="return") if isinstance(prices, pd.Series) else returns


def close_returns(vetted: pd.DataFrame) -> np.ndarray:
    return log_returns(vetted["close"].to_numpy())


def sums_over(returns: np.ndarray, days: int) -> np.ndarray:
    """The return over each run of so many days."""
    return np.convolve(returns, np.ones(days), "valid")


def prices_after(last: float, returns: np.ndarray) -> np.ndarray:
    """A row of prices for each path, from a row of percent returns for each day."""
    logs = np.zeros((len(returns) + 1, returns.shape[1]), returns.dtype)
    for day, row in enumerate(returns):  # cumsum is several times slower along this axis
        np.add(logs[day], row / 100, out=logs[day + 1])
    return np.multiply(np.exp(logs, out=logs), last, dtype=float).T


def lagged(values: np.ndarray, lags: int) -> np.ndarray:
    """A view whose row k holds the series k days earlier, for each day from `lags` on."""
    return sliding_window_view(values, len(values) - lags)[::-1]
