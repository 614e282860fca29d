"""`pricelab run`: every source through the same job, resumed by fingerprint."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pricelab.command import report, summary
from pricelab.command.folder import Folder
from pricelab.command.inputs import fetch_others, warn, warn_of, warn_of_loss
from pricelab.command.job import Job
from pricelab.command.series import SeriesKey, SeriesRequest
from pricelab.command.store import FORECASTS, REPRODUCTION, Store, folder_name, open_store
from pricelab.command.workers import ClusterLostError, Task, cores, run_all
from pricelab.errors import InputError
from pricelab.options import Options
from pricelab.prices.sources import fetch
from pricelab.scores.wording import OVERNIGHT, VERDICTS, in_words, verdict_of
from pricelab.studies import STUDIES, Claim

type Row = dict[str, Any]


def run_batch(
    options: Options,
    series: Sequence[SeriesRequest],
    study: Sequence[str] = (),
    out: Path = Path("results"),
    numbers_only: bool = False,
    for_paper: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> int:
    if not series:
        raise InputError("Name at least one source, as in: pricelab run sp500")
    if for_paper and numbers_only:
        raise InputError("--for-paper saves the figures and tables, which --numbers-only does not make.")
    studies = tuple(name for name, one in STUDIES.items() if name in study or (one.by_default and not study))
    jobs, others = jobs or cores(), fetch_others(options)
    kernels = 1 if scheduler else max(1, jobs // len(series))  # spare cores go to a source's notebooks
    rows: dict[SeriesKey, Row] = {
        request.key: {"source": request.name, "input": request.argument} for request in series
    }
    reused = 0

    def finish(request: SeriesRequest, reason: str = "") -> None:
        row = rows[request.key]
        if name := folders.get(request.key):
            row |= _row(store, name, studies) | {"source": row["source"], "input": row["input"]}
        if reason:
            row |= {"status": "failed", "message": reason + " Its earlier results stay." * ("options" in row)}
        if message := row["message"]:
            warn_of(row["source"], message)
        progress.update()

    def tasks() -> Iterator[Task]:
        """Fetched one at a time, as workers come free, so that memory stays flat."""
        nonlocal reused
        for request in series:
            name, location = request.directory_name, request.location
            try:
                source = fetch(request.argument)
                job = Job(location, source, request.options, studies, not numbers_only, kernels, for_paper, others)
                folder = Folder.open(store, folders.get(request.key) or store.new_folder(name, location))
            except InputError as error:
                finish(request, str(error))
                continue
            if job.source.note:
                warn(f"{job.source.name}: {job.source.note}")
            if request.key not in folders and folder.name != folder_name(name):
                warn(f"{name}: that name is taken in {out}, so its results go in {folder.name}.")
            if missing := tuple(name for name in studies if not folder.has(job, name)):
                job = replace(job, studies=missing)
                yield (request, job, folder), job
            else:
                reused += 1
                finish(request)

    with (
        open_store(out, ("summary.csv", "index.html")) as store,
        tqdm(total=len(series), unit="source", mininterval=0.5) as progress,
    ):
        folders = _folders_by_series(store)
        try:
            with closing(run_all(tasks(), min(jobs, len(series)), scheduler)) as outcomes:
                for (request, job, folder), done, reason in outcomes:
                    try:
                        if done:
                            folder.add(job, done, request.argument)
                            folders[request.key] = folder.name
                    except InputError as error:
                        reason = str(error)
                    finish(request, reason)
        except ClusterLostError as error:
            reason = warn_of_loss(error)
            for row in (row for row in rows.values() if "status" not in row):
                row |= {"status": "failed", "message": reason}
        finally:
            table = [row for row in rows.values() if "status" in row]
            _write_summary(store, table, studies)
    statuses = Counter(row["status"] for row in table)
    _print_answer([row for row in table if row["status"] != "failed"], summary.claims_of(studies, table))
    if others and any("others" in STUDIES[name].options for name in studies):
        print(OVERNIGHT)
    counts = ", ".join(f"{count} {status}" for status, count in statuses.items())
    print(f"{counts} ({reused} already done)." if reused else f"{counts}.")
    alone = len(table) == 1 and "folder" in table[0]
    print("Open", out / table[0]["folder"] / "report.html" if alone else out / "index.html")
    # A short file cannot carry every study. That is a failure only if the study was asked for by name.
    return int(bool(statuses["failed"] or (study and statuses["partial"])))


def _folders_by_series(store: Store) -> dict[SeriesKey, str]:
    found = {}
    for name in store.folders():
        with suppress(InputError):  # the summary names it, and so does a source that wants its name
            found[Folder.open(store, name).series] = name
    return found


def _row(store: Store, name: str, studies: tuple[str, ...] = ()) -> Row:
    try:
        folder = Folder.open(store, name)
    except InputError as error:
        return {"source": name, "status": "failed", "message": str(error)}
    row = {"source": name, "folder": name, "input": folder.manifest.get("input", folder.manifest["owner"])}
    if not (results := folder.results):
        return row | {"status": "failed", "message": "Its results.json is missing or was edited. Run it again."}
    judged = studies or tuple({*results["basis"], *results["refused"]})
    return row | {"source": results["source"]} | summary.row_of(results, judged, folder.dates)


def _write_summary(store: Store, asked: list[Row], studies: tuple[str, ...]) -> None:
    """Everything in the folder: what was there, then this command's sources."""
    listed = {row.get("folder") for row in asked}
    earlier = [_row(store, name) for name in store.folders() if name not in listed]
    said = {row["message"] for row in asked if row["status"] == "failed" and "folder" not in row}  # of a damaged folder
    rows = [
        row for row in earlier if row.get("input") not in (REPRODUCTION, FORECASTS) and row["message"] not in said
    ] + asked
    claims = summary.claims_of({*studies, *(study for row in rows for study in row.get("studies", ()))}, rows)
    if rows:
        store.write("index.html", report.for_batch(rows, claims))
        store.write("summary.csv", summary.as_csv(rows, claims))  # last, as Excel may be holding it


def _print_answer(rows: list[dict[str, Any]], claims: list[Claim]) -> None:
    for claim in claims:
        judged = [row for row in rows if claim.column in row]
        if len(judged) == 1:
            gap = summary.gap_in(judged[0], claim)
            print(f"{claim.label:43}{verdict_of(gap):9}{in_words(gap)} in {claim.loss}")
        elif judged:
            counts = Counter(verdict_of(summary.gap_in(row, claim)) for row in judged)
            said = [one for one in VERDICTS if counts[one] or one in VERDICTS[:3]]
            tally = ", ".join(f"{verdict} on {counts[verdict]}" for verdict in said)
            print(f"{claim.label:43}{tally}, in {claim.loss}")
