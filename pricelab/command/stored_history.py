"""The two copies of a forecast history on disk, and recovery when one is edited, damaged or lost."""

import gzip
import hashlib
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pricelab.errors import InputError
from pricelab.json_files import read_json

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet may save over history.csv, so there is a second, hidden copy.
HISTORY, HISTORY_COPY, RESULT = "history.csv", ".history.csv.gz", "forecast.json"
POSITIONS = "positions.json"


@dataclass(frozen=True)
class StoredHistory:
    """The bytes of a directory's history files, which a worker can read without access to that directory."""

    directory: str
    files: dict[str, bytes]
    manifest: dict[str, Any]  # empty if the directory is new, or has lost it
    result: dict[str, Any]  # the last forecast.json, or empty
    positions: bytes | None  # of a portfolio

    @classmethod
    def from_directory(cls, path: Path, manifest: dict[str, Any]) -> StoredHistory:
        files = {name: (path / name).read_bytes() for name in (HISTORY_COPY, HISTORY) if (path / name).is_file()}
        positions = (path / POSITIONS).read_bytes() if (path / POSITIONS).is_file() else None
        return cls(str(path), files, manifest, read_json(path / RESULT), positions)

    def read(self) -> tuple[pd.DataFrame | None, list[str]]:
        """Return the history, or None for a new directory; and a note if it had to be recovered.

        Raises
        ------
        InputError
            If no copy is readable, or the best one lacks rows that the manifest records.
        """
        from pricelab.risk.history_file import from_csv, recover_history

        if not self.files and not self.manifest:
            return None, []
        for name, data in self.files.items():
            if hashlib.sha256(data).hexdigest() == self.manifest.get("files", {}).get(name):
                return from_csv(self._decompress(name)), []
        copies, problems = {}, [f"{name} is missing." for name in (HISTORY_COPY, HISTORY) if name not in self.files]
        for name in self.files:
            try:
                copies[name] = recover_history(self._decompress(name))
            except (InputError, OSError, EOFError, zlib.error) as error:
                problems.append(f"{name} cannot be read: {str(error).splitlines()[0].rstrip('.')}.")
        if copies:
            name = max(copies, key=lambda name: (count_issued(copies[name]), len(copies[name])))
            if not (loss := self._describe_loss(copies[name])):
                issued_count = count_issued(copies[name])
                return copies[name], [f"The history was recovered from {name}, with {issued_count:,} issued forecasts."]
            problems.append(f"{name} {loss}.")
        raise InputError(
            f"The forecast history in {self.directory} cannot be recovered. {' '.join(problems)} "
            "Restore either file, or move that directory away to start a new history."
        )

    def _describe_loss(self, history: pd.DataFrame) -> str:
        """Compare a recovered `history` with what the manifest and the last forecast.json record."""
        for key, count in {"row_count": len(history), "issued_count": count_issued(history)}.items():
            if count < self.manifest.get(key, 1):
                return f"has a {key.replace('_', ' ')} of {count:,}, not {self.manifest.get(key, 1):,}"
        issued = history[history["made"] == "issued"]
        present = set(zip(issued["last_date"].dt.strftime("%Y-%m-%d"), issued["horizon"], strict=True))
        expected = {(row["last_date"], row["horizon"]) for row in self.result.get("issued", ())}
        expected |= {(self.result["last_date"], horizon) for horizon in self.result.get("asked", ())}
        return (
            "lacks the {1}-day forecast issued after {0}".format(*max(expected - present)) if expected - present else ""
        )

    def _decompress(self, name: str) -> bytes:
        return gzip.decompress(self.files[name]) if name == HISTORY_COPY else self.files[name]


def count_issued(history: pd.DataFrame) -> int:
    return int((history["made"] == "issued").sum())
