"""One series' folder as a growing record: each study is replaced on its own, and the others stay."""

import datetime
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pricelab.command import report
from pricelab.command.executed import Executed, exhibit_files, read_executed
from pricelab.command.installed import notebook_digest, number_of
from pricelab.command.job import Done, Job
from pricelab.command.series import SeriesKey
from pricelab.command.store import FORMAT, Store
from pricelab.errors import InputError
from pricelab.options import Options
from pricelab.studies import STUDIES


def results_file(results: dict[str, Any]) -> bytes:
    return json.dumps(results, indent=2, allow_nan=False).encode() + b"\n"


def _is_unchanged(stored: Any, current: Any) -> bool:
    """Return whether every stored value is the same now. A later release may add keys."""
    if isinstance(stored, dict) and isinstance(current, dict):
        return all(key in current and _is_unchanged(value, current[key]) for key, value in stored.items())
    return bool(stored == current)


@dataclass(frozen=True)
class Folder:
    """`made` has each study's fingerprint, date and files. `results` is empty if results.json is lost or edited."""

    store: Store
    name: str
    manifest: dict[str, Any]
    results: dict[str, Any]

    @classmethod
    def open(cls, store: Store, name: str) -> Folder:
        manifest = store.manifest(name)
        results = json.loads(store.own_files(name, ["results.json"]).get("results.json", b"{}"))
        if results.get("format", FORMAT) > FORMAT:
            raise InputError(
                f"{store.root / name / 'results.json'} is from a newer pricelab. Upgrade, or choose another --out."
            )
        folder = cls(store, name, manifest, results)
        if results and "made" not in manifest:
            folder._migrate()
        return folder

    def _migrate(self) -> None:
        """Release 0.1.0 made all of a folder's studies at once, and recorded that once."""
        results, written = self.results, (self.store.root / self.name / "results.json").stat().st_mtime
        studies = [study for study in STUDIES.values() if study.key in results]
        results["basis"] = {study.name: study.basis(results) for study in studies}
        self.manifest["series"] = Options(**results["options"]).selection.casefold()
        self.manifest["made"], date = {}, datetime.date.fromtimestamp(written).isoformat()
        for study in studies:
            notebooks = [name for name in self.manifest["files"] if number_of(name) in study.notebooks]
            files = [*notebooks, *exhibit_files(self._read_notebooks(notebooks))]
            files += ["predictions.csv"] * (study.name == "prediction")
            self.manifest["made"][study.name] = {"fingerprint": "", "notebooks": "", "date": date, "files": files}

    @property
    def series(self) -> SeriesKey:
        return self.manifest["owner"], self.manifest.get("series", "")

    @property
    def made(self) -> dict[str, dict[str, Any]]:
        return self.manifest.get("made", {})

    @property
    def dates(self) -> dict[str, str]:
        return {study: made["date"] for study, made in self.made.items()}

    def has(self, job: Job, study: str) -> bool:
        """Whether the job's answer for this study, a result or a refusal, is here and whole."""
        made, fingerprint, path = self.made.get(study, {}), job.fingerprint(study), self.store.root / self.name
        if study in self.results.get("refused", {}):
            return bool(self.manifest.get("refusals", {}).get(study) == fingerprint)
        if STUDIES[study].key not in self.results or made["fingerprint"] != fingerprint:
            return False
        wanted = [name for name in made["files"] if job.notebooks or not ("/" in name or number_of(name))]
        whole = all((path / name).is_file() for name in ["report.html", *wanted])
        whole &= not job.for_paper or any(name.endswith((".pdf", ".tex")) for name in wanted)
        return whole and (not job.notebooks or made["notebooks"] == notebook_digest())

    def add(self, job: Job, done: Done, given: str) -> None:
        """Publish the job's studies, with every other that is here."""
        if not (made := self.made | {study: self._about(job, done, study) for study in done.files}):
            raise InputError(" ".join(done.results["refused"].values()))
        results = self._merged(job, done)
        new_files = {name: data for files in done.files.values() for name, data in files.items()}
        names = [name for study in results["basis"] for name in sorted(made[study]["files"])]
        notebooks = self._read_notebooks(list(filter(number_of, names)), new_files)
        dates = {study: about["date"] for study, about in made.items()}
        files = self.store.own_files(self.name, [name for one in made.values() for name in one["files"]]) | new_files
        files["results.json"] = results_file(results)
        files["report.html"] = report.for_source(results, done.reading, notebooks, dates)
        refused = {study: job.fingerprint(study) for study in done.results["refused"]}
        refusals = self.manifest.get("refusals", {}) | refused
        series = job.options.selection.casefold()
        self.store.publish(self.name, job.ticker, files, series=series, input=given, made=made, refusals=refusals)

    def _about(self, job: Job, done: Done, study: str) -> dict[str, Any]:
        """The study's new entry in `made`."""
        key, files, digest = STUDIES[study].key, list(done.files[study]), notebook_digest() if job.notebooks else ""
        before = [self.results.get(key), self.results.get("basis", {}).get(study)]
        now = json.loads(json.dumps([done.results[key], done.results["basis"][study]]))
        if (
            not job.notebooks and _is_unchanged(before[0], now[0]) and before[1] == now[1]
        ):  # the same numbers, so their figures are still true
            files, digest = sorted({*self.made[study]["files"], *files}), self.made[study]["notebooks"]
        today = datetime.date.today().isoformat()
        return {"notebooks": digest, "files": files, "fingerprint": job.fingerprint(study), "date": today}

    def _merged(self, job: Job, done: Done) -> dict[str, Any]:
        old, new = self.results, done.results
        parts = {study: new if name in done.files else old for name, study in STUDIES.items()}
        parts = {study: part for study, part in parts.items() if study.key in part}
        refused = {study: why for study, why in old.get("refused", {}).items() if study not in job.studies}
        refused |= new["refused"]
        top = {name: value for name, value in new.items() if name not in [study.key for study in parts]}
        top["notes"] = new["notes"] or (old.get("notes", []) if old.get("sha256") == new["sha256"] else [])
        top["refused"] = {study: refused[study] for study in STUDIES if study in refused}
        top["basis"] = {study.name: part["basis"][study.name] for study, part in parts.items()}
        return top | {study.key: part[study.key] for study, part in parts.items()}

    def _read_notebooks(self, names: list[str], new: dict[str, bytes] | None = None) -> list[Executed]:
        notebooks = []
        for name in names:
            with suppress(OSError, ValueError, LookupError, AttributeError):  # the user has deleted or spoilt it
                content = (new or {}).get(name) or (self.store.root / self.name / name).read_bytes()
                notebooks.append(read_executed(name, content))
        return notebooks
