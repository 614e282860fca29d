"""The paper's contest on every year: is model 2 closer to the real moves than model 1?"""

import numpy as np
import pandas as pd

from pricelab.papers.aram.published import simulators
from pricelab.papers.aram.study import MEANT, MODEL_1, PRINTED
from pricelab.papers.aram.year import Year, calendar_years
from pricelab.prices.history import History

VERSIONS = [f"{form}, {step}" for form in ("as printed", "as meant") for step in ("by event", "by day")]
_DAYS = 40_000  # simulated, for a day's move under model 2, which has no formula


def distance_ratios(year: Year, seed: int = 0) -> dict[str, float]:
    """Model 2's Wasserstein distance from the moves, over model 1's. Under 1, it is closer."""
    actual, models = np.repeat(np.sort(year.moves), 8), simulators(year)
    levels = (np.arange(len(actual)) + 0.5) / len(actual)
    quantiles = []
    for chain in (models[PRINTED], models[MEANT]):
        daily = np.sort(chain.simulate(0, _DAYS, 1, seed).by_day().moves)
        quantiles += [chain.quantiles(levels), daily[(levels * len(daily)).astype(int)]]
    first, *others = (float(np.abs(own - actual).mean()) for own in (models[MODEL_1].quantiles(levels), *quantiles))
    return {name: distance / first for name, distance in zip(VERSIONS, others, strict=True)}


def every_year(history: History, seed: int = 0) -> pd.DataFrame:
    rows = {number: distance_ratios(year, seed) for number, year in calendar_years(history).items()}
    return pd.DataFrame(rows.values(), pd.Index(rows, name="year"), VERSIONS, float)
