"""Overnight jumps that may be splits, and the adjustment for those that are."""

import re

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.options import iso_date
from pricelab.prices.faults import Faults
from pricelab.prices.moves import compute_rolling_median, compute_row_returns, is_single_tick
from pricelab.prices.numbers import Cells, is_missing

JUMP_FACTOR = 1.8
LOG_JUMP = np.log(JUMP_FACTOR) - 1e-12  # a factor of exactly 1.8 is a jump
RECENT_ROWS = 250  # a jump this recent still weighs on the forecast, and lies in the simulation's year
_MAX_MEDIAN_MOVE = 0.035  # in a more volatile series, a fall by a third is a plausible real move
# Below this, an ordinary fall on the day of a split that is already adjusted could pass for the split.
_LEAST_LISTED = 1.2
_DAYS_OFF = 5  # sites list a split on its record date, its pay date or the first day at the new price


def find_suspected_splits(prices: pd.DataFrame) -> pd.DatetimeIndex:
    """Return the dates with a change by a factor of 1.8 or more, or one that resembles a 3-for-2 split.

    The resemblance is within 1%. In the last 250 rows it is within five median moves, at the close or at the open,
    because the price also moves on the day of a split. A change of one tick is never a split.
    """
    close = prices["close"].to_numpy()
    returns = compute_row_returns(close)
    if abs(returns).max() < np.log(_LEAST_LISTED):
        return prices.index[:0]
    overnight = returns + np.log(prices["open"].to_numpy() / close) if "open" in prices else returns
    close_error, open_error = abs(returns + np.log(1.5)), abs(overnight + np.log(1.5))
    median_move = compute_rolling_median(abs(returns))
    tolerance = np.where(median_move < _MAX_MEDIAN_MOVE, 5 * median_move, 0).clip(min=0.02)
    is_recent = np.arange(len(close))[::-1] < RECENT_ROWS
    resembles_split = (close_error <= 0.01) | (is_recent & (np.fmin(close_error, open_error) <= tolerance))
    is_jump = abs(returns) >= LOG_JUMP
    return prices.index[(is_jump | resembles_split) & ~is_single_tick(close)]


def reject_suspected_splits(prices: pd.DataFrame) -> None:
    if len(dates := find_suspected_splits(prices)):
        factors = prices["close"] / prices["close"].shift()
        raise InputError(describe_jumps({f"{date:%Y-%m-%d}": factors[date] for date in dates}))


def describe_jumps(factors: dict[str, float]) -> str:
    jumps = ", ".join(f"{day} (times {factor:.3g})" for day, factor in factors.items())
    return (
        f"the price jumps overnight on {jumps}. That may be a split or a real move. For a split, give "
        f"--split {next(iter(factors))}:RATIO (2 for 2-for-1); to take jumps as real, --keep-jumps."
    )


def _ratio(text: str) -> float:
    """New shares for each old one, from `4`, `3/2`, `3:2` or `3-for-2`. NaN if the text is none of these."""
    found = re.fullmatch(r"(\d*\.?\d+)(?:[ -]*(?:/|:|for)[ -]*(\d*\.?\d+))?", text.strip().lower().replace(",", "."))
    new, old = (float(found[1]), float(found[2] or 1)) if found else (0, 0)
    return new / old if new and old else np.nan


def _fall(close: pd.Series, at: int) -> float:
    return float(np.log(close.iloc[at - 1] / close.iloc[at]))


def given_splits(options: tuple[str, ...], close: pd.Series) -> dict[pd.Timestamp, float]:
    splits = {}
    for option in options:
        date, _, text = option.partition(":")
        if np.isnan(size := _ratio(text)):
            raise InputError(f"--split needs DATE:RATIO, as in 2020-08-31:4, not {option!r}.")
        if (day := pd.Timestamp(iso_date(date, "split"))) not in close.index[1:]:
            raise InputError(f"--split {option}: the file has no price on that day with one before it.")
        fall = _fall(close, close.index.get_loc(day))
        if abs(fall - np.log(size)) > max(abs(fall), np.log(_LEAST_LISTED) - 1e-9):
            raise InputError(
                f"--split {option} would make a jump: that day the price changes by a factor of {np.exp(-fall):.3g}."
            )
        splits[day] = size
    return splits


def listed_splits(cells: Cells, lines: list[int], faults: Faults) -> dict[int, float] | None:
    """The ratio on each row that lists one. None for a column that is blank, and so vouches for nothing."""
    texts = [str(cell) for cell in cells]
    blank = {text for text in set(texts) if is_missing(text)}
    none = blank | {text for text in set(texts) if re.fullmatch(r"\s*0*[.,]?0*\s*|\s*1([.,]0*)?\s*", text)}
    sizes = {row: _ratio(text) for row, text in enumerate(texts) if text not in none}
    for row, size in sizes.items():
        if np.isnan(size):
            faults.add(lines[row], f": the split {texts[row]!r} is not a ratio such as 4 or 3:2.")
    return None if blank == set(texts) else sizes


def unadjusted(listed: dict[pd.Timestamp, float], close: pd.Series) -> dict[pd.Timestamp, float]:
    """Those listed splits that the prices still show as a jump. Sites write 4-for-1 as 4:1 or as 1:4."""
    splits = {}
    for date, factor in listed.items():
        size = abs(np.log(factor))
        if pd.isna(date) or not size >= np.log(_LEAST_LISTED) - 1e-9:
            continue
        listed_at = close.index.searchsorted(date)
        for off in sorted(range(-_DAYS_OFF, _DAYS_OFF + 1), key=abs):
            at = listed_at + off
            # Away from the listed day, an ordinary move must not pass for a small split.
            if 0 < at < len(close) and abs(abs(_fall(close, at)) - size) < size / (6 if off else 3):
                splits[close.index[at]] = max(factor, 1 / factor) if _fall(close, at) > 0 else min(factor, 1 / factor)
                break
    return splits


def adjusted(prices: pd.DataFrame, splits: dict[pd.Timestamp, float]) -> pd.DataFrame:
    if not splits:
        return prices
    factor = np.ones(len(prices))
    for date, size in splits.items():
        factor[prices.index < date] *= size
    return prices.div(factor, axis=0)
