"""An output folder is a growing record: a command changes only what it was asked to recompute."""

import datetime
import json
import shutil
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from helpers import Options
from pricelab.command import workers
from pricelab.command.executed import NotebookRun, read_executed
from pricelab.command.store import folder_name
from pricelab.prices.history import read_history
from pricelab.studies import STUDIES
from tests.support import ROOT, noise, price_file, prices_from, read_rows

QUICK = ("--study", "simulation", "--numbers-only")


def small_notebook(run):
    """In place of a kernel: one figure that names the run's options, and the study's real numbers."""
    given = dict(run.parameters)
    source, options = run.sources[given.pop("ticker")], Options(**given.pop("options"), **given)
    name = f"figure-{run.number}-{options.lags}-{options.bins}"
    about = {"pricelab": {"name": name, "title": name}, "image/png": {"alt": ""}}
    outputs = [nbformat.v4.new_output("display_data", {"image/png": "AAAA"}, metadata=about)]
    if study := {4: "simulation", 8: "prediction"}.get(run.number):
        record = asdict(STUDIES[study].record(STUDIES[study].window(read_history(source, options), options), options))
        outputs.append(nbformat.v4.new_output("display_data", {}, metadata={"pricelab": {"record": record}}))
    cells = [nbformat.v4.new_markdown_cell("# Small"), nbformat.v4.new_code_cell(outputs=outputs)]
    return read_executed(f"{run.number:02}_small.ipynb", json.dumps(nbformat.v4.new_notebook(cells=cells)).encode())


@pytest.fixture(autouse=True)
def jobs(monkeypatch):
    """Runs the jobs in this process, and lists their studies. Set `stop_after` to press Ctrl-C."""

    class Jobs(list):
        stop_after = None

    def run_here(tasks, *_):
        for number, (label, job) in enumerate(tasks):
            if number == ran.stop_after:
                raise KeyboardInterrupt
            ran.extend(job.studies)
            yield label, *workers.attempt(job)

    ran = Jobs()
    monkeypatch.setattr("pricelab.command.batch.run_all", run_here)
    monkeypatch.setattr("pricelab.command.kernels.own_kernel", lambda: None)
    monkeypatch.setattr(NotebookRun, "__call__", small_notebook)
    return ran


@pytest.fixture
def run(command, tmp_path):
    return lambda *words: command("run", *words, "--out", tmp_path / "out")


def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_the_summary_lists_everything_with_its_options_and_date(run, tmp_path):
    run(price_file(tmp_path / "a.csv"), *QUICK)
    run(price_file(tmp_path / "b.csv"), *QUICK, "--bins", 5)
    rows = read_rows(tmp_path / "out/summary.csv")
    assert [(row["source"], row["options"]) for row in rows] == [("a", "the defaults"), ("b", "bins=5")]
    assert (datetime.date.today() - datetime.date.fromisoformat(rows[1]["date"])).days in (0, 1) and rows[0][
        "model_2_is_closer"
    ]
    index = (tmp_path / "out/index.html").read_text()
    assert all(words in index for words in ("./a/report.html", "./b/report.html", "not all run with the same options"))


def test_a_study_is_redone_only_for_its_own_options_and_a_mixture_is_named(run, jobs, tmp_path):
    file, folder = price_file(tmp_path / "a.csv"), tmp_path / "out/a"
    run(file, "--study", "prediction")
    run(file, "--study", "simulation", "--paths", 200)
    run(file, "--study", "prediction", "--study", "simulation", "--paths", 200, "--numbers-only")
    assert jobs == ["prediction", "simulation"] and "different" not in (folder / "report.html").read_text()
    for more, words in ((["--start", "2020-01-01"], "different options"), ([], "different versions")):
        run(price_file(file, seed=not more), "--study", "simulation", *more)
        assert (
            words in (folder / "report.html").read_text()
            and words in read_rows(folder.parent / "summary.csv")[0]["message"]
        )
    assert jobs.count("prediction") == 1 and (folder / "predictions.csv").is_file()


