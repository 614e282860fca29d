"""Tickers' histories, cached as ordinary price files. A JSON file beside each has its currency and expiry time."""

import contextlib
import datetime
import json
import os
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from pricelab.errors import InputError, NoDataError
from pricelab.json_files import read_json
from pricelab.prices.locations import cache_folder, offline
from pricelab.prices.yahoo import download_with_retry

_MAX_AGE_SECONDS = 6 * 3600
_MAX_MISSING_ROWS = 10  # Yahoo deletes a bad row now and then
_REQUESTED_YEARS = 98  # yfinance requests 99 years, so older rows leave the reply


class TickerHistory(NamedTuple):
    data: bytes  # CSV
    note: str
    currency: str


def load_ticker(ticker: str) -> TickerHistory:
    """Return the history, with a note if it is an old copy or starts late.

    Yahoo subtracts dividends, which can take early adjusted closes below zero. Only the rows after those are kept.
    """
    history = _load_or_download(ticker)
    header, *rows = history.data.splitlines(keepends=True) or [b""]
    if not (negative := [number for number, row in enumerate(rows) if b",-" in row]):
        return history
    last_date = rows[negative[-1]][:10].decode()
    note = f"Yahoo's prices are negative up to {last_date}, so {negative[-1] + 1:,} rows are left out."
    data = b"".join([header, *rows[negative[-1] + 1 :]])
    return history._replace(data=data, note=". ".join(filter(None, [history.note, note])))


def _load_or_download(ticker: str) -> TickerHistory:
    """An expired copy is replaced, never extended: each new dividend or split rewrites the adjusted past."""
    path = cache_folder() / "yahoo" / f"ticker-{quote(ticker, safe='')}.csv"
    if not path.is_file():
        if offline():
            raise NoDataError(
                f"{ticker} is no built-in name and no file. As a ticker it is not in the cache, "
                "and PRICELAB_OFFLINE forbids a download."
            )
        return _refresh(ticker, path, b"")
    metadata, age = read_json(path.with_suffix(".json")), time.time() - path.stat().st_mtime
    cached = TickerHistory(
        path.read_bytes(), f"from the cache, fetched {_format_age(age)}", metadata.get("currency", "")
    )
    if offline():
        return cached._replace(note=f"offline: {cached.note}")
    if age < _MAX_AGE_SECONDS and time.time() < (metadata.get("next_bar_time") or float("inf")):
        return cached
    try:
        return _refresh(ticker, path, cached.data)
    except InputError as error:
        return cached._replace(note=f"{error} From the cache, fetched {_format_age(age)}")


def _refresh(ticker: str, path: Path, cached_data: bytes) -> TickerHistory:
    download = download_with_retry(ticker)
    oldest_date = f"{datetime.date.today().year - _REQUESTED_YEARS}-12-31".encode()
    cached_dates, dates = _get_priced_dates(cached_data), _get_priced_dates(download.data)
    missing_count = sum(date > oldest_date for date in cached_dates - dates)
    if (
        missing_count > min(_MAX_MISSING_ROWS, len(cached_dates) / 20)
        or max(cached_dates | dates, default=b"") not in dates
    ):
        raise NoDataError(
            f"Yahoo Finance's reply for {ticker} lacks {missing_count:,} of the {len(cached_dates):,} cached days, so "
            f"it was not used. To accept it, delete {path}."
        )
    metadata = {"currency": download.currency, "next_bar_time": download.next_bar_time}
    with contextlib.suppress(OSError):  # a cache that cannot be written costs only time
        _write_atomically(path, download.data)
        _write_atomically(path.with_suffix(".json"), json.dumps(metadata).encode())
    return TickerHistory(download.data, "", download.currency)


def _get_priced_dates(data: bytes) -> set[bytes]:
    """A row with no prices starts with its date and then empty cells."""
    return {row[:10] for row in data.splitlines()[1:] if not row.startswith(b",,,,,,", 10)}


def _format_age(seconds: float) -> str:
    days, hours = int(seconds // 86400), int(seconds // 3600)
    count, unit = (days, "day") if days else (hours, "hour") if hours else (int(seconds // 60), "minute")
    return f"{count} {unit}{'' if count == 1 else 's'} ago"


def _write_atomically(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, temporary_path = tempfile.mkstemp(dir=path.parent)
    with os.fdopen(handle, "wb") as file:
        file.write(data)
    Path(temporary_path).replace(path)
