"""nbval compares the stored outputs. These tests check the notebooks' form, and that nbval's checks bite."""

import ast
import json
import os
import re
import statistics
import subprocess
import sys
from collections import defaultdict

import nbformat
import pytest

import helpers
from pricelab.command.installed import FIXED, NOTEBOOKS, fixed_notebook, notebook
from pricelab.command.kernels import execute
from pricelab.prices.sources import fetch
from tests.support import ROOT, price_file, pricelab
from tools.refresh_notebooks import fixed_text, refresh, without_timings


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.name)
def test_form(path):
    cells = nbformat.read(path, 4).cells
    code = [cell for cell in cells if cell.cell_type == "code"]
    assert path.stat().st_size < 600_000
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    assert statistics.median(len(cell.source.splitlines()) for cell in code) <= 6
    assert not any("nbval" in json.dumps([cell.source, cell.metadata]).lower() for cell in code)
    for output in (output for cell in code for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr"
        assert "image/png" not in output.get("data", {}) or output.metadata["image/png"]["alt"]
    for link in re.findall(r"\]\(([^)]+)\)", " ".join(cell.source for cell in cells)):
        assert (NOTEBOOKS / link).is_file(), link


def prose(document):
    said = [
        output.get("data", {}).get("text/markdown", "") for cell in document.cells for output in cell.get("outputs", [])
    ]
    return " ".join(said + [cell.source for cell in document.cells if cell.cell_type == "markdown"])


@pytest.mark.parametrize(
    ("number", "ticker"), [*((n, "sp500") for n in range(1, 10)), *((n, "apple") for n in (5, 6, 7, 8))]
)
@pytest.mark.integration
def test_on_another_series_nothing_is_said_of_the_papers_results(number, ticker):
    text = prose(execute(*fixed_notebook(number), {"ticker": ticker}, {}))
    assert "no published number to compare with" in text and "Nikkei" not in text


@pytest.mark.integration
def test_without_the_nikkei_notebook_17_runs_on_bundled_data(monkeypatch, tmp_path):
    monkeypatch.delenv("PRICELAB_DATA", raising=False)
    monkeypatch.setenv("PRICELAB_CACHE", str(tmp_path))
    text = prose(execute(*fixed_notebook(17), {}, {}))
    assert "a made-up market stands in" in text and "Nikkei 225" not in text


@pytest.mark.integration
def test_papermill_itself_runs_a_notebook_from_any_folder(tmp_path):
    def papermill(*words):
        return subprocess.run([sys.executable, "-m", "papermill", *words], cwd=tmp_path, capture_output=True, text=True)

    assert papermill(notebook(8), "out.ipynb", "-p", "ticker", "sp500").returncode == 0
    assert "500" in prose(nbformat.read(tmp_path / "out.ipynb", 4))
    assert "-r ticker" in papermill(notebook(1), "out.ipynb", "-p", "ticker", "0005").stderr


@pytest.mark.integration
def test_an_unknown_option_is_refused():
    with pytest.raises(helpers.InputError, match="'lagz'"):
        helpers.Page("prediction", "sp500", lagz=3)


@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ("", "", True),
        ("{walk.sd:.4f}", "{walk.sd + 0.0001:.4f}", False),
        ('{"moves": normal}', '{"moves": normal + 0.001}', False),
        (
            "figures.prices(year)",
            "figures.prices(type(year)(year.prices[::-1].set_axis(year.prices.index), None, None))",
            False,
        ),
    ],
    ids=["nothing", "a number", "a table row", "a curve"],
)
@pytest.mark.integration
def test_nbval_fails_when_this_changes(tmp_path, old, new, passes):
    document = nbformat.read(notebook(1), 4)
    assert any(old in cell.source for cell in document.cells)
    for cell in document.cells:
        cell.source = cell.source.replace(old, new)
    nbformat.write(document, changed := tmp_path / "changed.ipynb")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-c", ROOT / "pyproject.toml", changed],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert (done.returncode == 0) == passes and (passes or "Cell outputs differ" in done.stdout), done.stdout


