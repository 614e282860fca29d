"""What the models read from a row of prices."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pricelab.prices.portfolio_columns import MEMBERS_RANGE
from pricelab.prices.returns import log_returns


@dataclass(frozen=True, eq=False)
class Bars:
    """Each day's return, true range and close above the middle of its range, in percent.

    A row with no real high and low (absent, or equal as in many old rows) has no range: NaN.
    """

    returns: np.ndarray
    true_range: np.ndarray
    close_position: np.ndarray

    @classmethod
    def of(cls, prices: pd.DataFrame) -> Bars:
        close = prices["close"].to_numpy()
        returns = log_returns(close)
        if "high" not in prices or "low" not in prices:
            ranges = prices[MEMBERS_RANGE].to_numpy()[1:] if MEMBERS_RANGE in prices else np.full(len(returns), np.nan)
            return cls(returns, ranges, np.zeros(len(returns)))
        with np.errstate(divide="ignore", invalid="ignore"):
            high, low = (100 * np.log(prices[side].to_numpy()[1:] / close[1:]) for side in ("high", "low"))
        # A range that misses the close, or that spans a factor of 3, is a misprint.
        real = (high > low) & (high > -0.1) & (low < 0.1) & (high - low < 110)
        top, bottom = np.maximum(high, -returns), np.minimum(low, -returns)
        true_range = top.clip(min=0) - bottom.clip(max=0)
        return cls(returns, np.where(real, true_range, np.nan), np.where(real, -(high + low) / 2, 0))

    def sizes(self, range_ratio: float) -> np.ndarray:
        """The range in units of an absolute return, or that return where there is no range."""
        return np.where(np.isnan(self.true_range), np.abs(self.returns), self.true_range * range_ratio)
