"""A new study is one file and one entry."""

import json

import pytest

from pricelab.studies import STUDIES, Claim, Study
from tests.support import price_file, read_rows


def last_week(history, options):
    return history.trading()["close"].iloc[-5:]


class Rose:
    def __init__(self, week, options):
        self.files = {"week.csv": week.to_csv()}

    def results(self):
        return {"claims": {"it rose": {"gain": 2.0, "low": 1.0, "high": 3.0, "verdict": "holds"}}}


@pytest.mark.integration
def test_an_entry_reaches_the_command_the_summary_and_both_reports(command, monkeypatch, tmp_path):
    claim = Claim("it rose", "It rose last week", "the rise")
    monkeypatch.setitem(
        STUDIES, "last-week", Study("last-week", (), (), f"{__name__}:last_week", f"{__name__}:Rose", (claim,))
    )
    monkeypatch.setattr("pricelab.command.batch.run_all", lambda tasks, *_: ((at, job(), "") for at, job in tasks))
    status, out, _ = command("run", price_file(tmp_path / "a.csv"), "--study", "last-week", "--out", tmp_path / "out")
    assert status == 0 and "+2.00% (95% interval +1.00% to +3.00%)" in out
    assert read_rows(tmp_path / "out/summary.csv")[0]["it_rose"] == "holds"
    assert "last_week" in json.loads((tmp_path / "out/a/results.json").read_text())
    assert len(read_rows(tmp_path / "out/a/week.csv")) == 5
    assert all(claim.statement in (tmp_path / "out" / page).read_text() for page in ("index.html", "a/report.html"))
