import json
import shutil
import subprocess

import numpy as np
import pytest

import helpers
from tests.support import price_file, pricelab, read_rows

pytestmark = pytest.mark.integration
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
NASTY = r"[a] *50%_&$x^2~{\input{gone}} #1 <é> ü--株 Ж"


def assert_compiles(folder, texts):
    (folder / "paper.tex").write_text(
        "\\clearpage\n".join([r"\documentclass{article}\begin{document}", *texts, r"\end{document}"])
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"],
        cwd=folder,
        capture_output=True,
        text=True,
        input="",
    )
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout


@needs_latex
def test_a_users_text_stays_text(tmp_path):
    text = helpers.table({NASTY: {"a_b": NASTY, "p, %": -np.inf}}, NASTY).latex()
    assert_compiles(tmp_path, [text])
    assert text.isascii() and r"\textbackslash{}input\{gone\}" in text and r"\'{e}" in text and "U+682A" in text


@needs_latex
def test_every_figure_is_a_vector_and_every_table_compiles(tmp_path):
    words = [
        "run",
        price_file(tmp_path / "50%_a&b.csv", 600),
        "--study",
        "readings",
        "--lags",
        2,
        "--max-states",
        3,
        "--out",
        tmp_path,
    ]
    folder = tmp_path / "50%_a&b"
    assert pricelab(*words).returncode == 0 and not list(folder.rglob("*.pdf"))
    assert "already done" not in pricelab(*words, "--for-paper").stdout
    assert "already done" in pricelab(*words).stdout
    for shown, kind, ending in ((".png", "figures", ".pdf"), (".csv", "tables", ".tex")):
        assert (
            {path.stem for path in folder.glob(f"extras/*{shown}")}
            == {path.stem for path in folder.glob(f"{kind}/*{ending}")}
            != set()
        )
    assert not any(b"/Subtype /Image" in path.read_bytes() for path in folder.glob("figures/*.pdf"))
    assert_compiles(tmp_path, [path.read_text() for path in folder.glob("tables/*.tex")])
    found = json.loads((folder / "results.json").read_text())["readings"]
    assert found["all"]["readings"] == len(read_rows(folder / "readings.csv")) == 216
    assert (
        found["quarters"] == len(read_rows(folder / "quarters.csv"))
        and "text allows 8" in (folder / "report.html").read_text()
    )
