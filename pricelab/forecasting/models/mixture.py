"""Quantiles of a sample whose parts are weighted anew."""

import numpy as np


def mixture_quantiles(
    ordered: np.ndarray, sizes: np.ndarray, probabilities: np.ndarray, levels: np.ndarray, unbiased: bool = False
) -> np.ndarray:
    """Percentiles of a mixture of runs of the sorted sample, for each row of the runs' probabilities.

    With each run's own share of the sample as its probability, they are the sample's percentiles, as numpy
    gives them. Those are crossed a little too often by new days; the `unbiased` ones (Weibull's) are not.
    """
    probabilities = probabilities / probabilities.sum(axis=1, keepdims=True)
    before = np.column_stack([np.zeros(len(probabilities)), probabilities[:, :-1].cumsum(axis=1)])
    run = np.maximum((before[:, :, None] < levels).sum(axis=1) - 1, 0)
    row = np.arange(len(probabilities))[:, None]
    within = np.clip((levels - before[row, run]) / probabilities[row, run], 0, 1)
    position = (sizes.cumsum() - sizes)[run] + within * sizes[run]
    share, count = position / len(ordered), len(ordered)
    at = np.clip(share * (count + 1) - 1, 0, count - 1) if unbiased else share * (count - 1)
    below = at.astype(np.intp)
    return ordered[below] + (at - below) * (ordered[np.minimum(below + 1, len(ordered) - 1)] - ordered[below])


def smooth_order_statistics(ordered: np.ndarray) -> np.ndarray:
    """Average each value of a sorted sample with its neighbours, over half of its distance from the nearer end.

    A tail quantile then rests on dozens of days, where a sample quantile rests on two.
    """
    ranks = np.arange(len(ordered))
    radius = np.minimum(np.minimum(ranks, ranks[::-1]) // 2, len(ordered) // 100)
    totals = np.append(0, ordered.cumsum())
    return np.maximum.accumulate((totals[ranks + radius + 1] - totals[ranks - radius]) / (2 * radius + 1))
