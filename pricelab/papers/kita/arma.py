"""AR, MA and ARMA by conditional sum of squares, over a whole grid of orders.

r[t] = c + sum a[i] r[t-i] + e[t] + sum b[j] e[t-j]. Every order is fitted on the same days, those after
the first `hold_back`, with earlier errors taken as zero. statsmodels' exact likelihood takes minutes here.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dposv
from scipy.signal import lfilter

from pricelab.errors import InputError
from pricelab.options import MAX_LAGS
from pricelab.prices.returns import finite_series, lagged

_MAX_STEPS = 40
_SMALL_GAIN = 0.01  # in N ln(variance), where one more parameter costs 2
_PATIENCE = 30  # steps, at its present pace, in which a second start must be able to overtake the first
_ONE = np.ones(1)


@dataclass(frozen=True, eq=False)
class Arma:
    constant: float
    ar: np.ndarray
    ma: np.ndarray
    hold_back: int
    variance: float
    days: int
    converged: bool = True

    @property
    def order(self) -> list[int]:
        return [len(terms) for terms in (self.ar, self.ma) if len(terms)]

    @property
    def aic(self) -> float:
        return float(np.log(self.variance) + 2 * (1 + len(self.ar) + len(self.ma)) / self.days)

    @property
    def usable(self) -> bool:
        """Stationary and invertible."""
        return is_stable((-self.ar).tolist()) and is_stable(self.ma.tolist())

    def predict(self, returns: ArrayLike) -> np.ndarray:
        """Each day's predicted return, from the days before it. NaN for the days held back."""
        by_lag = lagged(finite_series(returns, "returns"), self.hold_back)
        ar_part = self.constant + (self.ar[:, None] * by_lag[1 : len(self.ar) + 1]).sum(axis=0)
        ma_part = lfilter(np.r_[0.0, self.ma], np.r_[1.0, self.ma], by_lag[0] - ar_part)
        return np.concatenate([np.full(self.hold_back, np.nan), ar_part + ma_part])


def standardised(returns: ArrayLike, max_p: int, max_q: int) -> tuple[np.ndarray, float, float]:
    """The returns with mean 0 and sd 1, then that mean and sd; or the reason why no grid can be fitted."""
    returns = finite_series(returns, "returns")
    if not (0 <= max_p <= MAX_LAGS and 0 <= max_q <= MAX_LAGS):
        raise InputError(f"The orders must be from 0 to {MAX_LAGS}.")
    if len(returns) < (needed := max_p + 2 * (max_p + max_q + 2)):
        raise InputError(f"Orders up to {max_p} and {max_q} need {needed} returns; there are {len(returns)}.")
    if returns[max_p:].std() < 1e-9:
        raise InputError("The returns never vary, so no time-series model can be fitted.")
    return (returns - returns.mean()) / returns.std(), float(returns.mean()), float(returns.std())


def fit_arma_orders(
    returns: ArrayLike, max_p: int = 10, max_q: int = 10, earlier: Iterable[Arma] | None = None
) -> dict[tuple[int, int], Arma]:
    """A stationary, invertible fit for each order from (0, 0) up; or only the `earlier` fits, each carried on.

    Each starts from the better of its two smaller neighbours, so none is worse than one nested in it.
    High orders have many local minima, so each is also started from zero, and the better fit is kept.
    """
    scaled, mean, sd = standardised(returns, max_p, max_q)
    by_lag = np.ascontiguousarray(lagged(scaled, max_p))
    days, fits = by_lag.shape[1], {}
    found: dict[tuple[int, int], tuple[float, np.ndarray, bool]] = {}
    for old in earlier or ():
        start = np.r_[(old.constant - mean * (1 - old.ar.sum())) / sd, old.ar, old.ma]
        found[len(old.ar), len(old.ma)] = _descend(by_lag, len(old.ar), len(old.ma), start)
    for p, q in product(range(max_p + 1), range(max_q + 1)) if earlier is None else ():
        starts = [(np.inf, np.zeros(1))]
        if p:
            starts.append((found[p - 1, q][0], np.insert(found[p - 1, q][1], p, 0.0)))
        if q:
            starts.append((found[p, q - 1][0], np.append(found[p, q - 1][1], 0.0)))
        nested = _descend(by_lag, p, q, min(starts, key=lambda start: start[0])[1])
        afresh = _descend(by_lag, p, q, np.zeros(1 + p + q), to_beat=nested[0]) if p and q else nested
        found[p, q] = afresh if afresh[0] < nested[0] * (1 - 1e-9) else nested
    for (p, q), (squares, terms, converged) in found.items():
        ar, ma = terms[1 : p + 1], terms[p + 1 :]
        constant = sd * terms[0] + mean * (1 - ar.sum())
        fits[p, q] = Arma(constant, ar, ma, max_p, max(squares / days, 1e-18) * sd**2, days, converged)
    return fits


