"""Sentences and tables as a notebook shows them: whole, plain and the same on every run."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

import pandas as pd

from helpers.latex import latex_table
from pricelab.options import for_paper
from pricelab.spreadsheets import escape_formula

_MARKS = {"reproduced": "✓", "close": "≈", "not reproduced": "✗", "cannot be checked": "?", "no data": "–"}
_IN_CURRENCY = ["max", "min", "mean", "price", "mean change", "Wasserstein"]
_LEFT = ' style="text-align:left"'


def say(text: str) -> None:
    """Show a computed sentence as prose.

    >>> helpers.say("**Two** states.")
    {'text/markdown': '**Two** states.', 'text/plain': '**Two** states.'}
    """
    from IPython.display import display

    text = " ".join(text.split())
    display({"text/markdown": text, "text/plain": text}, raw=True)


def literal(text: str) -> str:
    """A user's text, safe to put in Markdown. Entities, unlike backslashes, also stop TeX.

    >>> helpers.literal("$a")
    '&#36;a'
    """
    return re.sub(r"[\\`*_\[\]<>$|~#!&@]", lambda found: f"&#{ord(found[0])};", text)


def _escaped(value: Any) -> str:
    return escape(str(value)).replace("$", "<span>$</span>")  # two bare dollar signs would start TeX


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    title: str = ""
    decimals: int = 2
    name: str | None = None  # the file that `pricelab` saves it as
    claims: list[dict[str, str]] | None = None  # the ledger's rows behind it, for claims.csv and the report

    @cached_property
    def _currency_decimals(self) -> int:
        """Enough for three figures, however cheap the stock."""
        largest = self.frame.filter(_IN_CURRENCY).abs().max(axis=None)
        return max(self.decimals, 2 - math.floor(math.log10(largest))) if largest > 0 else self.decimals

    def _cell(self, value: Any, column: str) -> str:
        if isinstance(value, list):
            return ", ".join(map(str, value)) or "none"
        if isinstance(value, bool):
            return "yes" if value else "no"
        if not isinstance(value, float):
            return str(value)
        if math.isnan(value):
            return "–"
        if column.endswith("seconds"):  # the form that the output checks mask
            return f"{value:.6f} s"
        decimals = 3 if column == "corr" or re.search(r"\bp\b", column) else self.decimals
        decimals = self._currency_decimals if column in _IN_CURRENCY else decimals
        return f"{value:z.{decimals}f}".replace("inf", "∞")

    def _text(self) -> pd.DataFrame:
        cells = {name: [self._cell(value, str(name)) for value in part.tolist()] for name, part in self.frame.items()}
        return pd.DataFrame(cells, self.frame.index.map(str)).rename_axis(columns=self.frame.index.name, index=None)

    @cached_property
    def _words(self) -> list[bool]:
        return [not any(isinstance(value, int | float) for value in part.tolist()) for _, part in self.frame.items()]

    def latex(self) -> str:
        return latex_table(self._text(), self.title, self._words)

    def html(self) -> str:
        text = self._text()

        def row(label: Any, cells: Any, tag: str) -> str:
            # Words read best from the left, figures from the right.
            sides = [_LEFT if left else "" for left in self._words]
            rest = "".join(f"<{tag}{side}>{_escaped(cell)}</{tag}>" for side, cell in zip(sides, cells, strict=True))
            return f"<tr><th{_LEFT}>{_escaped(label)}</th>{rest}</tr>"

        head = row(text.columns.name or "", text.columns, "th")
        body = "".join(row(label, cells, "td") for label, *cells in text.itertuples())
        caption = f"<caption{_LEFT}><b>{_escaped(self.title)}</b></caption>" if self.title else ""
        return f'<table class="dataframe">{caption}<thead>{head}</thead><tbody>{body}</tbody></table>'

    def _to_csv(self) -> str:
        escaped = self.frame.map(escape_formula).rename(index=escape_formula, columns=escape_formula)
        escaped = escaped.rename_axis(index=escape_formula)
        return escaped.to_csv(float_format="%.6g", lineterminator="\n")

    def __repr__(self) -> str:
        return f"{self.title}\n{self._text().to_string()}".lstrip("\n")

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        saved = {"csv": self._to_csv()} if self.name else {}
        saved |= {"tex": self.latex()} if self.name and for_paper() else {}
        ours = {"name": self.name, "title": self.title, "claims": self.claims, **saved}
        return {"text/html": self.html(), "text/plain": repr(self)}, {"pricelab": ours}


def table(data: pd.DataFrame | pd.Series | Mapping[str, object], title: str = "", decimals: int = 2) -> Table:
    """A frame, a series, or a dict of rows, shown whole.

    >>> helpers.table({"AR": {"gain": 1.234}}, decimals=1)
       gain
    AR  1.2
    """
    frame = pd.DataFrame.from_dict(data, orient="index") if isinstance(data, dict) else pd.DataFrame(data)
    return Table(frame, title, decimals)


def claim_table(claims: pd.DataFrame, title: str = "Published against ours") -> Table:
    """Rows of the ledger, each with its mark.

    >>> len(helpers.claim_table(helpers.judge_papers().of("apple")).frame)
    37
    """
    item = claims["item"].str.replace(" ", "\u00a0")
    where = item if claims["series"].nunique() == 1 else claims["series"].str.title() + ", " + item
    shown, columns = claims.set_index(where.rename(None)), ["claim", "published", "ours", "verdict", "basis", "note"]
    if "verdict" not in claims:
        columns = ["claim", "published", "readings", "periods", "most_favourable"]
    else:
        marks = [f"{_MARKS[said]} {said}".replace(" ", "\u00a0") for said in claims["verdict"]]
        shown["verdict"] = (marks + ("; " + shown["interval"]).replace("; ", "")).to_numpy()
        columns[4:4] = ["readings"] * bool(claims["readings"].any())
    labels = {
        "readings": "holds in readings",
        "periods": "and in periods",
        "most_favourable": "most favourable reading",
    }
    return Table(shown[columns].rename(columns=labels), title, claims=claims.to_dict(orient="records"))
