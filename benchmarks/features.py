"""Each feature as a function, in its notebook and as a command, at the usual size and at ten times it."""

import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import helpers
from benchmarks.commands import watched
from benchmarks.inputs import generated, write_file
from pricelab.command.executed import NotebookRun
from pricelab.options import DEFAULTS
from pricelab.prices.history import history_of
from pricelab.prices.sources import fetch
from pricelab.studies import STUDIES

SIZES = (6_000, 60_000)
_OURS = ["volatility network"]


class Feature(NamedTuple):
    title: str
    function: Callable[[Path, Path], Any]  # of a file, and a second one
    notebooks: tuple[int, ...]
    command: str  # to which the file is added


def _study(name: str) -> Feature:
    def function(file: Path, _: Path) -> Any:
        return STUDIES[name].record(STUDIES[name].window(history_of(file), DEFAULTS), DEFAULTS)

    return Feature(f"the {name} study", function, STUDIES[name].notebooks, f"run --study {name}")


_FEATURES = [
    Feature("reading and cleaning", lambda file, _: history_of(file).trading(), (), "prices"),
    *map(_study, STUDIES),
    Feature("tomorrow, and its record", lambda file, _: helpers.walk_forward(file, _OURS).results(), (), "forecast"),
    Feature("ten days", lambda file, _: helpers.walk_forward(file, _OURS, horizon=10), (16,), "forecast --horizon 10"),
    Feature("with a market", lambda a, b: helpers.walk_forward(a, _OURS, others=[b]), (), "forecast --with {other}"),
]


def _seconds(call: Callable[[], Any]) -> float:
    return timeit.timeit(call, number=1)


def rows(folder: Path, seed: int) -> Iterator[tuple[str, str, list[float], float | None]]:
    """A feature, a way in, seconds at each size, and a command's peak megabytes. Libraries are loaded beforehand."""
    small, *pairs = (
        [write_file(folder / f"{days}-{n}.csv", generated(days, seed + n)) for n in range(2)] for days in (700, *SIZES)
    )

    def in_notebooks(numbers: tuple[int, ...], file: Path) -> None:
        for number in numbers:
            NotebookRun(number, {"ticker": str(file)}, {str(file): fetch(str(file))})()

    for one in _FEATURES:
        one.function(*small)
        yield one.title, "function", [_seconds(partial(one.function, *pair)) for pair in pairs], None
        if one.notebooks:
            in_notebooks(one.notebooks, small[0])
            yield one.title, "notebooks", [_seconds(partial(in_notebooks, one.notebooks, a)) for a, _ in pairs], None
        out = folder / "out" if one.command.startswith("run") else None
        runs = [watched([*(word.format(other=b) for word in one.command.split()), a], out) for a, b in pairs]
        yield one.title, "command", [seconds for seconds, _ in runs], max(runs[-1][1])


def explorer() -> Iterator[tuple[str, float, float]]:
    """A control; seconds until a panel has changed, and until all have. The browser is not counted."""
    shown, changes = helpers.Explorer("sp500"), list[float]()
    for part in (shown.risk.text, shown.fans.picture, shown.prediction.graph, shown.prediction.states):
        part.observe(lambda _: changes.append(time.perf_counter()), "value")
    moves: dict[str, list[Any]] = {
        "lags": [9, 8, 7],
        "seed": [1, 2, 3],
        "horizon": [10, 60, 250],
        "end": list(helpers.load_prices("sp500").index.date[-4:-1]),
    }
    for name, values in moves.items():
        times = []
        for value in values:
            changes.clear()
            start = time.perf_counter()
            getattr(shown, name).value = value
            times.append((time.perf_counter() - start, changes[0] - start))
        whole, first = sorted(times)[1]
        yield name, first, whole
