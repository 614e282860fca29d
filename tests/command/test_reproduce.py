import json
import re
import shutil

import pandas as pd
import pytest

import helpers
from pricelab.command.executed import NotebookRun
from pricelab.command.installed import NOTEBOOKS
from pricelab.papers.ledger import COLUMNS
from tests.support import assert_explains_and_links, noise, price_file, pricelab, prices_from, read_rows

pytestmark = pytest.mark.integration


def names(folder):
    return sorted(path.stem for path in folder.glob("[!.]*"))


def numbered(kind, last):
    return [f"{kind}-{number:02}" for number in range(1, last + 1)]


@pytest.mark.papers
def test_every_figure_table_and_claim(tmp_path):
    done = pricelab("reproduce", "--out", tmp_path)
    assert done.returncode == 0 and "not reproduced" in done.stdout, done.stderr
    assert names(tmp_path / "figures") == numbered("aram-figure", 9) + numbered("kita-figure", 9)
    assert names(tmp_path / "tables") == numbered("aram-table", 1) + numbered("kita-table", 12)
    assert len(names(tmp_path / "notebooks")) == 12
    claims = pd.DataFrame(read_rows(tmp_path / "claims.csv"))
    pd.testing.assert_frame_equal(
        claims.drop(columns="periods"), helpers.judge_papers().claims[COLUMNS].drop(columns="periods")
    )
    assert claims.query("counts_as == 'headline'")[["readings", "periods"]].all(axis=None)
    report = (tmp_path / "report.html").read_text()
    assert "Depends on the reading" in report
    assert_explains_and_links(report)
    assert all(f'<a href="#{name}">' in report for name in names(tmp_path / "figures") + names(tmp_path / "tables"))
    rows = report[report.index('id="every-claim"') :].split("<tr>")[2:]
    evidence = dict(zip(claims["id"], (re.findall('href="#(.*?)"', row) for row in rows), strict=True))
    assert all(evidence.values()) and evidence["toyota-mean-gain"] == ["kita-table-11"]
    assert evidence["aram-closer-as-meant"] == ["distances"] and evidence["aram-entropy"] == ["aram-table-01"]
    for series, study in (("apple", "simulation"), ("nikkei", "prediction"), ("toyota", "prediction")):
        page = helpers.Page(study, series)
        stored = json.loads((tmp_path / series / "results.json").read_text())
        assert stored[study] == page.study.record(page.window, page.options).numbers
    assert pd.read_csv(tmp_path / "tables/kita-table-05.csv", index_col=0)["mean"]["no change"] == pytest.approx(
        151.535
    )
    assert list(read_rows(tmp_path / "nikkei/predictions.csv")[0])[:3] == ["date", "actual", "no change"]


@pytest.fixture
def without_data(tmp_path, monkeypatch):
    for name in ("PRICELAB_DATA", "PRICELAB_CACHE"):
        monkeypatch.setenv(name, str(tmp_path / "empty"))


def test_without_the_second_papers_series_it_says_what_was_left_out(tmp_path, without_data):
    done = pricelab("reproduce", "--out", tmp_path)
    assert done.returncode == 0 and "PRICELAB_DATA" in done.stdout and "sp500" in done.stdout
    assert names(tmp_path / "figures") == numbered("aram-figure", 9)
    assert_explains_and_links((tmp_path / "report.html").read_text())
    assert names(tmp_path / "sp500/figures") == numbered("kita-figure", 6) and not (tmp_path / "nikkei").exists()
    assert all(
        (row["verdict"] == "no data") == row["paper"].startswith("Kita") for row in read_rows(tmp_path / "claims.csv")
    )


def test_an_own_copy_is_labelled_and_must_cover_the_papers_years(tmp_path, without_data):
    done = pricelab("reproduce", "--nikkei", price_file(tmp_path / "short.csv"), "--out", tmp_path / "out")
    assert done.returncode == 2 and "1985-02-22" in done.stderr
    prices_from(noise(9500))[:"2009"].to_csv(tmp_path / "mine.csv", sep=";", decimal=",")
    assert pricelab("reproduce", "--nikkei", tmp_path / "mine.csv", "--out", tmp_path / "out").returncode == 0
    assert json.loads((tmp_path / "out/nikkei/results.json").read_text())["title"] == "Nikkei 225 (your copy, mine.csv)"
    rows = [row for row in read_rows(tmp_path / "out/claims.csv") if row["id"].startswith("nikkei")]
    assert rows and all("your copy" in row["note"] for row in rows)


def test_exploring_in_the_checkout_never_changes_what_the_commands_run(tmp_path, monkeypatch):
    shutil.copytree(NOTEBOOKS, edited := tmp_path / "notebooks")
    for path in edited.glob("0*.ipynb"):
        path.write_text(
            path.read_text(encoding="utf-8").replace("options = {}", "options = {'lags': 2}"), encoding="utf-8"
        )
        shutil.copy(path, path.with_stem(path.stem + "-Copy1"))
    monkeypatch.setattr("pricelab.command.installed.NOTEBOOKS", edited)
    executed, page = NotebookRun(8, {"ticker": "sp500"}, {})(), helpers.Page("prediction", "sp500")
    assert executed.filename == "08_accuracy.ipynb"
    assert executed.records[0].numbers == page.study.record(page.window, page.options).numbers
