"""The searches for a node's parents among the nodes before it."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pricelab.choices import chosen
from pricelab.options import Options
from pricelab.papers.kita.counts import Family

# On sparse tables K2 can favour many parents that are only noise.
MAX_PARENTS = 8
MAX_CELLS = 1_000_000


class Step(NamedTuple):
    """One candidate tried as a parent. The first step, with no candidate, is the score to beat."""

    candidate: int | None
    score: float
    kept: bool


class Search(NamedTuple):
    parents: tuple[int, ...]
    score: float
    steps: tuple[Step, ...]


def oldest_first(family: Family, score: str) -> Search:
    """The paper's: try each candidate once, and keep it if the score rises."""
    return _climb(family, score, range(family.node))


def newest_first(family: Family, score: str) -> Search:
    return _climb(family, score, reversed(range(family.node)))


def errors_last(family: Family, score: str) -> Search:
    """As `oldest_first`, with every return before any error."""
    return _climb(family, score, sorted(range(family.node), key=lambda node: family.kinds[node] != family.kinds[0]))


def greedy(family: Family, score: str) -> Search:
    """Cooper and Herskovits' own: add the best candidate, for as long as the score rises."""
    return _climb(family, score, range(family.node), take_best=True)


def _climb(family: Family, score: str, candidates: Iterable[int], take_best: bool = False) -> Search:
    waiting, parents, sizes, best = list(candidates), list[int](), family.sizes, family.alone(score)
    steps, cells = [Step(None, best, True)], sizes[family.node]
    while len(parents) < MAX_PARENTS and (waiting := [c for c in waiting if cells * sizes[c] <= MAX_CELLS]):
        scores = family.with_each(parents, waiting, score)
        # The margin keeps rounding from admitting a parent that changes no count.
        rises = [i for i, one in enumerate(scores) if one > best + 1e-7]
        pick = max(rises, key=scores.__getitem__, default=None) if take_best else min(rises, default=None)
        tried = len(waiting) if take_best or pick is None else pick + 1
        steps += [Step(waiting[i], scores[i], i == pick) for i in range(tried)]
        if pick is None:
            break
        parents.append(waiting.pop(pick))
        waiting, best, cells = waiting if take_best else waiting[pick:], scores[pick], cells * sizes[parents[-1]]
    return Search(tuple(sorted(parents)), best, tuple(steps))


def search_parents(family: Family, options: Options) -> Search:
    return chosen("search", options.search)(family, options.score)


def search_network(
    data: np.ndarray, sizes: Sequence[int], options: Options, kinds: Sequence[Hashable] = ()
) -> list[Search]:
    """The parents of every node. The network's score is the sum of theirs."""
    return [search_parents(Family(data, sizes, node, kinds), options) for node in range(len(data))]
