"""Every public name is typed, documented, and has an example that runs."""

import doctest
import inspect
import re
import subprocess
import sys
from annotationlib import Format

import pytest

import helpers
from tests.support import ROOT
from tools.write_reference import PAGE, reference

CALLABLES = [name for name in helpers.__all__ if callable(getattr(helpers, name))]


@pytest.mark.parametrize("name", CALLABLES)
def test_its_example_runs(name):
    example = doctest.DocTestParser().get_doctest(getattr(helpers, name).__doc__, {"helpers": helpers}, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


@pytest.mark.parametrize("name", sorted({*CALLABLES} - {"InputError"}))
def test_no_argument_or_result_is_any(name):
    assert "Any" not in str(inspect.signature(getattr(helpers, name), annotation_format=Format.STRING))


def test_mypy_sees_every_name_and_a_users_mistake(tmp_path):
    lines = ["import helpers", *(f"helpers.{name}" for name in helpers.__all__), 'helpers.ward_states([1.0], "six")']
    (script := tmp_path / "script.py").write_text("\n".join(lines))
    found = subprocess.run([sys.executable, "-m", "mypy", script], cwd=ROOT, capture_output=True, text=True).stdout
    assert re.findall(r"script.py:(\d+): error", found) == [str(len(lines))], found


def test_a_name_is_public_only_if_the_manual_or_two_notebooks_use_it():
    manual = " ".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md") if page != PAGE)
    notebooks = [path.read_text(encoding="utf-8") for path in ROOT.glob("notebooks/*.ipynb")]
    for name in helpers.__all__:
        used = re.compile(rf"helpers(\.| import ){name}\b").search
        assert used(manual) or len(list(filter(used, notebooks))) > 1, name


def test_the_reference_is_current_and_has_every_name():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run `make reference`"
    assert all(f"### {name}\n" in reference() or f"- `{name}`: " in reference() for name in helpers.__all__)
