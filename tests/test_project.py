"""The layout, and the files that must stay in step."""

import ast
import re
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions

import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import ROOT

SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())
PROJECT = SETTINGS["project"]
LAYERS = [
    *(
        f"pricelab.{name}"
        for name in (
            "errors",
            "repeats",
            "spreadsheets",
            "json_files",
            "choices",
            "options",
            "prices",
            "scores",
            "papers",
            "forecasting",
            "portfolios",
            "risk",
            "studies",
            "command",
            "__main__",
        )
    ),
    "helpers",
]
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("helpers", "pricelab")
    for path in (ROOT / package).rglob("*.py")
}


def imports(module):
    """Every module that this one imports, at its top or inside a function."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, module
            found |= {
                name if (name := f"{node.module}.{alias.name}") in MODULES else node.module for alias in node.names
            }
    packages = {name.rpartition(".")[0] for name in found}  # importing a module runs its package first
    return found | {name for name in packages if name in MODULES and not module.startswith(name)}


def test_imports_point_one_way():
    def rank(module):
        return next((at for at, layer in enumerate(LAYERS) if module.startswith(layer)), -1)

    assert [module for module in MODULES if rank(module) < 0] == ["pricelab"]
    assert not [(module, other) for module in MODULES for other in imports(module) if rank(other) > rank(module)]
    TopologicalSorter({module: imports(module) for module in MODULES}).prepare()  # raises on a circle


def test_the_library_never_draws_and_helpers_stays_thin():
    used = {name.partition(".")[0] for module in MODULES if module.startswith("pricelab") for name in imports(module)}
    assert "numpy" in used and not used & {"matplotlib", "ipywidgets", "IPython"}
    assert (
        sum(
            len(path.read_bytes().splitlines())
            for path in (ROOT / "helpers").rglob("*.py*")
            if path.suffix in (".py", ".pyi")
        )
        < 2000
    )


def test_every_file_names_the_pinned_python():
    pinned, tools = (ROOT / ".python-version").read_text().strip(), SETTINGS["tool"]
    assert pinned == "{}.{}".format(*sys.version_info) == tools["mypy"]["python_version"]
    assert PROJECT["requires-python"].startswith(f">={pinned}")
    assert tools["ruff"]["target-version"] == "py" + pinned.replace(".", "")
    assert f"python={pinned}" in yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    assert f"Python {pinned}" in (ROOT / "README.md").read_text()


def test_the_lock_file_satisfies_pyproject():
    pins = re.findall(r"^([\w.-]+)==([^\s;]+)", (ROOT / "requirements.lock").read_text(), re.MULTILINE)
    for entry in PROJECT["dependencies"] + [
        entry for extra in PROJECT["optional-dependencies"].values() for entry in extra
    ]:
        wanted = Requirement(entry)
        versions = [version for name, version in pins if name == wanted.name]
        assert versions and all(version in wanted.specifier for version in versions), entry


def test_the_version_is_the_same_everywhere():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == PROJECT["version"]
    assert f"## {PROJECT['version']}" in (ROOT / "CHANGELOG.md").read_text()


def test_every_imported_package_is_declared():
    requirements = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dask"]
    declared = {canonicalize_name(Requirement(entry).name) for entry in requirements} | {"pricelab"}
    packages = {name.partition(".")[0] for module in MODULES for name in imports(module)}
    distributions = packages_distributions()
    third_party = packages - sys.stdlib_module_names - {"helpers", "pricelab"}
    assert not {name for name in third_party if declared.isdisjoint(map(canonicalize_name, distributions[name]))}
