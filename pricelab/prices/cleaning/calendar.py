"""Rows that are not trading days, and trading days that have no row."""

import numpy as np
import pandas as pd

from pricelab.prices.cleaning.state import CleaningState
from pricelab.prices.moves import ZERO_RETURN, compute_rolling_median, get_previous_values

LONG_GAP_DAYS = 14  # calendar days; exchanges close for up to twelve at New Year
_HALT_PROBABILITY = 1e-5  # a run of unchanged closes that is less probable than this is a halt
_MAX_CURVATURE = 2e-5
_ILLIQUID_RATE = 1 / 3  # a price that is unchanged this often after a move can stay unchanged for weeks
_MAX_LISTED_GAPS = 5


def drop_filled_rows(state: CleaningState) -> None:
    """Drop halts, weekends and holidays that repeat the previous row."""
    unchanged = abs(state.compute_returns()) < ZERO_RETURN
    if unchanged.all() or not unchanged[1:].any():
        return
    high, low = state.compute_log_ratio("high"), state.compute_log_ratio("low")
    has_range = high - low > ZERO_RETURN
    repeats_range = (abs(high - np.roll(high, 1)) < ZERO_RETURN) & (abs(low - np.roll(low, 1)) < ZERO_RETURN)
    repeated = unchanged & (~has_range | repeats_range)
    repeated[0] = False
    filled = repeated & _is_closed_weekday(state, repeated)
    is_open = ~filled
    filled[is_open] = _is_halted(repeated[is_open], unchanged[is_open], has_range[is_open])
    ends_in_halt = filled[-3:].all()
    state.drop_rows(filled, "Left out, as they only repeat the last close")
    if ends_in_halt:
        state.notes.append(f"There has been no trade since {state.format_row(-1)}.")


def drop_interpolated_rows(state: CleaningState) -> None:
    """Drop runs that lie on a straight line, in price or log price, in a series that was moving freely."""
    close, returns = state.prices["close"], state.compute_returns()
    middle, later = close[1:-1], returns[1:]
    in_prices, in_logs = np.diff(close, 2) / middle, np.diff(later)
    curvature = np.minimum(abs(in_prices), abs(in_logs))
    linear = np.pad((curvature < _MAX_CURVATURE) & (abs(returns[2:]) > ZERO_RETURN), 1)[: len(state)]
    in_long_run = linear & (_compute_run_lengths(linear) >= 7)
    if in_long_run.any() and in_long_run.mean() < 0.5:
        median_before_run = get_previous_values(compute_rolling_median(abs(returns))[~linear], ~linear, 0)
        interpolated = in_long_run & (median_before_run > 20 * _MAX_CURVATURE)
        state.drop_rows(interpolated, "Left out, as they lie on a straight line")


def _compute_run_lengths(mask: np.ndarray) -> np.ndarray:
    """Return, for each row in `mask`, the length of the run that contains it."""
    run_ids = (~mask).cumsum()
    return np.bincount(run_ids, mask)[run_ids]


def _is_closed_weekday(state: CleaningState, repeated: np.ndarray) -> np.ndarray:
    """Mark Saturdays, Sundays, and any other day of the week on which this market never moves."""
    if not state.has_dates:
        return np.zeros(len(state), dtype=bool)
    weekday = state.index.day_of_week.to_numpy()
    row_counts = np.bincount(weekday, minlength=7)
    repeat_rate = np.bincount(weekday, repeated, 7) / row_counts.clip(min=1)
    closed = (repeat_rate > 0.97) & (row_counts > 10) & (repeat_rate[row_counts > 10].min(initial=1) < 0.5)
    return closed[weekday] | (weekday > 4)


def _is_halted(repeated: np.ndarray, unchanged: np.ndarray, has_range: np.ndarray) -> np.ndarray:
    """Judge each run by the rows after the last 50 moves, so that a halt's own length has no influence."""
    moved = ~unchanged

    def compute_recent_rate(mask: np.ndarray) -> np.ndarray:
        samples = pd.Series(mask[moved], dtype=float)
        rates = samples.rolling(50, min_periods=min(50, len(samples))).mean().bfill()
        return get_previous_values(rates.to_numpy(), moved, 1)

    unchanged_rate = compute_recent_rate(np.append(unchanged[1:], False))
    run_length = _compute_run_lengths(repeated)
    improbable = unchanged_rate.clip(min=0.015) ** run_length < _HALT_PROBABILITY
    # Where trading days have a high and a low, one row without them is evidence. A copy of the previous range
    # is evidence only where ticks are so fine that nothing else leaves the close unchanged.
    has_fine_ticks = compute_recent_rate(np.append((unchanged & ~repeated)[1:], False)) == 0
    range_is_evidence = np.where(has_range, has_fine_ticks, (unchanged_rate < _ILLIQUID_RATE / 2) | (run_length > 2))
    range_is_evidence &= compute_recent_rate(has_range) > 0.8
    return repeated & (unchanged_rate < _ILLIQUID_RATE) & (improbable | range_is_evidence)


def rescale_gaps(state: CleaningState) -> None:
    """Replace the return across each gap by a one-day equivalent, and record the realized return.

    The equivalent is the return over the square root of the gap's weekdays. A gain is also capped at the median
    move, so only a loss can raise the next forecasts.
    """
    if not state.has_dates:
        return
    dates = state.index.to_numpy().astype("M8[D]")
    day_counts = np.diff(dates, prepend=dates[:1]).astype(int)
    weekly = np.pad(day_counts >= 6, 2)
    three_weekly = weekly[:-2] & weekly[1:-1] & weekly[2:]  # weekly rows among daily ones
    is_gap = (day_counts > LONG_GAP_DAYS) | three_weekly[:-2] | three_weekly[1:-1] | three_weekly[2:]
    if not is_gap.any():
        return
    rows, returns = np.flatnonzero(is_gap), state.compute_returns()
    median_move = compute_rolling_median(np.where(is_gap, 0, abs(returns)))[rows]
    weekday_counts = np.busday_count(dates[rows - 1], dates[rows])
    equivalent = np.minimum(returns[rows] / np.sqrt(weekday_counts), median_move)
    spans = [
        f"{state.format_row(row - 1)} to {state.format_row(row)}: {np.expm1(returns[row]):+z.1%}"
        for row in rows[-_MAX_LISTED_GAPS:].tolist()
    ]
    if len(rows) > _MAX_LISTED_GAPS:
        spans.append(f"and earlier ones from {state.format_row(int(rows[0]) - 1)}")
    state.notes.append(f"Not a one-day return: {len(rows):,} gap{'s' * (len(rows) > 1)} ({', '.join(spans)}).")
    state.gap_returns = pd.Series(returns[rows], state.index[rows])
    state.rescale_before(rows, np.exp(returns[rows] - equivalent))
