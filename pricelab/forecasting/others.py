"""Other markets beside a series. A forecast for day D may use their rows dated before D, and no later.

So a row of the series carries what was known of them on the morning of its *next* trading day.
"""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import replace

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.forecasting.bars import Bars
from pricelab.options import Options, select_auxiliary_options
from pricelab.prices.history import History, Prices, history_of, labelled

type Others = Prices | Iterable[Prices] | Mapping[str, Prices] | None
MAX_OTHERS = 20
MAX_HOLIDAY = pd.Timedelta(days=11)  # a longer time without a close is a stale file or a halt
# After a market's name, these head its columns.
CLOSE, RETURN, RANGE, PLACE = ": close", ": return", ": range", ": close above mid-range"


def history_with(prices: Prices, options: Options, others: Others = None) -> History:
    return with_others(history_of(prices, options), others)


def with_others(history: History, others: Others = None) -> History:
    """With no `others`, those of its options."""
    given = few_enough(labelled(history.options.others if others is None else others))
    if not given:
        return history
    own, columns, notes, last_days = dated(history), dict[str, np.ndarray](), [], {}
    mornings = own.index[1:].append(pd.DatetimeIndex([_next_trading_day(own.index)]))
    for label, prices in given:
        other = read_other(prices, history.options, label)
        name = label if isinstance(others, Mapping) or other.source.name in last_days else other.source.name
        rows = dated(other)
        if rows["close"].reindex(own.index).equals(own["close"]):
            notes.append(f"{name} is the series itself, so it is no other market.")
            continue
        known, remarks = _known_on(rows, mornings, own.index[0], name)
        columns |= {name + part: values for part, values in known.items()}
        notes += [f"{name}: {note}" for note in (*remarks, other.source.note, *other.notes) if note]
        last_days[name] = f"{rows.index[rows.index < mornings[-1]][-1]:%Y-%m-%d}"
    beside = pd.DataFrame(columns, own.index)
    beside = beside if history.beside is None else beside.join(history.beside)
    return replace(history, beside=beside, beside_notes=tuple(notes), others=last_days)


def few_enough[Many: Sized](others: Many) -> Many:
    if len(others) > MAX_OTHERS:
        raise InputError(f"There are {len(others)} other series, and the limit is {MAX_OTHERS}.")
    return others


def read_other(prices: Prices, options: Options, label: str = "") -> History:
    """Cleaned like any series, and cut at `options.end`. How one file is read says nothing about another."""
    try:
        dated(other := history_of(prices, select_auxiliary_options(options), label))
    except InputError as error:
        hint = " For another market, save a clean copy first: pricelab prices FILE OPTION > clean.csv"
        raise InputError(str(error) + hint * (" --" in str(error) and "load_prices" not in str(error))) from None
    return other


def with_news(history: History) -> History:
    """For the latest forecast: less any market with no new close.

    It may have been shut, or its close may still be to come. To take that for no change would understate the risk.
    """
    if history.beside is None:
        return history
    silent = [name for name in history.others if np.isnan(history.beside[name + RANGE].iloc[-1])]
    kept = history.beside.drop(columns=[name + part for name in silent for part in (CLOSE, RETURN, RANGE, PLACE)])
    notes = (f"The latest forecast does without {one}, whose last close is of {history.others[one]}." for one in silent)
    return replace(history, beside=kept, beside_notes=(*history.beside_notes, *notes))


def dated(history: History) -> pd.DataFrame:
    if history.spacing != "daily" or not isinstance(history.prices.index, pd.DatetimeIndex):
        raise InputError(f"{history.source.title}: series are joined by date, so each needs daily prices with dates.")
    return history.trading()


def _next_trading_day(dates: pd.DatetimeIndex) -> pd.Timestamp:
    """The next day of the week on which it has lately traded. If that is a holiday, this errs on the early side."""
    lately = set(dates[-20:].day_of_week)
    return next(day for day in pd.date_range(dates[-1], periods=8)[1:] if day.day_of_week in lately)


def _known_on(
    other: pd.DataFrame, mornings: pd.DatetimeIndex, first: pd.Timestamp, name: str
) -> tuple[dict[str, np.ndarray], list[str]]:
    """For each morning: the last close, and the percent return and range since the morning before.

    They are NaN where the market has not begun or has gone stale. On its holidays, the return is zero.
    """
    days = mornings.insert(0, first)
    rows = other.index.searchsorted(days) - 1
    live = (rows >= 0) & (days - other.index[rows] <= MAX_HOLIDAY)
    if not live[1:].any():
        raise InputError(
            f"{name} runs from {other.index[0]:%Y-%m-%d} to {other.index[-1]:%Y-%m-%d}, and has none of these days."
        )
    close = np.where(live, other["close"].to_numpy()[rows], np.nan)
    growth, fresh = close[1:] / close[:-1], np.diff(rows) > 0
    returns = 100 * np.log(growth)
    bars = Bars.of(other)  # with no high and low, a range is twice the return's size
    ranges, places = (np.append(np.nan, part)[rows[1:]] for part in (2 * bars.sizes(0.5), bars.close_position))
    new = fresh & np.isfinite(returns)
    known = {CLOSE: close[1:], RETURN: returns, RANGE: np.where(new, ranges, np.nan), PLACE: np.where(new, places, 0)}
    begun, remarks = rows[1:] >= 0, []
    if not begun[0]:
        remarks.append(f"it starts on {other.index[0]:%Y-%m-%d}, so earlier days do without it.")
    if (lapsed := begun & ~live[1:]).any():
        last = other.index[rows[1:][lapsed][-1]]
        remarks.append(f"it is stale after {last:%Y-%m-%d}, and later days do without it ({lapsed.sum():,} in all).")
    if shut := int(np.sum(live[1:] & ~fresh)):
        remarks.append(f"a day with no new close, as after its holidays, counts as unchanged ({shut:,} in all).")
    return known, remarks


def markets_in(rows: pd.DataFrame) -> list[str]:
    return [column.removesuffix(RETURN) for column in rows if column.endswith(RETURN)]


def closes_only(rows: pd.DataFrame) -> pd.DataFrame:
    """As they would be if no series had a high or a low."""
    kept = rows[["close", *(name + part for name in markets_in(rows) for part in (RETURN, RANGE))]]
    for name in markets_in(rows):
        kept[name + RANGE], kept[name + PLACE] = 2 * rows[name + RETURN].abs().where(rows[name + RANGE].notna()), 0.0
    return kept
