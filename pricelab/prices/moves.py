"""Trailing measures of a series' moves, against which one row is judged."""

import numpy as np
import pandas as pd

ZERO_RETURN = 1e-7  # adjusting a price leaves this much noise in an unchanged close
_TICK_WINDOW = 250
_MAX_LISTED_RUNS = 5


def compute_row_returns(close: np.ndarray) -> np.ndarray:
    """Return one log return per row, as a fraction. The first row has zero."""
    log_close = np.log(close)
    return np.diff(log_close, prepend=log_close[0])


def compute_rolling_median(magnitudes: np.ndarray) -> np.ndarray:
    """Return the median of the 21 nonzero `magnitudes` before each row. Leading rows are back-filled."""
    nonzero = magnitudes > ZERO_RETURN
    medians = pd.Series(magnitudes[nonzero]).rolling(21, min_periods=5).median().bfill().fillna(np.inf)
    return get_previous_values(medians.to_numpy(), nonzero, np.inf)


def get_previous_values(values: np.ndarray, mask: np.ndarray, default: float) -> np.ndarray:
    """Give each row the value of the last row before it in `mask`. `values` has one element per row in `mask`."""
    previous = mask.cumsum() - mask - 1
    return values[previous.clip(min=0)] if len(values) else np.full(len(mask), default)


def is_single_tick(close: np.ndarray) -> np.ndarray:
    """Mark the rows whose price change is the smallest of the last 250 rows, and so one tick.

    With fewer than five changes to compare, only a change of at most 0.01 qualifies.
    """
    change = pd.Series(close).diff().abs()
    change = change.where(change > ZERO_RETURN * close)
    window = change.rolling(_TICK_WINDOW, min_periods=1)
    is_smallest = change <= 1.02 * window.min()
    return (is_smallest & ((window.count() >= 5) | (change <= 0.0101))).to_numpy()


def format_row(index: pd.Index, row: int) -> str:
    return f"{index[row]:%Y-%m-%d}" if isinstance(index, pd.DatetimeIndex) else f"row {index[row]}"


def describe_rows(index: pd.Index, mask: np.ndarray) -> str:
    """Count the rows in `mask`, and list the dates of the latest runs of them."""
    runs = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()
    spans = [
        format_row(index, start) + (f" to {format_row(index, stop - 1)}" if stop - start > 1 else "")
        for start, stop in runs[-_MAX_LISTED_RUNS:]
    ]
    if len(runs) > _MAX_LISTED_RUNS:
        spans.append(f"and earlier ones from {format_row(index, runs[0][0])}")
    row_count = int(mask.sum())
    return f"{row_count:,} row{'s' * (row_count > 1)} ({', '.join(spans)})"


def compute_back_adjustment(row_count: int, rows: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Return each row's multiplier when everything before each of `rows` is scaled by its factor, as for a split."""
    steps = np.ones(row_count)
    steps[rows - 1] = factors
    return steps[::-1].cumprod()[::-1]
