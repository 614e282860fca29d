"""GJR-GARCH(1,1), fitted by the arch package with Student's t. Its shocks are that t, or its own residuals."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from pricelab.errors import InputError
from pricelab.forecasting.models.draws import sample_quantiles, shuffled
from pricelab.forecasting.others import RETURN, markets_in
from pricelab.forecasting.protocol import ALL_LEVELS, Forecast
from pricelab.options import Options
from pricelab.prices.returns import close_returns, prices_after

_PATHS, _STARTS = 4000, 2.0 ** np.arange(-14, 14.1, 0.5)  # variances, in units of the training returns'


@dataclass(frozen=True, eq=False)
class Garch:
    specify: Callable[..., Any]  # arch's model of any returns
    inputs: Callable[[pd.DataFrame], np.ndarray]  # of the mean
    unit: float
    parameters: pd.Series
    shape: np.ndarray  # the quantiles of a shock
    residuals: np.ndarray | None  # to draw shocks from: filtered historical simulation
    seed: int

    def __call__(self, history: pd.DataFrame, days: int, horizon: int = 1) -> Forecast:
        mean, variance = self._next_day(history, days)
        if horizon == 1:
            spread = np.sqrt(variance)[:, None] * self.shape
        else:
            # A path depends on a day only through its variance. So where arch would simulate each day afresh,
            # we simulate from a ladder of variances, and read each day between two rungs.
            rung = np.interp(np.log(variance), np.log(_STARTS), np.arange(len(_STARTS)))
            below = rung.astype(int).clip(max=len(_STARTS) - 2)
            used, along = np.union1d(below, below + 1), (rung - below)[:, None]
            sums = sum(self._errors(_STARTS[used, None], horizon, _PATHS, np.random.default_rng(self.seed)))
            ladder = np.zeros((len(_STARTS), len(ALL_LEVELS)))
            ladder[used] = sample_quantiles(sums)
            spread = (1 - along) * ladder[below] + along * ladder[below + 1]
        points = self.unit * horizon * mean
        return Forecast.at_all_levels(points[:, None] + self.unit * spread, points)

    def paths(self, history: pd.DataFrame, days: int, count: int, rng: np.random.Generator) -> np.ndarray:
        mean, variance = self._next_day(history, 1)
        errors = np.array(list(self._errors(variance, days, count, rng)))
        return prices_after(history["close"].iloc[-1], self.unit * (mean + errors))

    def _next_day(self, history: pd.DataFrame, days: int) -> tuple[np.ndarray, np.ndarray]:
        returns, known = (
            close_returns(history) / self.unit,
            len(history) - days,
        )  # arch starts from the known days alone
        inputs = self.inputs(history)
        mean = (self.parameters.to_numpy()[: len(inputs), None] * inputs).sum(axis=0)
        fixed = self.specify(returns - mean[:-1], mean="zero").fix(self.parameters.iloc[len(inputs) :], last_obs=known)
        return mean[-days:], fixed.forecast(start=known - 1).variance.to_numpy()[:, 0]

    def _errors(self, variance: np.ndarray, days: int, count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Each day's return less its mean, on every path."""
        if len(self.parameters) > 6:
            raise InputError("GARCH with a changing mean forecasts one day only.")
        omega, alpha, gamma, beta, nu = self.parameters.iloc[-5:]
        student = self.residuals is None
        pool = stdtrit(nu, (np.arange(count) + 0.5) / count) * (1 - 2 / nu) ** 0.5 if student else self.residuals
        for shocks in shuffled(np.asarray(pool), days, count, rng):
            yield np.sqrt(variance) * shocks
            variance = omega + ((alpha + gamma * (shocks < 0)) * shocks**2 + beta) * variance


def _inputs_of_mean(markets: list[str], lagged: bool, unit: float, rows: pd.DataFrame) -> np.ndarray:
    """For each day, and the day after the last: a one, perhaps the last return, and each market's latest."""
    returns = [np.append(0, close_returns(rows))] * lagged + [rows[name + RETURN].to_numpy() for name in markets]
    return np.array([np.ones(len(rows)), *np.nan_to_num(returns) / unit])


def fit_garch(past: pd.DataFrame, options: Options, lagged: bool = False, filtered: bool = False) -> Garch:
    from arch import arch_model

    training = close_returns(past)
    unit = training.std()  # arch's optimiser wants a variance near 1
    if unit < 1e-9:
        raise InputError("The returns never vary.")
    if np.mean(training == 0) > 2 / 3:  # Student's t then grows likelier without end as its scale shrinks
        raise InputError("Over two thirds of the returns are zero, so the likelihood has no maximum.")
    markets = [name for name in markets_in(past) if lagged and np.count_nonzero(past[name + RETURN].fillna(0)) > 50]
    specify = partial(arch_model, p=1, o=1, q=1, dist="t", rescale=False)
    inputs = partial(_inputs_of_mean, markets, lagged, unit)
    x = inputs(past)[1:, :-1].T
    model = specify(training / unit, x, mean="ls") if lagged else specify(training / unit)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # convergence is read from the result
        for start in (None, np.r_[np.zeros(1 + x.shape[1]), 0.05, 0.05, 0.05, 0.85, 8]):
            fit = model.fit(disp="off", show_warning=False, starting_values=start, options={"maxiter": 500})
            # On a price that seldom moves, the optimiser can report success at an absurd point.
            sane = abs(np.nanmean(fit.resid)) < 0.2 and np.nanmedian(fit.conditional_volatility) < 2
            if sane and not fit.convergence_flag:
                break
        else:
            raise InputError("The fit did not converge.")
    residuals = fit.std_resid - fit.std_resid.mean() if filtered else None
    student = fit.model.distribution.ppf(ALL_LEVELS, [fit.params["nu"]])
    shape = np.asarray(student) if residuals is None else sample_quantiles(residuals)
    return Garch(specify, inputs, unit, fit.params, shape, residuals, options.seed)
