"""The manual's `sh`, `python` and `yaml` examples are run, a page at a time, in an empty folder."""

import html
import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import nbformat
import pytest

import helpers
from pricelab.command.installed import notebook
from pricelab.options import flag
from pricelab.papers.ledger import published_claims
from tests.support import ROOT, noise, prices_from

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```(sh|python|yaml)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
@pytest.mark.integration
def test_the_examples_run(page, tmp_path):
    (tmp_path / "notebooks").symlink_to(ROOT / "notebooks")
    (tmp_path / "prices").mkdir()
    for name in ("my-prices.csv", "prices/apple.csv"):
        shutil.copy(ROOT / "data/apple.csv", tmp_path / name)
    for seed, name in enumerate(("second.csv", "third.csv")):
        prices_from(noise(1257, seed)).set_axis(helpers.load_prices("apple").index).to_csv(tmp_path / name)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, text in examples(page):
        (tmp_path / "example").write_text(text)
        command = {"sh": ["sh", "-e"], "python": [sys.executable], "yaml": ["pricelab", "run", "--config"]}[language]
        done = subprocess.run([*command, "example"], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, text + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = page.read_text(encoding="utf-8")
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", text)):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
        ]
    for target in re.findall(r"(?:^|`)make (\w+)", text, re.MULTILINE):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()


def test_every_option_and_model_is_documented():
    manual = " ".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert not [option.name for option in fields(helpers.Options) if f"`{flag(option.name)}" not in manual]
    assert not [name for name in helpers.MODELS if f"`{name}`" not in manual]


def test_the_readmes_verdicts_are_those_of_the_stored_notebooks():
    def stored(number):
        outputs = (output for cell in nbformat.read(notebook(number), 4).cells for output in cell.get("outputs", []))
        pages = " ".join(output["data"].get("text/html", "") for output in outputs).replace("\u00a0", " ")
        return [set(map(html.unescape, re.findall(r">([^<]+)<", row))) for row in pages.split("<tr>")]

    names, rows = {claim["id"]: claim["claim"] for claim in published_claims()}, stored(10) + stored(15)
    lines = re.findall(r"^(.*) <!-- (\S+) --> \|$", PAGES[0].read_text(encoding="utf-8"), re.MULTILINE)
    assert len(lines) >= 10
    for line, key in lines:
        *cells, periods = (cell.strip("* ").replace("−", "-") for cell in line.split("|")[3:])
        for shown in (cells, [cells[-1], periods] if periods else []):
            assert any({names[key], *shown} <= row for row in rows), key