def test_studies_whose_options_could_not_be_given_together_share_a_folder(run, tmp_path):
    file = price_file(tmp_path / "a.csv")
    assert run(file, "--study", "prediction", "--numbers-only", "--end", "2020-06-30")[0] == 0
    assert run(file, *QUICK, "--start", "2020-08-03")[0] == 0
    assert set(results(tmp_path / "out/a")["basis"]) == {"prediction", "simulation"}
    assert "different options" in read_rows(tmp_path / "out/summary.csv")[0]["message"]


def test_figures_stay_while_their_numbers_do(run, tmp_path, monkeypatch):
    file, report = price_file(tmp_path / "a.csv"), tmp_path / "out/a/report.html"
    run(file, "--study", "simulation")
    monkeypatch.setattr("pricelab.command.job.versions", lambda: {"pricelab": "next"})
    run(file, *QUICK, "--study", "prediction")
    assert report.read_text().count("<img") == 4 and "Error of the predicted price" in report.read_text()
    run(file, *QUICK, "--bins", 5)
    assert "<img" not in report.read_text() and not list(report.parent.rglob("*.png"))


def test_each_series_of_a_file_has_a_folder(run, tmp_path):
    prices_from(noise(99)).assign(BBB=lambda p: 2 * p["close"]).rename(columns={"close": "AAA"}).to_csv(
        wide := tmp_path / "wide.csv"
    )
    for column in ("AAA", "BBB", "aaa"):
        run(wide, *QUICK, "--column", column)
    assert {
        row["folder"]: results(tmp_path / "out" / row["folder"])["column"]
        for row in read_rows(tmp_path / "out/summary.csv")
    } == {"wide-AAA": "AAA", "wide-BBB": "BBB"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "is damaged"),
        ("[]", "is damaged"),
        ('{"format": 1, "owner": "", "files": 3}', "is damaged"),
        ('{"format": 2}', "newer pricelab"),
    ],
)
def test_a_folder_that_cannot_be_read_is_named_and_left_alone(run, tmp_path, text, words):
    file, out = price_file(tmp_path / "a.csv"), tmp_path / "out"
    run(file, *QUICK)
    (out / "a/.pricelab.json").write_text(text)
    status, _, err = run(file, price_file(tmp_path / "b.csv"), *QUICK)
    assert status == 1 and words in err and sorted(path.name for path in out.glob("[!.]*/")) == ["a", "b"]
    assert [row["status"] for row in read_rows(out / "summary.csv")] == ["failed", "ok"]
    assert (out / "a/.pricelab.json").read_text() == text


def test_a_source_that_now_fails_keeps_its_results_listed(run, tmp_path):
    run(file := price_file(tmp_path / "a.csv"), *QUICK)
    file.write_text("oops")
    assert run(file, *QUICK)[0] == 1
    (row,) = read_rows(tmp_path / "out/summary.csv")
    assert (row["status"], row["folder"]) == ("failed", "a") and "earlier results stay" in row["message"]


def test_a_folder_from_the_release_opens_whole(run, jobs, tmp_path):
    shutil.copytree(ROOT / "tests/data/released", out := tmp_path / "out")
    manifest, file = out / "a/.pricelab.json", price_file(tmp_path / "a.csv", 600)
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"owner": str(file)}))
    before, predictions = results(out / "a"), (out / "a/predictions.csv").read_bytes()
    run(price_file(tmp_path / "b.csv"), *QUICK)
    row = read_rows(out / "summary.csv")[0]
    assert (row["status"], row["options"]) == ("ok", "simulation: the defaults; prediction: lags=3")
    assert float(row["network_beats_no_change_gain"]) == pytest.approx(
        before["prediction"]["claims"]["network beats no change"]["gain"], abs=1e-4
    )
    run(file, "--study", "walk-forward", "--numbers-only")
    after = results(out / "a")
    assert all(after[study] == before[study] for study in ("simulation", "prediction")) and "walk_forward" in after
    assert (out / "a/predictions.csv").read_bytes() == predictions and not list(out.rglob("*yours*"))


