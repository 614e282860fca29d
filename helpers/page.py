"""What every notebook does alike: read its parameters, number its exhibits, and compare with the paper."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import pandas as pd
from IPython.display import display

from helpers.tables import Table, claim_table, literal, say
from pricelab.errors import one_of
from pricelab.options import Options, Setting
from pricelab.papers.ledger import Measurements, ledger
from pricelab.prices.history import History, Prices, history_of
from pricelab.studies import STUDIES, Outcome

if TYPE_CHECKING:
    from helpers.figures.chart import Chart
    from pricelab.papers.aram.year import Year
    from pricelab.papers.kita.split import Split

_PRICES_HELD = 1_000_000
_PAPERS = {"simulation": ("aram", "Aram"), "prediction": ("kita", "Kita et al.")}
# Kita et al. repeat Figures 4 to 6 and Tables 1 to 6 for Toyota, under these later numbers.
_TOYOTA = {"figure": {4: 7, 5: 8, 6: 9}, "table": {number: number + 6 for number in range(1, 7)}}


class Page:
    """One study of one source. `window` holds its days; `paper` names the series if they are the paper's.

    >>> len(helpers.Page("simulation", "apple").window.prices)
    251
    """

    def __init__(self, study: str, ticker: Prices, **options: Setting) -> None:
        self.study, self.options = STUDIES[one_of(study, STUDIES, "The study")], Options.of(**options)
        self.history = history_of(ticker, self.options)
        self.window: Year | Split | History | pd.DataFrame = self.study.window(self.history, self.options)
        self.paper: str | None = getattr(self.window, "paper", None)

    @property
    def label(self) -> str:
        """The source's title, if a figure can show it: the font has no glyphs past Cyrillic."""
        title = self.history.source.title
        return title[:50] if title.isprintable() and max(title) < "\u0530" else ""

    def progress[Item](self, items: list[Item]) -> Iterator[Item]:
        """The items one by one, under a progress bar."""
        from ipywidgets import IntProgress

        bar = IntProgress(max=len(items))
        display(bar._repr_mimebundle_() | {"text/plain": "A progress bar shows here while this runs."}, raw=True)
        for item in items:
            yield item
            bar.value += 1
        bar.layout.display = "none"

    def paths(self, wanted: int | None = None) -> int:
        """How many whole paths to hold at once: `wanted`, or the option's, within a million prices."""
        days = len(getattr(self.window, "prices", self.history.prices))
        return min(wanted or self.options.paths, max(2, _PRICES_HELD // days))

    def exhibit[Shown: (Chart, Table)](self, shown: Shown, number: int | str) -> Shown:
        """A chart or table under the paper's number for it, or under a name if it is our own."""
        kind, source = "figure" if hasattr(shown, "figure") else "table", self.history.source
        subject = f" ({self.label})" if self.label else ""
        if isinstance(number, str):
            return replace(shown, name=number + "-toyota" * (source.series == "toyota"), title=shown.title + subject)
        key, authors = _PAPERS[self.study.name]
        if key == "kita" and source.series == "toyota":
            number = _TOYOTA[kind].get(number, number)
        label = f"{authors if self.paper else 'After ' + authors}, {kind.capitalize()} {number}"
        return replace(shown, name=f"{key}-{kind}-{number:02}", title=f"{label}. {shown.title}{subject}")

    def compare(self, measure: Callable[..., Measurements], *arguments: object) -> None:
        """The ledger's rows for this step. Published numbers belong to one series and one window."""
        if not self.paper:
            say("These are not the paper's series and dates, so there is no published number to compare with.")
            return
        found = measure(*arguments)
        claims = ledger(found)
        display(claim_table(claims[claims["id"].isin(list(found))]))

    def record(self, outcome: Outcome | None = None) -> None:
        """Attach the study's numbers to this notebook, from where `pricelab` copies them to results.json."""
        ours = {"pricelab": {"record": asdict(self.study.record(self.window, self.options, outcome))}}
        display({"text/plain": f"Recorded for results.json: {self.study.key}"}, metadata=ours, raw=True)

    def _repr_markdown_(self) -> str:
        summary = self.history.summary()
        source, column = literal(summary["source"]), literal(summary["column"])
        read = f"**{source}**: {summary['rows']}. Closes are from the column “{column}”, {summary['prices']}."
        return " ".join([read, *(() if self.paper else self.history.cleaned.notes)])

    def __repr__(self) -> str:
        return f"The {self.study.name} study of {self.history.source.title}"
