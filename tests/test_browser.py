"""JupyterLab and the reports in a real Chromium. Set PRICELAB_SCREENSHOTS to a folder to keep pictures."""

import json
import os
import re
import shutil
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

from pricelab.command import report
from pricelab.studies import STUDIES
from tests.support import (
    PRICELAB,
    assert_explains_and_links,
    crowded_machine,
    noise,
    price_file,
    pricelab,
    prices_from,
    running_lab,
    wait_for,
)

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
pytestmark = [
    pytest.mark.integration,
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH: apt-get install chromium"),
]
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        # No name resolves, so the browser cannot reach past this machine.
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = browser.new_page(viewport={"width": 1400, "height": 1900})
        page.requests = []
        page.on("request", lambda request: page.requests.append(request.url))
        yield page
        browser.close()


def picture(page, name):
    if folder := os.environ.get("PRICELAB_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


@pytest.fixture
def lab(tmp_path):
    folders = {"PRICELAB_CACHE": str(tmp_path / "cache"), "JUPYTERLAB_SETTINGS_DIR": str(tmp_path / "settings")}
    with running_lab(PRICELAB, cwd=tmp_path, env=crowded_machine(tmp_path) | folders) as started:
        yield started


def test_jupyterlab(page, lab, tmp_path):
    process, address, token = lab
    page.goto(f"{address}/?token={token}")
    assert {link.laddr.ip for link in process.net_connections() if link.status == "LISTEN"} == {"127.0.0.1"}
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"{address}/api/contents")
    expect(page.get_by_role("heading", name="00 Start here")).to_be_visible()
    picture(page, "lab-start")
    page.get_by_role("link", name="14 Explorer").click()
    expect(page.get_by_role("heading", name="14 Explorer")).to_be_visible()
    expect(page.get_by_text("Python 3 (pricelab) | Idle")).to_be_visible()
    kernels = wait_for(
        lambda: [child.cmdline() for child in process.children() if "ipykernel_launcher" in child.cmdline()]
    )
    assert {Path(kernel[0]).parent for kernel in kernels} == {Path(sys.executable).parent}

    page.locator(".jp-CodeCell .cm-content:visible", has_text="helpers.Explorer").click()
    page.keyboard.press("Control+Enter")
    network = page.locator(".pricelab img[alt*='Network of']")
    expect(network).to_have_attribute("src", re.compile("^data:image/png"))
    before = network.screenshot()
    picture(page, "lab-explorer")
    page.locator(".widget-slider", has_text="lags").locator(".noUi-base").click(position={"x": 20, "y": 2})
    expect(page.locator(".pricelab code")).to_contain_text("--lags=")
    assert network.screenshot() != before

    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a file").click()
    chooser.value.set_files(price_file(tmp_path / "my stock.csv"))
    expect(page.locator(".pricelab")).to_contain_text("my stock.csv: 401 daily rows")
    picture(page, "lab-upload")
    assert all(url.startswith((address, "blob:", "data:")) for url in page.requests)


def run_cell(page, lab, tmp_path, code):
    """Open a notebook of one cell, and run it."""
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)], metadata=KERNEL),
        tmp_path / "pricelab-notebooks/t.ipynb",
    )
    page.goto(f"{lab[1]}/lab/tree/t.ipynb?token={lab[2]}")
    expect(page.get_by_text("Python 3 (pricelab) | Idle")).to_be_visible()
    page.locator(".jp-CodeCell .cm-content:visible").first.click()
    page.keyboard.press("Control+Enter")


def test_a_mistyped_ticker_is_a_sentence_and_nothing_asks_about_news(page, lab, tmp_path):
    run_cell(page, lab, tmp_path, "import helpers\nhelpers.load_prices('APPLE')")
    expect(page.locator(".jp-OutputArea-output")).to_have_text(
        re.compile(r"^APPLE is no built-in name[^\n]*download\.\s*$")
    )
    assert "news" not in page.locator("body").inner_text().lower()


