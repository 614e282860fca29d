"""What a report says of its figures and tables, and which of them is the evidence for a claim."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from pricelab.command.executed import Executed, Exhibit


@cache
def _captions() -> dict[str, dict[str, Any]]:
    entries = tomllib.loads((Path(__file__).with_name("templates") / "captions.toml").read_text(encoding="utf-8"))
    return {name: entry for first, entry in entries.items() for name in (first, *entry.get("also", ()))}


def about(exhibit: Exhibit) -> dict[str, Any]:
    """Its entry in captions.toml. One from an older release may have none."""
    return {"see": "", "key": False, "items": []} | _captions().get(exhibit.name.removesuffix("-toyota"), {})


def label_of(exhibit: Exhibit) -> str:
    """The paper's name for it, such as `Table 5`."""
    _, kind, number = exhibit.name.split("-")
    return f"{kind.capitalize()} {int(number)}"


def numbered(notebooks: list[Executed]) -> dict[str, list[Exhibit]]:
    """Each paper's own figures and tables, in its order."""
    own = sorted((one for done in notebooks for one in done.exhibits if one.numbered), key=lambda one: one.name)
    return {paper: [one for one in own if one.name.startswith(paper)] for paper in ("aram", "kita")}


def evidence_for(claim: dict[str, str], notebooks: list[Executed]) -> str:
    """The anchor of the exhibit that it is read from, or else of the notebook that measures it."""
    measuring = next((done for done in notebooks if done.exhibits and claim["id"] in done.claims), None)
    if not measuring or claim["verdict"] == "no data":
        return ""
    if re.fullmatch(r"(Figure|Table) \d+", claim["item"]):
        papers = numbered(notebooks)["aram" if claim["series"] == "apple" else "kita"]
        named = (one.name for one in papers if label_of(one) == claim["item"])
    else:
        named = (one.name for one in measuring.exhibits if claim["item"] in about(one)["items"])
    return next(named, f"notebook-{measuring.filename[:2]}")
