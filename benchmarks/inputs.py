"""The series that are timed."""

from pathlib import Path

import numpy as np
import pandas as pd

import helpers


def generated(days: int, seed: int) -> np.ndarray:
    """Percent returns with fat tails and runs of wild days: GJR-GARCH with Student's t."""
    returns, variance = np.empty(days), 1.0
    for day, shock in enumerate((np.random.default_rng(seed).standard_t(6, days) / 1.5**0.5).tolist()):
        returns[day] = move = shock * variance**0.5
        variance = 0.02 + (0.03 + 0.09 * (move < 0)) * move**2 + 0.9 * variance
    return returns


def real(days: int, folder: Path | None) -> np.ndarray | None:
    """The last returns of real series laid end to end: a folder's files, else the built-in ones."""
    sources = sorted(folder.glob("*.csv")) if folder else ["nasdaq", "sp500", "apple"]
    returns = np.concatenate([helpers.log_returns(helpers.load_prices(source)["close"]) for source in sources])
    return returns[-days:] if len(returns) >= days else None


def as_prices(returns: np.ndarray) -> pd.DataFrame:
    close = 100 * np.exp(np.r_[0, returns].cumsum() / 100)
    days = np.busday_offset(np.datetime64("2020-01-01"), np.arange(-len(close), 0))
    spread = 1 + np.abs(np.r_[0, returns]) / 200 + 0.002
    columns = {"close": close, "open": np.r_[close[0], close[:-1]], "high": close * spread, "low": close / spread}
    return pd.DataFrame(columns, pd.DatetimeIndex(days, name="date"))


def write_file(path: Path, returns: np.ndarray) -> Path:
    prices = as_prices(returns).rename(columns=str.title)
    prices.assign(**{"Adj Close": prices["Close"], "Volume": 1000}).to_csv(path, float_format="%.10f")
    return path
