"""Write docs/python.md from the docstrings: `make reference`. A test fails while the page is out of date."""

import inspect
from annotationlib import Format
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import helpers
from pricelab.forecasting.markets import Markets
from pricelab.forecasting.models.volatility_network import VolatilityNetwork
from pricelab.forecasting.walkforward import WalkForward
from pricelab.papers.aram.simulators import Paths
from pricelab.papers.kita.network import Network

PAGE = Path(__file__).parents[1] / "docs" / "python.md"
_OPENING = """# Python reference

Every name in `helpers`, written from its docstring by `make reference`. A `Prices` is [a source, a DataFrame, a Series
or an array](price-files.md#frames). [Commands and parameters](commands.md#python) has a first example.
"""
# A name goes under the first heading that its module fits.
_HEADINGS = {
    "Prices and options": ("pricelab.prices", "pricelab.options", "pricelab.errors"),
    "Forecasts and risk": ("pricelab.forecasting", "pricelab.portfolios"),
    "The first paper": ("pricelab.papers.aram",),
    "The second paper": ("pricelab.papers.kita",),
    "Verdicts and scores": ("pricelab",),
    "Showing results": ("helpers",),
}
_RESULTS = (WalkForward, VolatilityNetwork, Markets, Paths, Network)


def _call(name: str, thing: Any) -> str:
    """As a caller sees it: without `self`, and with a long default given by its name."""
    if not callable(thing) or (isinstance(thing, type) and issubclass(thing, Exception)):
        return name
    signature = inspect.signature(thing, annotation_format=Format.STRING)
    given = [one for one in signature.parameters.values() if one.name != "self"]
    signature = signature.replace(parameters=given)
    if isinstance(thing, type):
        signature = signature.replace(return_annotation=signature.empty)
    return name + signature.format(quote_annotation_strings=False).replace(repr(helpers.Options()), "Options()")


def _entry(title: str, thing: Any) -> Iterator[str]:
    about, _, example = (inspect.getdoc(thing) or "").partition(">>>")
    yield f"### {title}\n"
    if example and _call(title, thing) != title:
        yield f"`{_call(title, thing)}`\n"
    yield f"{about.strip()}\n"
    if example:
        yield f"```pycon\n>>>{example}\n```\n"
    if members := isinstance(thing, type) and list(_members(thing)):
        yield "\n".join(members) + "\n"


def _members(owner: type) -> Iterator[str]:
    for name, member in vars(owner).items():
        is_value = isinstance(member, property | cached_property)
        if not name.startswith("_") and (is_value or inspect.isroutine(member)) and member.__doc__:
            yield _line(f".{name}" if is_value else _call(f".{name}", getattr(owner, name)), member)


def _line(call: str, thing: Any) -> str:
    return f"- `{call}`: {' '.join(thing.__doc__.split())}"


def _sections() -> Iterator[str]:
    things = {name: getattr(helpers, name) for name in helpers.__all__}
    waiting = {name: thing for name, thing in things.items() if callable(thing)}
    yield _OPENING
    for heading, modules in _HEADINGS.items():
        yield f"## {heading}\n"
        for name in [name for name, thing in waiting.items() if thing.__module__.startswith(modules)]:
            yield from _entry(name, waiting.pop(name))
    yield from _entry("figures", helpers.figures)
    drawn = {name: getattr(helpers.figures, name) for name in helpers.figures.__all__}
    yield "\n".join(_line(name, figure) for name, figure in drawn.items()) + "\n"
    yield "## What they return\n"
    for result in _RESULTS:
        yield from _entry(result.__name__, result)
    yield "## Constants\n"
    for name in filter(str.isupper, things):
        values = np.array2string(np.array(list(things[name])), 10_000, separator=", ", threshold=50)
        yield f"- `{name}`: `{values}`"


def reference() -> str:
    return "\n".join(_sections()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
