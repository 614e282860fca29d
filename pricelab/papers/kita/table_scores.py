"""How well parents explain a node, in nats. Each score takes a stack of tables of counts.

A stack is indexed by table, the node's state and the parents' combination. It may leave out combinations that never
occur; `rows` counts them all. pgmpy's K2 is not used: it adds ln Gamma(r) for each combination that the data lacks.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import gammaln, xlogy

_BDEU_DAYS = 10  # the equivalent sample size


@lru_cache(maxsize=4)
def _look_ups(bits: int) -> tuple[np.ndarray, np.ndarray]:
    """ln n! and n ln n, for every count of so many bits."""
    counts = np.arange(2**bits)
    return gammaln(counts + 1), xlogy(counts, counts)


def k2(tables: np.ndarray, days: int, rows: int) -> np.ndarray:
    """ln of the product over j of (r - 1)! / (N[j] + r - 1)! times the product over k of N[j, k]!."""
    r = tables.shape[1]
    log_factorial, _ = _look_ups((days + r).bit_length())
    by_row = (log_factorial[r - 1] - log_factorial[r - 1 :][tables.sum(axis=1)]).sum(axis=1)
    return by_row + log_factorial[tables].sum(axis=(1, 2))


def bdeu(tables: np.ndarray, days: int, rows: int) -> np.ndarray:
    """K2 starts each cell from one day. This spreads ten days over the whole table."""

    def rise(counts: np.ndarray, prior: float) -> np.ndarray:
        flat = counts.reshape(len(counts), -1)
        table, cell = np.nonzero(flat)  # an empty cell adds nothing
        return np.bincount(table, gammaln(flat[table, cell] + prior) - gammaln(prior), len(counts))

    return rise(tables, _BDEU_DAYS / rows / tables.shape[1]) - rise(tables.sum(axis=1), _BDEU_DAYS / rows)


def bic(tables: np.ndarray, days: int, rows: int) -> np.ndarray:
    """The log-likelihood, less half of ln N for each free parameter."""
    _, n_log_n = _look_ups(days.bit_length())
    likelihood = n_log_n[tables].sum(axis=(1, 2)) - n_log_n[tables.sum(axis=1)].sum(axis=1)
    return likelihood - math.log(days) / 2 * rows * (tables.shape[1] - 1)


def k2_score(counts: np.ndarray) -> float:
    """K2 for one table, with a row for each combination of the parents."""
    return float(k2(counts.T[None], int(counts.sum()), len(counts))[0])


def smoothed_score(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """K2 for tables whose rows start from `prior` days in each state. K2 itself starts from one in each."""
    rows = gammaln(prior.sum()) - gammaln(prior.sum() + counts.sum(axis=-1))
    return rows.sum(axis=-1) + (gammaln(counts + prior) - gammaln(prior)).sum(axis=(-2, -1))
