"""The second paper's networks and baselines as forecasters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pricelab.forecasting.models.mixture import mixture_quantiles
from pricelab.forecasting.protocol import ALL_LEVELS, Forecast
from pricelab.options import Options
from pricelab.papers.kita.ar_arch import ArArch
from pricelab.papers.kita.arma import Arma
from pricelab.papers.kita.baselines import NoChange, fit_baselines
from pricelab.papers.kita.learning import choose_error_network, choose_network
from pricelab.papers.kita.network import Network
from pricelab.prices.returns import close_returns


def _with_next_day(history: pd.DataFrame) -> np.ndarray:
    """The returns and a placeholder for the next day, which its own prediction never reads."""
    return np.append(close_returns(history), 0.0)


@dataclass(frozen=True, eq=False)
class WithResiduals:
    model: Arma | ArArch | NoChange
    spread: np.ndarray  # the quantiles of its training residuals

    def __call__(self, history: pd.DataFrame, days: int) -> Forecast:
        returns, spread = _with_next_day(history), self.spread
        if isinstance(self.model, ArArch):
            spread = np.outer(self.model.volatility(returns)[-days:], ndtri(ALL_LEVELS))
        points = self.model.predict(returns)[-days:]
        return Forecast.at_all_levels(points[:, None] + spread, points)


def fit_baseline(family: str | None, past: pd.DataFrame, options: Options) -> WithResiduals:
    training = close_returns(past)
    model = fit_baselines(training, (family,)).best(family) if family else NoChange()
    residuals = training - model.predict(training)
    return WithResiduals(model, np.quantile(residuals[~np.isnan(residuals)], ALL_LEVELS))


@dataclass(frozen=True, eq=False)
class StateMixture:
    network: Network
    ordered: np.ndarray  # the training returns, sorted

    def __call__(self, history: pd.DataFrame, days: int) -> Forecast:
        returns, network = _with_next_day(history), self.network
        # The table lacks the warm-up days. With them put back, a network without parents is exactly `historical`,
        # and not a near copy whose tiny difference could test as skill.
        with_warm_up = network.states.sizes / np.maximum(network.counts.sum(axis=0), 1)
        rows, row_of_day = np.unique(network.rows(returns)[-days:], return_inverse=True)
        weights = network.probabilities[rows] * with_warm_up
        quantiles = mixture_quantiles(self.ordered, network.states.sizes, weights, ALL_LEVELS)
        return Forecast.at_all_levels(quantiles[row_of_day], network.predict(returns)[-days:])


def fit_state_mixture(with_errors: bool, past: pd.DataFrame, options: Options) -> StateMixture:
    training = close_returns(past)
    network = choose_network(training, options).best
    if with_errors:
        network = choose_error_network(training, network, options).best
    return StateMixture(network, np.sort(training))
