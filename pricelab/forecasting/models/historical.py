"""The benchmark: the future is drawn from the training days."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pricelab.forecasting.protocol import ALL_LEVELS, Forecast
from pricelab.options import Options
from pricelab.prices.returns import close_returns, sums_over


@dataclass(frozen=True, eq=False)
class Historical:
    returns: np.ndarray

    def __call__(self, history: pd.DataFrame, days: int, horizon: int = 1) -> Forecast:
        quantiles = np.quantile(sums_over(self.returns, horizon), ALL_LEVELS)
        return Forecast.at_all_levels(np.tile(quantiles, (days, 1)), np.full(days, horizon * self.returns.mean()))


def fit_historical(past: pd.DataFrame, options: Options) -> Historical:
    return Historical(close_returns(past))
