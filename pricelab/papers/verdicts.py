"""Both papers measured from the prices, for the notebooks that sum up."""

from dataclasses import dataclass, replace

import pandas as pd

from pricelab.errors import NoDataError, one_of
from pricelab.options import DEFAULTS
from pricelab.papers.aram import claims as aram
from pricelab.papers.aram.year import simulation_year
from pricelab.papers.kita import claims as kita
from pricelab.papers.kita.readings import IN_THE_TEXT, grid
from pricelab.papers.kita.split import prediction_split
from pricelab.papers.kita.study import prediction_study
from pricelab.papers.ledger import HEADLINES, ledger
from pricelab.prices.history import read_history
from pricelab.prices.sources import fetch
from pricelab.repeats import once


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The ledger, and for each series that is not at hand, how to get it."""

    claims: pd.DataFrame
    missing: dict[str, str]

    @property
    def headlines(self) -> pd.DataFrame:
        return self.claims[self.claims["id"].isin(HEADLINES)]

    def of(self, series: str) -> pd.DataFrame:
        return self.claims[self.claims["series"] == one_of(series, self.claims["series"].unique(), "The series")]


@once
def judge_papers() -> Verdicts:
    """Every claim of both papers, measured with the papers' own settings. Other periods are left to notebook 15.

    >>> helpers.judge_papers().claims.set_index("id").loc["aram-entropy", "verdict"]
    'reproduced'
    """
    year, missing = simulation_year(read_history(fetch("apple")), DEFAULTS), {}
    found, breadths = aram.everything(year, DEFAULTS), aram.breadths(year, None)
    for name in ("nikkei", "toyota"):
        try:
            source = fetch(name)
        except NoDataError as error:
            missing[name] = str(error)
            continue
        study = prediction_study(prediction_split(read_history(source), DEFAULTS))
        measured = kita.everything(study, DEFAULTS)
        breadths |= kita.breadths(name, grid(study.split, study.baselines, steps=IN_THE_TEXT).table, None)
        if source.kind == "own copy":
            measured = {k: replace(m, evidence=f"{m.evidence}. On your copy".lstrip(". ")) for k, m in measured.items()}
        found |= measured
    return Verdicts(ledger(found, breadths), missing)
