"""The published claims beside our measurements, and the one rule that gives each its verdict."""

import csv
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pricelab.prices.locations import DATA

VERDICTS = ("reproduced", "close", "not reproduced", "cannot be checked", "no data")
COLUMNS = ["id", "paper", "item", "claim", "published", "ours", "tolerance", "verdict", "basis", "note"]
COLUMNS += ["counts_as", "interval", "readings", "periods", "most_favourable"]
# The claims that each paper's conclusion rests on.
HEADLINES = [
    "aram-move-mean", "aram-moves-normal", "aram-rise-mean", "aram-entropy", "aram-mi-bits", "aram-mi-nats",
    "aram-closer-by-mi", "aram-closer-as-printed", "aram-closer-as-meant",
    "nikkei-centre-5", "nikkei-states", "nikkei-parents", "nikkei-mean-gain", "nikkei-max-gain", "nikkei-least-mean",
    "toyota-centre-5", "toyota-states", "toyota-parents", "toyota-mean-gain", "toyota-max-gain", "toyota-least-mean",
]  # fmt: skip
_CLOSE = 0.05


@dataclass(frozen=True)
class Measured:
    """Our side of a claim: a number, a statement's truth, a list of lags, or None if nothing compares."""

    value: float | bool | list[int] | None
    evidence: str = ""
    standard_error: float = 0.0
    interval: str = ""  # of a statement that is true of this sample, and may not be of the next


class Breadth(NamedTuple):
    """In how many of the text's readings, and of the series' periods, a claim holds."""

    readings: str
    periods: str = "only its own"
    most_favourable: str = ""


def count_of(holds: ArrayLike, unit: str = "") -> str:
    return f"{np.count_nonzero(holds)} of {np.size(holds)} {unit}".strip()


type Measurements = dict[str, Measured]


def judge(published: str, measured: Measured | None) -> tuple[str, str, str]:
    """Our value as text, the tolerance, and the verdict."""
    if measured is None:
        return "", "", "no data"
    ours = measured.value
    if ours is None or not published:
        return "", "", "cannot be checked"
    if isinstance(ours, bool | list):
        text = str(ours).lower()
        return text, "", "reproduced" if text == published else "not reproduced"
    decimals = len(published.partition(".")[2])
    tolerance = max(0.5 * 10.0**-decimals, 3 * measured.standard_error)
    miss = abs(ours - float(published)) - 1e-12
    near = miss <= _CLOSE * abs(float(published))
    verdict = "reproduced" if miss <= tolerance else "close" if near else "not reproduced"
    shown = decimals if isinstance(ours, int) or decimals > 3 else decimals + 1
    return f"{ours:z.{shown}f}", f"{tolerance:.2g}", verdict


def published_claims() -> list[dict[str, str]]:
    with (DATA / "claims.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def ledger(measurements: Measurements, breadths: Mapping[str, Breadth] | None = None) -> pd.DataFrame:
    """Every published claim, in the papers' order. One with no measurement has `no data`."""
    claims = published_claims()
    if unknown := set(measurements) - {claim["id"] for claim in claims}:
        raise KeyError(f"measured, but not in claims.csv: {sorted(unknown)}")
    for claim in claims:
        measured = measurements.get(claim["id"])
        claim["ours"], claim["tolerance"], claim["verdict"] = judge(claim["published"], measured)
        claim["note"] = ". ".join(filter(None, [measured.evidence if measured else "", claim["note"]]))
        claim["interval"] = measured.interval if measured else ""
        claim["counts_as"] = "headline" if claim["id"] in HEADLINES else "repeat" if claim["repeats"] else "other"
        breadth = Breadth("", "")
        if breadths is not None and measured and claim["id"] in HEADLINES:  # by default, no reading bears on it
            breadth = breadths.get(claim["id"], Breadth(count_of([claim["verdict"] in VERDICTS[:2]])))
        claim |= breadth._asdict()
    return pd.DataFrame(claims)[[*COLUMNS, "series"]]


def tally(claims: pd.DataFrame) -> pd.DataFrame:
    """Claims counted by verdict: the headline ones, those that repeat another's finding, and the rest.

    One that was fitted to the very number it checks is no success, and has a column of its own.

    >>> int(helpers.tally(helpers.judge_papers().claims).loc["apple, headline"].sum())
    9
    """
    fitted = (claims["basis"] == "fitted") & claims["verdict"].isin(VERDICTS[:2])
    verdicts = claims["verdict"].mask(fitted, "fitted, not counted")
    counts = pd.crosstab(claims["series"] + ", " + claims["counts_as"], verdicts)
    counts = counts.reindex(columns=[*VERDICTS, "fitted, not counted"], fill_value=0)
    return counts.rename_axis(index="claims", columns=None)


@cache
def published_settings(series: str) -> dict[str, Any]:
    """What a paper prints of its models for this series."""
    return tomllib.loads((DATA / "published.toml").read_text(encoding="utf-8"))[series]
