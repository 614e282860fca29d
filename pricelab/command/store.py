"""The output folder. Results appear whole or not at all, and only pricelab's own bytes are ever replaced.

Each folder of results lists its files and their checksums in `.pricelab.json`. The lock, unfinished
work and the checksums of the top-level files are in `.pricelab/`.
"""

import hashlib
import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os.path import lexists
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pricelab.errors import InputError
from pricelab.json_files import read_json

MANIFEST = ".pricelab.json"
FORMAT = 1
REPRODUCTION = "pricelab reproduce"  # the owner of that command's folders
FORECASTS = "pricelab forecast"  # and the start of the owner of this one's
WINDOWS = sys.platform == "win32"
_DEVICE = re.compile(r"(?i)(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$))")  # Windows keeps these, with any ending


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _move_aside(path: Path, wanted: Path) -> None:
    """Keep a user's file at `wanted`, or beside it under a name that is free."""
    target, number = wanted, 0
    while lexists(target):
        number += 1
        target = wanted.with_name(f"{wanted.stem}.yours-{number}{wanted.suffix}")
    target.parent.mkdir(parents=True, exist_ok=True)
    path.rename(target)


def folder_name(name: str) -> str:
    forbidden = r"\x00-\x1f/\\" + ('<>:"|?*' if WINDOWS else "")
    safe = re.sub(rf"[{forbidden}]|^\.*$|[. ]$", "_", name.encode(errors="replace")[:200].decode(errors="ignore"))
    return "_" + safe if _DEVICE.match(safe) else safe


