"""What a model fitted to the latest days says of the days after them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.forecasting.days import latest_days
from pricelab.forecasting.models import OURS
from pricelab.forecasting.models.volatility_network import fit_network
from pricelab.forecasting.others import Others, history_with, with_news
from pricelab.forecasting.protocol import Fitted, Forecast, Model
from pricelab.forecasting.refits import MAX_TRAINING, models_of
from pricelab.options import DEFAULTS, Options, whole_number
from pricelab.papers.aram.simulators import MAX_SIMULATED, Paths, check_simulation_size
from pricelab.prices.history import History, Prices
from pricelab.scores.distribution import LEVELS

SHOWN = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
RISK_LEVELS, SHORTFALL_LEVEL = (0.01, 0.05), 0.025


def fit_model(prices: Prices, model: str | Model = OURS, options: Options = DEFAULTS, others: Others = None) -> Fitted:
    """A model fitted to the latest 5,000 cleaned days, to be inspected.

    >>> helpers.fit_model("apple", "historical").returns.shape  # percent log returns
    (1257,)
    """
    return models_of([model], options)[0].fit(latest_rows(history_with(prices, options, others)))


def simulate(
    prices: Prices,
    days: int = 250,
    paths: int = 1000,
    model: str | Model = OURS,
    seed: int = 0,
    options: Options = DEFAULTS,
    others: Others = None,
) -> Paths:
    """Futures for the trading days after the data ends, as prices. The first column is the last close.

    >>> helpers.simulate("apple", days=20, paths=500).prices.shape
    (500, 21)
    """
    days, paths = whole_number(days, "`days`", 1, 100_000), whole_number(paths, "`paths`", 1, MAX_SIMULATED)
    check_simulation_size(days, paths)
    history = with_news(history_with(prices, options, others))
    chosen, past = models_of([model], replace(options, seed=seed))[0], latest_rows(history)
    if not hasattr(fitted := chosen.fit(past), "paths"):
        raise InputError(f"{chosen.name} is no simulator: what its `fit` returns has no `paths`.")
    found = np.asarray(fitted.paths(past, days, paths, np.random.default_rng(seed)), dtype=float)
    if found.shape != (paths, days + 1):
        raise InputError(f"{chosen.name}: its paths must have the shape ({paths}, {days + 1}).")
    return Paths(found, days)


def next_day(prices: Prices, options: Options = DEFAULTS, others: Others = None) -> pd.DataFrame:
    """The volatility network's percentiles for the next trading day, as a change and a price.

    `attrs["notes"]` lists any rows that were left out or discounted.

    >>> list(helpers.next_day("apple"))
    ['change, %', 'price']
    """
    past = latest_rows(history := with_news(history_with(prices, options, others)))
    growth = np.exp(fit_network(past, history.options)(past, 1).percentiles[0] / 100)
    columns = {"change, %": 100 * (growth - 1), "price": past["close"].iloc[-1] * growth}
    table = pd.DataFrame(columns, pd.Index(LEVELS, name="quantile"))
    table.attrs["notes"] = history.notes
    return table


def latest_rows(history: History) -> pd.DataFrame:
    return latest_days(history).iloc[-MAX_TRAINING - 1 :]


def as_changes(forecast: Forecast) -> Forecast:
    """In percent of the last close, which is what a holder gains or loses, in place of log returns."""
    return Forecast._make(None if part is None else 100 * np.expm1(part / 100) for part in forecast)


def risk_of(forecast: Forecast, close: float, leverage: float = 1.0) -> dict[str, Any]:
    """One forecast, as the JSON files hold it. `leverage` multiplies each change."""
    changes = as_changes(forecast)
    at = {level: leverage * changes.quantile(level).item() for level in SHOWN}

    def loss(change: float) -> dict[str, float]:
        return {"percent": -change, "per_share": -change * close / 100}

    return {
        "quantiles": {f"{q:g}": {"percent": at[q], "price": close * (1 + at[q] / 100)} for q in SHOWN},
        "chance_of_rise": float(np.clip((changes.percentiles > 0).sum() + 0.5, 1, 99) / 100),
        "value_at_risk": {f"{q:g}": loss(at[q]) for q in RISK_LEVELS},
        "expected_shortfall": {f"{SHORTFALL_LEVEL:g}": loss(leverage * changes.tail_mean(SHORTFALL_LEVEL).item())},
    }
