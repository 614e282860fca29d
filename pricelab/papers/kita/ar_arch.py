"""AR(p) with ARCH(q) errors by maximum likelihood, over a whole grid of orders.

r[t] = c + sum a[i] r[t-i] + e[t], where e[t] is normal with variance w + sum b[j] e[t-j]^2. The likelihood,
its first variances and its constraints are the arch package's, which fits one order at a time.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from pricelab.errors import InputError
from pricelab.papers.kita.arma import Arma, standardised
from pricelab.prices.returns import finite_series, lagged

_LEAST_VARIANCE = 1e-8
_FEW_DAYS = 2000  # up to here the likelihood may have several peaks, so every start is tried


@dataclass(frozen=True, eq=False)
class ArArch:
    mean: Arma
    floor: float
    arch: np.ndarray
    backcast: float
    loglik: float
    converged: bool

    @property
    def order(self) -> list[int]:
        return [len(self.mean.ar), len(self.arch)]

    @property
    def aic(self) -> float:
        return -2 * self.loglik + 2 * (2 + sum(self.order))

    @property
    def usable(self) -> bool:
        return self.converged and self.mean.usable

    def predict(self, returns: ArrayLike) -> np.ndarray:
        """Each day's predicted return, from the days before it. NaN for the days held back."""
        return self.mean.predict(returns)

    def volatility(self, returns: ArrayLike) -> np.ndarray:
        """Each day's predicted standard deviation."""
        errors = (finite_series(returns, "returns") - self.predict(returns))[self.mean.hold_back :]
        variance = self.floor + np.convolve(_past_squares(errors, len(self.arch), self.backcast), self.arch, "valid")
        return np.concatenate([np.full(self.mean.hold_back, np.nan), np.sqrt(variance)])


def fit_arch_orders(
    returns: ArrayLike, max_p: int = 10, max_q: int = 10, earlier: Iterable[ArArch] | None = None
) -> dict[tuple[int, int], ArArch]:
    """A fit for each order from (1, 1) up, started from its likelier smaller neighbour; or only the `earlier` fits."""
    scaled, mean, sd = standardised(returns, max_p, max_q)
    if not (max_p and max_q):
        raise InputError("AR-ARCH needs orders of at least 1.")
    today, *past = lagged(scaled, max_p)
    regressors, days = np.vstack([np.ones(len(today)), *past]), len(today)
    found: dict[tuple[int, int], tuple[float, np.ndarray]] = {}
    fits, olds = {}, {tuple(old.order): old for old in earlier or ()}
    for p in range(1, max_p + 1):
        if not (wanted := [q for q in range(1, max_q + 1) if earlier is None or (p, q) in olds]):
            continue
        x = regressors[: p + 1]
        least_squares = np.linalg.lstsq(x @ x.T, x @ today)[0]
        first_errors = (today - least_squares @ x)[:75]
        backcast = float(np.average(first_errors**2, weights=0.94 ** np.arange(len(first_errors))))
        for q in wanted:
            starts = [(np.inf, np.r_[least_squares, 1 - share, np.full(q, share / q)]) for share in (0.2, 0.7)]
            if old := olds.get((p, q)):
                constant = (old.mean.constant - mean * (1 - old.mean.ar.sum())) / sd
                starts = [(0.0, np.r_[constant, old.mean.ar, old.floor / sd**2, old.arch])]
            if p > 1 and not old:
                starts.append((found[p - 1, q][0], np.insert(found[p - 1, q][1], p, 0.0)))
            if q > 1 and not old:
                starts.append((found[p, q - 1][0], np.append(found[p, q - 1][1], 0.0)))
            if days > _FEW_DAYS:
                starts = [min(starts, key=lambda start: start[0])]
            tries = [_maximise(today, x, backcast, start) for _, start in starts]
            loss, terms, converged = min(tries, key=lambda fit: (not fit[2], round(fit[0], 2)))
            found[p, q] = loss, terms
            ar, variance = terms[1 : p + 1], float(np.mean((today - terms[: p + 1] @ x) ** 2)) * sd**2
            mean_model = Arma(sd * terms[0] + mean * (1 - ar.sum()), ar, np.zeros(0), max_p, variance, days)
            loglik = -loss - days * np.log(sd * np.sqrt(2 * np.pi))
            fits[p, q] = ArArch(mean_model, terms[p + 1] * sd**2, terms[p + 2 :], backcast * sd**2, loglik, converged)
    return fits


def arch_grid(returns: ArrayLike, max_p: int = 10, max_q: int = 10) -> pd.DataFrame:
    """AR(p)-ARCH(q) for p and q from 1 up: log-likelihood, in nats, and AIC = -2 loglik + 2k.

    >>> helpers.arch_grid(helpers.log_returns("apple"), max_p=3, max_q=2).shape
    (6, 5)
    """
    fits = fit_arch_orders(returns, max_p, max_q)
    rows = [(*order, fit.loglik, fit.aic, fit.converged) for order, fit in fits.items()]
    return pd.DataFrame(rows, columns=["p", "q", "loglik", "aic", "converged"])


def _past_squares(errors: np.ndarray, q: int, backcast: float) -> np.ndarray:
    return np.concatenate([np.full(q, backcast), errors[:-1] ** 2])


def _maximise(today: np.ndarray, x: np.ndarray, backcast: float, start: np.ndarray) -> tuple[float, np.ndarray, bool]:
    """SLSQP on (c, a, w, b), in coordinates where the information matrix at the start is the identity."""
    k = len(x)
    q = len(start) - k - 1

    def state(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        errors = today - terms[:k] @ x
        squares = _past_squares(errors, q, backcast)
        variance = terms[k] + np.convolve(squares, terms[k + 1 :], "valid")
        return errors, squares, 1 / np.maximum(variance, _LEAST_VARIANCE)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        terms = start + basis @ point
        errors, squares, precision = state(terms)
        pull = errors * precision
        by_variance = (precision - pull * pull) / 2
        later = np.correlate(np.concatenate([by_variance[1:], np.zeros(q)]), terms[k + 1 :])
        by_arch = np.correlate(squares, by_variance)[::-1]
        slope = np.concatenate([-(x @ (pull + 2 * errors * later)), [by_variance.sum()], by_arch])
        return float(pull @ errors - np.log(precision).sum()) / 2, slope @ basis

    _, squares, precision = state(start)
    by_terms = np.vstack([np.ones(len(today)), lagged(squares, q - 1)]) * precision
    information = np.zeros((len(start), len(start)))
    information[:k, :k], information[k:, k:] = (x * precision) @ x.T, by_terms @ by_terms.T / 2
    information += np.diag(1e-8 * information.diagonal() + 1e-8)
    basis = np.linalg.inv(np.linalg.cholesky(information)).T
    # w > 0, each b >= 0, and the b sum to at most 1.
    limits = np.vstack([basis[k:], -basis[k + 1 :].sum(axis=0)])
    slack = np.r_[start[k] - _LEAST_VARIANCE, start[k + 1 :], 1 - start[k + 1 :].sum()]
    constraint = {"type": "ineq", "fun": lambda point: slack + limits @ point, "jac": lambda _: limits}
    origin, stop = np.zeros(len(start)), {"ftol": 1e-4, "maxiter": 200}
    result = minimize(loss, origin, jac=True, method="SLSQP", constraints=constraint, options=stop)
    terms = start + basis @ result.x
    terms[k:] = np.maximum(terms[k:], np.r_[_LEAST_VARIANCE, np.zeros(q)])
    return float(result.fun), terms, bool(result.success)
