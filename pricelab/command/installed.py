"""What is installed: the notebooks, and the versions that a result depends on."""

import hashlib
import json
import platform
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pricelab.errors import InputError
from pricelab.prices.locations import DATA

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the notebooks inside the package; a checkout has them alongside.
NOTEBOOKS = _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"


# The notebooks without their outputs, as `make notebooks` last stored them. The commands run these, so that no
# edit or duplicate made while exploring can change a result.
FIXED = DATA / "notebooks.json"


@cache
def fixed_notebooks() -> dict[str, Any]:
    return json.loads(FIXED.read_bytes())


def number_of(filename: str) -> int | None:
    """None for a file that is no notebook."""
    return int(filename[:2]) if filename.endswith(".ipynb") else None


def notebook(number: int) -> Path:
    return NOTEBOOKS / next(name for name in fixed_notebooks() if number_of(name) == number)


def fixed_notebook(number: int) -> tuple[str, str]:
    name = notebook(number).name
    return name, json.dumps(fixed_notebooks()[name])


@cache
def versions() -> dict[str, str]:
    libraries = ("pricelab", "numpy", "pandas", "scipy", "statsmodels", "arch", "pgmpy", "matplotlib")
    return {"python": platform.python_version(), **{name: version(name) for name in libraries}}


@cache
def code_digest() -> str:
    """Changes with any edit to the code, which a version number does not."""
    digest = hashlib.sha256()
    for root in (_PACKAGE.with_name("helpers"), _PACKAGE):
        for path in sorted(
            [*root.rglob("*.py"), *root.rglob("*.html"), *root.glob("command/*/*.toml")], key=Path.as_posix
        ):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


@cache
def notebook_digest() -> str:
    return hashlib.sha256(FIXED.read_bytes()).hexdigest()


def describe_installation() -> dict[str, str]:
    """Return everything installed that a result depends on. A patch release of Python changes no result."""
    digests = {"pricelab's code": code_digest()[:12], "pricelab's notebooks": notebook_digest()[:12]}
    return versions() | {"python": versions()["python"].rpartition(".")[0]} | digests


def validate_installation(expected: dict[str, str]) -> None:
    """Raise `InputError` on a worker whose installation differs from the command's."""
    actual = describe_installation()
    if differing := [name for name, version in expected.items() if actual.get(name) != version]:
        details = "; ".join(f"{name} {actual.get(name)}, not {expected[name]}" for name in differing)
        raise InputError(f"The worker's installation differs: {details}. Install the same versions on every machine.")