def test_a_file_open_in_excel_fails_one_source_and_loses_nothing(run, tmp_path, monkeypatch):
    files, out, rename = [price_file(tmp_path / f"{name}.csv") for name in "ab"], tmp_path / "out", Path.rename
    run(*files, "--study", "prediction", "--numbers-only")

    def as_on_windows(path, target):
        if path == out / "a":
            raise PermissionError(13, "Access is denied")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", as_on_windows)
    status, _, err = run(*files, *QUICK)
    assert status == 1 and "open in Excel" in err
    assert [set(results(out / name)["basis"]) for name in "ab"] == [{"prediction"}, {"prediction", "simulation"}]


def test_names_that_windows_forbids(monkeypatch):
    names = ["CON", "con.DE", "PRN", "COM1", "CONE", "7203.T", "a:b?"]
    monkeypatch.setattr("pricelab.command.store.WINDOWS", True)
    assert list(map(folder_name, names)) == ["_CON", "_con.DE", "_PRN", "_COM1", "CONE", "7203.T", "a_b_"]


def test_windows_gets_at_most_61_workers(monkeypatch):
    monkeypatch.setattr(workers, "WINDOWS", True)
    with workers._processes(128) as pool:
        assert pool.executor._max_workers == 61


COMMAND = st.tuples(
    st.lists(st.sampled_from("abc"), min_size=1, unique=True),
    st.lists(st.sampled_from(["simulation", "prediction"]), min_size=1, unique=True),
    st.sampled_from([{}, {"bins": 5}, {"lags": 2}]),
    st.booleans(),
    st.sampled_from([None, None, 0, 1]),
)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(COMMAND, min_size=3, max_size=6))
def test_every_result_that_no_later_command_replaced_is_there_and_listed(command, jobs, commands):
    with TemporaryDirectory() as name:
        out, expected = Path(name, "out"), {}  # by source and study: its options, and whether it has figures
        for sources, studies, options, numbers_only, jobs.stop_after in commands:
            files = [price_file(Path(name, f"{source}.csv"), 200, ord(source)) for source in sources]
            words = [f"--study={study}" for study in studies] + [f"--{key}={value}" for key, value in options.items()]
            jobs.clear()
            command("run", *files, *words, *["--numbers-only"] * numbers_only, "--out", out)
            started, redone = 0, []
            for source in sources:
                own = {
                    study: {k: v for k, v in options.items() if (k == "bins") == (study == "simulation")}
                    for study in studies
                }
                due = [
                    s for s in studies if expected.get((source, s)) not in ((own[s], True), (own[s], not numbers_only))
                ]
                if due and started == jobs.stop_after:
                    break
                started, redone = started + bool(due), redone + due
                expected |= {(source, study): (own[study], not numbers_only) for study in due}
            assert sorted(jobs) == sorted(redone)
            rows = {row["source"]: row for row in read_rows(out / "summary.csv")} if expected else {}
            assert set(rows) == {source for source, _ in expected}
            for (source, study), (own, drawn) in expected.items():
                found, page = results(out / source), (out / source / "report.html").read_text()
                assert found["basis"][study]["options"] == own and found[study]["claims"]
                assert rows[source]["model_2_is_closer" if study == "simulation" else "errors_help"]
                figure = f"figure-{1 if study == 'simulation' else 5}-"
                names = [path.stem for path in (out / source).rglob(f"{figure}*.png")]
                assert (
                    names == [f"{figure}{own.get('lags', 10)}-{own.get('bins', 10)}"] * drawn
                    and (figure in page) == drawn
                )
                assert f"./{source}/report.html" in (out / "index.html").read_text()
