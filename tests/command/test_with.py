"""--with, for `run` and `forecast`."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import helpers
from pricelab.command.job import Job
from pricelab.prices.sources import fetch
from tests.support import following, noise, prices_from, read_rows

WEST = prices_from(noise(700, 1))
EAST, OURS = following(WEST), "volatility network"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    WEST.to_csv("west.csv")
    EAST.to_csv("east.csv")


@pytest.mark.integration
def test_run_gives_the_functions_numbers_with_or_without_notebooks(command, tmp_path):
    (tmp_path / "job.yaml").write_text("sources: [east.csv]\nwith: [west.csv]\nnumbers-only: true\nout: plain")
    status, text, _ = command("run", "east.csv", "--with", "west.csv", "--study", "walk-forward", "--out", "drawn")
    assert status == 0 == command("run", "--config", "job.yaml", "--study", "walk-forward")[0]
    drawn, plain = (json.loads((tmp_path / out / "east/results.json").read_text()) for out in ("drawn", "plain"))
    found = drawn["walk_forward"]
    assert drawn == plain and found["others"]["last_dates"] == {"west": "2020-12-31"}
    assert found["skill"][OURS] == approx(helpers.walk_forward(EAST, [OURS], others=[WEST]).skill.item())
    expected = helpers.next_day(EAST, others=[WEST])["change, %"][0.01]
    assert found["tomorrow"]["value_at_risk"]["0.01"]["percent"] == approx(-expected)
    assert read_rows("drawn/summary.csv")[0]["it_beats_a_linear_shift"]
    for said in (text, *((tmp_path / "drawn" / page).read_text() for page in ("index.html", "east/report.html"))):
        assert "cannot be traded" in said


def test_a_change_in_the_other_market_redoes_only_the_study_that_reads_it(command):
    def rerun(study):
        return command("run", "east.csv", "--with", "west.csv", "--numbers-only", "--study", study)[1]

    assert "already" not in rerun("simulation") + rerun("walk-forward") and "already" in rerun("walk-forward")
    WEST.iloc[1:].to_csv("west.csv")
    assert "already" in rerun("simulation") and "already" not in rerun("walk-forward")


def test_a_job_carries_the_other_market_with_it():
    options, others = helpers.Options(others=["far.csv"]), {"/far.csv": fetch("west.csv")}
    done = Job("/gone.csv", fetch("east.csv"), options, ("walk-forward",), False, others=others)()
    assert done.results["walk_forward"]["skill"][OURS] > 5


@pytest.mark.parametrize("name", ["run", "forecast"])
def test_a_fault_in_the_other_market_stops_the_command_at_once(command, tmp_path, name):
    WEST.iloc[::5].to_csv("weekly.csv")
    for other, words in (("missing.csv", "no such file"), ("weekly.csv", "daily prices")):
        status, _, error = command(name, "east.csv", "--with", other, "--out", "out")
        assert status == 2 and words in error and not (tmp_path / "out").exists()


def test_forecast_keeps_a_record_of_its_own_and_fails_on_a_stale_market(command):
    words = ["forecast", "east.csv", "--json", "--out", "out"]
    alone, beside = (json.loads(command(*words, *more)[1]) for more in ([], ["--with", "west.csv"]))
    assert [alone["folder"], beside["folder"]] == ["east", "east-with-west"]
    assert beside["quantiles"]["0.5"]["percent"] == approx(helpers.next_day(EAST, others=[WEST])["change, %"][0.5])
    WEST.iloc[:-30].to_csv("west.csv")
    age = (pd.Timestamp.now() - EAST.index[-1]).days
    status, text, error = command(*words, "--with", "west.csv", "--max-age", age + 5)
    assert status == 1 and "west's last close" in error and "does without west" in text
    assert json.loads(text)["quantiles"] == alone["quantiles"]


def test_a_portfolio_and_its_members_may_use_one_of_them(command):
    words = ["east.csv", "west.csv", "--weights", ".5,.5", "--with", "west.csv", "--json"]
    found = json.loads(command("forecast", *words)[1])
    assert [list(one["others"]) for one in found] == [["west"], [], ["west"]] and "itself" in found[1]["note"]


def test_end_applies_to_the_other_market(command, tmp_path):
    arguments = ["forecast", "east.csv", "--end", "2020-06-05", "--json", "--with", "daily.csv"]
    daily = prices_from(noise(1100, 5), freq="D")
    daily.to_csv(tmp_path / "daily.csv")
    expected = json.loads(command(*arguments)[1])
    daily.loc["2020-06-06":] /= 4
    daily.to_csv(tmp_path / "daily.csv")
    assert json.loads(command(*arguments)[1]) == expected
    assert expected["others"] == {"daily": "2020-06-05"}


@pytest.mark.parametrize("name", ["numpy", "pricelab's notebooks", "pricelab's code", "python"])
def test_worker_with_another_installation_is_refused(name):
    job = Job("apple", fetch("apple"), helpers.Options(), ("simulation",), notebooks=False)
    with pytest.raises(helpers.InputError, match=f"{name} .*, not 0.1"):
        replace(job, installation=job.installation | {name: "0.1"})()


@pytest.mark.integration
def test_name_of_another_market_stays_text_in_tables_and_markdown(command, tmp_path):
    WEST.to_csv(name := "=[x](y)*z*.csv")
    volatile = prices_from(noise(700, 3) * abs(np.r_[1, noise(700, 1)[:-1]]).clip(max=4))  # it follows WEST's size
    volatile.to_csv("volatile.csv")
    assert command("run", "volatile.csv", f"--with={name}", "--study", "walk-forward")[0] == 0
    labels = [row[""] for row in read_rows(tmp_path / "results/volatile/extras/scale.csv")]
    assert [label[:5] for label in labels if "(y)" in label] == ["'=[x]"] * 4
    document = json.loads(next((tmp_path / "results/volatile").glob("12_*.ipynb")).read_text())
    outputs = (output for cell in document["cells"] for output in cell.get("outputs", []))
    markdown = "".join("".join(output["data"].get("text/markdown", "")) for output in outputs)
    assert "=&#91;x&#93;(y)&#42;z&#42;" in markdown
    assert "[x](y)" not in markdown
