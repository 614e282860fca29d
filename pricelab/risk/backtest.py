"""Forecasts as rows of the history. The backtest keeps only those columns, so each horizon costs little memory."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pricelab.forecasting.days import walk_forward_days
from pricelab.forecasting.models import GARCH, OURS, BuiltIn
from pricelab.forecasting.protocol import Forecast, ask
from pricelab.forecasting.refits import iterate_refits
from pricelab.forecasting.tomorrow import SHORTFALL_LEVEL, as_changes
from pricelab.forecasting.walkforward import choose_anchored_start
from pricelab.prices.history import History
from pricelab.prices.returns import log_returns, sums_over
from pricelab.risk.history import DECIMALS, FORECAST_COLUMNS, STORED_LEVELS
from pricelab.scores.distribution import crps

_LOSS_COLUMN_BY_MODEL = {"historical": "crps_historical", GARCH: "crps_garch", OURS: "crps"}
_LOSS_DECIMALS = 6


def tabulate_forecast(forecast: Forecast, leverage: float) -> np.ndarray:
    """Return the history's `FORECAST_COLUMNS`, in percent of the last close, with a row per forecast origin."""
    changes = as_changes(forecast)
    columns = [*map(changes.quantile, STORED_LEVELS), changes.tail_mean(SHORTFALL_LEVEL)]
    return (leverage * np.column_stack(columns)).round(DECIMALS)


def run_backtest(
    history: History, horizons: Sequence[int], leverage: float = 1.0
) -> tuple[pd.DataFrame, list[dict[str, str]]]:
    """Walk the volatility network and its benchmarks forward, from a first origin that a new day does not move.

    Returns
    -------
    tuple
        A row for each horizon and each origin with a known outcome; and the refits that failed.
    """
    prices = walk_forward_days(history)
    returns = log_returns(history.cleaned.realized_prices["close"])
    first = choose_anchored_start(returns, max(horizons))
    outcomes = {horizon: sums_over(returns.to_numpy()[first:], horizon) for horizon in horizons}
    quantiles = {horizon: np.empty((len(outcomes[horizon]), len(FORECAST_COLUMNS))) for horizon in horizons}
    losses = {
        horizon: {column: np.full(len(outcomes[horizon]), np.nan) for column in _LOSS_COLUMN_BY_MODEL.values()}
        for horizon in horizons
    }
    failures = []
    for name, column in _LOSS_COLUMN_BY_MODEL.items():
        offset = 0
        for refit in iterate_refits(BuiltIn(name, history.options), prices, first, history.options.refit_every):
            if refit.failure:
                failures.append(dict(zip(("model", "day", "reason", "used"), (name, *refit.failure), strict=True)))
            block = slice(offset, offset := offset + refit.day_count)
            for horizon in horizons:
                # The days on which `historical` replaced GARCH are left out of the comparison with it.
                if len(actual := outcomes[horizon][block]) and (refit.is_own_fit or name != GARCH):
                    forecast = ask(name, refit.fitted, refit.history, refit.day_count, horizon)
                    forecast = Forecast.joined([forecast], len(actual))
                    losses[horizon][column][block] = crps(forecast.percentiles, actual).round(_LOSS_DECIMALS)
                    if name == OURS:
                        quantiles[horizon][block] = tabulate_forecast(forecast, leverage)
    tables = [
        pd.DataFrame(quantiles.pop(horizon), columns=FORECAST_COLUMNS).assign(
            last_date=prices.index[first : first + len(actual)],
            horizon=horizon,
            actual=(100 * leverage * np.expm1(actual / 100)).round(DECIMALS),
            **losses.pop(horizon),
        )
        for horizon, actual in outcomes.items()
    ]
    return pd.concat(tables, ignore_index=True).assign(made="backtest"), failures
