"""The predictable part of tomorrow's return: members catch up on what the others did after they closed."""

import numpy as np

from pricelab.forecasting.models.scale import past_average
from pricelab.portfolios.alignment import AlignedMembers

_SCALE_HALF_LIFE, _REGRESSION_HALF_LIFE = 20, 500
_CLIP_BOUND = 6  # in mean absolute returns
_RIDGE_PENALTY = 0.02  # on the factor, so that a member of tiny weight cannot lead the rest
_MIN_T_STATISTIC = 2.5  # a weaker lag coefficient is shrunk to zero


def predict_next_returns(aligned: AlignedMembers, weights: np.ndarray) -> np.ndarray:
    """Return, for each date, the portfolio's expected percent return on the next, from that date and earlier ones.

    Each member's standardized return is regressed on its own last one and on the factor, which is the other members'
    weighted mean. It then catches up on the factor of the day of its last close, and of any day missed since.
    """
    returns, exposures = aligned.returns[:, 1:], abs(weights) / abs(weights).sum()
    scales = past_average(abs(returns), _SCALE_HALF_LIFE)[:, 1:] + 1e-12
    residuals = (returns / scales).clip(-_CLIP_BOUND, _CLIP_BOUND)
    total, days = exposures @ residuals, np.arange(returns.shape[1])
    sample_size = np.minimum(days + 1, 2 * _REGRESSION_HALF_LIFE)
    expected = np.zeros(len(days))
    for member, (residual, traded) in enumerate(zip(residuals, aligned.traded[:, 1:], strict=True)):
        factor = total - exposures[member] * residual
        residual_lag, factor_lag = np.append(0, residual[:-1]), np.append(0, factor[:-1])
        products = np.array(
            [residual * residual, factor * factor, residual * factor, residual * residual_lag, residual * factor_lag]
        )
        residual_var, factor_var, covariance, autocovariance, lag_cov = past_average(products, _REGRESSION_HALF_LIFE)[
            :, 1:
        ]
        residual_var, factor_var = residual_var + 1e-12, factor_var + _RIDGE_PENALTY
        loading = covariance / residual_var  # the part of the factor that the member's own close already shows
        news_var = np.maximum(factor_var - loading * covariance, _RIDGE_PENALTY)
        lag_beta = (lag_cov - loading * autocovariance) / news_var
        t_squared = sample_size * lag_beta**2 * news_var / residual_var
        lag_beta *= (1 - _MIN_T_STATISTIC**2 / (t_squared + 1e-12)).clip(min=0)
        last_close = np.maximum.accumulate(days * traded)
        cumulative = factor.cumsum()
        missed = (cumulative - cumulative[last_close]).clip(-_CLIP_BOUND, _CLIP_BOUND)
        catch_up = lag_beta * (factor - loading * residual)[last_close] + (covariance / factor_var + lag_beta) * missed
        expected += weights[member] * scales[member, last_close] * catch_up * (days >= _SCALE_HALF_LIFE)
    return np.append(0, expected)
