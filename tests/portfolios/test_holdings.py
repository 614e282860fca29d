"""`pricelab forecast --holdings`: amounts, currencies, and one history across changing positions."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

import helpers
from helpers import InputError, Options
from pricelab.portfolios.holdings import read_holdings
from tests.command.test_forecast_history import assert_outputs_agree
from tests.portfolios.support import compute_value_at_risk, make_members
from tests.support import noise, prices_from, read_rows

MEMBERS = make_members(560)
LAST_CLOSE = {name: prices["close"].iloc[-1] for name, prices in MEMBERS.items()}
RATE = prices_from(noise(560, 7) / 2) / 90


def write_prices(directory, stop=None):
    for name, prices in (MEMBERS | {"rate": RATE}).items():
        prices.iloc[:stop].to_csv(directory / f"{name}.csv")


@pytest.fixture
def forecast(command, tmp_path):
    def run(table, *arguments, directory=tmp_path):
        (directory / "book.csv").write_text(table)
        status, text, error = command("forecast", "--holdings", directory / "book.csv", "--json", *arguments)
        return json.loads(text) if status == 0 else error

    write_prices(tmp_path)
    return run


def get_amounts(result):
    risks = result["horizons"].values()
    return [
        loss["amount"]
        for risk in risks
        for kind in ("value_at_risk", "expected_shortfall")
        for loss in risk[kind].values()
    ]


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(1000, 10**6), st.integers(-(10**6), 10**6), st.integers(-(10**5), 10**7))
def test_amounts_scale_with_values_and_ignore_cash(forecast, first, second, cash):
    with TemporaryDirectory() as name:
        write_prices(directory := Path(name))
        base, doubled, with_cash = (
            forecast(
                f"source,value\na.csv,{k * first}\nb.csv,{k * second}\ncash,{extra}\n",
                "--horizon",
                5,
                directory=directory,
            )
            for k, extra in ((1, 0), (2, 0), (1, cash))
        )
    assert get_amounts(doubled) == approx([2 * amount for amount in get_amounts(base)])
    assert get_amounts(with_cash) == approx(get_amounts(base))
    assert [sum(risk["contributions"].values()) for risk in with_cash["horizons"].values()] == approx([100, 100])


def test_quantities_values_and_weights_agree(forecast):
    values = {"a": 30 * LAST_CLOSE["a"], "b": -5 * LAST_CLOSE["b"]}
    by_quantity = forecast("ticker,quantity\na.csv,10\nb.csv,-5\na.csv,20\nmissing.csv,0\n")
    assert (by_quantity["value"], by_quantity["value_basis"]) == (approx(sum(values.values())), "net value")
    frame = helpers.portfolio(
        {name: MEMBERS[name] for name in values}, [v / sum(values.values()) for v in values.values()]
    )
    assert by_quantity["value_at_risk"]["0.01"]["percent"] == approx(compute_value_at_risk(frame))


@pytest.mark.parametrize("short", [900_000, 1_000_000, 3_000_000])
def test_neutral_or_net_short_book_is_measured_against_gross_exposure(forecast, short):
    result = forecast(f"source,value\na.csv,1000000\nb.csv,-{short}\n")
    assert (result["value"], result["value_basis"]) == (1_000_000 + short, "gross exposure")


@pytest.mark.parametrize("short", [333_333, 600_000, 1_000_000])
def test_amounts_are_continuous_in_the_size_of_a_short(forecast, short):
    tables = (f"source,value\na.csv,1000000\nb.csv,-{short + offset}\n" for offset in (-100, 100))
    below, above = (get_amounts(forecast(table, "--horizon", 60)) for table in tables)
    assert below == approx(above, rel=0.002)


def test_superseded_forecast_is_not_counted_when_its_outcome_comes_first(forecast, tmp_path):
    for stop, source in ((-2, "b"), (-2, "c"), (-1, "c"), (None, "c")):
        write_prices(tmp_path, stop)
        MEMBERS["c"].iloc[:stop].drop(MEMBERS["c"].index[-2], errors="ignore").to_csv(tmp_path / "c.csv")
        result = forecast(f"source,value\n{source}.csv,1\n", "--out", tmp_path / "out")
    assert [row["counted"] for row in result["issued"]] == ["", "yes", "superseded"]


def test_exchange_rate_converts_value_and_risk(forecast):
    table = "source,quantity,currency,fx\na.csv,10,USD,\nb.csv,1000,GBp,rate.csv\ncash,500,GBP,rate.csv\n"
    result, rate = forecast(table), RATE["close"]
    values = [10 * LAST_CLOSE["a"], 10 * LAST_CLOSE["b"] * rate.iloc[-1], 500 * rate.iloc[-1]]
    assert (result["value"], result["currency"]) == (approx(sum(values)), "USD")
    converted = helpers.portfolio(
        [MEMBERS["a"], MEMBERS["b"].mul(rate, axis=0), rate], [v / sum(values) for v in values]
    )
    assert result["value_at_risk"]["0.01"]["percent"] == approx(compute_value_at_risk(converted), rel=0.1)
    local = forecast(table, "--currency", "local")
    assert (local["value"], local["contributions"]["cash GBP"]) == (approx(sum(values)), 0)
    assert result["contributions"]["cash GBP"] != 0


def test_tickers_are_converted_with_yahoo_rates(forecast, tmp_path, monkeypatch):
    monkeypatch.setenv("PRICELAB_CACHE", str(tmp_path))
    (tmp_path / "yahoo").mkdir()
    for ticker, name, currency in (("AAA", "a", "USD"), ("BBB.L", "b", "GBp")):
        MEMBERS[name].to_csv(tmp_path / f"yahoo/ticker-{ticker}.csv")
        (tmp_path / f"yahoo/ticker-{ticker}.json").write_text(json.dumps({"currency": currency}))
    table = "symbol,quantity\nAAA,1\nBBB.L,100\n"
    assert "line 3: no exchange rate from GBP to USD" in forecast(table)
    RATE.to_csv(tmp_path / "yahoo/ticker-GBPUSD%3DX.csv")
    assert forecast(table)["value"] == approx(LAST_CLOSE["a"] + LAST_CLOSE["b"] * RATE["close"].iloc[-1])
    for currency, close in ((None, MEMBERS["b"]["close"] * RATE["close"]), ("local", MEMBERS["b"]["close"])):
        expected = helpers.portfolio([MEMBERS["a"], close])["close"]
        assert helpers.portfolio(["AAA", "BBB.L"], currency=currency)["close"].tolist() == approx(expected.tolist())


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("source,value\na.csv,1\nnone.csv,2\n", "book.csv, line 3: "),
        ("source,value\na.csv,lots\n", "line 2: the value 'lots' is not a number"),
        ("source,value\na.csv,1\nb.csv,\n", "line 3: it has no amount"),
        ("source,value,quantity\na.csv,1,2\n", "line 2: it has both"),
        ("source,value,weight\na.csv,1,\nb.csv,,1\n", "line 3: weights cannot be mixed"),
        ("source;value\na.csv;1.500\nb.csv;20\n", "line 2: the mark in '1.500'"),
        ("source,weight\na.csv,0.5\nb.csv,0.2\n", "add up to 0.7"),
        ("source,value,currency\na.csv,1,dollars\n", "line 2: the currency 'dollars'"),
        ("source,value,curency\na.csv,1,USD\n", "Did you mean 'currency'"),
        ("source,value,column\na.csv,1,price\n", "line 2: a.csv: no column 'price'"),
        ("source,value\na.csv,1\nmy fund.csv,\n", "line 3: it has no amount"),
        ("source,value\na.csv,$1000\nb.csv,€500\n", "line 3: it is in €"),
        ("source,value\ncash,1\n", "nothing but cash"),
    ],
)
def test_bad_row_is_named(forecast, table, message):
    assert message in forecast(table)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ('My book\n\nSource,Value\napple,"$1,500"\nCash,(200.50)\nTotal,1299.5\nPrices as of Friday\n', [1500, -200.5]),
        ("SYMBOL;VALUE\napple;1.500,00 €\nCASH;-200,5\n", [1500, -200.5]),
        ("ticker\tweight\napple\t60%\ncash\t40 %\n", [0.6, 0.4]),
        ("source,weight\napple,60\ncash,40\n", [0.6, 0.4]),
    ],
)
def test_holdings_read_in_any_form(tmp_path, table, expected):
    (tmp_path / "book.csv").write_text(table, encoding="utf-8")
    assert [position.amount for position in read_holdings(tmp_path / "book.csv", Options()).positions] == approx(
        expected
    )


def test_holdings_from_a_workbook_select_columns_of_one_wide_file(forecast, command, tmp_path):
    pd.concat(MEMBERS, axis=1).swaplevel(axis=1).rename_axis(columns=["Price", "Ticker"]).to_csv(tmp_path / "wide.csv")
    table = pd.DataFrame({"source": "wide.csv", "symbol": list("abc"), "value": [1500.125, 200, -300]})
    table.to_excel(tmp_path / "book.xlsx", index=False)
    result = json.loads(command("forecast", "--holdings", tmp_path / "book.xlsx", "--json")[1])
    assert get_amounts(result) == approx(get_amounts(forecast("source,value\na.csv,1500.125\nb.csv,200\nc.csv,-300\n")))


def test_too_many_members_are_refused_before_any_is_read(tmp_path):
    (tmp_path / "book.csv").write_text("source,value\n" + "".join(f"{number}.csv,1\n" for number in range(2001)))
    with pytest.raises(InputError, match="limit is 2,000"):
        read_holdings(tmp_path / "book.csv", Options())


def test_history_continues_and_scores_each_forecast_with_its_positions(forecast, tmp_path):
    tables = {
        -4: "source,value\na.csv,700\nb.csv,300\ncash,1000\n",
        -3: "source,value\na.csv,100\nc.csv,900\n",
        -1: "source,quantity\nc.csv,5\n",
    }
    for stop, table in tables.items():
        write_prices(tmp_path, stop)
        forecast(table, "--horizon", 1, "--horizon", 3, "--out", tmp_path / "out")
        assert_outputs_agree(tmp_path / "out/book")
    returns = pd.DataFrame({name: prices["close"].pct_change() for name, prices in MEMBERS.items()})
    first, second = returns @ [0.7, 0.3, 0], returns @ [0.1, 0, 0.9]
    expected = [50 * first.iloc[-4], 100 * second.iloc[-3], 50 * ((1 + first.iloc[-4:-1]).prod() - 1)]
    issued = pd.read_csv(tmp_path / "out/book/history.csv").query("made == 'issued'")
    assert issued["actual"].dropna().tolist() == approx(expected, abs=1e-4)
    assert [(row["source"], row["folder"]) for row in read_rows(tmp_path / "out/forecasts.csv")] == [
        ("book", "book")
    ] * 2


def test_forecast_stays_open_while_a_sold_member_has_no_prices(forecast, tmp_path):
    write_prices(tmp_path, -1)
    forecast("source,value\na.csv,1\nb.csv,1\n", "--out", tmp_path / "out")
    MEMBERS["a"].to_csv(tmp_path / "a.csv")
    result = forecast("source,value\na.csv,2\n", "--out", tmp_path / "out")
    assert "stay open until there are later prices of b" in result["note"]
    write_prices(tmp_path)
    assert forecast("source,value\na.csv,2\n", "--out", tmp_path / "out")["issued"][1]["actual"] is not None


def test_backtest_counts_its_imputed_days_and_never_revises_them(forecast, tmp_path):
    for stop in (-1, None):
        write_prices(tmp_path, stop)
        MEMBERS["b"].iloc[-100:stop].to_csv(tmp_path / "b.csv")
        result = forecast("source,value\na.csv,1\nb.csv,1\n", "--out", tmp_path / "out")
    assert result["track_record"]["imputed_days"] == result["track_record"]["days"] - 99
    assert "revised" not in result["note"]


def test_money_is_shown_for_values_and_not_for_weights(forecast, command, tmp_path):
    for unit, has_money in (("value", True), ("weight", False)):
        forecast(f"source,{unit},currency\na.csv,0.5,USD\n=b<i>.csv,0,\nb.csv,0.5,USD\n")
        text = command("forecast", "--holdings", tmp_path / "book.csv", "--horizon", 10, "--out", tmp_path / unit)[1]
        page = (tmp_path / unit / "book/report.html").read_text()
        assert (" USD" in text, " USD" in page, "a share" in text) == (has_money, has_money, False)
        assert "100.0%" in page.split('id="contributions"')[1]
        assert "<i>.csv" not in page


def test_members_get_their_own_forecast_only_on_request(forecast):
    results = forecast("source,value\na.csv,1\nb.csv,1\ncash,1\n", "--members", "--jobs", 1)
    assert [result["source"] for result in results] == ["a", "b", "book"]
