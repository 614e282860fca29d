"""The wheel by pip and a git URL by uv, each in a clean environment, used from a folder with a `helpers.py`."""

import json
import re
import shutil
import subprocess
import sys
import urllib.request
import zipfile
from pathlib import Path

import pytest

from tests.support import ROOT, crowded_machine, running_lab

pytestmark = pytest.mark.integration


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def uv(*words):
    return run(sys.executable, "-m", "uv", "--quiet", *words)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    copy = tmp_path_factory.mktemp("repository")
    for name in ("helpers", "pricelab", "notebooks", "data"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "test"],
    ):
        run("git", "-C", copy, *words)
    return copy


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_installed_outside_the_checkout(repository, tmp_path, origin):
    package = f"git+{repository.as_uri()}"
    if origin == "wheel":
        uv("build", "--wheel", repository, "--out-dir", tmp_path)
        package = next(tmp_path.glob("*.whl"))
        assert sum(name.endswith(".ipynb") for name in zipfile.ZipFile(package).namelist()) == len(
            list(ROOT.glob("notebooks/*.ipynb"))
        )
        # pip obeys each library's bounds on Python, which uv passes over.
        pins = re.findall(r"^[\w.-]+==[^\\\n]+", (ROOT / "requirements.lock").read_text(), re.MULTILINE)
        (tmp_path / "pins.txt").write_text("\n".join(pins))
        run(sys.executable, "-m", "venv", tmp_path / "env")
        run(tmp_path / "env/bin/pip", "install", "--no-compile", "--constraint", tmp_path / "pins.txt", package)
    else:
        uv("venv", "--python", sys.executable, tmp_path / "env")
        uv("pip", "install", "--python", tmp_path / "env", "--constraints", ROOT / "requirements.lock", package)
    (home := tmp_path / "home").mkdir()
    # As on a new machine: without the second paper's prices, and free to keep what it compiles.
    fresh = dict.fromkeys(("PRICELAB_DATA", "PRICELAB_CACHE"), str(home / "empty")) | {"PYTHONDONTWRITEBYTECODE": ""}
    options = {"cwd": home, "env": crowded_machine(home) | fresh}
    if origin == "wheel":
        run(tmp_path / "env/bin/pricelab", "reproduce", **options)
        assert (home / "reproduction/figures/aram-figure-09.png").is_file()
    else:
        run(tmp_path / "env/bin/pricelab", "run", "apple", "--study", "simulation", **options)
        assert len(list(home.glob("results/apple/*.ipynb"))) == 4
    with running_lab(tmp_path / "env/bin/pricelab", **options) as (_, address, token):
        with urllib.request.urlopen(f"{address}/api/kernelspecs?token={token}") as answer:
            kernels = json.load(answer)["kernelspecs"]
        assert [Path(kernel["spec"]["argv"][0]).parent for kernel in kernels.values()] == [tmp_path / "env/bin"]
    assert len(list(home.glob("pricelab-notebooks/*.ipynb"))) == len(list(ROOT.glob("notebooks/*.ipynb")))
