"""The stored forecast history over several days: revisions, gaps, damaged files and earlier releases."""

import json
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from tests.support import ROOT, SAMPLES, needs_samples, noise, peak_memory, price_file, prices_from, read_rows

PRICES = prices_from(noise(540))
FORECAST_COLUMNS = ["last_date", "horizon", "made", "quantile_0.01", "quantile_0.5", "shortfall_0.025"]


class Workspace:
    """One price file and its output directory."""

    def __init__(self, command, root):
        self.command, self.path, self.out = command, root / "a.csv", root / "out"
        self.directory = self.out / "a"

    def run(self, prices, *arguments):
        prices.to_csv(self.path)
        return self.command("forecast", self.path, "--out", self.out, "--json", *arguments)

    def forecast(self, prices, *arguments):
        status, text, error = self.run(prices, *arguments)
        assert status == 0, error
        return json.loads(text)

    def read_history(self):
        return pd.read_csv(self.directory / "history.csv")

    def read_issued(self):
        return self.read_history().query("made == 'issued'")

    def save_from_spreadsheet(self):
        """As a German spreadsheet saves it, after the user has sorted it."""
        rows = self.read_history().sort_values("last_date", kind="stable")
        rows["last_date"] = pd.to_datetime(rows["last_date"]).dt.strftime("%d.%m.%Y")
        rows.to_csv(self.directory / "history.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")


@pytest.fixture
def workspace(command, tmp_path):
    return Workspace(command, tmp_path)


def scale_from(prices, row, factor):
    return pd.concat([prices.iloc[:row], factor * prices.iloc[row:]])


def assert_outputs_agree(directory):
    """Recount history.csv, and compare the JSON, the report's text and its charts."""
    history, page = pd.read_csv(directory / "history.csv"), (directory / "report.html").read_text()
    result = json.loads((directory / "forecast.json").read_text())
    scored = history[history["counted"].isin(["yes", "overlapping"])]
    assert not scored.duplicated(["last_date", "horizon"]).any()
    assert (scored["breached"] == "yes").equals(scored["actual"] < scored["quantile_0.01"])
    assert result["traffic_light"]["breaches"] == (scored.query("horizon == 1")["breached"].tail(250) == "yes").sum()
    for horizon, section in zip(result["asked"], page.split("<h3>")[1:], strict=True):
        rows, record = scored[scored["horizon"] == horizon], result["horizons"][str(horizon)]["track_record"]
        count = len(rows.query("counted == 'yes' and breached == 'yes'"))
        assert (record["days"], record["breached"]["0.01"]["count"]) == (len(rows), count)
        assert int(re.search(r"breached (?:on|in) (\d+)", section)[1]) == count
        assert section.count('stroke="#d55e00"') == count


def test_new_day_changes_no_past_row_or_count(workspace):
    previous = None
    for stop in range(-6, 0):
        workspace.forecast(PRICES.iloc[:stop], "--horizon", 1, "--horizon", 10)
        scored = workspace.read_history().dropna(subset="actual")
        if previous is not None:
            assert len(previous.merge(scored)) == len(previous) == len(scored) - 2
        previous = scored
        assert_outputs_agree(workspace.directory)
    counted_dates = previous.query("horizon == 10 and counted == 'yes'")["last_date"]
    assert set(np.diff(PRICES.index.get_indexer(counted_dates))) == {10}


def test_backtest_without_out_keeps_its_past_counts(command, tmp_path):
    records = []
    for stop in range(-5, 0):
        PRICES.iloc[:stop].to_csv(tmp_path / "a.csv")
        result = json.loads(command("forecast", tmp_path / "a.csv", "--horizon", 10, "--json")[1])
        records.append([result["horizons"][key]["track_record"] for key in ("1", "10")])
    assert len({record["first"] for pair in records for record in pair}) == 1
    counts = np.array([[record["breached"]["0.05"]["count"] for record in pair] for pair in records])
    assert set(np.diff(counts, axis=0).flat) <= {0, 1}


