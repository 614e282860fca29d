import json
import os
import signal
import subprocess
import sys
from functools import partial

import psutil
import pytest

from pricelab.command.workers import run_all
from tests.support import PRICELAB, SAMPLES, needs_samples, price_file, pricelab, read_rows, wait_for

QUICK = ("--study", "simulation", "--numbers-only")


def results(out):
    return {path.parent.name: json.loads(path.read_text()) for path in out.glob("*/results.json")}


def written_at(out):
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("*/results.json")}


def test_one_bad_source_does_not_stop_the_rest(tmp_path):
    (tmp_path / "bad.csv").write_text("Date,Close\n2021-03-15,oops\n")
    good = price_file(tmp_path / "good.csv")
    done = pricelab("run", tmp_path / "bad.csv", "missing.csv", good, good, "--numbers-only", "--out", tmp_path / "out")
    rows = read_rows(tmp_path / "out/summary.csv")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert [(row["source"], row["status"]) for row in rows] == [
        ("bad", "failed"),
        ("missing", "failed"),
        ("good", "partial"),
    ]
    assert all(words in row["message"] for row, words in zip(rows, ["oops", "no such file", "500 days"], strict=True))
    assert (
        float(rows[2]["model_2_is_closer_low"])
        <= float(rows[2]["model_2_is_closer_gain"])
        <= float(rows[2]["model_2_is_closer_high"])
    )
    assert list(results(tmp_path / "out")) == ["good"]


def test_a_study_too_long_for_the_file_fails_the_run_only_if_named(command, tmp_path):
    short = price_file(tmp_path / "short.csv", 100)
    assert command("run", short, "--numbers-only", "--out", tmp_path / "a")[0] == 0
    assert command("run", short, *QUICK, "--study", "prediction", "--out", tmp_path / "b")[0] == 1


def test_only_what_changed_is_redone(command, tmp_path, monkeypatch):
    files, out = [price_file(tmp_path / f"{name}.csv") for name in "abc"], tmp_path / "out"

    def redone(*more):
        before = written_at(out)
        assert command("run", *files, *QUICK, "--out", out, *more)[0] == 0
        return sorted(name for name, at in written_at(out).items() if at != before.get(name))

    assert (redone(), redone()) == (["a", "b", "c"], [])
    price_file(files[0], seed=1)
    (out / "b" / "report.html").unlink()
    assert redone() == ["a", "b"]
    assert redone("--bins", 5) == ["a", "b", "c"]
    monkeypatch.setattr("pricelab.command.job.versions", lambda: {"pricelab": "next"})
    assert redone("--bins", 5) == ["a", "b", "c"]


def test_one_more_study_keeps_those_that_are_there(command, tmp_path):
    words = ["run", price_file(tmp_path / "a.csv"), "--numbers-only", "--out", out := tmp_path / "out", "--study"]
    assert [command(*words, study)[0] for study in ("prediction", "simulation")] == [0, 0]
    assert {"prediction", "simulation"} <= results(out)["a"].keys() and (out / "a/predictions.csv").is_file()
    assert command(*words, "walk-forward")[0] == 1
    assert "already done" in command(*words, "prediction")[1] and read_rows(out / "summary.csv")[0]["status"] == "ok"


def test_sources_of_one_stem_keep_their_own_folders_in_any_order(command, tmp_path):
    files, out = (
        [price_file(tmp_path / folder / "x.csv", days) for folder, days in (("a", 100), ("b", 200))],
        tmp_path / "out",
    )
    for sources in (files, files[::-1], files[1:]):
        assert command("run", *sources, *QUICK, "--out", out)[0] == 0
        assert [found["rows"] for _, found in sorted(results(out).items())] == [101, 201]


def test_names_stay_text(command, tmp_path):
    names = ["=1+1", "a b 'c' \"d\"", "..", "<img src=x onerror=alert(1)>", "summary.csv", ".pricelab", "{x} $y$ 株#?"]
    out = tmp_path / "deep" / "out"
    assert (
        command("run", *(price_file(tmp_path / "in" / f"{name}.csv") for name in names), *QUICK, "--out", out)[0] == 0
    )
    assert sorted(found["source"] for found in results(out).values()) == sorted(names)
    assert [row["source"] for row in read_rows(out / "summary.csv")] == ["'=1+1", *names[1:]]
    assert list(out.parent.iterdir()) == [out]
    assert not any("<img" in page.read_text() for page in out.rglob("*.html"))


@pytest.mark.integration
def test_numbers_only_gives_the_notebooks_results_and_names_reach_them_unchanged(tmp_path):
    file = price_file(tmp_path / 'a "b" {c} $d$ <i>=株.csv', 700)
    options = (
        "--lags",
        4,
        "--seed",
        3,
        "--search",
        "greedy",
        "--paths",
        20,
        "--train-end",
        "2020-08-31",
        "--split",
        "2020-06-01:1.05",
    )
    for out, mode in (("full", ()), ("quick", ("--numbers-only",))):
        done = pricelab("run", file, *options, *mode, "--out", tmp_path / out)
        assert done.returncode == 0, done.stderr
    full, quick = (tmp_path / out / file.stem for out in ("full", "quick"))
    for name in ("results.json", "predictions.csv"):
        assert (full / name).read_bytes() == (quick / name).read_bytes()
    assert len(list(full.glob("*.ipynb"))) == 10 and not list(quick.glob("*.ipynb"))
    assert (len(list(full.glob("figures/*"))), len(list(full.glob("tables/*")))) == (15, 7)
    cells = json.loads(next(full.glob("08*")).read_text())["cells"]
    exec(next(cell["source"] for cell in cells if "injected-parameters" in cell["metadata"]["tags"]), given := {})
    assert (given["ticker"], given["seed"]) == (str(file), 3)
    assert "<i>=" not in (report := (full / "report.html").read_text()) and "&lt;i&gt;=" in report


