"""Rows of a portfolio on which some members are closed."""

import numpy as np
import pandas as pd

from pricelab.forecasting.others import markets_in
from pricelab.forecasting.protocol import Forecast
from pricelab.prices.portfolio_columns import NEXT_DAY_SCALE, TRADED_SHARE

_MIN_TRADED_SHARE = 0.2


def find_active_rows(rows: pd.DataFrame) -> np.ndarray:
    """Mark the rows that the model reads. A day on which only minor members trade would pass for a very calm one.

    The return of such a day joins the next active row's. With exogenous series every row is read, as each has news.
    """
    if TRADED_SHARE not in rows or markets_in(rows):
        return np.ones(len(rows), dtype=bool)
    return np.append(True, ~(rows[TRADED_SHARE].to_numpy()[1:] < _MIN_TRADED_SHARE))


def select_active_rows(rows: pd.DataFrame) -> pd.DataFrame:
    active = find_active_rows(rows)
    return rows if active.all() else rows[active]


def scale_for_catch_up(forecast: Forecast, origins: pd.DataFrame, horizon: int) -> Forecast:
    """Widen each forecast by the variance of the moves that closed members have yet to show."""
    if NEXT_DAY_SCALE not in origins:
        return forecast
    next_day_scale = np.fmax(origins[NEXT_DAY_SCALE].to_numpy(), 1)
    factor, centre = np.sqrt(1 + (next_day_scale[:, None] ** 2 - 1) / horizon), forecast.points[:, None]
    return Forecast.at_all_levels(centre + factor * (forecast.curve() - centre), forecast.points)
