"""Requests to Yahoo Finance, through yfinance."""

import contextlib
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pricelab.errors import InputError, NoDataError
from pricelab.prices.locations import cache_folder

if TYPE_CHECKING:
    import pandas as pd

_CHART_URL = "https://query2.finance.yahoo.com/v8/finance/chart/"
_COLUMNS = ["Open", "High", "Low", "Close", "Adj Close", "Stock Splits"]
_TIMEOUT_SECONDS = 30
_SETTLEMENT_SECONDS = 30 * 60  # after the session ends: closing auctions, and quotes delayed by up to 20 minutes
_DAY_SECONDS = 86_400
_RETRY_DELAYS_SECONDS = (2, 6, 18)
_COOLDOWN_SECONDS = 15 * 60
_cooldown_end = 0.0


@dataclass(frozen=True)
class Download:
    data: bytes  # CSV
    currency: str
    next_bar_time: float | None  # the Unix time at which another daily bar can be final


class _RateLimitError(NoDataError):
    pass


def download_with_retry(ticker: str) -> Download:
    """Download the finished daily bars. yfinance never waits on a rate limit, and further requests prolong it."""
    global _cooldown_end
    if time.time() >= _cooldown_end:
        for seconds in (0, *_RETRY_DELAYS_SECONDS):
            time.sleep(seconds)
            with contextlib.suppress(_RateLimitError):
                return _download(ticker)
        _cooldown_end = time.time() + _COOLDOWN_SECONDS
    raise NoDataError(
        f"Yahoo Finance has hit its rate limit, so {ticker} was not fetched. Try again in a quarter of an hour."
    )


@cache
def _set_yfinance_cache(directory: Path) -> None:
    import yfinance

    yfinance.set_tz_cache_location(str(directory))


def _download(ticker: str) -> Download:
    import yfinance
    from yfinance.data import YfData

    _set_yfinance_cache(cache_folder() / "yfinance")
    hidden, yfinance.config.debug.hide_exceptions = yfinance.config.debug.hide_exceptions, False
    try:
        client = yfinance.Ticker(ticker)
        bars = client.history(
            period="max", interval="1d", prepost=False, actions=True, auto_adjust=False,
            back_adjust=False, repair=False, keepna=False, rounding=False, timeout=_TIMEOUT_SECONDS,
        )  # fmt: skip
        metadata = client.history_metadata
    except Exception as error:  # yfinance passes on whatever its HTTP client or its parsing raises
        YfData.cache_get.cache_clear()  # it would serve the error response for the rest of this process
        if isinstance(error, yfinance.exceptions.YFRateLimitError):
            raise _RateLimitError from None
        raise _explain_failure(ticker, error) from None
    finally:
        yfinance.config.debug.hide_exceptions = hidden
    session = metadata.get("currentTradingPeriod", {}).get("regular")
    bars = _drop_unfinished_bars(bars, session) if len(bars) else bars
    if bars.empty or not (bars["Adj Close"] > 0).any():
        raise InputError(f"Yahoo Finance has no finished trading day for {ticker}.")
    data = bars[_COLUMNS].to_csv(index_label="Date", date_format="%Y-%m-%d").encode()
    return Download(data, metadata.get("currency") or "", _compute_next_bar_time(session))


def _drop_unfinished_bars(bars: pd.DataFrame, session: dict[str, Any] | None) -> pd.DataFrame:
    """Today's bar is final once `session`, the current or next regular session, has ended or lies on a later date."""
    import pandas as pd

    now = pd.Timestamp(time.time(), unit="s", tz=bars.index.tz)
    finished = bars.index.date < now.date()
    if session:
        finished |= bars.index.date < session["start"].date()
        if now.timestamp() >= session["end"].timestamp() + _SETTLEMENT_SECONDS:
            finished |= bars.index.date <= session["start"].date()
    return bars[finished]


def _compute_next_bar_time(session: dict[str, Any] | None) -> float | None:
    if not session:
        return None
    now, final_time = time.time(), session["end"].timestamp() + _SETTLEMENT_SECONDS
    return final_time if final_time > now else now + (final_time - now) % _DAY_SECONDS


def _explain_failure(ticker: str, error: Exception) -> InputError:
    """Tell an unknown ticker from an outage.

    yfinance first requests the ticker's time zone, and discards the reason if that fails, so it is requested again.
    """
    from yfinance.data import YfData

    reason = getattr(error, "yahoo_reason", None) or ""
    with contextlib.suppress(Exception):  # any failure here leaves the reason unknown
        is_network_error = isinstance(error, OSError) and getattr(error, "response", None) is None
        if not reason and not is_network_error:
            response = YfData().get(_CHART_URL + ticker, {"range": "1d", "interval": "1d"}, _TIMEOUT_SECONDS)
            reason = response.json()["chart"]["error"]["description"]
    if "no data found" in reason.lower():
        return InputError(f"Yahoo Finance has no prices for {ticker} ({reason}). Check the ticker's spelling.")
    return NoDataError(
        f"Yahoo Finance gave no usable answer for {ticker}. It may be down ({reason or type(error).__name__})."
    )
