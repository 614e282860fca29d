"""How often each cleaning rule lowers the one-day 1% value at risk, over every end date of real series."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from pricelab.forecasting.models import OURS, BuiltIn
from pricelab.forecasting.refits import MAX_TRAINING
from pricelab.prices.cleaning import RULES, clean_prices
from pricelab.prices.history import history_of

_FIRST_ROW, _REFIT_INTERVAL = 500, 250


def compute_value_at_risk(prices: pd.DataFrame, end_dates: pd.DatetimeIndex) -> pd.Series:
    """Return the value at risk after each of `end_dates`. The refit dates depend on `end_dates` alone."""
    stops = np.unique(prices.index.searchsorted(end_dates[::_REFIT_INTERVAL], "right"))
    blocks = []
    for stop, next_stop in pairwise([*stops, len(prices) + 1]):
        start = max(0, stop - MAX_TRAINING)
        fitted = BuiltIn(OURS).fit(prices.iloc[start:stop])
        quantiles = np.asarray(fitted(prices.iloc[start : next_stop - 1], next_stop - stop)[0])
        blocks.append(pd.Series(-np.expm1(quantiles[:, 0] / 100), prices.index[stop - 1 : next_stop - 1]))
    return pd.concat(blocks).reindex(end_dates, method="ffill")


def compute_ratios(path: Path) -> pd.DataFrame:
    """Return the value at risk with every rule over that without each rule, by end date."""
    history = history_of(path)
    end_dates, cleaned = history.prices.index[_FIRST_ROW:], history.cleaned.prices
    baseline = compute_value_at_risk(cleaned, end_dates)
    variants = {rule.__name__: [other for other in RULES if other is not rule] for rule in RULES}
    variants["all rules"] = []
    ratios = pd.DataFrame(1.0, end_dates, list(variants))
    for name, rules in variants.items():
        prices = clean_prices(history.prices, False, history.file.volume_evidence, rules).prices
        if not prices.equals(cleaned):
            ratios[name] = baseline / compute_value_at_risk(prices, end_dates)
    return ratios


def sweep_end_dates(paths: list[Path]) -> Iterator[tuple[str, ...]]:
    ratios = pd.concat({path.stem: compute_ratios(path) for path in paths})
    for name, column in ratios.items():
        lowered = column < 0.9
        source, date = column.idxmin()
        largest = f"{1 - column.min():.0%} ({source}, {date:%Y-%m-%d})" if lowered.any() else "–"
        yield str(name), f"{len(column):,}", f"{lowered.sum():,}", f"{lowered.mean():.3%}", largest
