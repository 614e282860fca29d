"""States that are continuous in the value, so that a small change of a portfolio's weights cannot flip one.

A soft state is a real number: 1.25 is three quarters state 1 and one quarter state 2. Integers are ordinary states.
"""

import numpy as np

from pricelab.papers.kita.states import state_of

_RAMP_WIDTH = 0.3  # of the distance between the outermost bin edges


def assign_states(values: np.ndarray, edges: np.ndarray, soft: bool) -> np.ndarray:
    if not soft or not (width := _RAMP_WIDTH * (edges[-1] - edges[0])):
        return state_of(values, edges)
    return ((values - edges[:, None]) / width + 0.5).clip(0, 1).sum(axis=0)


def compute_memberships(states: np.ndarray, state_count: int) -> np.ndarray:
    """Return a row per day, with its share in each state."""
    return (1 - abs(states[:, None] - np.arange(state_count))).clip(min=0)


def count_pairs(first: np.ndarray, second: np.ndarray, weights: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Return the weighted contingency table of two series of states."""
    if first.dtype.kind != "f" and second.dtype.kind != "f":
        return np.bincount(first * shape[1] + second, weights, shape[0] * shape[1]).reshape(shape)
    return (compute_memberships(first, shape[0]).T * weights) @ compute_memberships(second, shape[1])


def select_rows(table: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Return the table's row for each day, interpolated for a soft state."""
    if states.dtype.kind != "f":
        return table[states]
    return (compute_memberships(states, len(table))[:, :, None] * table).sum(axis=1)
