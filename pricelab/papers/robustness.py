"""The readings study: how far the verdicts on both papers depend on the reading, and on the period."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import pandas as pd
from tqdm import tqdm

from pricelab.choices import ASIDE, CHOICES, named
from pricelab.errors import NoDataError
from pricelab.options import DEFAULTS, Options
from pricelab.papers.aram import claims as aram
from pricelab.papers.aram.year import simulation_year
from pricelab.papers.aram.years import every_year
from pricelab.papers.kita import claims as kita
from pricelab.papers.kita.baselines import Baselines, fit_baselines
from pricelab.papers.kita.quarters import Progress, Quarters, every_quarter
from pricelab.papers.kita.readings import IN_THE_TEXT, Grid, describe, grid
from pricelab.papers.kita.split import Split, least_training, prediction_split
from pricelab.papers.ledger import published_claims
from pricelab.prices.history import History, read_history
from pricelab.prices.sources import fetch

_FIVE_YEARS = 1250


def whole_history(history: History, options: Options) -> History:
    prediction_split(history, options)  # refuses a series that is too short
    history.validate()
    return history


def papers_series() -> list[str]:
    """Those of the second paper's series that are at hand, or else the S&P 500."""
    found = []
    for name in ("nikkei", "toyota"):
        with suppress(NoDataError):
            found.append(fetch(name).name)
    return found or ["sp500"]


@dataclass(frozen=True, eq=False)
class ReadingsStudy:
    history: History
    options: Options = DEFAULTS
    progress: Progress = partial(tqdm, unit="quarter", leave=False, disable=None)

    @cached_property
    def split(self) -> Split:
        return prediction_split(self.history, self.options)

    @cached_property
    def baselines(self) -> Baselines:
        return fit_baselines(self.split.train)

    @cached_property
    def grid(self) -> Grid:
        return grid(self.split, self.baselines, self.options)

    @cached_property
    def quarters(self) -> Quarters:
        return every_quarter(self.history, self.options, self.split, self.baselines, self.progress)

    @cached_property
    def years(self) -> pd.DataFrame:
        return every_year(self.history, self.options.seed)

    @cached_property
    def luck(self) -> dict[str, float]:
        """The p-value of the best reading against the best baseline, allowing for the number tried."""
        return {name: self.grid.luck(only, self.options.seed) for name, only in (("allowed", True), ("all", False))}

    @property
    def published_gain(self) -> float | None:
        printed = {claim["id"]: claim["published"] for claim in published_claims()}
        return float(printed[f"{self.split.paper}-mean-gain"]) if self.split.paper else None

    def asides(self) -> dict[str, pd.DataFrame]:
        """The allowed readings, and then the same with one more choice changed."""
        split, tables = self.split, {"as the text allows": self.grid.table.query("allowed")}
        for step in CHOICES:
            for name in named(step, ASIDE):
                tables[name] = grid(split, self.baselines, self.options, IN_THE_TEXT | {step: [name]}).table
        days = min(_FIVE_YEARS, max(split.train_days // 2, least_training(self.options)))
        short = Split(
            split.close.iloc[split.train_days - days :],
            split.returns.iloc[split.train_days - days :],
            days,
            split.test_days,
        )
        tables[f"{days:,} training days"] = grid(short, fit_baselines(short.train), self.options, IN_THE_TEXT).table
        return tables

    @property
    def files(self) -> dict[str, str]:
        tables = {
            "readings": self.grid.table.rename_axis("reading"),
            "quarters": self.quarters.table,
            "years": self.years,
        }
        return {f"{name}.csv": table.to_csv(float_format="%.6g", lineterminator="\n") for name, table in tables.items()}

    def results(self) -> dict[str, Any]:
        """The `readings` part of results.json."""
        table, quarters, test = self.grid.table, self.quarters, self.split.test.index
        parts = {"allowed": table.query("allowed"), "all": table}
        claims = {
            "network beats baselines over all quarters": quarters.pooled(),
            "the best reading carries over": quarters.carry_over(),
        }
        return {
            "first": f"{test[0]:%Y-%m-%d}",
            "last": f"{test[-1]:%Y-%m-%d}",
            **{name: spread_of(rows) | {"best_p": self.luck[name]} for name, rows in parts.items()},
            "quarters": len(quarters.table),
            "quarters_won": int((quarters.table["gain_over_baselines"] > 0).sum()),
            "quarters_left_out": quarters.left_out,
            "years": len(self.years),
            "years_closer": (self.years < 1).sum().to_dict(),
            "claims": {name: gap.as_dict() for name, gap in claims.items()},
        }


def spread_of(readings: pd.DataFrame) -> dict[str, Any]:
    """How some readings did against the best baseline. Gains are in percent."""
    gains = readings["gain_over_baselines"].round(9)
    counts = {"readings": len(gains), "ahead": int((gains > 0).sum())}
    best = {"best_gain": float(gains.max()), "best": describe(readings.loc[gains.idxmax()])}
    return counts | {"median_gain": float(gains.median())} | best


def breadth_table(studies: Iterable[ReadingsStudy]) -> pd.DataFrame:
    """The headline claims that readings or periods bear on, with how widely each holds."""
    apple = read_history(fetch("apple"))
    found = aram.breadths(simulation_year(apple, DEFAULTS), apple)
    for study in studies:
        if study.split.paper:
            found |= kita.breadths(study.split.paper, study.grid.table, study.quarters.table)
    return pd.DataFrame([claim | found[claim["id"]]._asdict() for claim in published_claims() if claim["id"] in found])
