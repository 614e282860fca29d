"""`pricelab lab`: the notebooks in a folder of the user's, opened in JupyterLab."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pricelab.command.installed import NOTEBOOKS, fixed_notebooks, notebook
from pricelab.json_files import read_json
from pricelab.prices.limits import MAX_BYTES
from pricelab.prices.locations import DATA


def cells_digest(document: dict[str, Any]) -> str:
    """Of what a user can type. Running a notebook changes its outputs and may add an empty cell, which is no edit."""
    texts = ["".join(cell["source"]) for cell in document["cells"]]
    return hashlib.sha256(json.dumps(list(filter(None, texts))).encode()).hexdigest()[:16]


def copy_notebooks(folder: Path) -> Path:
    """Copy those that are missing, renew those that were never edited, and return where they are."""
    while any((folder / (name + end)).exists() for name in ("helpers", "pricelab") for end in (".py", "/__init__.py")):
        folder /= "pricelab-notebooks"  # a kernel would import that package in place of ours
    folder.mkdir(parents=True, exist_ok=True)
    released = (DATA / "released-notebooks.txt").read_text().split()  # those copies carry no digest of their own
    for path in (NOTEBOOKS / name for name in fixed_notebooks()):
        theirs = read_json(copy := folder / path.name)
        digest, stamp = "cells" in theirs and cells_digest(theirs), theirs.get("metadata", {}).get("pricelab_cells")
        if digest == cells_digest(read_json(path)):
            continue
        if os.path.lexists(copy) and (copy.is_symlink() or digest not in (stamp, *released)):
            print(f"Kept your {path.name}. Delete it for a fresh copy. If it no longer runs, see the changelog.")
        else:
            shutil.copyfile(path, copy)
    return folder


def open_lab(folder: str = "pricelab-notebooks", no_browser: bool = False, port: int | None = None) -> int:
    root = copy_notebooks(Path(folder).expanduser()).resolve()
    print(f"The notebooks are in {root}", flush=True)
    command = [
        *(sys.executable, "-P", "-m", "jupyterlab"),
        "--ServerApp.ip=127.0.0.1",
        f"--ServerApp.root_dir={root}",
        "--ServerApp.allow_root=True",  # as in a container; the token and loopback still guard it
        "--ServerApp.kernel_spec_manager_class=pricelab.command.kernels.OwnKernel",
        "--MappingKernelManager.transport_encryption=auto",
        # An upload is one message, and the server drops any over 10 MB. Ours must arrive to be read or refused.
        f"--ServerApp.tornado_settings={ {'websocket_max_message_size': 10 * MAX_BYTES} }",
        f"--LabApp.default_url=/lab/tree/{quote(notebook(0).name)}",
        # JupyterLab would otherwise call out for news, updates and extensions.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *(["--no-browser"] if no_browser else []),
        *([f"--port={port}"] if port else []),
    ]
    settings = [str(Path(__file__).with_name("jupyter")), os.environ.get("JUPYTER_CONFIG_PATH")]  # no prompt about news
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, settings))
    if os.name == "posix":
        os.execv(sys.executable, command)  # so that Ctrl-C and a kill reach JupyterLab itself
    return subprocess.call(command)