def arma_grid(returns: ArrayLike, max_p: int = 10, max_q: int = 10) -> pd.DataFrame:
    """ARMA(p, q) for p and q from 1 up: residual variance, in the returns' unit squared, and ln(variance) + 2k/N.

    >>> helpers.arma_grid(helpers.log_returns("apple"), max_p=3, max_q=2).shape
    (6, 5)
    """
    fits = fit_arma_orders(returns, max_p, max_q)
    wanted = [(p, q) for p, q in fits if p >= min(1, max_p) and q >= min(1, max_q)]
    rows = [(*order, fits[order].variance, fits[order].aic, fits[order].converged) for order in wanted]
    return pd.DataFrame(rows, columns=["p", "q", "variance", "aic", "converged"])


def is_stable(coefficients: list[float]) -> bool:
    """Whether 1 + c1 z + c2 z^2 + ... has every root outside the unit circle (the Schur-Cohn test)."""
    while coefficients:
        *rest, last = coefficients
        if not abs(last) < 1 - 1e-6:
            return False
        coefficients = [(c - last * d) / (1 - last * last) for c, d in zip(rest, reversed(rest), strict=True)]
    return True


def _descend(
    by_lag: np.ndarray, p: int, q: int, terms: np.ndarray, to_beat: float = np.inf
) -> tuple[float, np.ndarray, bool]:
    """Levenberg-Marquardt from `terms` (c, a, b), refusing steps out of the stationary, invertible region."""
    days = by_lag.shape[1]

    def residuals(terms: np.ndarray) -> np.ndarray:
        return _unwind(terms[p + 1 :], by_lag[0] - terms[0] - terms[1 : p + 1] @ by_lag[1 : p + 1])

    errors = residuals(terms)
    squares, damping = float(errors @ errors), 1e-3 if q else 1e-12
    for _ in range(_MAX_STEPS):
        curvature, slope = _normal_equations(by_lag, p, terms[p + 1 :], errors)
        while True:
            _, step, failed = dposv(curvature + damping * days * np.eye(len(terms)), slope)
            trial = terms + step
            if not failed and is_stable((-trial[1 : p + 1]).tolist()) and is_stable(trial[p + 1 :].tolist()):
                trial_errors = residuals(trial)
                if (gain := squares - float(trial_errors @ trial_errors)) > 0:
                    break
            damping *= 8
            if damping > 1e3:
                return squares, terms, True
        terms, errors, squares = trial, trial_errors, squares - gain
        if gain * days < _SMALL_GAIN * squares or gain * _PATIENCE < squares - to_beat:
            return squares, terms, True
        damping /= 6
    return squares, terms, False


def _unwind(ma: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Solve x[t] + sum b[j] x[t-j] = values[t]."""
    return lfilter(_ONE, np.concatenate([_ONE, ma]), values) if len(ma) else values


def _normal_equations(by_lag: np.ndarray, p: int, ma: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """J'J and J'e. The slope J'e is exact; the curvature only steers, so it may ignore the series' ends."""
    q, days = len(ma), len(errors)
    if not q:
        jacobian = np.vstack([np.ones(days), by_lag[1 : p + 1]])
        return jacobian @ jacobian.T, jacobian @ errors
    backward = _unwind(ma, errors[::-1])[::-1].copy()
    padded = np.concatenate([backward[1:], np.zeros(q)])
    ma_slope = np.correlate(padded, errors)
    slope = np.concatenate([[backward.sum()], by_lag[1 : p + 1] @ backward, ma_slope])
    # Each column of J is a shift of one of two filtered series, so J'J is made of their correlations.
    reach = max(p, q)
    padded = np.zeros((2, days + 2 * reach))
    u, v = padded[:, reach:-reach] = _unwind(ma, by_lag[0]), _unwind(ma, errors)
    uu, vv, uv = (np.correlate(padded[0, reach:], u), np.correlate(padded[1, reach:], v), np.correlate(padded[0], v))
    level = 1 / max(1 + ma.sum(), 1 / days)
    entries = np.concatenate([[days * level**2, level * u.sum(), level * v.sum()], uu, vv, uv])
    return entries[_curvature_layout(p, q)], slope


@cache
def _curvature_layout(p: int, q: int) -> np.ndarray:
    """Where each cell of J'J lies in the `entries` above."""
    reach, i, j = max(p, q), np.arange(p), np.arange(q)
    uu, vv, uv = 3 + abs(i[:, None] - i), 4 + reach + abs(j[:, None] - j), 5 + 3 * reach + j - i[:, None]
    top = np.r_[0, np.full(p, 1), np.full(q, 2)]
    return np.vstack([top, np.column_stack([top[1:], np.block([[uu, uv], [uv.T, vv]])])])
