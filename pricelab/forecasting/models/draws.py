"""Random days for simulations, and the quantiles of what comes out."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from pricelab.forecasting.protocol import ALL_LEVELS


def shuffled(pool: np.ndarray, days: int, count: int, rng: np.random.Generator, run: int = 1) -> Iterator[np.ndarray]:
    """For each day, `count` draws from the pool's last axis, taken in runs of neighbours.

    The pool is shuffled once, and each run reads it from a random place. A path's runs are then independent, every
    member is drawn about equally often, and a run costs one random number for all paths.
    """
    size = pool.shape[-1]
    order = rng.permutation(np.resize(np.arange(size), -(-count // size) * size))
    twice = np.append(order, order[:count])
    shifted = [pool.take(twice + later, axis=-1, mode="wrap") for later in range(min(run, days))]
    places = rng.integers(len(order), size=days)
    return (shifted[day % run][..., (at := places[day // run]) : at + count] for day in range(days))


def sample_quantiles(samples: ArrayLike) -> np.ndarray:
    """At every level, along the last axis. New draws cross these as often as they should."""
    ordered = np.sort(samples)
    at = np.clip(ALL_LEVELS * (ordered.shape[-1] + 1) - 1, 0, ordered.shape[-1] - 1.000001)
    below = at.astype(np.intp)
    return ordered[..., below] + (at - below) * (ordered[..., below + 1] - ordered[..., below])
