"""Refusals of a series that cannot carry a study."""

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.prices.history import History
from pricelab.prices.returns import log_returns


def need(study: str, enough: bool, needs: str) -> None:
    if not enough:
        raise InputError(f"The {study} study needs {needs}.")


def need_daily(history: History, study: str) -> None:
    need(study, history.spacing == "daily", f"daily prices; these rows are {history.spacing}")
    need(study, study == "walk-forward" or isinstance(history.prices.index, pd.DatetimeIndex), "prices with dates")


def varies(close: pd.Series) -> bool:
    return len(close) > 2 and bool(np.ptp(log_returns(close.to_numpy())) > 1e-8)
