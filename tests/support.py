"""Made-up series, and a way to call the command."""

import csv
import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import nbformat
import numpy as np
import pandas as pd
import psutil
import pytest

from pricelab.command.installed import notebook

ROOT = Path(__file__).parents[1]
PRICELAB = str(Path(sys.executable).with_name("pricelab"))
SAMPLES = Path(os.environ.get("PRICELAB_SAMPLES") or "no samples")
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs real downloads: set PRICELAB_SAMPLES")


def noise(days, seed=0):
    return np.random.default_rng(seed).standard_t(5, days)


def prices_from(returns, freq="B"):
    close = 100 * np.exp(np.r_[0, returns].cumsum() / 100)
    return pd.DataFrame({"close": close}, pd.date_range(end="2020-12-31", periods=len(close), freq=freq, name="date"))


def with_ranges(prices, seed=0):
    above, below = np.random.default_rng(seed).exponential(0.005, (2, len(prices)))
    return prices.assign(high=prices["close"] * (1 + above), low=prices["close"] / (1 + below))


def following(leader, seed=2):
    """A market that repeats 60% of the leader's return a day later."""
    led = 100 * np.diff(np.log(leader["close"]))
    return prices_from(0.6 * np.r_[0, led[:-1]] + noise(len(led), seed))


def price_file(path, days=400, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    prices_from(noise(days, seed)).to_csv(path)
    return path


def pricelab(*words, **options):
    return subprocess.run([PRICELAB, *map(str, words)], capture_output=True, text=True, timeout=600, **options)


def assert_explains_and_links(report):
    """Each figure and table has its sentence, and each link leads to one place."""
    anchors, captions = re.findall(r' id="(.*?)"', report), re.findall(r"<figcaption>(.*?)</figcaption>", report)
    assert len(captions) >= report.count("<img ") + report.count('class="dataframe"') > 0 and all(captions)
    assert len(anchors) == len(set(anchors)) and set(re.findall(r'href="#(.*?)"', report)) <= set(anchors)


def peak_memory(*words):
    """The command's standard error, and the megabytes of its largest process."""
    watch = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print(r.getrusage(-1).ru_maxrss)"
    done = subprocess.run([sys.executable, "-c", watch, PRICELAB, *map(str, words)], capture_output=True, text=True)
    return done.stderr, int(done.stdout.split()[-1]) / 1000


def read_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


def crowded_machine(home):
    """The environment of a user who has a `helpers.py`, and a `python3` kernel, of their own."""
    (home / "helpers.py").write_text("raise SystemExit('the wrong helpers')")
    (decoy := home / "jupyter/kernels/python3").mkdir(parents=True)
    (decoy / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "decoy", "language": "python"}))
    names = ("JUPYTER_PATH", "JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    return os.environ | dict.fromkeys(names, str(home / "jupyter"))


@contextmanager
def running_lab(program, cwd, env):
    """`pricelab lab`, as `make lab` starts it: its process, address and token."""
    process = psutil.Popen([program, "lab", ".", "--no-browser"], cwd=cwd, env=env, stderr=subprocess.DEVNULL)
    try:
        about = json.loads(wait_for(lambda: "".join(path.read_text() for path in cwd.glob("jupyter/jpserver-*.json"))))
        address = f"http://127.0.0.1:{about['port']}"
        wait_for(lambda: any(link.status == "LISTEN" for link in process.net_connections()))
        yield process, address, about["token"]
    finally:
        process.terminate()
        process.wait(60)
    assert [path.read_text().count("decoy") for path in cwd.glob("jupyter/kernels/*/kernel.json")] == [1]


@cache
def on_the_page(number):
    """The plain functions that a notebook writes out. They are the tests' second implementations too."""
    cells = [cell for cell in nbformat.read(notebook(number), 4).cells if cell.cell_type == "code"]
    imports = [line for line in cells[1].source.splitlines() if line.startswith(("import ", "from "))]
    methods = [cell.source for cell in cells if "method" in cell.metadata.get("tags", [])]
    exec("\n".join(imports + methods), names := {})
    return SimpleNamespace(**names)
