"""The real yfinance, with its transport pointed at a stand-in for the chart answers that its source parses."""

import json
import os
import time
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import pandas as pd
import pytest
import requests
import yfinance
from yfinance.data import YfData

import helpers
from helpers import InputError, load_prices
from pricelab.prices.sources import fetch
from tests.support import ROOT

ZONE = "Asia/Tokyo"


def chart(closes, adjusted=None, split=None, minutes_since_close=-60, currency="JPY"):
    """Daily bars, the last of them today's. By default its session is still open."""
    days = pd.date_range(end=pd.Timestamp.now(ZONE).normalize(), periods=len(closes))
    times = [int(day.timestamp()) for day in days]
    end = int(time.time() - 60 * minutes_since_close)
    period = {"timezone": "JST", "start": times[-1], "end": end, "gmtoffset": 32400}
    meta = {
        "currency": currency,
        "instrumentType": "EQUITY",
        "exchangeTimezoneName": ZONE,
        "priceHint": 2,
        "validRanges": ["1d", "max"],
        "currentTradingPeriod": dict.fromkeys(("pre", "regular", "post"), period),
    }
    quote = dict.fromkeys(("open", "high", "low", "close"), closes) | {"volume": [1] * len(closes)}
    result = {
        "meta": meta,
        "timestamp": times,
        "indicators": {"quote": [quote], "adjclose": [{"adjclose": adjusted or closes}]},
    }
    if split:
        result["events"] = {
            "splits": {str(times[split]): {"date": times[split], "numerator": 4, "denominator": 1, "splitRatio": "4:1"}}
        }
    return 200, json.dumps({"chart": {"result": [result], "error": None}}).encode()


UNKNOWN = (
    404,
    json.dumps({"chart": {"result": None, "error": {"code": "Not Found", "description": "No data found"}}}).encode(),
)


@pytest.fixture
def yahoo(server, monkeypatch, tmp_path):
    def request(self, url, request_method, *, timeout, params=None, **_):
        response = requests.get(server.url + urlsplit(url).path, params, timeout=timeout)
        if response.status_code == 429:  # as in the method that this replaces
            raise yfinance.exceptions.YFRateLimitError
        return response

    time_zones = {}
    YfData.cache_get.cache_clear()
    monkeypatch.setattr(YfData, "_make_request", request)
    tz_cache = SimpleNamespace(lookup=time_zones.get, store=time_zones.__setitem__)
    monkeypatch.setattr(yfinance.cache, "get_tz_cache", lambda: tz_cache)
    monkeypatch.setenv("PRICELAB_CACHE", str(tmp_path))
    monkeypatch.setenv("PRICELAB_OFFLINE", "0")
    server.answer = lambda path: chart([10.0, 11.0, 12.0, 13.0], [5.0, 5.5, 6.0, 13.0])
    return server


def age_the_cache(folder, days):
    for path in folder.rglob("*.csv"):
        os.utime(path, (time.time() - days * 86400 - 60,) * 2)


@pytest.mark.parametrize("ticker", ["7203.T", "0700.HK", "^N225", "BRK-B", "ON", "NAN"])
def test_the_whole_adjusted_history_without_todays_bar(yahoo, ticker):
    prices = load_prices(ticker)
    assert prices["close"].tolist() == prices["open"].tolist() == [5, 5.5, 6]
    assert prices.index[-1].date() == (pd.Timestamp.now(ZONE) - pd.Timedelta(days=1)).date()
    assert f"/chart/{ticker}?period1=-" in unquote(yahoo.paths[-1])


def test_a_fresh_copy_is_reused_and_a_stale_one_is_replaced_whole(yahoo, tmp_path):
    load_prices("KO")
    asked, yahoo.answer = len(yahoo.paths), lambda path: chart([4.0, 4.4, 4.8, 5.2, 6.0])
    assert len(load_prices("KO")) == 3 and len(yahoo.paths) == asked
    age_the_cache(tmp_path, 1)
    assert load_prices("KO")["close"].tolist() == [4, 4.4, 4.8, 5.2]


@pytest.mark.parametrize(
    "answer", [UNKNOWN, (500, b"<html>Will be right back"), (200, b"{}"), chart([1.0]), chart([None] * 3)]
)
def test_a_failed_or_empty_answer_is_an_error_and_is_not_cached(yahoo, tmp_path, answer):
    yahoo.answer = lambda path: answer
    with pytest.raises(InputError, match="Yahoo Finance.*KO"):
        load_prices("KO")
    assert not list(tmp_path.rglob("*.csv")) and yfinance.config.debug.hide_exceptions


def test_without_a_network_the_cache_serves_and_gives_its_age(yahoo, tmp_path, monkeypatch):
    load_prices("KO")
    age_the_cache(tmp_path, 3)
    yahoo.answer = lambda path: (500, b"down")
    assert "no usable answer" in fetch("KO").note and "3 days ago" in fetch("KO").note
    monkeypatch.setenv("PRICELAB_OFFLINE", "1")
    asked = len(yahoo.paths)
    assert fetch("KO").note == "offline: from the cache, fetched 3 days ago"
    with pytest.raises(InputError, match="not in the cache"):
        fetch("PEP")
    assert len(yahoo.paths) == asked