@pytest.mark.integration
def test_a_refresh_restores_outputs_and_then_leaves_no_diff(tmp_path):
    document = nbformat.read(notebook(8), 4)
    parameters = next(cell for cell in document.cells if "parameters" in cell.metadata.get("tags", []))
    parameters.source = parameters.source.replace("nikkei", "apple")
    nbformat.write(document, path := tmp_path / "08.ipynb")
    assert [refresh(path), refresh(path)] == [True, False]


def test_the_commands_run_the_notebooks_as_they_are_stored():
    assert FIXED.read_text(encoding="utf-8") == fixed_text(), "run `make notebooks`"


@pytest.mark.integration
def test_kernels_over_tcp_as_on_windows_give_no_warning(tmp_path):
    (long := tmp_path / ("x" * 90)).mkdir()  # too long a path for a socket
    done = pricelab(
        "run", "apple", "--study", "simulation", "--out", tmp_path / "out", env=os.environ | {"TMPDIR": str(long)}
    )
    assert done.returncode == 0 and "TCP" not in done.stderr


def find_asserted_names(statements):
    """Return the names that some assertion reads, directly or through assignments and function bodies."""

    def list_names(node, context):
        return {part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, context)}

    dependencies, pending = defaultdict(set), set()
    for statement in statements:
        defined = {statement.name} if isinstance(statement, ast.FunctionDef) else list_names(statement, ast.Store)
        for name in defined:
            dependencies[name] |= list_names(statement, ast.Load)
        for node in ast.walk(statement):
            if isinstance(node, ast.Assert) or (isinstance(node, ast.Call) and ".assert_" in ast.unparse(node.func)):
                pending |= list_names(node, ast.Load)
    asserted = set()
    while pending:
        asserted |= pending
        pending = set().union(*(dependencies[name] for name in pending)) - asserted
    return asserted


def test_find_asserted_names_ignores_a_function_that_is_only_called():
    source = "def checked(): pass\ndef unchecked(): pass\nunchecked()\nvalue = checked()\nassert value"
    assert find_asserted_names(ast.parse(source).body) == {"value", "checked"}


@pytest.mark.parametrize("number", [2, 3, 4, 5, 6, 7, 11, 16, 17])
def test_method_functions_are_short_and_reach_an_assertion(number):
    cells = [cell for cell in nbformat.read(notebook(number), 4).cells if cell.cell_type == "code"]
    methods = [cell for cell in cells if "method" in cell.metadata.get("tags", [])]
    functions = [node for cell in methods for node in ast.parse(cell.source).body]
    assert max(node.end_lineno - node.lineno for node in functions) < 12
    statements = [statement for cell in cells for statement in ast.parse(cell.source).body]
    assert {node.name for node in functions} <= find_asserted_names(statements)


def outputs_of(document):
    return without_timings(json.dumps([[cell.get("execution_count"), cell.get("outputs")] for cell in document.cells]))


def cells(*sources):
    document = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    document.metadata.language_info = {"name": "python"}
    return execute("made up", nbformat.writes(document), {}, {})


@pytest.mark.integration
def test_a_kept_kernel_gives_the_same_outputs_in_any_order_and_after_any_mishap(tmp_path):
    sources = {name: fetch(price_file(tmp_path / f"{name}.csv", 600, seed)) for seed, name in enumerate("ab")}
    runs = [(2, "a", 0), (11, "a", 0), (12, "a", 0), (12, "a", 1), (12, "b", 0), (2, "b", 0)]

    def run(number, name, seed):
        given = {"ticker": name, "seed": seed, "options": {"refit_every": 250 - 100 * seed}}
        return outputs_of(execute(*fixed_notebook(number), given, {name: sources[name]}))

    first = {one: run(*one) for one in runs}
    assert len(set(first.values())) == len(runs)
    assert first == {one: run(*one) for one in runs[::-1]}
    for mishap, one in (("import helpers; helpers.say = None; 1 / 0", runs[0]), ("import os; os._exit(1)", runs[2])):
        with pytest.raises(RuntimeError):
            cells(mishap)
        assert run(*one) == first[one]


@pytest.mark.integration
def test_one_kernel_serves_and_no_name_or_setting_passes_on():
    before = cells("import os; mine = os.environ['PRICELAB_MINE'] = 'x'", "os.getpid()")
    after = cells("import os; assert 'mine' not in dir() and 'PRICELAB_MINE' not in os.environ", "os.getpid()")
    assert outputs_of(before) == outputs_of(after)
