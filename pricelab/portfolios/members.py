"""A portfolio's member: one series that has been cleaned once, and its exchange rate."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.forecasting.bars import Bars
from pricelab.forecasting.others import dated
from pricelab.prices.history import History

_RANGE_RATIO = 0.5  # a range is about two absolute returns


@dataclass(frozen=True, eq=False)
class Member:
    """One value per trading day of its own.

    Attributes
    ----------
    close : Series
        In the member's own currency, with the whole move across any gap.
    magnitudes : ndarray
        The size of each day's move in percent, from its range where it has one. The first is zero.
    rate : Series or None
        The price of the member's currency in the base currency, if it is converted.
    is_cash : bool
        Whether `close` is itself an exchange rate, which adds no date to the portfolio's calendar.
    """

    name: str
    close: pd.Series
    magnitudes: np.ndarray
    notes: tuple[str, ...] = ()
    rate: pd.Series | None = None
    is_cash: bool = False

    @classmethod
    def from_history(cls, name: str, history: History) -> Member:
        magnitudes = np.append(0, Bars.of(dated(history)).sizes(_RANGE_RATIO))
        notes = tuple(filter(None, [history.source.note, *history.notes]))
        return cls(name, history.cleaned.realized_prices["close"].copy(), magnitudes, notes)

    def convert(self, rate: Member) -> Member:
        """Attach an exchange rate. Days before the rate's first are dropped, and so are imputed like any others."""
        has_rate = self.close.index >= rate.close.index[0]
        if not has_rate.any():
            raise InputError(f"{self.name} has no day on which its exchange rate, {rate.name}, is known.")
        notes = (*self.notes, *(f"its exchange rate: {note}" for note in rate.notes))
        return replace(
            self, close=self.close[has_rate], magnitudes=self.magnitudes[has_rate], notes=notes, rate=rate.close
        )


def sample_as_of(series: pd.Series, dates: pd.DatetimeIndex) -> np.ndarray:
    """Return the last value on or before each of `dates`, or NaN before the first."""
    rows = series.index.searchsorted(dates, "right") - 1
    return np.where(rows >= 0, series.to_numpy()[rows], np.nan)
