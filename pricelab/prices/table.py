"""The columns of a file or a frame as one table of prices: adjusted, one row a day, oldest first."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.options import Options
from pricelab.prices import splits
from pricelab.prices.adjustment import correct_adjustment_steps
from pricelab.prices.columns import Columns
from pricelab.prices.faults import Faults
from pricelab.prices.numbers import Cells, parse_signed_numbers, read_numbers
from pricelab.prices.portfolio_columns import PORTFOLIO_COLUMNS
from pricelab.prices.volumes import VolumeEvidence, find_volume_evidence, parse_volumes

_NO_DATE = np.datetime64("NaT", "D")


@dataclass(frozen=True)
class RawTable:
    """Rows whose dates are read, and whose other cells are not yet."""

    columns: Columns
    column: Callable[[int], Cells]
    row: Callable[[int], list[str]]
    lines: list[int]
    dates: np.ndarray | None  # NaT where a date is bad; an array of prices has none
    mark: str


@dataclass(frozen=True, eq=False)
class PriceTable:
    """Every price of a source, oldest first, and what was done to get it."""

    prices: pd.DataFrame
    column: str
    adjusted: bool  # the price is from an adjusted close
    lists_splits: bool
    splits: dict[pd.Timestamp, float]
    dropped_dates: np.ndarray  # of each row with no price or a repeated date; NaT where the row has no date
    volume_evidence: VolumeEvidence | None  # None if the source has no volumes
    corrected_dates: pd.Index  # where the unadjusted close contradicted the adjusted close
    portfolio_columns: pd.DataFrame | None  # if the source is a saved portfolio


def price_table(raw: RawTable, faults: Faults, options: Options) -> PriceTable:
    columns, lines = raw.columns, np.array(raw.lines)
    index = pd.RangeIndex(len(lines)) if raw.dates is None else pd.Index(raw.dates.astype("M8[us]"), name="date")
    day = _numbers(raw, faults)
    portfolio_columns = {
        kind: parse_signed_numbers(raw.column(columns.at[kind]), raw.lines, raw.mark, faults)
        for kind in PORTFOLIO_COLUMNS
        if kind in columns.at
    }
    listed = splits.listed_splits(raw.column(columns.at["splits"]) if "splits" in columns.at else [], raw.lines, faults)
    good = ~np.isnan(day[columns.price]) & ~np.isin(lines, list(faults.found)) & index.notna()
    good = _one_price_a_day(raw, index, day[columns.price], good, faults)
    if raw.dates is None or not good.any():
        faults.refuse()
    else:
        faults.refuse_between(options.start, options.end, lines[index.notna()], raw.dates[index.notna()])
    if not good.any():
        raise InputError(f"the column {columns.price_name!r} holds no price.")
    day = {kind: values[good] for kind, values in day.items()}
    close, divisor = day.pop(columns.price), day.pop("divisor", None)
    unadjusted = {"unadjusted": day["close"]} if "close" in day else {}
    prices = pd.DataFrame({"close": close} | unadjusted | _open_high_low(columns, day, close), index[good])
    if divisor is not None:
        prices = prices.div(pd.Series(divisor, prices.index).ffill().bfill().fillna(1).to_numpy(), axis=0)
    for kind, values in portfolio_columns.items():
        prices[kind] = values[good]
    if "volume" in columns.at and raw.dates is not None:
        prices["volume"] = parse_volumes(raw.column(columns.at["volume"]), raw.mark)[good]
    prices = prices.sort_index() if prices.index.is_unique else prices.groupby(level=0).first()
    volumes = prices.pop("volume").to_numpy() if "volume" in prices else None
    model_columns, prices = prices[list(portfolio_columns)], prices.drop(columns=list(portfolio_columns))
    corrected = np.zeros(len(prices), dtype=bool)
    if unadjusted:
        unadjusted_close = prices.pop("unadjusted").to_numpy()
        prices, corrected = correct_adjustment_steps(prices, unadjusted_close)
    found = splits.unadjusted({index[row]: size for row, size in (listed or {}).items()}, prices["close"])
    found |= splits.given_splits(options.split, prices["close"])
    dropped = ~good
    dropped[good] = index[good].duplicated()
    return PriceTable(
        prices=splits.adjusted(prices, found),
        column=columns.price_name,
        adjusted=columns.price == "adjusted",
        lists_splits=listed is not None or divisor is not None,
        splits=found,
        dropped_dates=np.full(dropped.sum(), _NO_DATE) if raw.dates is None else raw.dates[dropped],
        volume_evidence=None if volumes is None else find_volume_evidence(prices["close"], volumes),
        corrected_dates=prices.index[corrected],
        portfolio_columns=model_columns if portfolio_columns else None,
    )


def _numbers(raw: RawTable, faults: Faults) -> dict[str, np.ndarray]:
    columns, others, day = raw.columns, Faults(), dict[str, np.ndarray]()
    for kind in ("close", "open", "high", "low", "divisor" if columns.price == "close" else "adjusted"):
        if kind in columns.at:
            cells, own = raw.column(columns.at[kind]), faults if kind == columns.price else others
            day[kind] = read_numbers(cells, raw.lines, raw.mark, own, columns.is_flagged(kind))
    if others.found:  # a row with no price may hold anything, such as "0.24 Dividend"
        for line in others.found.keys() & set(np.array(raw.lines)[day[columns.price] > 0].tolist()):
            faults.add(line, others.found[line])
    return day


def _open_high_low(columns: Columns, day: dict[str, np.ndarray], close: np.ndarray) -> dict[str, np.ndarray]:
    """Scaled like the close, and left out where they cannot belong with it."""
    traded = day.pop("close", close)
    if columns.guessed:
        _check_guess(day, traded, close)
    ratios = {kind: values / traded for kind, values in day.items()}
    ratios = {kind: ratio for kind, ratio in ratios.items() if np.isfinite(ratio).any()}
    if not ratios:
        return {}
    off, no_factor = min(abs(np.log(np.nanmedian(ratio))) for ratio in ratios.values()), "close" not in columns.at
    if off > 1 and not no_factor:
        raise InputError(
            f"the column {columns.price_name!r} is nowhere near the open, high and low, so it is not the price. "
            "Choose one with --column, or name them all with --names."
        )
    outside = np.mean((ratios.get("low", 0 * close) > 1.001) | (ratios.get("high", 1 + 0 * close) < 0.999))
    if off > 0.25 or outside > (0.1 if no_factor else 0.5) or (no_factor and "low" not in ratios):
        return {}  # the close is adjusted and they are not, with no plain close to give the factor
    if "open" in ratios:  # an open far from the closes on both sides of it is a misprint
        opens, closes = np.log(ratios["open"] * close), np.log(close)
        distances = [abs(opens - np.roll(closes, by)) for by in (-1, 0, 1)]
        ratios["open"][np.fmin.reduce(distances) > np.log(splits.JUMP_FACTOR)] = np.nan
    factor = close / traded
    return {kind: np.where(np.isnan(ratio), np.nan, day[kind] * factor) for kind, ratio in ratios.items()}


def _check_guess(day: dict[str, np.ndarray], traded: np.ndarray, last_column: np.ndarray) -> None:
    within = (day["low"] <= np.fmin(day["open"], traded)) & (np.fmax(day["open"], traded) <= day["high"])
    steps = np.diff(np.log(last_column))
    swings_like_volume = len(traded) > 2 and np.median(abs(steps)) > 0.08
    if swings_like_volume or within.sum() < 0.9 * np.isfinite(day["low"] + day["high"] + traded).sum():
        raise InputError(
            "the file has no header, and its seven columns do not fit date, open, high, low, close, "
            "volume, adjusted close. Say what they hold with --names."
        )


def _one_price_a_day(raw: RawTable, index: pd.Index, close: np.ndarray, good: np.ndarray, faults: Faults) -> np.ndarray:
    """The good rows, less those of any date whose rows disagree."""
    if index[good].is_unique:
        return good
    rows = pd.DataFrame({"close": close, "row": np.arange(len(close))}, index)[good]
    by_day = rows["close"].groupby(level=0)
    clashing = by_day.max() > by_day.min() * (1 + 1e-9)
    rows = rows[rows.index.isin(clashing.index[clashing])].sort_index(kind="stable")
    positions, starts = rows["row"].tolist(), np.flatnonzero(~rows.index.duplicated()).tolist()
    for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
        at = positions[start:stop]
        day = np.datetime_as_string(raw.dates[at[0]], "D") if raw.dates is not None else ""
        if not start and clashing.mean() > 0.5 and len({_time_in(raw.row(i)) for i in at} - {""}) > 1:
            raise InputError(f"these are intraday prices ({len(at)} rows on {day}); pricelab needs one row a day.")
        values = " and ".join(f"{close[i]:g} on {faults.place} {raw.lines[i]}" for i in at[:4])
        faults.add(raw.lines[at[0]], f": {day} has more than one price, {values}. Delete the wrong row.")
    return good & ~index.isin(rows.index)


def _time_in(cells: list[str]) -> str:
    return " ".join(time for cell in cells for time in re.findall(r"\d:\d\d|^\d{6}$|^\d{10,19}$", cell)[:1])
