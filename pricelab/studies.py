"""The table of studies, which the command, the reports, the summary, the notebooks and the explorer all read.

It names each study's functions without importing them, so that `pricelab --help` loads no numpy.
"""

from dataclasses import dataclass, fields
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from pricelab.choices import CHOICES
from pricelab.options import Options

if TYPE_CHECKING:
    from pricelab.prices.history import History


class Claim(NamedTuple):
    """The reports show all but its name, so they are in words that need no glossary."""

    name: str  # its key under `claims` in the study's results
    statement: str
    measure: str  # the loss that the gain is in
    model: str = "it"
    rival: str = "its rival"
    always: bool = True  # or it is judged only under some options
    qualifier: str = ""  # follows the name in the terminal

    @property
    def loss(self) -> str:
        """`measure`, by its technical name."""
        return self.measure.replace("forecast error", "CRPS")

    @property
    def label(self) -> str:
        return f"{self.name} {self.qualifier}".strip()

    @property
    def column(self) -> str:
        return self.name.lower().replace(" ", "_")


class Outcome(Protocol):
    """What a study found. It may also have `files`, a dict of texts to save beside results.json."""

    def results(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Record:
    """A study's part of results.json, and the text of any files that go with it."""

    study: str
    numbers: dict[str, Any]
    files: dict[str, str]
    vetted: bool  # a paper's own window keeps every row


@dataclass(frozen=True)
class Study:
    name: str
    notebooks: tuple[int, ...]
    options: tuple[str, ...]  # those of the method. Every study reads the dates and the options for a file
    needs: str  # a function (history, options) that picks the study's days, or refuses the series
    runs: str  # a function (those days, options=options) that gives an Outcome
    claims: tuple[Claim, ...]
    heading: str = "Other studies"  # the reports group studies under it
    by_default: bool = True  # or it runs only when named

    @property
    def key(self) -> str:
        """Its name in results.json."""
        return self.name.replace("-", "_")

    def window(self, history: History, options: Options) -> Any:
        return resolve_name(self.needs)(history, options)

    def record(self, window: Any, options: Options, outcome: Outcome | None = None) -> Record:
        """The study is run here, unless a notebook has its outcome already."""
        found = outcome or resolve_name(self.runs)(window, options=options)
        return Record(self.name, found.results(), getattr(found, "files", {}), not getattr(window, "paper", None))

    def reads(self, options: dict[str, Any]) -> dict[str, Any]:
        """Those of the options that bear on this study, as JSON holds them."""
        foreign = {option.name for option in fields(Options) if option.metadata["group"] == "method"} - {*self.options}
        return {name: list(v) if isinstance(v, tuple) else v for name, v in options.items() if name not in foreign}

    def basis(self, results: dict[str, Any]) -> dict[str, Any]:
        """The data and options behind it, from the top level of the results.json that it was computed for."""
        data = {key: results[key] for key in ("sha256", "rows", "first", "last")}
        return {"options": self.reads(Options(**results["options"]).changed()), **data}


_NETWORK = ("lags", "min_states", "max_states", *CHOICES)
_FIRST, _SECOND, _OURS = "The first paper: two simulators", "The second paper: a network", "Our own model of risk"
_PAPERS, _MODEL = "the paper's network", "our model"
_TABLE = [
    Study(
        "simulation", (1, 2, 3, 4), ("seed", "paths", "bins"), heading=_FIRST,
        needs="pricelab.papers.aram.year:simulation_year",
        runs="pricelab.papers.aram.study:SimulationStudy",
        claims=(
            Claim("model 2 as published is closer",
                  "As published, its birth-death simulator is closer to the real moves than its normal one",
                  "Wasserstein distance", "the published simulator", "the normal one"),
            Claim("model 2 is closer", "With its errors corrected by us, that simulator is closer",
                  "Wasserstein distance", "our corrected simulator", "the normal one", qualifier="once corrected"),
        ),
    ),
    Study(
        "prediction", (5, 6, 7, 8), ("seed", "train_end", *_NETWORK), heading=_SECOND,
        needs="pricelab.papers.kita.split:prediction_split",
        runs="pricelab.papers.kita.study:prediction_study",
        claims=(
            Claim("network beats baselines", "It predicts prices better than four standard models",
                  "mean absolute error", _PAPERS, "the best of the four"),
            Claim("network beats no change", "It predicts better than assuming no change",
                  "mean absolute error", _PAPERS, "assuming no change"),
            Claim("errors help", "Showing it its own past errors helps",
                  "mean absolute error", "the network with errors", "the one without"),
        ),
    ),
    Study(
        "walk-forward", (11, 12), ("seed", "refit_every", "others", *_NETWORK), heading=_OURS,
        needs="pricelab.forecasting.days:walk_forward_prices",
        runs="pricelab.forecasting.walkforward:walk_forward",
        claims=(
            Claim("volatility network beats GARCH", "It forecasts risk better than GARCH, the standard model",
                  "forecast error", _MODEL, "GARCH"),
            Claim("from closes alone it beats GARCH", "It does so from closing prices alone, as GARCH must",
                  "forecast error", _MODEL, "GARCH"),
            Claim("it beats its scale alone", "Its network adds to plain averages of recent moves",
                  "forecast error", _MODEL, "the averages alone"),
            Claim("it beats GARCH given the same markets", "It beats GARCH when both see the other markets",
                  "forecast error", _MODEL, "GARCH", always=False),
            Claim("it beats a linear shift", "Its network adds to a straight-line use of those markets",
                  "forecast error", _MODEL, "the straight line", always=False),
        ),
    ),
    Study(
        "readings", (15,), ("seed", "train_end", *_NETWORK), heading=_SECOND, by_default=False,
        needs="pricelab.papers.robustness:whole_history",
        runs="pricelab.papers.robustness:ReadingsStudy",
        claims=(
            Claim("network beats baselines over all quarters", "Over all quarters, it beats four standard models",
                  "mean absolute error", _PAPERS, "the best of the four"),
            Claim("the best reading carries over", "One quarter's best reading of it beats no change in the next",
                  "mean absolute error", "that reading", "assuming no change"),
        ),
    ),
]  # fmt: skip
STUDIES = {study.name: study for study in _TABLE}
