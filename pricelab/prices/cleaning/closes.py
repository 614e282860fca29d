"""Closes that the evidence contradicts, and jumps that the user must confirm.

Dropping a real move understates risk, so below a factor of 1.8 the size of a move alone is never evidence.
"""

from itertools import pairwise

import numpy as np
import pandas as pd

from pricelab.prices.cleaning.state import CleaningState
from pricelab.prices.moves import ZERO_RETURN, compute_rolling_median, is_single_tick
from pricelab.prices.splits import LOG_JUMP, RECENT_ROWS, describe_jumps

_RECENT_CLOSE_ROWS = 5
_MAX_SPIKE_ROWS, _MIN_SPIKE = 5, 0.04
_LOG_UNIT, _MAX_UNIT_ERROR = np.log(100), 0.25


def correct_unit_changes(state: CleaningState) -> None:
    """Rescale pounds among pence, or cents among dollars, to the unit of the last price.

    A step of 100 that a later one reverses is always corrected. A lasting step can be real, so `keep_jumps`
    retains it, and a recent fall needs the user's confirmation.
    """
    returns = state.compute_returns()
    unit_error = abs(abs(returns) - _LOG_UNIT)
    is_step = unit_error < _MAX_UNIT_ERROR
    if not is_step.any():
        return
    corrected = np.zeros(len(state), dtype=bool)
    for first, second in pairwise(np.flatnonzero(is_step).tolist()):
        if not corrected[first] and returns[first] * returns[second] < 0:
            corrected[[first, second]] = True
    if not state.keep_jumps:
        lasting = is_step & ~corrected
        unconfirmed = lasting & (returns < 0) & (state.ages < RECENT_ROWS)
        is_exact = unit_error < np.maximum(6 * compute_rolling_median(abs(returns)), 0.03)
        corrected |= lasting & ~unconfirmed & ((returns > 0) | (is_exact & ~_is_intraday_move(state)))
        for row in np.flatnonzero(unconfirmed).tolist():
            date = state.format_row(row)
            state.validation_errors.append(
                f"the price falls by {-np.expm1(returns[row]):.1%} on {date}. For a change of unit, such as pence "
                f"to pounds, give --split {date}:100; for a real collapse, --keep-jumps."
            )
    state.add_note(corrected, "Corrected as a change of unit by a factor of 100")
    state.rescale_before(np.flatnonzero(corrected), 100.0 ** np.sign(returns[corrected]))


def _is_intraday_move(state: CleaningState) -> np.ndarray:
    """Mark the rows whose open, or else whose range, shows that most of the move happened within the session."""
    returns = state.compute_returns()
    high, low, overnight = (state.compute_log_ratio(column) + returns for column in ("high", "low", "open"))
    range_gap = np.where(high > low, low.clip(min=0) + high.clip(max=0), np.nan)
    untraded = np.where(np.isnan(overnight) | np.isnan(range_gap), range_gap, overnight) * np.sign(returns)
    return untraded < abs(returns) / 2


def drop_outlying_closes(state: CleaningState) -> None:
    """Drop a close far outside its own high and low, where those lie near the previous close."""
    high, low = state.compute_log_ratio("high"), state.compute_log_ratio("low")
    excess = np.where(high >= low, np.maximum(low, -high), 0)
    if not (excess > 0.005).any():
        return
    returns = state.compute_returns()
    move, range_gap = abs(returns), np.maximum(low + returns, -high - returns)
    median_move = compute_rolling_median(move)
    outlying = (excess > np.maximum(2 * median_move, 0.005)) & (move > 3 * median_move) & (move > 2 * range_gap)
    for row in np.flatnonzero(outlying & (state.ages < _RECENT_CLOSE_ROWS)).tolist():
        close, row_low, row_high = (state.prices[column][row] for column in ("close", "low", "high"))
        state.validation_errors.append(
            f"the close on {state.format_row(row)}, {close:g}, is far outside that day's low and high, "
            f"{row_low:g} to {row_high:g}. Correct that row, or stop before it with --end."
        )
    state.drop_rows(outlying, "Left out, as the close is far outside the day's high and low")


def drop_spikes(state: CleaningState) -> None:
    """Drop the rows of a move that reverses, if it is an overnight jump on ordinary volume or they show no trading."""
    returns = state.compute_returns()
    move = abs(returns)
    if state.keep_jumps or move.max() < _MIN_SPIKE:
        return
    is_large = (move >= np.maximum(4 * compute_rolling_median(move), _MIN_SPIKE)) | (move >= LOG_JUMP)
    contradictory = _is_contradictory(state)
    if not (is_large & (contradictory | (move >= LOG_JUMP))).any():
        return
    is_large &= ~is_single_tick(state.prices["close"])
    is_jump = is_large & (move >= LOG_JUMP) & ~_is_intraday_move(state)
    if state.volume_evidence:
        is_jump &= ~state.index.isin(state.volume_evidence.surge_dates)
    spike = np.zeros(len(state), dtype=bool)
    for start in np.flatnonzero(is_jump | (is_large & contradictory)).tolist():
        if spike[start - 1]:  # this move ends the previous spike
            continue
        for stop in range(start + 1, min(start + 1 + _MAX_SPIKE_ROWS, len(state))):
            if abs(returns[start : stop + 1].sum()) < max(move[start], move[stop]) / 3:
                spike[start:stop] = is_jump[start] or contradictory[start:stop].all()
                break
            if move[stop] > move[start] / 2:
                break
    state.drop_rows(spike, "Left out as a spike that reverses (--keep-jumps keeps it)")


def _is_contradictory(state: CleaningState) -> np.ndarray:
    """Mark rows whose close is outside their range, or that show no trading in a series whose rows do.

    A limit move has no range but is real. It is recognized by its volume or, if the source has no volumes, by a
    second limit move on the next row.
    """
    high, low = state.compute_log_ratio("high"), state.compute_log_ratio("low")
    has_range = high - low > ZERO_RETURN
    outside_range = has_range & (np.maximum(low, -high) > 0.005)
    if state.volume_evidence:
        return outside_range | (~has_range & state.index.isin(state.volume_evidence.zero_dates))
    range_rate = pd.Series(has_range).rolling(50, min_periods=10).mean().shift().to_numpy()
    moves_without_range = ~has_range & (abs(state.compute_returns()) >= _MIN_SPIKE)
    return outside_range | (~has_range & (range_rate > 0.9) & ~np.append(moves_without_range[1:], False))


def validate_jumps(state: CleaningState) -> None:
    """Require confirmation of recent jumps, and note the very large moves that are taken as real."""
    returns, ages = state.compute_returns(), state.ages
    move = abs(returns)
    is_jump = move >= LOG_JUMP
    unconfirmed = is_jump & (ages < RECENT_ROWS) & (not state.keep_jumps)
    if unconfirmed.any():
        unconfirmed &= ~is_single_tick(state.prices["close"])
        # `correct_unit_changes` has reported the falls near a factor of 100.
        unreported = np.flatnonzero(unconfirmed & (abs(returns + _LOG_UNIT) >= _MAX_UNIT_ERROR)).tolist()
        if factors := {state.format_row(row): np.exp(returns[row]) for row in unreported}:
            state.validation_errors.append(describe_jumps(factors))
    is_large = ((ages < 20) & (move > 0.05)) | ((ages < RECENT_ROWS) & (move > 0.2))
    if is_large.any():
        is_jump |= is_large & (move > 8 * compute_rolling_median(move))
    state.add_note(is_jump & ~unconfirmed, "Taken as real, though the move is very large")