def test_the_explorer_has_no_dead_ends(page, lab, tmp_path):
    run_cell(page, lab, tmp_path, "import helpers\nhelpers.Explorer('apple')")
    panel, alert = page.locator(".pricelab"), page.locator(".pricelab [role=alert]").first
    expect(panel).to_contain_text("60 test days, 2018-10-04 to 2018-12-31")

    def upload(path):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload a file").click()
        chooser.value.set_files(path)

    def fill(label, text):
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")

    end = page.get_by_label("--end", exact=True)
    end.focus()
    page.keyboard.type("062918")
    expect(alert).to_contain_text("four digits")
    end.fill("2018-06-29")
    expect(panel).to_contain_text("to 2018-06-29")
    end.fill("")
    expect(panel).to_contain_text("to 2018-12-31")

    prices = prices_from(noise(400))
    prices.loc[:"2020-05-29"] *= 4
    pd.concat([prices.assign(ticker="A"), prices.assign(ticker="B")]).to_csv(file := tmp_path / "my two.csv")
    upload(file)
    expect(alert).to_contain_text("--symbol")
    fill("--symbol", "B")
    expect(alert).to_contain_text("--split 2020-06-01")
    fill("--split", "2020-06-01:4")
    expect(panel.locator("code")).to_contain_text("--split=2020-06-01:4")
    picture(page, "lab-options")
    line = panel.locator("code").inner_text() + " --numbers-only"
    (elsewhere := tmp_path / "elsewhere").mkdir()
    assert subprocess.run(line, shell=True, cwd=elsewhere, env=os.environ | {"PATH": os.defpath}).returncode == 0
    found = json.loads((elsewhere / "results/my two-B/results.json").read_text())["prediction"]["accuracy"]
    expect(panel.locator("tr", has_text="network with errors")).to_contain_text(
        f"{found['network with errors']['max']:.2f}"
    )

    fill("source", "nasdaq")
    expect(panel).to_contain_text("NASDAQ: 5,031 daily rows")
    expect(page.get_by_label("--symbol", exact=True)).to_have_value("")

    text = prices_from(noise(400)).assign(note="x" * 30_000).to_csv()
    (large := tmp_path / "large.csv").write_text(text.replace("2020-06-01,", "2020-06-01,x"))
    assert large.stat().st_size > 12_000_000
    upload(large)
    expect(alert).to_contain_text("large.csv: line")
    large.write_text(text.replace("2020-06-01,", "2020-06-01,0"))
    upload(large)
    expect(panel).to_contain_text("large.csv: 401 daily rows")


def test_the_explorers_horizon_risk_and_button_in_the_dark_theme(page, lab, tmp_path):
    (themes := tmp_path / "settings/@jupyterlab/apputils-extension").mkdir(parents=True)
    (themes / "themes.jupyterlab-settings").write_text('{"theme": "JupyterLab Dark"}')
    run_cell(page, lab, tmp_path, "import helpers\nhelpers.Explorer('sp500')")
    panel = page.locator(".pricelab")
    expect(panel).to_contain_text("Over the next 20 trading days")
    expect(panel).to_contain_text("value at risk was breached on")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)
    colours = panel.locator("p, td, th, caption, code, h3").evaluate_all(
        "all => all.map(e => getComputedStyle(e).color)"
    )
    assert len(colours) > 50 and all(int(re.findall(r"\d+", colour)[0]) > 150 for colour in colours)
    picture(page, "lab-dark")

    fan = panel.locator("img[alt*='bands']").get_attribute("src")
    readout = page.locator(".widget-slider", has_text="days ahead").locator(".widget-readout")
    readout.fill("60")
    readout.press("Enter")
    expect(panel).to_contain_text("Over the next 60 trading days")
    expect(panel.locator("img[alt*='bands']")).not_to_have_attribute("src", fan)

    panel.evaluate("""box => new MutationObserver(() => window.wasBusy ||= box.innerText.includes("Working"))
        .observe(box, {subtree: true, childList: true})""")
    page.get_by_label("--with", exact=True).fill("nasdaq")
    page.keyboard.press("Enter")
    expect(panel.locator("code")).to_contain_text("--with=nasdaq")
    expect(panel).not_to_contain_text("Working")
    assert page.evaluate("window.wasBusy")

    page.get_by_role("button", name="Save the report").click()
    expect(panel.get_by_role("status")).to_contain_text("Saved. Open", timeout=180_000)
    assert "also uses nasdaq" in (tmp_path / "pricelab-notebooks/results/sp500/report.html").read_text()