@pytest.mark.integration
def test_tickers_reach_a_notebook_unchanged(tmp_path, monkeypatch):
    from urllib.parse import quote

    from pricelab.command.executed import NotebookRun

    monkeypatch.setenv("PRICELAB_CACHE", str(tmp_path))
    tickers = ["7203.T", "0700.HK", "^N225", "BRK-B", "ON", "NAN"]
    for ticker in tickers:
        price_file(tmp_path / "yahoo" / f"ticker-{quote(ticker)}.csv")
    outcomes = list(run_all(((ticker, NotebookRun(1, {"ticker": ticker}, {})) for ticker in tickers), 2))
    assert sorted(
        ticker for ticker, executed, _ in outcomes if executed.exhibits[0].title.endswith(f"({ticker})")
    ) == sorted(tickers)


@pytest.mark.parametrize("stop", ["interrupt", "interrupt in the background", "kill"])
@pytest.mark.integration
def test_after_a_stop_no_kernel_is_left_and_the_same_command_goes_on(tmp_path, stop):
    out, files = tmp_path / "out", [price_file(tmp_path / f"{name}.csv", 100) for name in "ab"]
    words = ["run", *files, "--study", "simulation", "--jobs", 1, "--out", out]
    deaf = partial(signal.signal, signal.SIGINT, signal.SIG_IGN) if "background" in stop else None
    process = psutil.Popen([PRICELAB, *map(str, words)], stderr=subprocess.PIPE, text=True, preexec_fn=deaf)
    first = wait_for(lambda: written_at(out))
    wait_for(lambda: any(child.children() for child in process.children()))
    family = process.children(recursive=True)
    process.kill() if stop == "kill" else process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]

    def alive(child):
        try:
            return child.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    wait_for(lambda: not any(map(alive, family)), 30)
    assert [path.name for path in out.glob("[!.]*/")] == ["a"]
    assert stop == "kill" or [row["source"] for row in read_rows(out / "summary.csv")] == ["a"]
    assert pricelab(*words).returncode == 0
    assert written_at(out).items() > first.items()


def test_a_worker_that_dies_fails_only_its_own_task():
    tasks = [(number, partial(os._exit, 1) if number == 2 else partial(abs, -number)) for number in range(7)]
    outcomes = {label: result if not reason else "died" in reason for label, result, reason in run_all(tasks, 2)}
    assert outcomes == {0: 0, 1: 1, 2: True, 3: 3, 4: 4, 5: 5, 6: 6}


@pytest.mark.integration
def test_dask_gives_the_local_numbers_though_a_worker_is_killed_and_ends_if_the_scheduler_is(tmp_path):
    from distributed import Client

    files = [price_file(tmp_path / "in" / f"{seed}.csv", 2000, seed) for seed in range(10)]
    words, started = ["run", *files, "--study", "prediction", "--numbers-only", "--out"], []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
        started.append(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    try:
        start(
            "scheduler",
            "--port",
            0,
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            contact := tmp_path / "dask.json",
        )
        address = json.loads(wait_for(lambda: contact.exists() and contact.read_text()))["address"]
        for _ in range(2):
            start("worker", address, "--nthreads", 1, "--no-nanny", "--dashboard-address", "127.0.0.1:0")
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        started.append(run := subprocess.Popen([PRICELAB, *map(str, words), tmp_path / "dask", "--scheduler", address]))
        wait_for(lambda: written_at(tmp_path / "dask"))
        started[1].kill()
        assert len(written_at(tmp_path / "dask")) < len(files) and run.wait(300) == 0
        with_notebooks = pricelab(
            "run", "apple", "--study", "simulation", "--scheduler", address, "--out", tmp_path / "books"
        )
        assert with_notebooks.returncode == 0 and len(list(tmp_path.glob("books/apple/*.ipynb"))) == 4
        risks = [pricelab("forecast", *files[:2], "--json", *where).stdout for where in (["--scheduler", address], [])]
        assert risks[0] == risks[1] and len(json.loads(risks[0])) == 2
        again = [PRICELAB, *map(str, words), tmp_path / "cut", "--scheduler", address]
        started.append(run := subprocess.Popen(again, stderr=subprocess.PIPE, text=True))
        wait_for(lambda: written_at(tmp_path / "cut"))
        started[0].kill()
        error, finished = run.communicate(timeout=120)[1], written_at(tmp_path / "cut")
        assert run.returncode == 1 and "stopped answering" in error and "Traceback" not in error
        statuses = [row["status"] for row in read_rows(tmp_path / "cut/summary.csv")]
        assert len(statuses) == 10 > statuses.count("ok") == len(finished)
        assert (
            pricelab(*words, tmp_path / "cut").returncode == 0
            and written_at(tmp_path / "cut").items() > finished.items()
        )
    finally:
        for process in started:
            process.kill(), process.wait()
    assert pricelab(*words, tmp_path / "local").returncode == 0
    assert results(tmp_path / "dask") == results(tmp_path / "local") and len(results(tmp_path / "local")) == 10


@needs_samples
@pytest.mark.integration
def test_the_whole_panel_runs(tmp_path):
    quick = ["--numbers-only", "--refit-every", 5000, "--out", tmp_path]
    assert pricelab("run", SAMPLES / "panel" / "*.csv", *quick).returncode == 0
    assert [row["status"] for row in read_rows(tmp_path / "summary.csv")] == ["ok"] * 24
