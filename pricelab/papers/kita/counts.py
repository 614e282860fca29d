"""Tables of counts. Data is a row of states for each node, in the nodes' order, and a column for each day."""

from collections.abc import Hashable, Sequence
from math import prod
from typing import Any

import numpy as np

from pricelab.choices import chosen


def combinations(data: np.ndarray, sizes: Sequence[int], nodes: Sequence[int]) -> np.ndarray:
    """A number for each day's combination of the nodes' states, the last node changing fastest."""
    code = np.zeros(data.shape[1], dtype=np.intp)
    for node in nodes:
        code *= sizes[node]
        code += data[node]
    return code


def count_table(data: np.ndarray, sizes: Sequence[int], node: int, parents: Sequence[int]) -> np.ndarray:
    """N[j, k]: the days on which the parents took combination j and the node took state k."""
    family = [*parents, node]
    cells = prod(sizes[member] for member in family)
    return np.bincount(combinations(data, sizes, family), minlength=cells).reshape(-1, sizes[node])


def shares(counts: np.ndarray) -> np.ndarray:
    """Each row as probabilities. A combination that never occurred gets the overall shares."""
    counts = np.where(counts.any(axis=1, keepdims=True), counts, counts.sum(axis=0))
    return counts / counts.sum(axis=1, keepdims=True)


class Family:
    """A node and its possible parents. Each table is counted once, however many searches and scores ask for it.

    Nodes of one kind have as many states, and are counted together. Families of the same node and days may share
    `memory`, if a kind means the same rows in each.
    """

    def __init__(
        self, data: np.ndarray, sizes: Sequence[int], node: int, kinds: Sequence[Hashable] = (),
        memory: dict[Hashable, Any] | None = None,
    ) -> None:  # fmt: skip
        self.data, self.sizes, self.node, self.kinds = data, sizes, node, (kinds or sizes)[:node]
        self._memory = {} if memory is None else memory
        self._members: dict[Hashable, list[int]] = {}
        for candidate, kind in enumerate(self.kinds):
            self._members.setdefault(kind, []).append(candidate)

    def alone(self, score: str) -> float:
        """The score with no parents."""
        if (key := ("alone", score)) not in self._memory:
            counts = np.bincount(self.data[self.node], minlength=self.sizes[self.node])
            self._memory[key] = float(chosen("score", score)(counts[None, :, None], self.data.shape[1], 1)[0])
        return self._memory[key]

    def with_each(self, parents: Sequence[int], candidates: Sequence[int], score: str) -> list[float]:
        """The score of these parents with each candidate added."""
        named, scores = tuple((parent, self.kinds[parent]) for parent in sorted(parents)), dict[int, float]()
        for kind in dict.fromkeys(self.kinds[candidate] for candidate in candidates):
            members = self._members[kind]
            if (named, kind) not in self._memory:
                self._memory[named, kind] = self._count(parents, members)
            if (named, kind, score) not in self._memory:
                rows = prod(self.sizes[node] for node in (*parents, members[0]))
                found = chosen("score", score)(self._memory[named, kind], self.data.shape[1], rows)
                self._memory[named, kind, score] = dict(zip(members, found.tolist(), strict=True))
            scores |= self._memory[named, kind, score]
        return [scores[candidate] for candidate in candidates]

    def _count(self, parents: Sequence[int], members: list[int]) -> np.ndarray:
        data, r, width = self.data, self.sizes[self.node], self.sizes[members[0]]
        seen, rows = combinations(data, self.sizes, parents), prod(self.sizes[parent] for parent in parents)
        if rows > 50:  # combinations that never occur need no cells
            numbers = (np.bincount(seen) > 0).cumsum()
            seen, rows = numbers[seen] - 1, int(numbers[-1])
        base = (data[self.node] * np.intp(rows) + seen) * width
        tables = np.zeros((len(members), r * rows * width), dtype=np.intp)
        for table, member in zip(tables, members, strict=True):
            if member not in parents:
                table[:] = np.bincount(base + data[member], minlength=len(table))
        return tables.reshape(len(members), r, -1)
