"""Real downloads and tricky made-up files, against their expected.csv."""

import io

import pandas as pd
import pytest

from helpers import load_prices
from tests.support import ROOT, SAMPLES, needs_samples, read_rows


def check(command, folder, case):
    status, out, err = command("prices", folder / case["file"], *case["options"].split())
    if case["result"] == "refuse":
        assert (status, out) == (2, "") and case["message_names"] in err, case["file"]
        return
    assert status == 0, err
    prices = pd.read_csv(io.StringIO(out))
    assert [len(prices), *prices["date"].iloc[[0, -1]]] == [int(case["rows"]), case["first_date"], case["last_date"]]
    assert list(prices["close"].iloc[[0, -1]]) == pytest.approx([float(case["first_close"]), float(case["last_close"])])


@pytest.mark.parametrize("case", read_rows(ROOT / "tests/data/tricky/expected.csv"), ids=lambda case: case["file"])
def test_tricky_file(command, case):
    check(command, ROOT / "tests/data/tricky", case)


@needs_samples
def test_real_downloads(command):
    cases = read_rows(SAMPLES / "wild/expected.csv")
    assert len(cases) >= 25
    for case in cases:
        check(command, SAMPLES / "wild", case)


@needs_samples
def test_every_panel_file_reads_whole():
    files = sorted((SAMPLES / "panel").glob("*.csv"))
    assert len(files) == 24
    for path in files:
        priced = {line[:10] for line in path.read_text().splitlines() if line[0].isdigit() and "null" not in line}
        assert len(load_prices(path)) == len(priced), path.name