@needs_samples
@pytest.mark.parametrize("name", ["AAPL", "KO", "JPM"])
def test_march_2020_gives_one_record(command, tmp_path, name):
    counts = []
    for end in ("2020-03-05", "2020-03-06", "2020-03-09", "2020-03-10"):
        arguments = [
            "--start",
            "2016-01-01",
            "--end",
            end,
            "--horizon",
            1,
            "--horizon",
            10,
            "--out",
            tmp_path,
            "--json",
        ]
        result = json.loads(command("forecast", SAMPLES / f"panel/{name}.csv", *arguments)[1])
        counts.append([result["horizons"][key]["track_record"]["breached"]["0.01"]["count"] for key in ("1", "10")])
        assert_outputs_agree(tmp_path / name)
    assert set(np.diff(counts, axis=0).flat) <= {0, 1}


def test_report_lists_issued_forecasts_with_outcomes(workspace):
    workspace.forecast(PRICES.iloc[:-1], "--horizon", 5)
    result = workspace.forecast(scale_from(PRICES, -1, 0.85), "--horizon", 5)
    assert [(row["last_date"], row["horizon"], row["breached"]) for row in result["issued"]] == [
        ("2020-12-31", 1, None), ("2020-12-31", 5, None), ("2020-12-30", 1, True), ("2020-12-30", 5, None),
    ]  # fmt: skip
    table = (workspace.directory / "report.html").read_text().split('id="issued"')[1].split("</table>")[0]
    assert (table.count("still open"), table.count("breached")) == (3, 1)


def test_outcome_follows_corrected_close_and_keeps_earlier_value(workspace):
    workspace.forecast(PRICES.iloc[:-1])
    workspace.forecast(PRICES)  # saved in mid-session
    before = workspace.read_issued()
    result = workspace.forecast(final := scale_from(PRICES, -1, 0.88))
    revised, superseded, latest = workspace.read_issued().to_dict("records")
    assert revised["actual"] == approx(100 * final["close"].pct_change().iloc[-1], abs=1e-4)
    assert (revised["breached"], revised["original_actual"]) == ("yes", before["actual"].iloc[0])
    assert revised["quantile_0.01"] == before["quantile_0.01"].iloc[0]
    assert "revised the 1-day change after 2020-12-30" in result["note"]
    assert superseded["counted"] == "superseded"
    assert latest["quantile_0.01"] == approx(-result["value_at_risk"]["0.01"]["percent"], abs=1e-4)


@pytest.mark.parametrize("is_filled", [False, True])
def test_suspension_is_scored_at_the_reopening_price(workspace, is_filled):
    before = workspace.forecast(PRICES)["value_at_risk"]["0.01"]["percent"]
    dates = pd.bdate_range("2021-01-01", periods=31)
    later = pd.DataFrame({"close": PRICES["close"].iloc[-1] * np.r_[np.ones(30), 0.59]}, dates)
    result = workspace.forecast(pd.concat([PRICES, later if is_filled else later.iloc[-1:]]).rename_axis("date"))
    assert workspace.read_issued().iloc[0][["actual", "breached"]].tolist() == [-41, "yes"]
    assert result["last_date"] == workspace.read_issued()["last_date"].iloc[-1] == "2021-02-12"
    assert result["value_at_risk"]["0.01"]["percent"] > 1.3 * before
    assert "-41.0%" in result["note"]


def test_restored_row_continues_a_250_day_history(workspace):
    prices = prices_from(noise(1000))
    workspace.forecast(prices.drop(prices.index[750]), "--horizon", 250)
    assert "revised" in workspace.forecast(prices, "--horizon", 250)["note"]


def test_missing_month_changes_no_scored_row(workspace):
    workspace.forecast(PRICES, "--horizon", 5)
    before = workspace.read_history().dropna(subset="actual")
    workspace.forecast(PRICES.drop(PRICES.index[-80:-60]), "--horizon", 5)
    assert len(before.merge(workspace.read_history())) == len(before)


