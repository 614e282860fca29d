"""The latest forecast at each horizon, with the history that it joins."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pricelab.forecasting.models import OURS
from pricelab.forecasting.models.volatility_network import VolatilityNetwork, fit_network
from pricelab.forecasting.others import with_news
from pricelab.forecasting.protocol import Forecast
from pricelab.forecasting.tomorrow import SHOWN, latest_rows, risk_of
from pricelab.prices.history import History
from pricelab.risk.backtest import run_backtest, tabulate_forecast
from pricelab.risk.history import FORECAST_COLUMNS, RealizedPrices, update_history
from pricelab.risk.track_record import summarize_track_record, summarize_traffic_light

FAN_PATHS = 4000


@dataclass(frozen=True, eq=False)
class Scoring:
    """How a portfolio's forecasts are labelled and scored. The defaults suit a single series."""

    positions: str = ""  # the id of today's positions
    prices: Mapping[str, RealizedPrices] = field(default_factory=dict)  # by the id of any positions
    leverage: float = 1.0
    imputed_until: pd.Timestamp = pd.Timestamp.min  # outcomes from earlier origins include imputed returns


@dataclass(frozen=True, eq=False)
class RiskForecast:
    series: History  # as the latest forecast reads it
    fitted: VolatilityNetwork
    latest: dict[int, Forecast]  # by horizon, which always includes 1
    history: pd.DataFrame
    leverage: float
    notes: list[str]
    failed_refits: list[dict[str, str]]

    @property
    def closes(self) -> pd.Series:
        return self.series.cleaned.realized_prices["close"]

    def to_dict(self) -> dict[str, Any]:
        """What `pricelab forecast --json` prints, less the age. The next day's figures are also at the top level."""
        series, last_close = self.series, float(self.closes.iloc[-1])
        by_horizon = {
            str(horizon): risk_of(forecast, last_close, self.leverage)
            | {"track_record": summarize_track_record(self.history, horizon) | {"failed_refits": self.failed_refits}}
            for horizon, forecast in self.latest.items()
        }
        return {
            "source": series.source.name,
            "adjustment": series.adjustment,
            "note": " ".join(filter(None, [series.source.note, *series.notes, *self.notes])),
            "model": OURS,
            "last_date": f"{self.closes.index[-1]:%Y-%m-%d}",
            "last_close": last_close,
            **by_horizon["1"],
            "traffic_light": summarize_traffic_light(self.history),
            "horizons": by_horizon,
            "others": series.others,
        }

    def simulate_fan(self, days: int) -> np.ndarray:
        """Return a row of prices for each level in `SHOWN`, from the last close."""
        paths = self.fitted.paths(latest_rows(self.series), days, FAN_PATHS, np.random.default_rng(self.fitted.seed))
        return self.apply_leverage(np.quantile(paths, SHOWN, axis=0))

    def apply_leverage(self, prices: np.ndarray) -> np.ndarray:
        last_close = self.closes.iloc[-1]
        return last_close + self.leverage * (prices - last_close)


def forecast_risk(
    series: History, horizons: Iterable[int], stored: pd.DataFrame | None = None, scoring: Scoring | None = None
) -> RiskForecast:
    """Forecast one day and each of `horizons`, and add the forecasts and their backtest to the `stored` history."""
    all_horizons, close = sorted({1, *horizons}), series.validate().realized_prices["close"]
    scoring = scoring or Scoring(prices={"": RealizedPrices(close, series.prices.index)})
    backtest, failed_refits = run_backtest(series, all_horizons, scoring.leverage)
    series = with_news(series)
    past = latest_rows(series)
    fitted = fit_network(past, series.options)
    latest = {horizon: fitted(past, 1, horizon) for horizon in all_horizons}
    quantiles = np.vstack([tabulate_forecast(forecast, scoring.leverage) for forecast in latest.values()])
    issued = pd.DataFrame(quantiles, columns=FORECAST_COLUMNS)
    issued = issued.assign(last_date=close.index[-1], horizon=all_horizons, made="issued")
    rows = pd.concat([backtest, issued], ignore_index=True).assign(positions=scoring.positions)
    del backtest
    rows["imputed"] = np.where(rows["last_date"] < scoring.imputed_until, "yes", "")
    history, notes = update_history(stored, rows, scoring.prices)
    return RiskForecast(series, fitted, latest, history, scoring.leverage, notes, failed_refits)