@contextmanager
def _unless_open(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise InputError(
            f"{path} cannot be replaced. If it is open in Excel or elsewhere, close it and run again."
        ) from None


@contextmanager
def open_store(root: Path, top_files: tuple[str, ...]) -> Iterator[Store]:
    store = Store(root, top_files)
    if lexists(root) and not root.is_dir():
        raise InputError(f"--out {root} is not a folder.")
    for name in top_files:
        if lexists(root / name) and name not in read_json(store.written):
            raise InputError(
                f"{root / name} was not written by pricelab, so it stays. Move it, or choose another --out."
            )
    store.retired.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(store.private / "lock", timeout=0):
            store.recover()
            yield store
    except Timeout:
        raise InputError(f"Another pricelab is writing to {root}. Wait for it, or choose another --out.") from None


class Store:
    def __init__(self, root: Path, top_files: tuple[str, ...]) -> None:
        self.root, self.private = root, root / ".pricelab"
        self.staged, self.retired = self.private / "staged", self.private / "retired"
        self.written = self.private / "written.json"
        present = [path.name for path in root.iterdir()] if root.is_dir() else []
        self._names = {name.casefold() for name in (*top_files, self.private.name, *present)}

    def folders(self) -> list[str]:
        return sorted(path.parent.name for path in self.root.glob(f"*/{MANIFEST}") if not path.parent.is_symlink())

    def manifest(self, folder: str) -> dict[str, Any]:
        """Empty for a folder that is not pricelab's. One that cannot be trusted is refused."""
        path = self.root / folder / MANIFEST
        if path.parent.is_symlink() or not lexists(path):
            return {}
        found = read_json(path)
        if isinstance(found.get("format"), int) and found["format"] > FORMAT:
            raise InputError(
                f"{path} is in format {found['format']}, from a newer pricelab. Upgrade, or choose another --out."
            )
        files = found.get("files")
        sound = found.get("format") == FORMAT and isinstance(found.get("owner"), str) and isinstance(files, dict)
        if not sound or any(Path(name).is_absolute() or ".." in Path(name).parts for name in files or ()):
            raise InputError(f"{path} is damaged. Restore it, or move that folder away to have it made anew.")
        return found

    def is_free(self, folder: str, owner: str) -> bool:
        return not lexists(self.root / folder) or self.manifest(folder).get("owner") == owner

    def list_candidate_names(self, name: str, owner: str) -> list[str]:
        """Return the directory names that a series may get, in order of preference."""
        safe, suffix = folder_name(name), _sha256(owner.encode(errors="replace"))
        return [safe, *(f"{safe}-{suffix[:length]}" for length in (6, 12, 40))]

    def new_folder(self, name: str, owner: str) -> str:
        """The series' name, unless another series or a user's own file has that: then with a suffix."""
        for folder in self.list_candidate_names(name, owner):
            if folder.casefold() not in self._names:
                self._names.add(folder.casefold())
                return folder
            self.manifest(folder)  # if it is damaged, it may well be this series' own
        raise InputError(f"No name for the results of {name} is free in {self.root}.")

    def own_files(self, folder: str, names: Iterable[str]) -> dict[str, bytes]:
        """Those of the files that are still as pricelab wrote them."""
        listed, path = self.manifest(folder).get("files", {}), self.root / folder
        files = {name: (path / name).read_bytes() for name in names if name in listed and (path / name).is_file()}
        return {name: data for name, data in files.items() if _sha256(data) == listed[name]}

    def publish(self, folder: str, owner: str, files: dict[str, bytes], adopt: bool = False, **about: Any) -> None:
        """Replace a directory's results. With `adopt`, it may lack a manifest; all its files are then kept."""
        if not adopt and not self.is_free(folder, owner):
            raise InputError(f"{self.root / folder} is not from this command, so it stays. Choose another --out.")
        sums = {name: _sha256(data) for name, data in files.items()}
        manifest = {"format": FORMAT, "owner": owner, **about, "files": sums}
        shutil.rmtree(self.staged, ignore_errors=True)  # of a folder that could not be replaced
        for name, data in (files | {MANIFEST: json.dumps(manifest).encode()}).items():
            (self.staged / name).parent.mkdir(parents=True, exist_ok=True)
            (self.staged / name).write_bytes(data)
        if lexists(self.root / folder):
            with _unless_open(self.root / folder):
                (self.root / folder).rename(self.retired / folder)
        self.staged.rename(self.root / folder)
        self._settle(folder)

    def update_manifest(self, directory: str, **entries: Any) -> None:
        manifest = self.manifest(directory)
        if any(manifest.get(key) != value for key, value in entries.items()):
            (self.private / "partial").write_text(json.dumps(manifest | entries))
            (self.private / "partial").replace(self.root / directory / MANIFEST)

    def withdraw(self, folder: str, owner: str) -> None:
        """Remove results that no longer hold, leaving any file of the user's."""
        if self.manifest(folder).get("owner") == owner:
            self.publish(folder, owner, {})
            if [path.name for path in (self.root / folder).iterdir()] == [MANIFEST]:
                shutil.rmtree(self.root / folder)

    def recover(self) -> None:
        """Finish whatever a kill cut short."""
        shutil.rmtree(self.staged, ignore_errors=True)
        for old in list(self.retired.iterdir()):
            if lexists(self.root / old.name):
                self._settle(old.name)
            else:
                old.rename(self.root / old.name)

    def _settle(self, folder: str) -> None:
        """Carry what the user added or edited into the new folder, then delete the old one."""
        old = self.retired / folder
        if not old.exists():
            return
        ours = read_json(old / MANIFEST).get("files", {})
        our_folders = {parent.as_posix() for name in ours for parent in Path(name).parents}
        waiting = [path for path in old.iterdir() if path.name != MANIFEST]
        while waiting:
            path = waiting.pop()
            name, plain = path.relative_to(old).as_posix(), not path.is_symlink()
            if plain and path.is_dir() and name in our_folders:
                waiting += path.iterdir()
            elif plain and path.is_file() and name in ours and _sha256(path.read_bytes()) == ours[name]:
                path.unlink()
            else:
                _move_aside(path, self.root / folder / name)
        shutil.rmtree(old)

    def write(self, name: str, data: bytes) -> None:
        """Replace a top-level file. One that the user has edited is kept beside it."""
        path, written = self.root / name, read_json(self.written)
        current = _sha256(path.read_bytes()) if path.is_file() and not path.is_symlink() else None
        if current == _sha256(data) and current in written.get(name, []):
            return
        if lexists(path) and current not in written.get(name, []):
            with _unless_open(path):
                _move_aside(path, path)
        # Both checksums are listed first, so that a kill between the two steps leaves the file ours.
        written[name] = [_sha256(data), *({current} & set(written.get(name, [])))]
        for target, content in ((self.written, json.dumps(written).encode()), (path, data)):
            (self.private / "partial").write_bytes(content)
            with _unless_open(target):
                (self.private / "partial").replace(target)