def test_deleted_bad_row_no_longer_counts(workspace):
    bad_tick = PRICES.copy()
    bad_tick.iloc[-15] *= 1.3
    count = workspace.forecast(bad_tick)["track_record"]["breached"]["0.01"]["count"]
    result = workspace.forecast(PRICES.drop(PRICES.index[-15]))
    assert result["track_record"]["breached"]["0.01"]["count"] == count - 1
    assert "no longer have a trading day on 2020-12-11" in result["note"]


@pytest.mark.parametrize(
    "lost", [[".history.csv.gz"], [".pricelab.json"], [".history.csv.gz", ".pricelab.json"]], ids=str
)
def test_history_is_recovered_from_what_is_left(workspace, lost):
    workspace.forecast(PRICES.iloc[:-1], "--horizon", 3)
    before = workspace.read_history()[FORECAST_COLUMNS]
    workspace.save_from_spreadsheet()
    for name in lost:
        (workspace.directory / name).unlink()
    assert "recovered from" in workspace.forecast(PRICES, "--horizon", 3)["note"]
    assert len(before.merge(workspace.read_history())) == len(before)
    assert [path.name for path in workspace.out.glob("[!.]*/")] == ["a"]


@pytest.mark.parametrize("line_count", [0, 1, 100])
def test_unrecoverable_history_stops_and_changes_nothing(workspace, line_count):
    workspace.forecast(PRICES.iloc[:-1])
    path = workspace.directory / "history.csv"
    path.write_text(text := "".join(path.read_text().splitlines(keepends=True)[:line_count]))
    (workspace.directory / ".history.csv.gz").write_bytes(b"\x1f\x8b")
    status, _, error = workspace.run(PRICES)
    assert status == 2
    assert "cannot be recovered" in error
    assert path.read_text() == text


def test_lost_issued_row_is_detected_without_the_manifest(workspace):
    workspace.forecast(PRICES.iloc[:-2])
    workspace.forecast(PRICES.iloc[:-1])
    workspace.read_history().iloc[:-1].to_csv(workspace.directory / "history.csv", index=False)
    for name in (".history.csv.gz", ".pricelab.json"):
        (workspace.directory / name).unlink()
    assert "lacks the 1-day forecast issued after 2020-12-30" in workspace.run(PRICES)[2]


def test_rounded_history_csv_alone_continues_without_revisions(workspace):
    workspace.forecast(PRICES.iloc[:-1])
    rounded = workspace.read_history().round(2)
    shutil.rmtree(workspace.directory)
    workspace.directory.mkdir()
    rounded.to_csv(workspace.directory / "history.csv", index=False)
    assert workspace.forecast(PRICES)["note"] == "The history was recovered from history.csv, with 1 issued forecasts."


def test_earlier_end_says_that_the_history_runs_later(workspace):
    workspace.forecast(PRICES)
    assert "history runs to 2020-12-31" in workspace.forecast(PRICES, "--end", "2020-12-15")["note"]


def test_copy_of_a_directory_does_not_take_over_its_history(workspace):
    workspace.forecast(PRICES.iloc[:-1])
    shutil.copytree(workspace.directory, workspace.out / "a-backup")
    assert workspace.forecast(PRICES)["folder"] == "a"


def test_stale_and_failed_marks_outlive_a_command_on_another_source(workspace, command, tmp_path):
    workspace.run(PRICES, "--max-age", 3)
    workspace.run(PRICES.iloc[:5], "--max-age", 3)
    command("forecast", price_file(tmp_path / "b.csv", 520), "--out", workspace.out)
    assert [row["status"] for row in read_rows(workspace.out / "forecasts.csv")] == ["failed", "stale", "ok"]
    workspace.run(PRICES)
    assert [row["status"] for row in read_rows(workspace.out / "forecasts.csv")] == ["ok", "ok"]


