"""`pricelab reproduce`: notebooks 00 to 10 and 15, and their figures, tables and verdicts as files."""

import sys
import textwrap
from contextlib import closing
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from pricelab.command import report
from pricelab.command.executed import Executed, NotebookRun, exhibit_files
from pricelab.command.folder import results_file
from pricelab.command.job import done_of
from pricelab.command.store import REPRODUCTION, open_store
from pricelab.command.workers import cores, run_all
from pricelab.errors import InputError, NoDataError
from pricelab.options import DEFAULTS
from pricelab.papers.ledger import COLUMNS, HEADLINES, Breadth, tally
from pricelab.prices.history import read_history
from pricelab.prices.sources import Source, fetch, own_copy
from pricelab.studies import STUDIES

_COMMON_FOLDERS = ("notebooks", "figures", "tables", "extras")
_SERIES = ("apple", "nikkei", "toyota", "sp500")
_INSTEAD = {"nikkei": "The second paper's method ran on sp500, under that name.", "toyota": "Notebook 09 was left out."}
_START, _TOYOTA, _VERDICTS, _READINGS = 0, 9, 10, 15


def reproduce(
    out: Path = Path("reproduction"),
    nikkei: str | None = None,
    toyota: str | None = None,
    jobs: int | None = None,
    for_paper: bool = False,
) -> int:
    sources, left_out = _gather({"nikkei": nikkei, "toyota": toyota})
    numbers = {"apple": STUDIES["simulation"].notebooks, "toyota": (_TOYOTA,)}
    numbers = {name: numbers.get(name, STUDIES["prediction"].notebooks) for name in sources}
    runs = [
        NotebookRun(n, {"ticker": name}, {name: sources[name]}, for_paper) for name in numbers for n in numbers[name]
    ]
    runs = [NotebookRun(n, {}, sources, for_paper) for n in (_READINGS, _VERDICTS, _START)] + runs[
        ::-1
    ]  # the slowest first
    with open_store(out, ("claims.csv", "report.html")) as store:
        for folder in (*_COMMON_FOLDERS, *sources):
            if not store.is_free(folder, REPRODUCTION):
                raise InputError(f"{out / folder} is not from this command, so it stays. Choose another --out.")
        done: dict[int, Executed] = {}
        with closing(run_all(((run.number, run) for run in runs), jobs or cores())) as outcomes:
            for number, executed, reason in tqdm(outcomes, total=len(runs), unit="notebook"):
                if reason:
                    print(f"\npricelab: notebook {number:02} failed, so nothing was written. {reason}", file=sys.stderr)
                    return 1
                done[number] = executed
        by_series = {name: [done[number] for number in numbers[name]] for name in sources}
        files = {f"notebooks/{executed.filename}": executed.content for executed in done.values()}
        files |= _series_files(sources, by_series) | _placed(
            [done[_READINGS]], "sp500" in sources and "toyota" not in sources
        )
        for folder in (*_COMMON_FOLDERS, *_SERIES):
            inside = {path.partition("/")[2]: data for path, data in files.items() if path.startswith(f"{folder}/")}
            if inside:
                store.publish(folder, REPRODUCTION, inside)
            else:
                store.withdraw(folder, REPRODUCTION)
        # Only that notebook runs every period. The rest of a row is the verdicts' own.
        wider = {key: {name: row[name] for name in Breadth._fields} for key, row in done[_READINGS].claims.items()}
        claims = pd.DataFrame(claim | wider.get(key, {}) for key, claim in done[_VERDICTS].claims.items())
        store.write("claims.csv", claims[COLUMNS].to_csv(index=False, lineterminator="\n").encode())
        shown = [done[number] for number in sorted(done)]
        page = report.for_papers(claims.to_dict("records"), HEADLINES, tally(claims), left_out, sources, shown)
        store.write("report.html", page)
    _print_verdicts(claims, left_out)
    own = [path for path in files if "extras/" not in path]
    counts = [sum(path.endswith(ending) and "predictions" not in path for path in own) for ending in (".png", ".csv")]
    print(f"\nWrote {counts[0]} figures, {counts[1]} tables and {len(claims)} claims. Open {out / 'report.html'}")
    return 0


def _gather(own_files: dict[str, str | None]) -> tuple[dict[str, Source], list[str]]:
    """The series at hand, and a paragraph on each that is not."""
    sources, left_out = {"apple": fetch("apple")}, []
    for name, path in own_files.items():
        try:
            sources[name] = _covering_copy(name, path) if path else fetch(name)
        except NoDataError as error:
            advice = f"Or give your own copy with --{name} FILE. Its claims are marked `no data`."
            left_out.append(f"{error} {advice} {_INSTEAD[name]}")
            if name == "nikkei":
                sources["sp500"] = fetch("sp500")
    return sources, left_out


def _covering_copy(name: str, path: str) -> Source:
    from pricelab.papers.kita.split import KITA_TEST, KITA_TRAINING, prediction_split

    source = own_copy(name, path)
    history = read_history(source)
    try:
        if prediction_split(history, DEFAULTS).paper:
            return source
    except InputError:
        pass  # too short for the paper's window, which the next line says better
    raise InputError(
        f"--{name} needs daily prices from before {KITA_TRAINING[0]} to {KITA_TEST[1]}; "
        f"{path} has {history.summary()['rows']}."
    )


def _series_files(sources: dict[str, Source], by_series: dict[str, list[Executed]]) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name, notebooks in by_series.items():
        done = done_of(
            read_history(sources[name]), DEFAULTS, [record for one in notebooks for record in one.records], {}, []
        )
        results = {path: data for own in done.files.values() for path, data in own.items()}
        results["results.json"] = results_file(done.results)
        results["report.html"] = report.for_source(done.results, done.reading, notebooks, {})
        files |= {f"{name}/{path}": data for path, data in results.items()}
        files |= _placed(notebooks, name == "sp500")
    return files


def _placed(notebooks: list[Executed], stand_in: bool) -> dict[str, bytes]:
    """The S&P 500's figures stay in its own folder, so that none can pass for the paper's."""
    return {"sp500/" * stand_in + path: data for path, data in exhibit_files(notebooks).items()}


def _print_verdicts(claims: pd.DataFrame, left_out: list[str]) -> None:
    print(f"\n{'series':8}{'claim':56}{'published':>16}{'ours':>9}  {'verdict':16}holds in readings; periods")
    for row in claims[claims["id"].isin(HEADLINES)].itertuples():
        wider = "; ".join(filter(None, [row.readings, row.periods]))
        print(f"{row.series:8}{row.claim:56}{row.published:>16}{row.ours:>9}  {row.verdict:16}{wider}")
        if row.interval:
            print(f"{'':8}  on this sample only: {row.interval}")
    print(f"\nAll claims:\n{tally(claims).rename_axis(None).to_string()}")
    for paragraph in left_out:
        print("\n" + textwrap.fill(paragraph, 100, break_long_words=False, break_on_hyphens=False))
