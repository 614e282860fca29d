"""`pricelab forecast` as a morning job."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import helpers
from tests.support import noise, price_file, prices_from, read_rows

PRICES = prices_from(noise(700))


@pytest.fixture
def morning(command, tmp_path):
    def run(prices, *words):
        prices.to_csv(tmp_path / "a.csv")
        return command("forecast", tmp_path / "a.csv", "--out", tmp_path / "out", *words)

    return run


def ledger(tmp_path):
    return pd.read_csv(tmp_path / "out/a/history.csv")


def test_from_three_files_and_their_weights_to_ten_days_of_risk(command, tmp_path):
    files, out = (
        [price_file(tmp_path / f"{name}.csv", 700, seed) for seed, name in enumerate(["a", "=b", "<c>"])],
        tmp_path / "out",
    )
    words = ["forecast", *files, "--weights", "0.8,0.5,-0.3", "--horizon", 10, "--out", out]
    status, text, _ = command(*words)
    rows = {row["source"]: row for row in read_rows(out / "forecasts.csv")}
    assert status == 0 and set(rows) == {"a", "'=b", "<c>", "portfolio"} and "share of risk" in text
    held = helpers.portfolio(files, [0.8, 0.5, -0.3])
    expected = helpers.fit_model(held)(held, 1, 10)
    assert float(rows["portfolio"]["value_at_risk_0.01"]) == approx(
        -100 * np.expm1(expected.quantile(0.01).item() / 100)
    )
    assert float(rows["portfolio"]["expected_shortfall_0.025"]) == approx(
        -100 * np.expm1(expected.tail_mean(0.025).item() / 100), rel=0.01
    )
    assert f"{float(rows['portfolio']['value_at_risk_0.01']):.2f}" in text
    assert not any("<c>" in page.read_text() for page in out.rglob("*.html"))
    written = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in out.rglob("*.*") if path.is_file()}
    assert command(*words)[1] == text
    assert written == {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in out.rglob("*.*") if path.is_file()
    }


def test_a_new_day_loses_no_forecast_and_fills_in_what_happened(morning, tmp_path):
    morning(PRICES.iloc[:-5], "--horizon", 1, "--horizon", 3)
    before = ledger(tmp_path)
    (tmp_path / "out/a/history.csv").write_text("saved over by a spreadsheet")
    morning(PRICES.iloc[100:] / 2)  # a rolling download, adjusted anew
    after, kept = ledger(tmp_path), list(before.loc[:, :"shortfall_0.025"])
    assert len(before[kept].merge(after)) == len(before) and not after.duplicated(["last_date", "horizon"]).any()
    issued, close = after.query("made == 'issued'"), PRICES["close"]
    assert issued[["last_date", "horizon"]].to_numpy().tolist() == [
        ["2020-12-24", 1],
        ["2020-12-31", 1],
        ["2020-12-24", 3],
    ]
    happened = [100 * (close.iloc[-6 + days] / close.iloc[-6] - 1) for days in (1, 3)]
    assert issued["actual"].tolist() == approx([happened[0], np.nan, happened[1]], abs=1e-4, nan_ok=True)
    scored = after.dropna(subset="actual")
    assert (scored["breached"] == "yes").equals(scored["actual"] < scored["quantile_0.01"])


def test_another_stock_under_the_same_name_is_refused(morning, tmp_path):
    morning(PRICES)
    before = ledger(tmp_path)
    status, _, error = morning(prices_from(noise(700, 1)))
    assert status == 2 and "another --out" in error and ledger(tmp_path).equals(before)
    assert [row["status"] for row in read_rows(tmp_path / "out/forecasts.csv")] == ["failed", "ok"]


def test_a_bad_source_stops_no_other_and_stale_data_fails(command, morning):
    status, text, error = command("forecast", "missing.csv", "apple", "--json")
    assert status == 1 and "no such file" in error and ["error" in found for found in json.loads(text)] == [True, False]
    age = (pd.Timestamp.now() - PRICES.index[-1]).days
    assert [morning(PRICES, "--max-age", days)[0] for days in (age + 1, age - 1)] == [0, 1]


def test_it_shares_a_folder_with_run(command, morning, tmp_path):
    morning(PRICES)
    assert (
        command("run", tmp_path / "a.csv", "--study", "simulation", "--numbers-only", "--out", tmp_path / "out")[0] == 0
    )
    assert morning(PRICES.iloc[:-1])[0] == 0
    assert [len(read_rows(tmp_path / "out" / name)) for name in ("summary.csv", "forecasts.csv")] == [1, 1]
