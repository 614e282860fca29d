"""Highs, lows and opens that would mislead a model."""

import numpy as np
import pandas as pd

from pricelab.prices.cleaning.state import CleaningState
from pricelab.prices.moves import ZERO_RETURN, compute_rolling_median, get_previous_values

# In median daily ranges. Real days exceed the threshold a few times in 10,000.
_WINSORIZE_THRESHOLD, _WINSORIZE_BOUND = 3.5, 2


def clear_leaking_ranges(state: CleaningState) -> None:
    """Clear ranges that contain the next close more often than the previous one.

    Yahoo takes a currency's close at the start of its row's range, which therefore shows the next day's move.
    """
    high, low, returns = state.compute_log_ratio("high"), state.compute_log_ratio("low"), state.compute_returns()
    has_range = high - low > ZERO_RETURN
    if not has_range.any():
        return
    contains_previous = (low <= -returns) & (-returns <= high)
    in_previous_range = (np.roll(low, 1) <= returns) & (returns <= np.roll(high, 1))
    near_open = abs(state.compute_log_ratio("open")) < (high - low) / 10

    def compute_rate(values: np.ndarray, window: int) -> np.ndarray:
        rates = pd.Series(values[has_range], dtype=float).rolling(window, min_periods=20).mean()
        return get_previous_values(rates.bfill().to_numpy(), has_range, np.nan)

    closes_at_open = compute_rate(near_open, 30) > 0.6
    closes_at_open &= compute_rate(in_previous_range, 30) > compute_rate(contains_previous, 30)
    leaking = has_range & (closes_at_open | (compute_rate(1.0 * in_previous_range - contains_previous, 100) > 0.25))
    state.clear_values(leaking, ("high", "low"), "High and low not used, as the close was taken before them")


def clear_inconsistent_ranges(state: CleaningState) -> None:
    """Clear a range that does not contain its close."""
    if {"high", "low"} <= state.prices.keys():
        high, low = state.compute_log_ratio("high"), state.compute_log_ratio("low")
        inconsistent = (high < -0.001) | (low > 0.001) | (high < low)
        state.clear_values(inconsistent, ("high", "low"), "High and low not used, as they do not hold the close")


def winsorize_ranges(state: CleaningState) -> None:
    """Clip a high or low that lies far beyond both closes. A bad tick and a flash crash cannot be told apart."""
    if not {"high", "low"} <= state.prices.keys():
        return
    high, low, returns = state.compute_log_ratio("high"), state.compute_log_ratio("low"), state.compute_returns()
    upper_close, lower_close = (-returns).clip(min=0), (-returns).clip(max=0)
    true_range = np.fmax(high, upper_close) - np.fmin(low, lower_close)
    median_range = compute_rolling_median(np.where(high > low, true_range, abs(returns)))
    scale = np.maximum(median_range, abs(returns) / 2)
    too_high, too_low = (excess > _WINSORIZE_THRESHOLD * scale for excess in (high - upper_close, lower_close - low))
    state.add_note(too_high | too_low, "Winsorized, as the high or low is far from the closes")
    for column, mask, bound in (
        ("high", too_high, upper_close + _WINSORIZE_BOUND * scale),
        ("low", too_low, lower_close - _WINSORIZE_BOUND * scale),
    ):
        state.prices[column][mask] = state.prices["close"][mask] * np.exp(bound[mask])


def clear_outlying_opens(state: CleaningState) -> None:
    """Clear an open far outside the closes on either side of it. The simulation study reads opens."""
    opens, returns = state.compute_log_ratio("open"), state.compute_returns()
    distance = np.maximum(opens - (-returns).clip(min=0), (-returns).clip(max=0) - opens)
    if (distance > 0.05).any():
        outlying = distance > np.maximum(12 * compute_rolling_median(abs(returns)), 0.05)
        state.clear_values(outlying, ("open",), "Open not used, as it is far from the closes")
