"""The names that notebooks and users call. `__init__.pyi` lists them, and each loads on first use."""

import ast
import sys
from importlib import import_module
from pathlib import Path

_STUB = ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
_MODULE_OF = {alias.name: line.module for line in _STUB if isinstance(line, ast.ImportFrom) for alias in line.names}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'helpers' has no attribute {name!r}")
    module = _MODULE_OF[name]
    return import_module(f"helpers.{name}") if module == "helpers" else getattr(import_module(module), name)


def __dir__() -> list[str]:
    return __all__


# The library never draws, so Jupyter is told here how to show a network.
if "IPython" in sys.modules and (_shell := sys.modules["IPython"].get_ipython()):
    _shell.display_formatter.mimebundle_formatter.for_type(
        "pricelab.papers.kita.network.Network",
        lambda network: import_module("helpers.figures").networks({"": network})._repr_mimebundle_(),
    )
