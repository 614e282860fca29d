"""Run the notebooks and store their outputs: `make notebooks`, or give some numbers to run only those.

A notebook whose outputs differ only in their timings is left as it is.
"""

import configparser
import json
import os
import re
import sys
from functools import partial
from pathlib import Path

import nbformat

from pricelab.command.installed import FIXED, NOTEBOOKS
from pricelab.command.kernels import execute
from pricelab.command.lab import cells_digest
from pricelab.command.workers import cores, run_all
from pricelab.prices.sources import fetch


def without_timings(text: str) -> str:
    mask = configparser.ConfigParser()
    mask.read(Path(__file__).parents[1] / "tests" / "timings.cfg")
    return re.sub(mask["timings"]["regex"], "", text)


def refresh(path: Path) -> bool:
    stored = nbformat.read(path, 4)
    for cell, executed in zip(stored.cells, execute(path.name, nbformat.writes(stored), {}, {}).cells, strict=True):
        if cell.cell_type == "code":
            cell.execution_count, cell.outputs = executed.execution_count, executed.outputs
            for output in cell.outputs:  # full-precision numbers and widget ids differ from run to run
                output.get("metadata", {}).pop("pricelab", None)
                output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    stored.metadata["pricelab_cells"] = cells_digest(stored)  # by which `pricelab lab` knows an unedited copy
    text = nbformat.writes(stored) + "\n"
    if changed := without_timings(text) != without_timings(path.read_text(encoding="utf-8")):
        path.write_text(text, encoding="utf-8", newline="\n")
    return changed


def fixed_text() -> str:
    """What the commands run: every notebook, without its outputs."""
    notebooks = {path.name: json.loads(path.read_bytes()) for path in sorted(NOTEBOOKS.glob("*.ipynb"))}
    for cell in (cell for notebook in notebooks.values() for cell in notebook["cells"] if "outputs" in cell):
        cell.update(outputs=[], execution_count=None)
    lines = (f"{json.dumps(name)}: {json.dumps(notebook)}" for name, notebook in notebooks.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def main(numbers: list[str]) -> int:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in ("nikkei", "toyota"):
        fetch(name)  # without them, "no data" would be stored as the verdict
    paths = [path for path in sorted(NOTEBOOKS.glob("*.ipynb")) if not numbers or path.name[:2] in numbers]
    failed = False
    for name, changed, reason in run_all(((path.name, partial(refresh, path)) for path in paths), cores()):
        print(f"{name}: {reason or ('refreshed' if changed else 'unchanged')}")
        failed |= bool(reason)
    FIXED.write_text(fixed_text(), encoding="utf-8", newline="\n")
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1:]))
