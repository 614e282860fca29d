"""The rivals that a specialist would ask for. They follow the users' protocol, and are no part of the product."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from arch import arch_model
from arch.univariate import HARX

from pricelab.errors import InputError
from pricelab.forecasting.bars import Bars
from pricelab.forecasting.models.scale import Inputs
from pricelab.forecasting.protocol import Fitted
from pricelab.prices.returns import close_returns
from pricelab.scores.distribution import LEVELS


class Egarch:
    name = "EGARCH-t"

    def fit(self, past: pd.DataFrame) -> Fitted:
        unit, specify = close_returns(past).std(), partial(arch_model, vol="egarch", o=1, dist="t", rescale=False)
        with warnings.catch_warnings(action="ignore"):
            fit: Any = specify(close_returns(past) / unit).fit(disp="off", show_warning=False)
        # Where a shock's effect on the log variance is negative, one wild day can send it to zero or infinity.
        if (
            fit.convergence_flag
            or abs(fit.resid.mean()) > 0.2
            or fit.params["alpha[1]"] < 0
            or np.median(fit.conditional_volatility) > 2
        ):
            raise InputError("The fit is unsound.")
        shape = fit.model.distribution.ppf(LEVELS, [fit.params["nu"]])

        def forecast(history: pd.DataFrame, days: int) -> tuple[np.ndarray, np.ndarray]:
            known = len(history) - days
            ahead = specify(close_returns(history) / unit).fix(fit.params, last_obs=known).forecast(start=known - 1)
            mean, spread = ahead.mean.to_numpy(), np.sqrt(ahead.variance.to_numpy()).clip(0.05, 20)
            return unit * (mean + spread * shape), unit * mean[:, 0]

        return forecast


class Har:
    """Corsi's regression of the day's true range on its last day, week and month. Shocks are the training days'."""

    name = "HAR on ranges"

    def fit(self, past: pd.DataFrame) -> Fitted:
        bars = Bars.of(past)
        ratio = Inputs.of(bars, past).range_ratio
        sizes = bars.sizes(ratio)
        constant, *slopes = HARX(sizes, lags=[1, 5, 22], rescale=False).fit(disp="off").params.iloc[:4]

        def scale(rows: pd.DataFrame) -> np.ndarray:
            own = pd.Series(Bars.of(rows).sizes(ratio))
            mix = sum(slope * own.rolling(days).mean() for slope, days in zip(slopes, (1, 5, 22), strict=True))
            return np.maximum(constant + np.asarray(mix), sizes.mean() / 10)

        shape = np.nanquantile(bars.returns[1:] / scale(past)[:-1], LEVELS)
        return lambda history, days: (np.outer(scale(history)[-days:], shape), np.zeros(days))
