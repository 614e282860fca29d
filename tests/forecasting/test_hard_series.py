"""Each gets a right result or a plain reason."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pytest

import helpers
from helpers import InputError, Options
from pricelab.command.folder import Folder
from pricelab.command.job import Job
from pricelab.command.store import open_store
from pricelab.command.summary import row_of
from pricelab.papers.aram.study import model_2_gap
from pricelab.prices.sources import file_source
from pricelab.studies import STUDIES as TABLE
from tests.support import noise, prices_from

DAYS = 700
STUDIES = [name for name, study in TABLE.items() if study.by_default]
ALL = dict.fromkeys(STUDIES)


def line(values):
    return prices_from(np.zeros(len(values) - 1)).assign(close=values)


CASES = {
    "100 days": (prices_from(noise(99)), {"prediction": "120 days", "walk-forward": "500 days"}),
    "flat": (line(np.full(DAYS, 5.0)), dict.fromkeys(STUDIES, "constant")),
    "straight": (line(np.linspace(50, 150, DAYS)), {"simulation": "rises and falls"}),
    "steady growth": (
        prices_from(np.full(DAYS, 0.1)),
        {"simulation": "rises and falls", "prediction": "constant", "walk-forward": "constant"},
    ),
    "zigzag": (line(np.tile([10.0, 11.0], DAYS // 2)), {"simulation": "one size", "prediction": "stationary"}),
    "many zeros": (prices_from(noise(DAYS) * (noise(DAYS, 1) > 1.2)), {}),
    "three returns": (prices_from(np.random.default_rng(0).integers(-1, 2, DAYS)), {}),
    "flat, then alive": (prices_from(np.r_[np.zeros(400), noise(300)]), {}),
    "suspended at the end": (prices_from(np.r_[noise(DAYS), np.zeros(70)]), {}),
    "a test day beyond every state": (prices_from(np.r_[noise(DAYS), -30, noise(9)]), {}),
    "a week's closure": (prices_from(noise(DAYS)).drop(pd.bdate_range("2020-11-02", "2020-11-06")), {}),
    "seven-day weeks": (prices_from(4 * noise(DAYS), "D"), {}),
    "a tiny price": (prices_from(noise(DAYS)) * 1e-8, {}),
    "weekly": (prices_from(noise(DAYS), "W-FRI"), dict.fromkeys(STUDIES, "weekly")),
}


def results_of(prices, notebooks=False, **options):
    source = file_source("hard.csv", prices.to_csv().encode())
    job = Job("hard.csv", source, Options(**options), tuple(STUDIES), notebooks)
    with TemporaryDirectory() as out, open_store(Path(out), ()) as store:
        Folder.open(store, "hard").add(job, job(), "hard.csv")
        files = {path.name: path.read_bytes() for path in Path(out, "hard").glob("*.*")}
    return json.loads(files["results.json"], parse_constant=pytest.fail), files


@pytest.mark.parametrize("name", CASES)
def test_a_result_or_a_reason(name):
    prices, refusals = CASES[name]
    if len(refusals) == len(STUDIES):
        with pytest.raises(InputError, match=".*".join(refusals.values())):
            results_of(prices)
        return
    results, files = results_of(prices)
    assert results["refused"].keys() == refusals.keys()
    assert all(words in results["refused"][study] for study, words in refusals.items())
    assert b"nan" not in files.get("predictions.csv", b"")


@pytest.mark.parametrize("name", ["straight", "many zeros"])
@pytest.mark.integration
def test_the_notebooks_show_no_nan_and_no_warning(name):
    files = results_of(CASES[name][0], notebooks=True)[1]
    notebooks = {filename: json.loads(content) for filename, content in files.items() if filename.endswith(".ipynb")}
    assert notebooks
    for filename, document in notebooks.items():
        for output in (output for cell in document["cells"] for output in cell.get("outputs", [])):
            assert output["output_type"] != "stream", (filename, output)
            assert "nan" not in output["data"]["text/plain"].lower().replace("%", " ").split(), (filename, output)


def test_without_every_open_the_simulation_uses_closes_and_says_so():
    prices = prices_from(noise(100)).assign(open=lambda p: p["close"] * 1.01)
    assert results_of(prices)[0]["simulation"]["column"] == "open"
    prices.iloc[50, 1] = 0
    results, files = results_of(prices)
    assert results["simulation"]["column"] == "close" and b"opens are missing" in files["report.html"]


def test_the_summary_names_a_model_whose_refits_failed():
    assert "(gjr-garch-t)" in row_of(results_of(CASES["many zeros"][0])[0], STUDIES, {})["message"]


def test_default_windows():
    def split(source, **dates):
        window = helpers.Page("prediction", source, **dates).window
        return f"{window.train.index[-1]:%F}", f"{window.test.index[0]:%F}", window.test_days

    assert split("sp500") == ("2008-12-30", "2009-01-02", 61)
    assert split("nasdaq") == ("2018-10-03", "2018-10-04", 60)
    assert split("sp500", train_end="2018-11-30") == ("2018-11-30", "2018-12-03", 19)
    assert len(helpers.Page("simulation", "nasdaq").window.prices) == 251
    assert helpers.Page("simulation", "apple", end="2018-01-31").paper is None


def test_model_2_is_found_closer_only_where_it_is():
    rng = np.random.default_rng(0)
    verdicts = [model_2_gap(moves.cumsum()).verdict for moves in (rng.normal(size=2000), rng.laplace(size=2000))]
    assert verdicts == ["fails", "holds"]


def test_what_is_held_at_once_does_not_grow_with_the_paths_or_the_years():
    assert helpers.Page("simulation", "apple", paths=390_000).paths() == 1_000_000 // 251
    assert [helpers.Page("simulation", "apple").paths(wanted) for wanted in (None, 2000)] == [100, 2000]
    assert len(helpers.walk_forward(prices_from(noise(40_000))["close"], ["historical"]).returns) == 30_000


@pytest.mark.parametrize("case", CASES)
def test_the_readings_study_answers_or_refuses(case):
    source = file_source("hard.csv", CASES[case][0].to_csv().encode())
    options = Options(lags=2, max_states=3, keep_jumps=True)
    found = Job("hard.csv", source, options, ("readings",), False)().results
    assert json.dumps(found, allow_nan=False) and ("readings" in found) != ("readings" in found["refused"])
    assert "readings" in found or "prediction" in CASES[case][1]
