"""The members' volatilities and correlations: the portfolio's range, the effect of holidays, and risk contributions.

No members-by-members matrix is formed. With standardized returns u, the variance of exposures x is a weighted mean
of (x . u)^2 over past days, which takes time in proportion to members times days.
"""

import numpy as np
from scipy.signal import lfilter

from pricelab.forecasting.models.scale import past_average
from pricelab.portfolios.alignment import AlignedMembers
from pricelab.prices.portfolio_columns import MEMBERS_RANGE, NEXT_DAY_SCALE, TRADED_SHARE

_CORRELATION_HALF_LIFE, _STANDARDIZATION_HALF_LIFE = 60, 20
_CORRELATION_WINDOW = 10 * _CORRELATION_HALF_LIFE  # older days have under a thousandth of the weight
_VOLATILITY_HALF_LIVES = (3, 10, 60)
_MULTI_DAY_HALF_LIFE, _MAX_SUMMED_DAYS = 250, 10
_CATCH_UP_VARIANCE = 0.4  # of an ordinary day's, for each day that a member has missed
_MAX_MISSED_DAYS = 10
_BLOCK_DAYS = 200


def compute_model_columns(aligned: AlignedMembers, weights: np.ndarray) -> dict[str, np.ndarray]:
    """Return the columns that a portfolio has in place of a high and a low. Each row uses no later day."""
    traded = aligned.traded[:, 1:]
    typical = _compute_typical_magnitudes(aligned, _STANDARDIZATION_HALF_LIFE)
    traded_share = _divide(abs(weights) @ (typical * traded), abs(weights) @ typical, 1)
    residuals, norms = _standardize_returns(aligned)
    loadings = weights[:, None] / norms
    del norms
    variance = _compute_variances(loadings * _fill_closed_days(aligned, weights), residuals)
    typical *= loadings
    missed_days = _count_missed_days(traded, traded_share)
    catch_up = np.zeros(len(variance))
    if missed_days.any():
        pending = _compute_variances(typical * np.sqrt(missed_days), residuals)
        catch_up = _CATCH_UP_VARIANCE * _divide(pending, _compute_variances(typical, residuals), 0)
    columns = {MEMBERS_RANGE: 2 * np.sqrt(variance), TRADED_SHARE: traded_share, NEXT_DAY_SCALE: np.sqrt(1 + catch_up)}
    return {name: np.append(0, values) for name, values in columns.items()}


def compute_contributions(aligned: AlignedMembers, weights: np.ndarray, horizon: int) -> np.ndarray:
    """Return each member's Euler contribution to the expected shortfall over `horizon` days, in percent.

    Under an elliptical distribution, it equals the member's share of the variance. The correlations are those of
    returns summed over the horizon, up to ten days, which allows for markets that close at different hours.
    """
    summed_days = min(horizon, _MAX_SUMMED_DAYS)
    half_life = _CORRELATION_HALF_LIFE if horizon == 1 else _MULTI_DAY_HALF_LIFE
    recent = slice(-10 * half_life, None)
    residuals = lfilter(np.ones(summed_days), [1], _standardize_returns(aligned)[0][:, recent])
    residuals *= np.sqrt(_compute_decay_weights(residuals.shape[1], half_life))
    residuals /= np.linalg.norm(residuals, axis=1, keepdims=True) + 1e-12
    exposures = weights * _forecast_volatilities(aligned, weights, horizon)
    contributions = exposures * (residuals @ (exposures @ residuals))
    if contributions.sum() <= 1e-12 * (exposures @ exposures):  # a perfect hedge has no risk to attribute
        contributions = abs(weights)
    return 100 * contributions / contributions.sum()


def _forecast_volatilities(aligned: AlignedMembers, weights: np.ndarray, horizon: int) -> np.ndarray:
    """Return each member's expected absolute daily return. A longer horizon looks further back."""
    magnitudes, day_count = _fill_closed_days(aligned, weights), len(aligned.dates) - 1
    decay = np.mean([_compute_decay_weights(day_count, days + (horizon - 1) / 2) for days in _VOLATILITY_HALF_LIVES], 0)
    long_run = _compute_decay_weights(day_count, _MULTI_DAY_HALF_LIFE)
    calibration = _divide(abs(aligned.returns[:, 1:]) @ long_run, aligned.magnitudes[:, 1:] @ long_run, 1)
    return calibration * (magnitudes @ decay)


def _compute_decay_weights(day_count: int, half_life: float) -> np.ndarray:
    weights = np.exp2(np.arange(1 - day_count, 1) / half_life)
    return weights / weights.sum()


def _divide(numerator: np.ndarray, denominator: np.ndarray, default: float) -> np.ndarray:
    return np.divide(numerator, denominator, out=np.full(numerator.shape, float(default)), where=denominator > 1e-200)


def _compute_typical_magnitudes(aligned: AlignedMembers, half_life: float) -> np.ndarray:
    """Return the EWMA of each member's magnitudes over the days on which it traded, up to and including each day."""
    traded = aligned.traded[:, 1:]
    total = past_average(aligned.magnitudes[:, 1:] * traded, half_life)[:, 1:]
    return _divide(total, past_average(traded, half_life)[:, 1:], 0)


def _fill_closed_days(aligned: AlignedMembers, weights: np.ndarray) -> np.ndarray:
    """A closed market is not a calm one: it gets its recent magnitude, moved toward the open members' intensity."""
    magnitudes, traded = aligned.magnitudes[:, 1:], aligned.traded[:, 1:]
    if traded.all():
        return magnitudes
    recent = _compute_typical_magnitudes(aligned, 5)
    intensity = _divide(abs(weights) @ (magnitudes * traded), abs(weights) @ (recent * traded), 1)
    return np.where(traded, magnitudes, recent * np.sqrt(intensity))


def _count_missed_days(traded: np.ndarray, traded_share: np.ndarray) -> np.ndarray:
    """Return the days since each member last traded. A day counts by the share of the portfolio that traded on it."""
    elapsed = traded_share.cumsum()
    return (elapsed - np.maximum.accumulate(traded * elapsed, axis=1)).clip(max=_MAX_MISSED_DAYS)


def _standardize_returns(aligned: AlignedMembers) -> tuple[np.ndarray, np.ndarray]:
    """Return the returns over their recent size, and the running root mean square of those."""
    returns = aligned.returns[:, 1:]
    residuals = returns / (past_average(abs(returns), _STANDARDIZATION_HALF_LIFE)[:, 1:] + 1e-12)
    mean_square = past_average(residuals**2, _CORRELATION_HALF_LIFE)[:, 1:]
    return residuals, np.sqrt(mean_square) + 1e-12


def _compute_variances(exposures: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """For each day t, return the EWMA over days s <= t of (exposures[:, t] . residuals[:, s])^2."""
    variances = np.empty(day_count := residuals.shape[1])
    for start in range(0, day_count, _BLOCK_DAYS):
        stop, oldest = min(start + _BLOCK_DAYS, day_count), max(start - _CORRELATION_WINDOW, 0)
        ages = np.subtract.outer(np.arange(start, stop), np.arange(oldest, stop))
        decay = np.exp2(-ages / _CORRELATION_HALF_LIFE) * ((ages >= 0) & (ages <= _CORRELATION_WINDOW))
        products = exposures[:, start:stop].T @ residuals[:, oldest:stop]
        variances[start:stop] = (decay * products**2).sum(axis=1) / decay.sum(axis=1)
    return variances
