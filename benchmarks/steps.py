"""Each step against its fastest peer, with a check that our answer is as good."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.contestants import ORDERS, network_data
from pricelab.papers.kita.arma import Arma
from pricelab.papers.kita.counts import count_table
from pricelab.papers.kita.table_scores import k2_score

_PATHS = "10,000 paths, entropy and MI"
_OWN_ENVIRONMENT = ("fastcluster", "statsforecast")


def _same_clusters(returns: np.ndarray, ours: Any, theirs: Any) -> bool:
    return bool(ours == theirs)


def _same_values(returns: np.ndarray, ours: Any, theirs: Any) -> bool:
    return np.allclose(ours, theirs, rtol=0, atol=1e-9)


def _scores_as_high(returns: np.ndarray, ours: Any, theirs: Any) -> bool:
    data, sizes = network_data(returns, len(ours))
    scores = [sum(k2_score(count_table(data, sizes, *family)) for family in enumerate(s)) for s in (ours, theirs)]
    return scores[0] >= scores[1] - 1e-6


def _aic_as_low(returns: np.ndarray, ours: Any, theirs: Any) -> bool:
    """The peer's coefficients are scored on our days, and must be stationary and invertible as ours are."""
    variance, days, best = np.reshape(ours[0], (10, 10)), len(returns) - 10, np.inf
    for (p, q), terms in zip(ORDERS, map(np.array, theirs), strict=True):
        if len(terms) and (fit := Arma(terms[-1] * (1 - terms[:p].sum()), terms[:p], terms[p:-1], 10, 1, days)).usable:
            best = min(best, np.log(np.mean((returns - fit.predict(returns))[10:] ** 2)) + 2 * (1 + p + q) / days)
    nested = all((np.diff(variance, axis=axis) <= 1e-12).all() for axis in (0, 1))
    return nested and days * (min(ours[1]) - best) <= 0.05


def _same_readings(returns: np.ndarray, ours: Any, theirs: Any) -> bool:
    """But for BDeu, whose prior pyAgrum rounds."""
    pairs = [pair for at, pair in enumerate(zip(ours, theirs, strict=True)) if at // 2 % 3 != 1]
    return all(own[0] == other[0] and np.allclose(own[1], other[1], atol=1e-4) for own, other in pairs)


def _as_likely(returns: np.ndarray, ours: Any, theirs: Any) -> bool:
    return bool((np.array(ours) >= np.array(theirs) - 0.1).all())


@dataclass(frozen=True)
class Step:
    title: str
    ours: str
    peers: tuple[str, ...]
    target: float | None
    as_good: Callable[[np.ndarray, Any, Any], bool] | None
    days: tuple[int, ...] = (250, 6_000, 60_000)


STEPS = [
    Step("Ward states, L = 2..10", "ward", ("fastcluster", "scikit-learn"), 10, _same_clusters),
    *(
        Step(f"greedy K2, {nodes} nodes", f"k2 {nodes}", (f"pyAgrum {nodes}, {part}",), target, _scores_as_high)
        for nodes in (11, 21)
        for part, target in (("search alone", None), ("with loading", 10))
    ),
    Step("predicting every day", "predict", ("pgmpy",), 50, _same_values),
    Step("ARMA, 10 x 10 orders", "arma", ("statsforecast",), 20, _aic_as_low),
    Step("AR-ARCH, 10 x 10 orders", "ar-arch", ("arch",), 4, _as_likely),
    Step(_PATHS, "paths", ("numpy",), 5, _same_values, (250,)),
    Step("486 readings of the first network", "grid", ("scikit-learn and pyAgrum",), 10, _same_readings),
    Step("walk-forward", "volatility network", ("gjr-garch-t",), 2, None, (6_000, 60_000)),
    Step("walk-forward at 10 days", "ten days", ("arch, simulated",), 10, None, (6_000,)),
    Step("walk-forward with three markets", "three markets", ("arch, with regressors",), 4, None, (6_000,)),
    Step("fit, and 10,000 paths of 250 days", "fan", ("arch, bootstrap",), 4, None, (6_000,)),
]
# The second paper by its peers: a tree for returns and one for errors, a prediction for each of 18 choices
# of states, one search of each network, and both grids.
_CHAIN = {
    "fastest ward": 2,
    "pgmpy": 18,
    "pyAgrum 11, with loading": 1,
    "pyAgrum 21, with loading": 1,
    "statsforecast": 1,
    "arch": 1,
}


def rows(label: str, returns: np.ndarray, folder: Path, peer_python: str) -> Iterator[dict[str, Any]]:
    np.save(saved := folder / "returns.npy", returns)

    @cache
    def run(name: str) -> dict[str, Any]:
        command = [
            peer_python if name in _OWN_ENVIRONMENT else sys.executable,
            "-m",
            "benchmarks.contestants",
            name,
            str(saved),
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{name} failed:\n{done.stderr}")
        return json.loads(done.stdout.splitlines()[-1])

    def row(
        title: str, ours: dict[str, Any], peer: str, theirs: dict[str, Any], target: float | None, good: bool | None
    ) -> dict[str, Any]:
        sides = {"seconds": ours["seconds"], "megabytes": ours["megabytes"], "peer": peer}
        sides |= {"peer seconds": theirs["seconds"], "peer megabytes": theirs["megabytes"]}
        target = target if len(returns) > 250 or title == _PATHS else None  # such calls are mostly fixed costs
        return {"step": title, "input": label, **sides, "target": target, "as good": good}

    for step in STEPS:
        if len(returns) not in step.days:
            continue
        peer = min(step.peers, key=lambda name: run(name)["seconds"])
        good = step.as_good(returns, run(step.ours)["answer"], run(peer)["answer"]) if step.as_good else None
        yield row(step.title, run(step.ours), peer, run(peer), step.target, good)
    ward = min(STEPS[0].peers, key=lambda name: run(name)["seconds"])
    parts = [(run(ward if name == "fastest ward" else name), times) for name, times in _CHAIN.items()]
    chained = {
        "seconds": sum(part["seconds"] * times for part, times in parts),
        "megabytes": max(part["megabytes"] for part, _ in parts),
    }
    yield row("the second paper, whole", run("paper"), "the peers, chained", chained, 10, None)
