import json
import subprocess
import sys

import pytest

import helpers
from tests.support import price_file, pricelab, read_rows


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "choose a command"),
        ("prices missing.csv", "no such file"),
        ("prices apple --start yesterday", "--start needs a date"),
        ("prices apple --start 2018-01-01 --end 2017-01-01", "in order"),
        ("prices apple --start 2030-01-01", "run from 2014-01-02"),
        ("prices apple --encoding klingon", "klingon"),
        ("prices apple --split 2015-01-02", "DATE:RATIO"),
        ("prices KO", "PRICELAB_OFFLINE"),
        ("forcast apple", "maybe you meant 'forecast'"),
        ("run apple --search gready", "maybe you meant 'greedy'"),
        ("run", "at least one source"),
        ("run apple --lags 31", "1 to 30"),
        ("run apple --max-states 21", "2 to 20"),
        ("run apple --min-states 8 --max-states 4", "above"),
        ("run apple --for-paper --numbers-only", "does not make"),
        ("run apple --cuts even", "equal-width"),
        ("run apple --jobs 0", "at least 1"),
        ("run apple --lag 3", "unrecognized"),
        ("run apple --config missing.yml", "missing.yml"),
        ("forecast", "at least one source"),
        ("forecast apple --horizon 251", "1 to 250"),
        ("forecast apple " + " ".join(f"--horizon={days}" for days in range(1, 102)), "limit is 100"),
        ("forecast apple sp500 --weights 1", "1 weights for 2"),
        ("forecast apple sp500 --weights 0.5;0.5", "between commas"),
        ("forecast apple --start 2018-01-01", "500 days"),
    ],
)
def test_a_mistake_gets_a_message(command, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PRICELAB_CACHE", str(tmp_path))
    status, out, err = command(*words.split())
    assert (status, out) == (2, "") and message in err
    assert not list(tmp_path.iterdir())


def test_prices_are_csv_and_the_summary_is_apart(command):
    status, out, err = command("prices", "apple", "--end", "2014-01-03")
    assert (status, out) == (
        0,
        "date,close,open,high,low\n2014-01-02,79.02,79.38,79.58,78.86\n2014-01-03,77.28,78.98,79.1,77.2\n",
    )
    assert "not known to be adjusted" in err and "-2.2% on 2014-01-03" in err


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "America/Los_Angeles"])
def test_the_local_time_zone_moves_no_date(zone, monkeypatch):
    monkeypatch.setenv("TZ", zone)
    assert pricelab("prices", "tests/data/tricky/tokyo-offset.csv").stdout.splitlines()[1] == "2021-03-01,998.44"


def test_forecast(command):
    found = json.loads(command("forecast", "apple", "--json")[1])
    percents = [quantile["percent"] for quantile in found["quantiles"].values()]
    assert percents == sorted(percents) and percents[0] == -found["value_at_risk"]["0.01"]["percent"]
    assert found["quantiles"]["0.5"]["price"] == pytest.approx(157.74 * (1 + percents[3] / 100))
    assert (found["chance_of_rise"] > 0.5) == (percents[3] > 0)
    assert (found["last_date"], found["track_record"]["days"]) == ("2018-12-31", 1008)
    assert f"{found['age_days']:,} days old" in command("forecast", "apple")[1]


def test_tomorrows_forecast_is_the_one_that_walk_forward_would_score():
    prices = helpers.load_prices("apple")
    scored = helpers.walk_forward(prices, ["volatility network"], start=prices.index[1000]).quantiles[
        "volatility network"
    ]
    tomorrow = helpers.next_day(prices.iloc[:1000])["price"].to_numpy()
    assert scored.iloc[0].to_numpy() == pytest.approx(
        [helpers.log_returns([prices["close"].iloc[999], p])[0] for p in tomorrow]
    )


def test_a_yaml_file_keeps_text_as_text_and_yields_to_the_command_line(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    price_file(tmp_path / "0700"), price_file(tmp_path / "ON")
    settings = (
        "sources: [0700, ON]\nstudy: simulation\nnumbers-only: yes\nend: 2020-12-01\nbins: 5\nmax_states: 4\nseed: 1\n"
    )
    (tmp_path / "run.yml").write_text(settings)
    assert command("run", "--config", "run.yml", "--seed", 2)[0] == 0
    assert [row["source"] for row in read_rows("results/summary.csv")] == ["0700", "ON"]
    options = json.loads((tmp_path / "results/0700/results.json").read_text())["options"]
    assert [options[name] for name in ("end", "bins", "max_states", "seed")] == ["2020-12-01", 5, 4, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [("lagz: 5", "'lagz'"), ("lags: [1, 2]", "one value"), ("- 5", "lines such as"), ("a: [", "YAML")],
)
def test_a_bad_yaml_file_is_refused(command, tmp_path, text, message):
    (tmp_path / "run.yml").write_text(text)
    status, _, err = command("run", "apple", "--config", tmp_path / "run.yml")
    assert status == 2 and message in err


@pytest.mark.parametrize(("words", "heavy"), [(["--version"], "numpy"), (["prices", "sp500"], "scipy")])
def test_a_light_command_loads_no_heavy_library(words, heavy):
    code = f"import sys; from pricelab.command.cli import main; main({words}); sys.exit({heavy!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
