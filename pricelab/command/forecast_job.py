"""One series' or portfolio's forecasts, and the files of its directory. Like any job, it needs no shared disk."""

import gzip
import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from pricelab.command import report
from pricelab.command.folder import results_file
from pricelab.command.forecast_request import ForecastRequest
from pricelab.command.installed import describe_installation
from pricelab.command.job import prepare_worker
from pricelab.command.stored_history import HISTORY, HISTORY_COPY, POSITIONS, RESULT, StoredHistory, count_issued
from pricelab.errors import InputError
from pricelab.prices.sources import Source, at_hand, fetch

if TYPE_CHECKING:
    import pandas as pd

    from pricelab.portfolios.assets import ResolvedHoldings
    from pricelab.prices.history import History
    from pricelab.risk.forecast import RiskForecast, Scoring

_MIN_FAN_DAYS = 20


@dataclass(frozen=True)
class ForecastOutput:
    result: dict[str, Any]
    files: dict[str, bytes] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)  # for the manifest, to verify a recovered history


@dataclass(frozen=True)
class ForecastJob:
    request: ForecastRequest
    horizons: tuple[int, ...]
    sources: dict[str, Source]  # by location
    others: dict[str, Source] = field(default_factory=dict)
    resolved: ResolvedHoldings | None = None  # for a portfolio
    stored: StoredHistory | None = None  # None if nothing is to be saved
    installation: dict[str, str] = field(default_factory=describe_installation)

    @classmethod
    def from_request(
        cls,
        request: ForecastRequest,
        horizons: tuple[int, ...],
        others: dict[str, Source],
        stored: StoredHistory | None,
    ) -> ForecastJob:
        """Fetch every source that the job reads, including sold members whose forecasts are still open."""
        if request.series:
            return cls(
                request, horizons, {request.series.location: fetch(request.series.argument)}, others, None, stored
            )
        from pricelab.portfolios.assets import Asset, resolve_holdings
        from pricelab.risk.positions import PositionLog

        sources: dict[str, Source] = {}

        def fetch_once(location: str) -> Source:
            return sources.get(location) or sources.setdefault(location, fetch(location))

        assert request.holdings
        resolved = resolve_holdings(request.holdings, fetch_once)
        for asset in map(Asset.from_key, PositionLog.from_json(stored.positions if stored else None).active):
            for location in filter(None, [asset.location, asset.rate]):
                with suppress(InputError):  # the result names a member that cannot be read
                    fetch_once(location)
        return cls(request, horizons, sources, others, resolved, stored)

    @property
    def fingerprint(self) -> str:
        data = [(source.title, source.sha256) for source in (*self.sources.values(), *self.others.values())]
        parts = [data, self.request.name, self.request.options.changed(), self.horizons, self.installation]
        return hashlib.sha256(json.dumps([*parts, repr(self.resolved)]).encode()).hexdigest()

    def __call__(self) -> ForecastOutput:
        from pricelab.risk.track_record import list_issued_forecasts

        prepare_worker(self.installation)
        history, notes = self.stored.read() if self.stored else (None, [])
        forecast, result, files = (self._forecast_portfolio if self.resolved else self._forecast_series)(history)
        result |= {"source": self.request.name, "asked": list(self.horizons)}
        result["note"] = " ".join([*notes, result["note"]]).strip()
        if not self.stored:
            return ForecastOutput(result)
        result["issued"] = list_issued_forecasts(forecast.history)
        counts = {"row_count": len(forecast.history), "issued_count": count_issued(forecast.history)}
        return ForecastOutput(result, files | self._build_files(forecast, result), counts)

    def _forecast(self, series: History, history: pd.DataFrame | None, scoring: Scoring | None = None) -> RiskForecast:
        from pricelab.forecasting.others import with_others
        from pricelab.risk.forecast import forecast_risk

        with at_hand(self.others):
            return forecast_risk(with_others(series, list(self.others)), self.horizons, history, scoring)

    def _forecast_series(self, history: pd.DataFrame | None) -> tuple[RiskForecast, dict[str, Any], dict[str, bytes]]:
        from pricelab.prices.history import read_history

        (source,), selection = self.sources.values(), self.request.options.selection
        forecast = self._forecast(read_history(source, self.request.options), history)
        return forecast, forecast.to_dict() | {"title": source.title + f" ({selection})" * bool(selection)}, {}

    def _forecast_portfolio(
        self, history: pd.DataFrame | None
    ) -> tuple[RiskForecast, dict[str, Any], dict[str, bytes]]:
        from pricelab.prices.history import history_of
        from pricelab.risk.portfolio import PortfolioRisk, describe_unscored
        from pricelab.risk.positions import PositionLog

        assert self.resolved
        options, log = self.request.options, PositionLog.from_json(self.stored.positions if self.stored else None)
        risk = PortfolioRisk.from_holdings(self.resolved, self.sources, options)
        scoring = risk.prepare_scoring(log, history, options.end)
        series = replace(history_of(risk.portfolio.frame, name=self.request.name), options=options)
        forecast = self._forecast(series, history, scoring)
        forecast.notes.extend(describe_unscored(forecast.history, log, scoring))
        risk.extend_result(result := forecast.to_dict())
        log.update_active(forecast.history)
        return forecast, result, {POSITIONS: log.to_json()}

    def _build_files(self, forecast: RiskForecast, result: dict[str, Any]) -> dict[str, bytes]:
        from pricelab.risk.history_file import to_csv
        from pricelab.risk.track_record import select_scored_rows

        days, unit = (
            max(_MIN_FAN_DAYS, *self.horizons),
            result.get("value", result["last_close"]) / result["last_close"],
        )
        closes = unit * forecast.apply_leverage(forecast.closes.to_numpy()[-2 * days - 1 :])
        scored = {horizon: select_scored_rows(forecast.history, horizon) for horizon in self.horizons}
        page = report.render_forecast(result, closes.tolist(), (unit * forecast.simulate_fan(days)).tolist(), scored)
        text = to_csv(forecast.history)
        copy = gzip.compress(text, 1, mtime=0)
        return {HISTORY: text, HISTORY_COPY: copy, RESULT: results_file(result), "report.html": page}
