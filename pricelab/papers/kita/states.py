"""Returns cut into discrete states, by Ward's clustering, by equal counts or widths, or by given edges."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pricelab.errors import InputError
from pricelab.options import MAX_STATES
from pricelab.prices.returns import finite_series

# Values are compared on a grid this fine, so that rounding noise (which differs between prices in
# dollars and in cents) neither separates equal returns nor breaks a tie.
_GRID = 2.0**36


def state_of(values: ArrayLike, edges: np.ndarray) -> np.ndarray:
    """The number of edges below each value. With so few, counting is faster than a binary search."""
    return np.less.outer(edges, np.asarray(values)).sum(axis=0, dtype=np.uint8).astype(np.intp)


@dataclass(frozen=True, eq=False)
class States:
    """Intervals of returns. A value on an edge takes the lower state; the outer states are open-ended."""

    edges: np.ndarray
    centres: np.ndarray
    sizes: np.ndarray

    def __len__(self) -> int:
        return len(self.centres)

    def of(self, values: ArrayLike) -> np.ndarray:
        """The state of each value, from 0."""
        return state_of(values, self.edges)

    def table(self) -> pd.DataFrame:
        bounds = {"above, %": np.r_[-np.inf, self.edges], "up to, %": np.r_[self.edges, np.inf]}
        columns = {**bounds, "centre, %": self.centres, "days": self.sizes}
        return pd.DataFrame(columns, index=pd.RangeIndex(1, len(self) + 1, name="state"))

    def __repr__(self) -> str:
        return self.table().round(3).to_string()

    def _repr_html_(self) -> str:
        return self.table().round(3).to_html()


def states_from_edges(values: ArrayLike, edges: ArrayLike) -> States:
    """Each state's value is the mean of what falls in it; an empty one takes its nearest edge."""
    values, edges = finite_series(values, "returns"), np.asarray(edges, dtype=float)
    ordered = np.sort(values)
    groups = np.split(ordered, np.searchsorted(ordered, edges, side="right"))
    centres = [group.mean() if group.size else edges[max(i - 1, 0)] for i, group in enumerate(groups)]
    return States(edges, np.array(centres), np.array([group.size for group in groups]))


@dataclass(frozen=True, eq=False)
class EvenCuts:
    """Edges at even steps of a measure. Repeated values or a wide gap can leave a state empty."""

    ordered: np.ndarray
    edges_at: Callable[[np.ndarray, np.ndarray], np.ndarray]

    @property
    def most_states(self) -> int:
        return min(MAX_STATES, 1 + int(np.sum(np.diff(self.ordered) > np.abs(self.ordered).max() / _GRID)))

    def states(self, count: int) -> States:
        return states_from_edges(self.ordered, self.edges_at(self.ordered, np.arange(1, count) / count))


def equal_counts(values: ArrayLike) -> EvenCuts:
    return EvenCuts(np.sort(finite_series(values, "returns")), np.quantile)


def equal_widths(values: ArrayLike) -> EvenCuts:
    return EvenCuts(np.sort(finite_series(values, "returns")), lambda ordered, at: ordered[0] + at * np.ptp(ordered))


@dataclass(frozen=True, eq=False)
class WardTree:
    """The sorted values, and the places where Ward's tree cuts them, its last merge first."""

    ordered: np.ndarray
    cuts: np.ndarray

    @property
    def most_states(self) -> int:
        return len(self.cuts) + 1

    def states(self, count: int) -> States:
        if not 1 <= count <= MAX_STATES:
            raise InputError(f"The number of states must be from 1 to {MAX_STATES}, not {count}.")
        if count > self.most_states:
            raise InputError(f"{count} states need as many distinct returns; there are {self.most_states}.")
        cuts = np.sort(self.cuts[: count - 1])
        bounds = np.concatenate([[0], cuts, [len(self.ordered)]])
        sizes = bounds[1:] - bounds[:-1]
        edges = (self.ordered[cuts - 1] + self.ordered[cuts]) / 2
        return States(edges, np.add.reduceat(self.ordered, bounds[:-1]) / sizes, sizes)


def ward_states(returns: ArrayLike, count: int) -> States:
    """Ward's `count` clusters of the returns, with an edge midway between each two, in the returns' own unit.

    >>> helpers.ward_states([-4, -3, 0, 1, 6], 3).edges
    array([-1.5,  3.5])
    """
    return ward_tree(returns).states(count)


def ward_tree(values: ArrayLike) -> WardTree:
    """Ward's whole tree, in linear memory.

    On a line only neighbours merge, and a merge never makes another one cheaper. So every pair
    that is cheaper than the pairs on both sides of it can be merged in the same round.
    """
    ordered = np.sort(finite_series(values, "returns"))
    grid = np.rint(ordered * (_GRID / (np.abs(ordered).max() or 1.0)))
    running = np.concatenate([[0.0], np.cumsum(grid)])
    bounds = np.concatenate([[0], np.flatnonzero(np.diff(grid)) + 1, [len(grid)]])
    height = np.zeros(len(grid))
    while len(bounds) > 2:
        size, total = np.diff(bounds).astype(float), np.diff(running[bounds])
        cost = _merge_cost(size[:-1], total[:-1], size[1:], total[1:])
        merge = _cheapest_locally(cost)
        if 16 * np.count_nonzero(merge) < len(merge):
            mirrored = _along_slopes(cost[::-1], size[::-1], total[::-1])[::-1]
            merge = max(_along_slopes(cost, size, total), mirrored, key=np.count_nonzero)
        height[bounds[1:-1]] = cost  # a cut keeps the cost of the round that removes it
        bounds = bounds[np.concatenate([[True], ~merge, [True]])]
    highest = np.argpartition(-height, min(MAX_STATES, len(height)) - 1)[:MAX_STATES]
    highest = highest[np.lexsort((highest, -height[highest]))]
    return WardTree(ordered, highest[height[highest] > 0][: MAX_STATES - 1])


def _merge_cost(n: np.ndarray, total_n: np.ndarray, m: np.ndarray, total_m: np.ndarray) -> np.ndarray:
    """The rise in the sum of squares when clusters of n and m values become one."""
    return n * m / (n + m) * (total_n / n - total_m / m) ** 2


def _cheapest_locally(cost: np.ndarray) -> np.ndarray:
    rises = cost[:-1] <= cost[1:]
    rising = np.concatenate([[False], rises, [True]])
    return rising[1:] & ~rising[:-1]


def _along_slopes(cost: np.ndarray, size: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Also mark each pair that becomes cheapest once the pair two to its left has merged.

    Smoothly spaced values, such as the returns of a straight line, would otherwise need a round a merge.
    """
    merge = _cheapest_locally(cost)
    merged_size, merged_total = (part[:-3] + part[1:-2] for part in (size, total))
    left_cost = _merge_cost(merged_size, merged_total, size[2:-1], total[2:-1])
    cheaper = cost[2:] < left_cost
    follows = np.append([False, False], cheaper)
    follows[:-1] &= cost[:-1] <= cost[1:]
    for first in (0, 1):
        starts, continues = merge[first::2], follows[first::2]
        anchor = np.maximum.accumulate(np.where(starts | ~continues, np.arange(len(starts)), 0))
        merge[first::2] = starts[anchor]
    return merge
