"""A frame or a Series, however it is laid out, gives what its file would."""

import numpy as np
import pandas as pd
import pytest

import helpers
from helpers import InputError
from pricelab.papers.aram.study import model_2_gap, price_information
from tests.support import ROOT

FILE = ROOT / "tests/data/faulty/clean.csv"
RAW = pd.read_csv(FILE)
DATED = pd.read_csv(FILE, index_col=0, parse_dates=True)
FORMS = {
    "as read": RAW,
    "dates as text in the index": RAW.set_index("Date"),
    "all text": RAW.astype(str),
    "newest first": DATED[::-1],
    "shuffled, upper case": DATED.sample(frac=1, random_state=0).rename(columns=str.upper),
    "Tokyo time": DATED.tz_localize("Asia/Tokyo"),
    "Tokyo time in UTC": DATED.tz_localize("Asia/Tokyo").tz_convert("UTC"),
    "periods": DATED.to_period("D"),
    "date objects": DATED.set_axis(DATED.index.date),
    "numbers for dates": RAW.assign(Date=DATED.index.strftime("%Y%m%d").astype(int)),
    "numbers for dates, unnamed": DATED.set_axis(DATED.index.strftime("%Y%m%d").astype(int).rename(None))[::-1],
    "Unix times under any name": RAW.assign(Date=DATED.index.as_unit("ms").asi8).rename(columns={"Date": "t"})[::-1],
    "yfinance's two levels": pd.concat({"KO": DATED}, axis=1).swaplevel(axis=1),
    "by ticker and date": pd.concat({"KO": DATED}, names=["Ticker"]),
    "a row twice, and a blank one": pd.concat([DATED, DATED[-1:], np.nan * DATED[:1].shift(-1, "D")]),
    "nullable": DATED.convert_dtypes(),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_same_prices_and_forecast_as_the_file(form):
    before = FORMS[form].copy()
    pd.testing.assert_frame_equal(helpers.load_prices(FORMS[form]), helpers.load_prices(FILE))
    pd.testing.assert_frame_equal(helpers.next_day(FORMS[form]), helpers.next_day(FILE))
    pd.testing.assert_frame_equal(FORMS[form], before)


@pytest.mark.parametrize(
    "call",
    [
        lambda prices: helpers.walk_forward(prices, ["historical"]).skill.sum() + helpers.log_returns(prices).iloc[-1],
        lambda prices: helpers.compare_markets({"mine": prices}).skill()["gjr-garch-t"]["mine"],
        lambda prices: helpers.fit_model(prices).scale.floor,
        lambda prices: helpers.NormalWalk.fit(prices).mean,
        lambda prices: helpers.BirthDeath.fit(prices).rise_mean,
        lambda prices: model_2_gap(prices, resamples=2).gain,
        lambda prices: price_information(prices).iloc[0, 1],
        lambda prices: helpers.Page("prediction", prices).window.test.iloc[-1],
    ],
)
def test_every_function_takes_a_source_a_frame_or_a_series(call):
    assert [
        call(prices) for prices in (RAW[::-1], DATED["Close"][::-1], RAW.set_index("Date")["Close"][::-1])
    ] == pytest.approx([call(FILE)] * 3)


def test_a_frame_from_load_prices_keeps_what_was_settled():
    file = ROOT / "tests/data/faulty/split-in-adjusted.csv"
    for settled in ({"keep_jumps": True}, {"split": "2020-12-16:4", "column": "Adj Close"}):
        options, prices = helpers.Options(**settled), helpers.load_prices(file, **settled)
        for again in (helpers.next_day(prices), helpers.next_day(prices, options)):
            pd.testing.assert_frame_equal(again, helpers.next_day(file, options))


def test_an_unadjusted_frame_is_refused_as_its_file_is():
    with pytest.raises(InputError, match="2021-03-22.*--split.*load_prices"):
        helpers.load_prices(pd.read_csv(ROOT / "tests/data/tricky/split-unadjusted.csv"))


@pytest.mark.parametrize(
    ("prices", "words"),
    [
        (pd.DataFrame(), "no prices"),
        ([], "no prices"),
        ({"a": DATED}, "this dict is not"),
        (np.ones((3, 3)), "one column"),
        (DATED[["Open", "Volume"]], "no column of closing prices"),
        (DATED[["Open", "Close"]].set_axis(["A", "B"], axis=1), "A, B"),
        (DATED[:3], "needs 100 trading days"),
        (DATED[::5], "weekly"),
        (DATED["Close"].shift(-1, fill_value=-1), "row 1200.*negative"),
        (DATED["Close"].shift(-1, fill_value=np.inf), "row 1200.*out of range"),
        (pd.concat([DATED, 1.01 * DATED[:1]]), "2016-05-16 has more than one price"),
        (DATED.set_axis(pd.date_range("2020-01-01", periods=1200, freq="h")), "intraday"),
        (DATED.set_axis([pd.NaT, *DATED.index[1:]]), "row 1 has no date"),
        (RAW.assign(Date="soon"), "'soon' is not a whole date"),
        (RAW.assign(**{"Adj Close": "n.b."}), "row 1.*not a number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named(prices, words):
    with pytest.raises(InputError, match=words):
        helpers.next_day(prices)


def test_column_and_symbol_select_from_a_frame_derived_from_load_prices():
    apple, index = helpers.load_prices("apple"), helpers.load_prices("sp500")
    wide = apple.assign(sp500=index["close"])
    assert helpers.load_prices(wide, column="sp500")["close"].equals(wide["sp500"])
    assert helpers.load_prices(index, column="open")["close"].equals(index["open"])
    stacked = pd.concat([apple.assign(ticker="A"), (2 * apple).assign(ticker="B")])
    assert helpers.load_prices(stacked, symbol="B")["close"].equals(2 * apple["close"])
    with pytest.raises(helpers.InputError, match="no column 'MSFT'"):
        helpers.load_prices(apple, column="MSFT")


def test_selection_that_load_prices_applied_is_not_applied_twice():
    wide = helpers.load_prices("apple")[["close"]].rename(columns={"close": "A"}).assign(B=lambda frame: 2 * frame["A"])
    selected = helpers.load_prices(wide, column="B")
    assert helpers.load_prices(selected.iloc[5:], column="B").equals(selected.iloc[5:])


def test_keep_jumps_does_not_carry_over_to_an_added_column():
    confirmed = helpers.load_prices("apple", keep_jumps=True)
    unadjusted = confirmed["close"].where(confirmed.index < "2018-06-01", confirmed["close"] / 4)
    with pytest.raises(helpers.InputError, match="2018-06-01"):
        helpers.load_prices(confirmed.assign(other=unadjusted), column="other")