def test_a_listed_split_is_adjusted_and_any_other_jump_is_real(yahoo):
    yahoo.answer = lambda path: chart([400.0, 100.0, 50.0, 51.0], split=1)
    assert load_prices("KO")["close"].tolist() == [100, 100, 50]


OUTAGE = (
    500,
    json.dumps({"chart": {"result": None, "error": {"code": "500", "description": "Internal error"}}}).encode(),
)


def test_an_outage_is_not_a_missing_ticker_and_the_cache_serves_on_any_error(yahoo, tmp_path):
    load_prices("KO")
    age_the_cache(tmp_path, 2)
    for answer, words in ((OUTAGE, "may be down"), (UNKNOWN, "has no prices")):
        yahoo.answer = lambda path, answer=answer: answer
        assert len(load_prices("KO")) == 3 and "2 days ago" in fetch("KO").note
        with pytest.raises(InputError, match=words):
            fetch("PEP")


def test_a_rate_limit_is_waited_out_and_then_nothing_more_is_asked(yahoo, tmp_path, monkeypatch):
    waits, answers = [], iter([(429, b""), (429, b""), yahoo.answer(""), yahoo.answer("")])
    monkeypatch.setattr("pricelab.prices.yahoo._cooldown_end", 0.0)
    monkeypatch.setattr("pricelab.prices.yahoo.time", SimpleNamespace(time=time.time, sleep=waits.append))
    yahoo.answer = lambda path: next(answers, (429, b""))
    assert len(load_prices("KO")) == 3 and waits == [0, 2, 6]
    age_the_cache(tmp_path, 2)
    yahoo.paths.clear()
    for ticker in ("A", "B", "C"):
        with pytest.raises(InputError, match="rate limit"):
            fetch(ticker)
    assert "2 days ago" in fetch("KO").note and len(yahoo.paths) == 4


def test_the_rows_after_the_last_negative_adjusted_close_are_kept(yahoo):
    yahoo.answer = lambda path: chart([10.0] * 6, [-1.0, 0.1, -0.1, 5.0, 5.5, 6.0])
    assert load_prices("KO")["close"].tolist() == [5, 5.5] and "3 rows are left out" in fetch("KO").note


def test_yfinances_own_cache_is_under_ours(yahoo, tmp_path):
    load_prices("KO")
    for manager in (yfinance.cache._TzDBManager, yfinance.cache._CookieDBManager):
        assert manager.get_location() == str(tmp_path / "yfinance")


def test_a_cache_from_the_release_opens_whole(monkeypatch):
    monkeypatch.setenv("PRICELAB_CACHE", str(ROOT / "tests/data/released-cache"))
    prices = helpers.load_prices("^TEST")
    assert prices["close"].tolist() == [45, 46, 47, 48] and prices["high"].iloc[0] == pytest.approx(45 * 1.01)


@pytest.mark.parametrize(("minutes_since_close", "row_count"), [(-60, 2), (5, 2), (31, 3)])
def test_todays_bar_is_kept_once_its_session_has_settled(yahoo, minutes_since_close, row_count):
    yahoo.answer = lambda path: chart([10.0, 11.0, 12.0], minutes_since_close=minutes_since_close)
    assert len(load_prices("KO")) == row_count


def test_cache_expires_when_todays_bar_becomes_final(yahoo, monkeypatch):
    response = chart([10.0, 11.0, 12.0], minutes_since_close=29)
    yahoo.answer = lambda path: response
    assert len(load_prices("KO")) == 2
    later = time.time() + 120
    monkeypatch.setattr(time, "time", lambda: later)
    assert len(load_prices("KO")) == 3


def test_outage_ends_when_yahoo_recovers(yahoo):
    working, yahoo.answer = yahoo.answer, lambda path: OUTAGE
    with pytest.raises(InputError, match="may be down"):
        fetch("KO")
    yahoo.answer = working
    assert len(load_prices("KO")) == 3


@pytest.mark.parametrize(
    "reply_closes", [[10.0] * 5, [10.0] * 50 + [None] * 20 + [10.0] * 30, [10.0] * 98 + [None] * 2]
)
def test_truncated_reply_does_not_replace_the_cache(yahoo, tmp_path, reply_closes):
    yahoo.answer = lambda path: chart([10.0] * 100)
    expected = fetch("KO").data
    age_the_cache(tmp_path, 1)
    yahoo.answer = lambda path: chart(reply_closes)
    source = fetch("KO")
    assert source.data == expected == next(tmp_path.rglob("*.csv")).read_bytes()
    assert "of the 99 cached days" in source.note


def test_currency_is_cached_with_the_prices(yahoo):
    assert [fetch("KO").currency, fetch("KO").currency] == ["JPY", "JPY"]
