"""The year of prices that the simulators are fitted to."""

from contextlib import suppress
from dataclasses import dataclass

import pandas as pd

from pricelab.errors import InputError
from pricelab.options import Options
from pricelab.papers.aram.simulators import YEAR, BirthDeath, check_simulation_size
from pricelab.prices.history import History
from pricelab.prices.needs import need, need_daily

# Inferred: this is the window that gives the published numbers.
ARAM_WINDOW = ("2016-04-29", "2017-04-27")


@dataclass(frozen=True, eq=False)
class Year:
    """The prices that the simulators are fitted to, and up to a year of those that followed."""

    prices: pd.Series
    following: pd.Series
    paper: str | None  # the series' name, if it is the paper's series and window

    @property
    def moves(self) -> pd.Series:
        return self.prices.diff().iloc[1:]

    @property
    def kind(self) -> str:
        return "opening" if self.prices.name == "open" else "closing"


def simulation_year(history: History, options: Options) -> Year:
    need_daily(history, "simulation")
    series = history.source.series
    if series == "apple" and (year := _year(history, history.prices, options)).paper:
        return year  # the paper's window keeps every row, as the paper did
    return _year(history, history.validate().prices_without_gaps, options)


def _year(history: History, prices: pd.DataFrame, options: Options) -> Year:
    series = history.source.series
    if not options.start:
        prices = prices.loc[slice(*ARAM_WINDOW)] if series == "apple" and not options.end else prices.iloc[-YEAR:]
    column = _usable_column(prices)
    check_simulation_size(len(prices) - 1, options.paths)
    is_papers = series == "apple" and list(prices.index[[0, -1]]) == list(pd.to_datetime(ARAM_WINDOW))
    last = prices.index[-1] if is_papers else history.cleaned.prices.index[-1]
    following = history.after(last)[column].iloc[: len(prices) - 1]
    return Year(prices[column], following[following.notna().cummin()], series if is_papers else None)


def _usable_column(prices: pd.DataFrame) -> str:
    need("simulation", len(prices) >= 30, f"at least 30 prices; there are {len(prices)}")
    column = "open" if "open" in prices and prices["open"].notna().all() else "close"
    need("simulation", prices[column].nunique() > 1, "a price that moves; this one is constant")
    BirthDeath.fit_as_printed(prices[column])  # refuses a price that only rises, or by one size
    return column


def calendar_years(history: History) -> dict[int, Year]:
    """Those with at least half a year of prices that the simulators can be fitted to."""
    prices, years = history.validate().prices_without_gaps, {}
    for number, rows in prices.groupby(prices.index.year):
        with suppress(InputError):
            if len(rows) > YEAR / 2:
                years[int(number)] = Year(own := rows[_usable_column(rows)], own.iloc[:0], None)
    return years
