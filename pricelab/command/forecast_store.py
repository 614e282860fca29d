"""The forecasts in an output directory: a subdirectory for each series, and a table of them all."""

import datetime
import json
from contextlib import suppress
from typing import Any

from pricelab.command import report, summary
from pricelab.command.forecast_request import ForecastRequest
from pricelab.command.store import FORECASTS, Store
from pricelab.command.stored_history import HISTORY, HISTORY_COPY, RESULT, StoredHistory
from pricelab.errors import InputError

type ForecastResult = dict[str, Any]  # a forecast's JSON; or its `source` and an `error`
TOP_LEVEL_FILES = ("forecasts.csv", "forecasts.html")
_COLUMNS = [
    "source", "horizon", "status", "message", "last_date", "last_close", "median", "value_at_risk_0.01",
    "value_at_risk_0.05", "expected_shortfall_0.025", "record_days", "breached_0.01", "shortfall_ratio",
    "skill_over_garch", "traffic_light", "folder", "title", "value", "currency", "value_at_risk_0.01_amount",
    "expected_shortfall_0.025_amount",
]  # fmt: skip


class ForecastStore:
    """Each manifest also keeps the `max_age` and any `error` of the last command that named its series."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.directories: dict[str, str] = {}  # by owner
        self._orphans: set[str] = set()
        for name in sorted(store.folders(), key=len):  # a user's copy, such as AAPL-backup, has the longer name
            with suppress(InputError):  # a source that needs a damaged directory's name reports it
                if (owner := store.manifest(name)["owner"]).startswith(FORECASTS):
                    self.directories.setdefault(owner, name)

    def locate(self, request: ForecastRequest) -> str:
        """Return the request's directory: its own, one that has lost its manifest, or a new name."""
        if request.owner not in self.directories:
            candidates = self.store.list_candidate_names(request.directory_name, request.owner)
            if orphan := next((name for name in reversed(candidates) if self._is_orphan(name, request)), None):
                self._orphans.add(orphan)
            self.directories[request.owner] = orphan or self.store.new_folder(request.directory_name, request.owner)
        return self.directories[request.owner]

    def _is_orphan(self, name: str, request: ForecastRequest) -> bool:
        path = self.store.root / name
        if name in self.directories.values() or path.is_symlink() or self.store.manifest(name):
            return False
        stored = StoredHistory.from_directory(path, {})
        files = stored.files
        has_history = HISTORY_COPY in files or b"quantile_0.01" in files.get(HISTORY, b"")[:500].replace(b"\0", b"")
        return has_history and request.is_compatible(stored.result)

    def load_history(self, name: str) -> StoredHistory:
        return StoredHistory.from_directory(self.store.root / name, self.store.manifest(name))

    def load_result(self, name: str) -> ForecastResult | None:
        text = self.store.own_files(name, [RESULT]).get(RESULT)
        return json.loads(text) | {"folder": name} if text else None

    def is_current(self, name: str, fingerprint: str) -> bool:
        manifest = self.store.manifest(name)
        if manifest.get("fingerprint") != fingerprint:
            return False
        return self.store.own_files(name, manifest["files"]).keys() == manifest["files"].keys()

    def save(self, request: ForecastRequest, files: dict[str, bytes], **metadata: Any) -> str:
        name = self.locate(request)
        self.store.publish(name, request.owner, files, name in self._orphans, input=FORECASTS, **metadata)
        return name

    def write_summary(self, results: dict[ForecastRequest, ForecastResult], max_age: int | None) -> None:
        """List everything in the directory. A series that failed keeps its last forecast, beside the error."""
        listed = []
        for request, result in results.items():
            if (name := self.directories.get(request.owner)) and self.store.manifest(name):
                self.store.update_manifest(name, max_age=max_age, error=result.get("error"))
            else:
                listed.append(result)
        for name in self.directories.values():
            manifest, result = self.store.manifest(name), self.load_result(name) or {}
            if manifest.get("error"):
                listed.append({"source": result.get("source", name), "error": manifest["error"], "folder": name})
            if result:
                if manifest.get("max_age") is None and add_age(result, max_age)["stale"]:
                    self.store.update_manifest(name, max_age=max_age)
                listed.append(add_age(result, self.store.manifest(name).get("max_age")))
        rows = sorted(summary.risk_rows(listed), key=lambda row: (row.get("folder") or row["source"], row["status"]))
        self.store.write("forecasts.html", report.for_forecasts(rows))
        self.store.write("forecasts.csv", summary.csv_file(rows, _COLUMNS))  # last, as Excel may have it open


def compute_ages(result: ForecastResult) -> dict[str, int]:
    """Return the age in days of its last close and of each member's or other market's, by a possessive label."""
    related = result["others"] | result.get("member_last_dates", {})
    dates = {"its": result["last_date"]} | {f"{name}'s": date for name, date in related.items()}
    return {label: (datetime.date.today() - datetime.date.fromisoformat(date)).days for label, date in dates.items()}


def add_age(result: ForecastResult, max_age: int | None) -> ForecastResult:
    if "error" in result:
        return result
    ages = compute_ages(result)
    return result | {"age_days": ages["its"], "stale": max_age is not None and max(ages.values()) > max_age}
