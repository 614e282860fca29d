"""The command against its floors and plain papermill, and batches on one and two workers."""

import contextlib
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import psutil

from benchmarks.inputs import generated, write_file
from pricelab.command.installed import notebook
from pricelab.command.workers import cores
from pricelab.studies import STUDIES

_PRICELAB, _PAPERMILL = (str(Path(sys.executable).with_name(name)) for name in ("pricelab", "papermill"))
_FLOOR = [sys.executable, "-c", "import pandas"]


def _timed(command: list[Any], out: Path | None = None, repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        if out:
            shutil.rmtree(out, ignore_errors=True)  # or the command would reuse its results
        start = time.perf_counter()
        subprocess.run([*map(str, command), *(["--out", str(out)] if out else [])], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def against_floors(folder: Path, seed: int) -> Iterator[tuple[str, float, str, float, float]]:
    """What was timed and its seconds; the floor and its seconds; the most that their ratio may be."""
    pandas = _timed(_FLOOR, repeats=9)
    yield "pricelab --help", _timed([_PRICELAB, "--help"], repeats=9), "importing pandas", pandas, 0.5
    long = write_file(folder / "long.csv", generated(15_000, seed))
    yield "pricelab prices, 15,000 rows", _timed([_PRICELAB, "prices", long], repeats=9), "importing pandas", pandas, 2


def against_papermill(folder: Path, seed: int) -> Iterator[tuple[str, float, float, int]]:
    """Seconds with one job, and those of a shell loop over the same notebooks; then how many notebooks."""
    files = [write_file(folder / f"stock-{n}.csv", generated(6_000, seed + n)) for n in range(3)]
    usual = [number for study in STUDIES.values() if study.by_default for number in study.notebooks]
    loops: dict[str, tuple[list[Any], list[tuple[int, Any]]]] = {
        "pricelab run, 3 sources of 6,000 days": (["run", *files], [(n, file) for file in files for n in usual]),
        "pricelab reproduce": (["reproduce"], []),
    }
    for title, (words, runs) in loops.items():
        ours = _timed([_PRICELAB, *words, "--jobs", 1], out := folder / "out")
        stand_in = "sp500" if (out / "sp500").is_dir() else None  # for the Nikkei, where it is not at hand
        numbers = [int(path.name[:2]) for path in out.glob("notebooks/*.ipynb")]
        loop = runs or [(n, stand_in if n in STUDIES["prediction"].notebooks else None) for n in numbers]
        calls = [[notebook(n), folder / "plain.ipynb", *(["-r", "ticker", one] if one else [])] for n, one in loop]
        yield title, ours, sum(_timed([_PAPERMILL, *call]) for call in calls), len(calls)


def batches(folder: Path, seed: int, counts: dict[str, int]) -> Iterator[tuple[str, float, float, float, float]]:
    """Seconds on one worker and on two; the largest process's megabytes after a quarter, and at the end."""
    (many := folder / "many").mkdir()
    files = [
        write_file(many / f"{number}.csv", generated(6_000, seed + number)) for number in range(max(counts.values()))
    ]
    for study, count in counts.items():
        words = ["run", *files[:count], "--study", *study.split(), "--jobs"]
        (one, _), (two, memory) = (watched([*words, jobs], folder / "out") for jobs in (1, min(2, cores())))
        yield f"{count:,} series, {study}", one, two, max(memory[: len(memory) // 4 + 1]), max(memory)


def watched(words: list[Any], out: Path | None) -> tuple[float, list[float]]:
    """Seconds, and samples of the largest process's megabytes."""
    if out:
        shutil.rmtree(out, ignore_errors=True)
    command, start, memory = (
        [_PRICELAB, *map(str, words), *(["--out", str(out)] if out else [])],
        time.perf_counter(),
        [0.0],
    )
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while True:
        try:
            if process.wait(0.1):
                raise SystemExit(f"pricelab {words[0]} failed")
            return time.perf_counter() - start, memory
        except psutil.TimeoutExpired:
            with contextlib.suppress(psutil.NoSuchProcess):
                memory.append(max(p.memory_info().rss for p in [process, *process.children(recursive=True)]) / 1e6)


def morning_job(folder: Path, seed: int, count: int) -> tuple[float, float, float]:
    """Seconds a source: in one command, and in a command each. Then the largest process's megabytes."""
    files = [write_file(folder / f"morning-{n}.csv", generated(6_000, seed + n)) for n in range(count)]
    seconds, memory = watched(["forecast", *files], folder / "out")
    return seconds / count, sum(_timed([_PRICELAB, "forecast", file]) for file in files[:5]) / 5, max(memory)