def test_histories_from_release_0_2_continue(command, tmp_path):
    shutil.copytree(ROOT / "tests/data/released-forecasts", out := tmp_path / "out")
    for manifest in out.glob("*/.pricelab.json"):
        manifest.write_text(manifest.read_text().replace("/prices", str(tmp_path)))
    before = {path.parent.name: pd.read_csv(path) for path in out.glob("*/history.csv")}
    PRICES.to_csv(tmp_path / "a.csv")
    second = prices_from(noise(540, 1))
    second.drop(second.index[:-11][5::40]).to_csv(tmp_path / "b.csv")
    assert command("forecast", tmp_path / "a.csv", "--out", out)[0] == 0
    assert "60% a, 40% b" in (out / "forecasts.html").read_text()
    arguments = [tmp_path / "a.csv", tmp_path / "b.csv", "--weights", "0.6,0.4", "--horizon", 10, "--jobs", 1]
    assert command("forecast", *arguments, "--out", out)[0] == 0
    assert sorted(path.name for path in out.glob("[!.]*/")) == sorted(before) == ["a", "b", "portfolio"]
    for name, rows in before.items():
        after = rows[FORECAST_COLUMNS].merge(pd.read_csv(out / name / "history.csv"))
        assert len(after) == len(rows)
        assert after["actual"].notna().all()
        assert after["original_actual"].fillna(after["actual"])[rows["actual"].notna()].equals(rows["actual"].dropna())
        assert_outputs_agree(out / name)
    assert not list(out.rglob("*yours*"))


EVENTS = ["new day", "crash", "skip days", "revise", "delete row", "restore rows", "suspend", "roll back", "roll start"]
DAMAGE = [None, None, "spreadsheet", ".history.csv.gz", "history.csv", ".pricelab.json", "forecast.json"]
DAILY_RUNS = st.tuples(st.sampled_from(EVENTS), st.integers(1, 12), st.sets(st.sampled_from(DAMAGE), max_size=2))


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(DAILY_RUNS, min_size=4, max_size=6))
def test_outputs_agree_and_no_issued_forecast_is_lost(command, daily_runs):
    with TemporaryDirectory() as root:
        workspace, prices, issued = Workspace(command, Path(root)), prices_from(noise(900)), []
        start, stop, deleted = 0, 700, []
        for event, size, damage in daily_runs:
            stop += {"new day": 1, "crash": 1, "skip days": size, "suspend": 15 + size, "roll back": -size}.get(
                event, 0
            )
            start += size * (event == "roll start")
            if event in ("crash", "suspend", "revise"):
                prices = scale_from(prices, stop - (size if event == "revise" else 1), 0.8)
            deleted += {"delete row": [stop - 1 - size], "suspend": range(stop - 15 - size, stop - 1)}.get(event, [])
            deleted *= event != "restore rows"
            current = prices.iloc[start:stop].drop(prices.index[deleted], errors="ignore")
            result = workspace.forecast(current, "--horizon", 1, "--horizon", 5)
            for horizon, risk in result["horizons"].items():
                issued.append((result["last_date"], int(horizon), round(risk["quantiles"]["0.01"]["percent"], 4)))
            assert_outputs_agree(workspace.directory)
            stored = workspace.read_issued()[["last_date", "horizon", "quantile_0.01"]]
            assert set(stored.itertuples(index=False, name=None)) == set(issued)
            if "spreadsheet" in damage:
                workspace.save_from_spreadsheet()
            lost = damage - {None, "spreadsheet"}
            for name in lost - {"history.csv"} if ".history.csv.gz" in lost else lost:
                (workspace.directory / name).unlink()


@pytest.mark.integration
def test_many_horizons_take_little_more_memory_than_one(tmp_path):
    path = price_file(tmp_path / "a.csv", 3000)
    one, many = (
        peak_memory("forecast", path, *(f"--horizon={days}" for days in range(1, stop)))[1] for stop in (2, 61)
    )
    assert many < one + 100
