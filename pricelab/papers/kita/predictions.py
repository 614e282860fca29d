"""What a network predicts for each row of its table of counts."""

import numpy as np
from numpy.typing import ArrayLike

from pricelab.papers.kita.counts import shares


def mode(counts: np.ndarray, centres: np.ndarray, preference: ArrayLike | None = None) -> np.ndarray:
    """The centre of the most probable state. Ties go by `preference`: by default, to the commoner state."""
    commonest = np.argsort(-counts.sum(axis=0), kind="stable")
    order = commonest if preference is None else np.asarray(preference)
    best = counts[:, order].argmax(axis=1)
    return centres[np.where(counts.any(axis=1), order[best], commonest[0])]


def lowest_mode(counts: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return mode(counts, centres, np.arange(len(centres)))


def mean(counts: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return (shares(counts) * centres).sum(axis=1)
