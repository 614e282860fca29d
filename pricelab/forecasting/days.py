"""The days that forecasts are made from."""

import pandas as pd

from pricelab.errors import InputError
from pricelab.options import Options
from pricelab.prices.history import History
from pricelab.prices.needs import need, need_daily, varies

_LEAST_WALK_FORWARD = 500
_LEAST_FITTED = 100
_LEAST_TRADED = 270  # once halts are left out: a year to fit on, and a month to score


def walk_forward_days(history: History) -> pd.DataFrame:
    """The cleaned prices, if there are enough of them."""
    need_daily(history, "walk-forward")
    rows = len(history.prices)
    need("walk-forward", rows >= _LEAST_WALK_FORWARD, f"at least {_LEAST_WALK_FORWARD} days; there are {rows}")
    prices, why = history.trading(), " ".join(history.cleaned.notes).removesuffix(".")
    need("walk-forward", len(prices) >= _LEAST_TRADED, f"{_LEAST_TRADED} trading days; there are {len(prices)}. {why}")
    need("walk-forward", varies(prices["close"]), "returns that vary; these are constant")
    return prices


def latest_days(history: History) -> pd.DataFrame:
    """The cleaned prices, if they can carry one fit of the volatility network."""
    need_daily(history, "walk-forward")
    prices = history.trading()
    if len(prices) < _LEAST_FITTED or not varies(prices["close"]):
        raise InputError(
            f"A forecast needs {_LEAST_FITTED} trading days with returns that vary; there are {len(prices)}."
        )
    return prices


def walk_forward_prices(history: History, options: Options) -> pd.DataFrame:
    """Every row, for a notebook to hand to the functions that clean them."""
    walk_forward_days(history)
    return history.frame()
