"""One source and the options in, each study's numbers and files out. A job needs no disk in common with its sender."""

import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

from pricelab.command.executed import Executed, NotebookRun, exhibit_files
from pricelab.command.installed import code_digest, describe_installation, number_of, validate_installation, versions
from pricelab.command.store import FORMAT
from pricelab.errors import InputError
from pricelab.options import Options
from pricelab.prices.sources import Source, at_hand
from pricelab.studies import STUDIES, Record

if TYPE_CHECKING:
    from pricelab.prices.history import History

_OWN_PARAMETERS: tuple[str, ...] = ("start", "train_end", "end", "seed")  # a notebook takes the rest in `options`


@dataclass(frozen=True)
class Done:
    """`results` is results.json as it would be with these studies alone."""

    results: dict[str, Any]
    reading: dict[str, str]
    files: dict[str, dict[str, bytes]]  # by study


@dataclass(frozen=True)
class Job:
    ticker: str  # what the notebooks are given: a name, or a file's full path
    source: Source
    options: Options
    studies: tuple[str, ...]
    notebooks: bool
    kernels: int = 1
    for_paper: bool = False
    others: dict[str, Source] = field(default_factory=dict)  # by the name that means the same from any folder
    installation: dict[str, str] = field(default_factory=describe_installation)

    def fingerprint(self, study: str) -> str:
        """Of everything that this study's numbers depend on."""
        parts = [self.source.title, self.source.sha256, self._options_of(study), code_digest(), versions()]
        parts += [other.sha256 for other in self.others.values() if "others" in STUDIES[study].options]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()

    def __call__(self) -> Done:
        prepare_worker(self.installation)
        if self.notebooks:
            from pricelab.command.kernels import own_kernel

            _thread_pool(self.kernels, threading.get_ident()).submit(own_kernel)  # it starts while the prices are read
        from pricelab.prices.history import read_history

        history, records, refused, executed, started = read_history(self.source, self.options), [], {}, [], {}
        for study in self.studies[::-1]:  # the slowest first
            try:
                window = STUDIES[study].window(history, self.options)  # a refusal needs no notebook
                if self.notebooks and STUDIES[study].notebooks:
                    pool = _thread_pool(self.kernels, threading.get_ident())
                    started[study] = [pool.submit(run) for run in self._runs(study)]
                else:
                    with at_hand(self.others):
                        records.append(STUDIES[study].record(window, replace(self.options, others=(*self.others,))))
            except InputError as error:
                refused[study] = str(error)
        wait([run for runs in started.values() for run in runs])
        for study, runs in started.items():
            try:
                executed += [run.result() for run in runs]
            except InputError as error:
                refused[study] = str(error)
        return done_of(history, self.options, records, refused, executed)

    def _options_of(self, study: str) -> dict[str, Any]:
        return STUDIES[study].reads(self.options.changed())

    def _runs(self, study: str) -> list[NotebookRun]:
        options = self._options_of(study)
        own = {name: options.pop(name) for name in _OWN_PARAMETERS if name in options}
        others = self.others if "others" in options else {}
        options |= {"others": list(others)} if others else {}
        parameters = {"ticker": self.ticker, **own, "options": options}
        sources = {self.ticker: self.source} | others
        return [NotebookRun(number, parameters, sources, self.for_paper) for number in STUDIES[study].notebooks]


def done_of(
    history: History, options: Options, records: list[Record], refused: dict[str, str], executed: list[Executed]
) -> Done:
    records = [*records, *(record for done in executed for record in done.records)]
    dates, records = history.prices.index, sorted(records, key=lambda record: list(STUDIES).index(record.study))
    results: dict[str, Any] = {
        "format": FORMAT,
        "source": history.source.name,
        "title": history.source.title,
        "sha256": history.source.sha256,
        "rows": len(dates),
        "first": f"{dates[0]:%Y-%m-%d}",
        "last": f"{dates[-1]:%Y-%m-%d}",
        "column": history.file.column,
        "adjustment": history.adjustment,
        "notes": history.cleaned.notes if any(record.vetted for record in records) else [],
        "seed": options.seed,
        "options": asdict(options),
    }
    results["basis"] = {record.study: STUDIES[record.study].basis(results) for record in records}
    files = {}
    for record in records:
        study = STUDIES[record.study]
        results[study.key] = record.numbers
        own = [done for done in executed if number_of(done.filename) in study.notebooks]
        texts = {name: text.encode() for name, text in record.files.items()}
        files[study.name] = texts | {done.filename: done.content for done in own} | exhibit_files(own)
    refused = {study: refused[study] for study in STUDIES if study in refused}
    return Done(results | {"refused": refused, "versions": versions()}, history.summary(), files)


@cache
def _thread_pool(kernels: int, worker: int) -> ThreadPoolExecutor:
    """Each thread keeps a kernel, so the threads are kept from one job to the next."""
    return ThreadPoolExecutor(kernels)


def prepare_worker(installation: dict[str, str]) -> None:
    validate_installation(installation)
    _limit_blas_threads()


@cache
def _limit_blas_threads() -> None:
    """A Dask worker does not inherit the command's environment, so the limit of one thread is set here too."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
