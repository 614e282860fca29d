"""What a SOURCE is (a built-in name, else a file, else a ticker), and its bytes."""

import base64
import hashlib
import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pricelab.errors import InputError
from pricelab.prices.builtin import TITLES, builtin_bytes
from pricelab.prices.limits import check_size
from pricelab.prices.locations import cache_folder
from pricelab.prices.ticker_cache import load_ticker

# Names a file of sources that are already fetched, so that a notebook run by the command reads
# the very bytes that were fingerprinted, even on a worker with no access to them.
SNAPSHOT = "PRICELAB_SNAPSHOT"
_AT_HAND: ContextVar[dict[str, Source]] = ContextVar("sources")
_TICKER = re.compile(r"\^?[A-Za-z0-9][A-Za-z0-9.=&^-]{0,23}")
_FILE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".dat", ".json", ".zip", ".gz", ".parquet")


@dataclass(frozen=True)
class Source:
    name: str
    kind: str  # built-in, file, ticker, frame, or "own copy" of a built-in series
    title: str
    data: bytes
    note: str = ""
    currency: str = ""  # Yahoo's code, such as USD or GBp; empty if unknown

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def series(self) -> str | None:
        """The built-in series that this is. A file that happens to be called apple.csv is none."""
        return self.name if self.kind in ("built-in", "own copy") else None


def source_text(source: Any) -> str:
    """Undo papermill's `-p` where that is certain. It reads NAN as a float, ON as True and 0005 as 5."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if isinstance(source, float) and (math.isnan(source) or source == math.inf):
        return str(source).upper()
    raise InputError(
        f"The ticker arrived as {source!r}, not as text, so its spelling is lost. "
        "Put it in quotes; with papermill, pass it as -r ticker NAME."
    )


def identify(source: Any) -> tuple[str, str]:
    """The kind of source and its name, without reading it."""
    text = source_text(source)
    if text in TITLES:
        return "built-in", text
    if os.path.isfile(text) or not _TICKER.fullmatch(text) or text.lower().endswith(_FILE_ENDINGS):  # noqa: PTH113 (never raises)
        return "file", _stem(text)
    return "ticker", text


def locate(source: str) -> str:
    """Return the name that means the same source from any working directory."""
    return os.path.abspath(os.path.expanduser(source)) if identify(source)[0] == "file" else source  # noqa: PTH100, PTH111


def _stem(path: str) -> str:
    """A file's name less its ending, and less a .gz or .zip after that."""
    return re.sub(r"(?<=.)\.(?:(?:csv|tsv|txt|xlsx)\.(?:gz|zip)|[^.]+)$", "", Path(path).name)


@contextmanager
def at_hand(sources: dict[str, Source]) -> Iterator[None]:
    """What a snapshot is to a notebook, for code that runs in the worker itself."""
    with _AT_HAND.set(sources):
        yield


def fetch(source: Any) -> Source:
    if (text := source_text(source)) in _AT_HAND.get({}):
        return _AT_HAND.get()[text]
    if (snapshot := os.environ.get(SNAPSHOT)) and (saved := json.loads(Path(snapshot).read_bytes()).get(text)):
        return Source(**saved | {"data": base64.b64decode(saved["data"])})
    kind, name = identify(text)
    if kind == "built-in":
        return Source(name, kind, TITLES[name], builtin_bytes(name))
    if kind == "ticker":
        return Source(name, kind, name, *load_ticker(name.upper()))
    return file_source(Path(text).name, read_file_bytes(text))


def file_source(filename: str, data: bytes) -> Source:
    return Source(_stem(filename), "file", filename, data)


def keep_upload(filename: str, data: bytes) -> Path:
    """Save an upload in the cache, where the command can read it too. Each version has a folder of its own."""
    path = cache_folder() / "uploads" / hashlib.sha256(data).hexdigest()[:12] / filename
    try:
        check_size(len(data))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except (OSError, ValueError) as error:
        raise InputError(f"{filename}: {error}") from None
    return path


def own_copy(name: str, path: str) -> Source:
    """A user's file, standing in for a built-in series under a label that says so."""
    return Source(name, "own copy", f"{TITLES[name]} (your copy, {Path(path).name})", read_file_bytes(path))


def snapshot_text(sources: dict[str, Source]) -> str:
    return json.dumps({text: asdict(s) | {"data": base64.b64encode(s.data).decode()} for text, s in sources.items()})


def read_file_bytes(text: str) -> bytes:
    try:
        path = Path(text).expanduser()
        if path.is_dir():
            raise InputError("this is a folder. Name the files in it, as in folder/*.csv.")
        check_size(path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{text}: no such file.") from None
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"{text}: {getattr(error, 'strerror', None) or error}") from None
