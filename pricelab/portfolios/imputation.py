"""Returns from before a member's history: a regression on the other members, plus its own resampled residuals."""

from collections.abc import Sequence

import numpy as np

from pricelab.errors import InputError
from pricelab.portfolios.alignment import AlignedMembers

MIN_RETURNS = 60
_ESTIMATION_DAYS = 250  # a member's first year, so that later days never change what is imputed
_MAX_CANDIDATES, _MAX_REGRESSORS = 100, 5
_RIDGE_PENALTY = 0.02  # in units of each regressor's sum of squares
_BLOCK_DAYS = 20  # residuals are drawn in blocks, which keep their volatility clustering


def impute_early_returns(aligned: AlignedMembers, names: Sequence[str], seed: int) -> np.ndarray:
    """Fill `aligned` in place, longest history first. Return the column of each member's first real return."""
    first_columns = aligned.traded.argmax(axis=1)
    first_columns[np.isfinite(aligned.returns[:, 1])] = 1  # it exists, though it may not trade on that date
    order = np.argsort(first_columns, kind="stable")
    for rank, member in enumerate(order.tolist()):
        return_count = int(aligned.traded[member].sum())
        if not return_count or (first_columns[member] > 1 and return_count < MIN_RETURNS):
            raise InputError(
                f"{names[member]} has {return_count} returns on the portfolio's dates, and a member needs "
                f"{MIN_RETURNS}. Give a longer history, or a similar series in its place."
            )
        if first_columns[member] > 1:
            _impute_member(aligned, member, order[: min(rank, _MAX_CANDIDATES)], int(first_columns[member]), seed)
    return first_columns


def _impute_member(aligned: AlignedMembers, member: int, candidates: np.ndarray, first: int, seed: int) -> None:
    stop = min(first + _ESTIMATION_DAYS, len(aligned.dates))
    target, others = aligned.returns[member, first:stop], np.nan_to_num(aligned.returns[candidates, :stop])
    norms = np.linalg.norm(others[:, first:], axis=1) + 1e-12
    closest = np.argsort(-abs(others[:, first:] @ target) / norms, kind="stable")[:_MAX_REGRESSORS]
    market = (others / norms[:, None]).sum(axis=0)
    regressors = np.vstack([others[closest], market, np.roll(market, 1)])  # the lag is for markets that close later
    sample = regressors[:, first:]
    gram = sample @ sample.T
    coefficients = np.linalg.solve(gram + np.diag(_RIDGE_PENALTY * gram.diagonal() + 1e-12), sample @ target)
    fitted = coefficients @ regressors
    residuals = target - fitted[first:]
    residuals -= residuals.mean()

    block_starts = np.random.default_rng(seed).integers(len(target), size=-(-first // _BLOCK_DAYS))
    draws = (block_starts[:, None] + np.arange(_BLOCK_DAYS)).ravel()[:first][::-1] % len(target)
    aligned.returns[member, 1:first] = (fitted[:first] + residuals[draws])[1:]

    # A day's magnitude has the same two parts: the regressors' magnitudes then, and its own on the day drawn.
    magnitudes = aligned.magnitudes[member, first:stop]
    relative = np.nan_to_num(aligned.magnitudes[candidates[closest], :stop])
    level = (relative / (relative[:, first:].mean(axis=1, keepdims=True) + 1e-12)).sum(axis=0) / max(len(closest), 1)
    unexplained = min(residuals.var() / (target.var() + 1e-12), 1)
    variance = (1 - unexplained) * (magnitudes.mean() * level[:first]) ** 2 + unexplained * magnitudes[draws] ** 2
    aligned.magnitudes[member, 1:first] = np.sqrt(variance)[1:]
    aligned.traded[member, 1:first] = True
