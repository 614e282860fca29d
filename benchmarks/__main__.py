"""Run the benchmarks, and print Markdown tables."""

import argparse
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# Before numpy loads. Everything is timed on one thread.
os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"))

from benchmarks import accuracy, cleaning, commands, features, inputs, portfolios, steps, targets  # noqa: E402

_PARTS = ("steps", "commands", "features", "batches", "accuracy", "targets", "cleaning", "portfolios")


def _time(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def _table(title: str, header: str, rows: Iterable[Iterable[Any]]) -> None:
    print(f"\n## {title}\n\n| {header} |\n|{'---|' * (header.count('|') + 1)}", flush=True)
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def _met(met: bool) -> str:
    return "met" if met else "**missed**"


def _steps(series: dict[str, Any], folder: Path, peer_python: str) -> None:
    measured = {}

    def lines() -> Iterable[Iterable[Any]]:
        for label, returns in series.items():
            for row in steps.rows(label, returns, folder, peer_python):
                measured[row["step"], label] = row
                ratio, good = (
                    row["peer seconds"] / row["seconds"],
                    {True: "yes", False: "**no**", None: "–"}[row["as good"]],
                )
                ours, theirs = (
                    f"{_time(row[f'{side}seconds'])}, {row[f'{side}megabytes']:.0f} MB" for side in ("", "peer ")
                )
                yield (
                    row["step"],
                    label,
                    ours,
                    row["peer"],
                    theirs,
                    f"{ratio:.1f}x",
                    f"{row['target']}x {_met(ratio >= row['target'])}" if row["target"] else "–",
                    good,
                )

    _table("Steps", "step | input | ours | fastest peer | its cost | ratio | target | as good", lines())
    pairs = [
        (row, measured[step, label.replace("60,000", "6,000")])
        for (step, label), row in measured.items()
        if "60,000" in label
    ]
    growth = (
        (big["step"], big["input"].split()[0], f"{big['seconds'] / small['seconds']:.1f}x") for big, small in pairs
    )
    if pairs:
        _table("Ten times the days", "step | input | time", growth)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--peer-python", required=True, help="a Python with benchmarks/peers.txt installed")
    parser.add_argument("--quick", action="store_true", help="leave out 60,000 days, and shrink the batches")
    parser.add_argument("--seed", type=int, default=2012, help="of the generated series")
    parser.add_argument("--files", type=Path, help="a folder of real price files, in place of the built-in series")
    parser.add_argument("--only", choices=_PARTS, help="run one part")
    parser.add_argument("--chronos-python", help="a Python with benchmarks/chronos.txt installed")
    parser.add_argument("--new-york", default="sp500", help="the source of the S&P 500, for other markets")
    given = parser.parse_args()
    if given.files and given.only in (None, "accuracy"):
        _table("Accuracy", " | ".join(["", *accuracy.PERIODS]).strip(), accuracy.contest(given.files))
        tests = "level | model | breached | Kupiec rejects | Christoffersen rejects | pinball loss below `historical`"
        _table("Calibration", tests, accuracy.calibration(given.files))
    if given.files and given.only in (None, "targets"):
        files = sorted(given.files.glob("*.csv"))
        for title, found in {
            "Many days": targets.horizons(files),
            "Other markets": targets.other_markets(files, given.new_york),
            "The own past": targets.own_past(files, given.chronos_python),
        }.items():
            _table(title, "measure | figure | target", found)
    if given.files and given.only in (None, "cleaning"):
        header = "rule | end dates | value at risk lowered by over 10% | share | largest reduction"
        _table("Cleaning", header, cleaning.sweep_end_dates(sorted(given.files.glob("*.csv"))))
    if given.only in (None, "portfolios"):
        _print_portfolios(given.files, given.seed)
    if given.only in ("accuracy", "targets", "cleaning", "portfolios"):
        return
    series = {}
    for days in (250, 6_000) if given.quick else (250, 6_000, 60_000):
        series[f"generated {days:,}"] = inputs.generated(days, given.seed)
        if (returns := inputs.real(days, given.files)) is not None:
            series[f"real {days:,}"] = returns
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if given.only in (None, "steps"):
            _steps(series, folder, given.peer_python)
        if given.only in (None, "commands"):
            _commands(folder, given.seed, given.quick)
        if given.only == "features" or not (given.only or given.quick):
            _features(folder, given.seed)
        if given.only in (None, "batches"):
            counts = {"simulation": 200, "prediction --numbers-only": 200}
            counts = {study: count // (10 if given.quick else 1) for study, count in counts.items()}
            rows = (
                (
                    title,
                    _time(one),
                    _time(two),
                    f"{one / two:.2f}x",
                    f"1.8x {_met(one / two >= 1.8)}",
                    f"{early:.0f} MB",
                    f"{peak:.0f} MB",
                )
                for title, one, two, early, peak in commands.batches(folder, given.seed, counts)
            )
            _table("Batches", "batch | one worker | two | ratio | target | memory, first quarter | memory, peak", rows)


def _print_portfolios(files: Path | None, seed: int) -> None:
    if files:
        _table("Portfolios", "measure | figure | target", portfolios.score_portfolios(sorted(files.glob("*.csv"))))
    with tempfile.TemporaryDirectory() as directory:
        rows = (
            (
                interface,
                _time(small),
                _time(large),
                f"{large / small:.1f}x {_met(large <= 10 * small)}",
                f"{peak:.0f} MB {_met(peak < 1000)}" if peak else "",
            )
            for interface, (small, large), peak in portfolios.time_portfolios(Path(directory), seed)
        )
        _table("Portfolios of 2,500 days", "as | 50 members | 500 | ratio, at most 10 | memory, under 1 GB", rows)


def _commands(folder: Path, seed: int, quick: bool) -> None:
    floors = (
        (title, _time(ours), floor, _time(least), f"{ours / least:.2f}x", f"{most}x {_met(ours / least <= most)}")
        for title, ours, floor, least, most in commands.against_floors(folder, seed)
    )
    _table("Commands", "command | ours | floor | its time | ratio | at most", floors)
    loops = (
        (
            title,
            _time(ours),
            f"{count} notebooks",
            _time(plain),
            f"{plain / ours:.1f}x",
            f"5x {_met(plain / ours >= 5)}",
        )
        for title, ours, plain, count in commands.against_papermill(folder, seed)
    )
    _table("Against a plain loop of papermill", "command | ours, one job | loop | its time | ratio | target", loops)
    ours, apart, peak = commands.morning_job(folder, seed, count := 20 if quick else 100)
    row = f"{count} sources", _time(ours), _time(apart), f"{apart / ours:.1f}x", f"2x {_met(apart / ours >= 2)}"
    header = "forecast | a source | in a command each | ratio | target | memory, at most 500 MB"
    _table("The morning job", header, [(*row, f"{peak:.0f} MB {_met(peak < 500)}")])
    controls = (
        (name, _time(first), _time(whole), f"0.5 s {_met(whole <= 0.5)}") for name, first, whole in features.explorer()
    )
    _table("The explorer", "control | first panel | all | target", controls)


def _features(folder: Path, seed: int) -> None:
    rows = (
        (title, way, _time(small), _time(large), f"{large / small:.1f}x", f"{peak:.0f} MB" if peak else "")
        for title, way, (small, large), peak in features.rows(folder, seed)
    )
    _table("Each feature", "feature | as | 6,000 days | 60,000 | ratio | memory at 60,000", rows)


if __name__ == "__main__":
    main()
