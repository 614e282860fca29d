"""What the reports say. tests/test_browser.py checks how they look."""

import json
import re

import pytest

import helpers
from pricelab.command.plots import Strip
from pricelab.scores.wording import risk_in_words, verdict_of, which_did_better
from tests.support import price_file, read_rows


@pytest.mark.parametrize(
    ("gap", "verdict", "sentence"),
    [
        ((-23.4, -30, -15, "fails"), "fails", "No change did better than ours, by 23% in error."),
        ((0.714, 0.5, 0.9, "holds"), "holds", "Ours did better than no change, by 0.71% in error."),
        ((4e-3, -1, 1, "unclear"), "unclear",
         "Ours did better than no change, by under 0.01% in error, which may be luck."),
        ((0, 0, 0, "fails"), "same", "The two predicted the same."),
        ((None, None, None, "not run"), "not run", "One of the two models could not be fitted."),
    ],
)  # fmt: skip
def test_a_gap_is_a_sentence_that_names_the_better_model(gap, verdict, sentence):
    gap = dict(zip(("gain", "low", "high", "verdict"), gap, strict=True))
    assert (verdict_of(gap), which_did_better(gap, "ours", "no change", "error")) == (verdict, sentence)


def test_the_first_screen_has_the_findings_their_days_and_tomorrows_risk_in_plain_words(command, tmp_path):
    status, out, _ = command("run", "apple", "--numbers-only", "--out", tmp_path)
    results = json.loads((tmp_path / "apple/results.json").read_text())
    page = (tmp_path / "apple/report.html").read_text()
    first = re.sub(r"<[^>]+>", "", page[page.index("<h1>") : page.index("<nav")])
    tomorrow = json.loads(command("forecast", "apple", "--json")[1])
    assert status == 0 and " ".join(risk_in_words(tomorrow)) in first
    assert f"{tomorrow['value_at_risk']['0.01']['percent']:.2f}%" in (tmp_path / "index.html").read_text()
    assert all(results[key]["last"] in first for key in ("simulation", "prediction", "walk_forward"))
    assert not re.search(r"(?i)\b(model \d|scale|skill|yes|CRPS)\b", first)
    assert "The two predicted the same" in first and "+0.00%" not in page and re.search(r"errors help +same", out)
    assert read_rows(tmp_path / "summary.csv")[0]["errors_help"] == "fails"  # as programs have always read it


def test_a_report_escapes_the_names_of_other_markets(command, tmp_path):
    own, other = price_file(tmp_path / "a.csv", 600), price_file(tmp_path / "<i>b.csv", 600, seed=1)
    command("run", own, "--with", other, "--study", "walk-forward", "--numbers-only", "--out", tmp_path / "out")
    assert "also uses &lt;i&gt;b" in (tmp_path / "out/a/report.html").read_text()


def test_a_strip_keeps_zero_in_the_middle_and_an_outlier_at_its_end():
    strip = Strip.around([1.0] * 99 + [500])
    assert strip.reach == 1.1 and [x for x, _ in strip.dots([0, -0.55, 500])] == [50, 26, 98]
    assert len(strip.dots([0.0] * 2000)) <= 21 and Strip.around([0]).reach == Strip.around([]).reach == 1


def test_published_and_corrected_simulators_get_separate_verdicts(command, tmp_path):
    (100 * helpers.load_prices("apple", "2016-04-29", "2017-04-27")).to_csv(tmp_path / "a.csv")
    _, text, _ = command(
        "run", tmp_path / "a.csv", "--study", "simulation", "--numbers-only", "--out", tmp_path / "out"
    )
    assert re.search(r"as published is closer +fails.*Wasserstein", text)
    assert "once corrected" in text
    for page in ("a/report.html", "index.html"):
        assert re.search(
            r"(?s)As published, its.*With its errors corrected by us", (tmp_path / "out" / page).read_text()
        )