def assert_fits(page, width):
    page.set_viewport_size({"width": width, "height": 900})
    edges = page.locator("img:visible, svg:visible").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect().right)"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width and max(edges, default=0) <= width


def test_a_sources_report_on_a_desktop_and_a_phone(page, tmp_path):
    assert pricelab("run", "apple", "--out", tmp_path).returncode == 0
    assert_explains_and_links((tmp_path / "apple/report.html").read_text())
    page.goto((tmp_path / "apple/report.html").as_uri())
    assert_fits(page, 1280)
    for card in page.locator(".card").all():
        expect(card).to_be_in_viewport(ratio=1)
    assert page.locator(".card").count() == 4 and len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) <= 7
    page.get_by_text("published claims about these very days").click()
    page.locator(".claims tr", has_text="Entropy of the").first.get_by_role("link").click()
    expect(page.locator("#aram-table-01")).to_be_in_viewport()  # though it was folded away

    page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
    assert_fits(page, 375)
    picture(page, "report-phone")
    page.locator("#bands").get_by_label("Enlarge").check()
    assert page.locator("#bands img").bounding_box()["width"] > 800
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_forecasts_pages_fit_a_phone(page, tmp_path):
    assert pricelab("forecast", "apple", "sp500", "--horizon", "10", "--out", tmp_path).returncode == 0
    for name in ("forecasts.html", "apple/report.html"):
        page.goto((tmp_path / name).as_uri())
        for width in (1280, 375):
            assert_fits(page, width)


def test_an_index_of_2000_sources_is_filtered_and_sorted_whole(page, tmp_path):
    claim = STUDIES["walk-forward"].claims[0]
    shared = {"status": "ok", "message": "", "first": "2001-01-02", "last": "2020-12-31", "risk_after": "2020-12-31"}
    rows = [
        shared
        | {"folder": f"s{n}", "risk": n / 100, claim.column: "fails" if n % 500 == 499 else "holds"}
        | {f"{claim.column}_{bound}": -1 if n % 500 == 499 else 1 + n / 999 for bound in ("gain", "low", "high")}
        for n in range(2000)
    ]
    (index := tmp_path / "index.html").write_bytes(report.for_batch(rows, [claim]))
    page.goto(index.as_uri())
    names = page.locator("#sources tbody th")
    expect(names).to_have_count(200)
    assert page.locator(".strip .fails circle").count() > 0 < page.locator(".strip .holds circle").count() < 2000
    page.get_by_label("Filter by verdict").select_option("3 fails")
    expect(names).to_have_text(["s499", "s999", "s1499", "s1999"])
    page.get_by_label("Filter by words").fill("S14")
    expect(names).to_have_text(["s1499"])
    page.get_by_label("Filter by words").fill("")
    page.get_by_label("Filter by verdict").select_option("")
    page.get_by_role("button", name="loss").dblclick()
    expect(names.first).to_have_text("s1999")
    assert_fits(page, 375)
    page.get_by_role("button", name="Show all").click()
    expect(names).to_have_count(2000)


def test_names_stay_text_and_a_report_asks_for_nothing(page, tmp_path):
    odd = price_file(tmp_path / "<img src=x onerror=alert(1)> #1?.csv", 300)
    assert (
        pricelab("run", "apple", odd, "missing.csv", "--study", "simulation", "--out", tmp_path / "out").returncode == 1
    )
    page.on("dialog", lambda dialog: pytest.fail("a name ran as a script"))
    page.goto((tmp_path / "out/index.html").as_uri())
    picture(page, "index")
    names = page.locator("#sources tbody th")
    for order in ([odd.stem, "apple", "missing"], ["missing", "apple", odd.stem]):
        page.get_by_role("button", name="source").click()
        expect(names).to_have_text(order)
    page.get_by_role("link", name=odd.stem).click()
    expect(page.locator("h1")).to_contain_text(odd.name)

    page.requests.clear()
    page.goto(alone := Path(shutil.copy(tmp_path / "out/apple/report.html", tmp_path)).as_uri())
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0 && image.alt != '')") == [True] * 10
    assert [url for url in page.requests if not url.startswith("data:")] == [alone]
    picture(page, "report")
