"""Steps in an adjusted close that its unadjusted close contradicts."""

import numpy as np
import pandas as pd

from pricelab.prices.moves import compute_back_adjustment, compute_rolling_median, compute_row_returns, describe_rows

_MIN_STEP = 0.02
_MIN_COMMON_REVERSE_SPLIT = 1.9
_MAX_DIVIDEND_MOVES = 6  # median moves: a real gain of this size can hide the fall on an ex-dividend date
_ROUNDING_NOISE_MULTIPLE = 8


def correct_adjustment_steps(prices: pd.DataFrame, unadjusted: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Replace each contradicted return of the adjusted close by the return of `unadjusted`.

    A dividend or a split moves the unadjusted close, and the adjustment factor cancels that move. A step in the
    factor that cancels no move is corrupt.

    Returns
    -------
    tuple
        The corrected `prices`, and a mask of the rows whose return was replaced.
    """
    unadjusted_returns = np.nan_to_num(compute_row_returns(unadjusted))
    log_factor = np.log(prices["close"].to_numpy() / unadjusted)
    step = np.nan_to_num(np.diff(log_factor, prepend=log_factor[0]))
    # Only a reverse split lowers the factor. Small ones are rare, so the close must cancel more of such a step.
    required_fraction = np.where((step < 0) & (step > -np.log(_MIN_COMMON_REVERSE_SPLIT)), 0.8, 0.5)
    contradicted = (abs(step) > _MIN_STEP) & (-np.sign(step) * unadjusted_returns < required_fraction * abs(step))
    if not contradicted.any():
        return prices, contradicted
    rounding_noise = pd.Series(abs(step)).rolling(21, min_periods=1, center=True).median().to_numpy()
    contradicted &= abs(step) > _ROUNDING_NOISE_MULTIPLE * rounding_noise
    contradicted &= (step < 0) | (step > _MAX_DIVIDEND_MOVES * compute_rolling_median(abs(unadjusted_returns)))
    multiplier = compute_back_adjustment(len(prices), np.flatnonzero(contradicted), np.exp(step[contradicted]))
    # Either side of a step may be the corrupt one. Keep the level that ends nearest to the unadjusted close.
    levels = np.unique(multiplier)
    last_log_factor = log_factor[np.isfinite(log_factor)][-1]
    level = levels[abs(last_log_factor - np.log(levels)).argmin()]
    return prices.mul(multiplier / level, axis=0), contradicted


def describe_adjustment_steps(index: pd.Index, corrected_dates: pd.Index) -> list[str]:
    """Return a note on the `corrected_dates` that lie in `index`, if there are any."""
    corrected = index.isin(corrected_dates)
    reason = "The unadjusted close's return is used, as it contradicts a step in the adjusted close"
    return [f"{reason}: {describe_rows(index, corrected)}."] if corrected.any() else []
