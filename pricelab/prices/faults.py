"""Bad rows, gathered so that they are named together, and only if they lie among the dates asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pricelab.errors import InputError

_MOST_NAMED = 12


@dataclass
class Faults:
    place: str = "line"  # a frame has rows
    found: dict[int, str] = field(default_factory=dict)

    def add(self, line: int, reason: str) -> None:
        """`reason` follows the line's number, so it starts with a colon or a space."""
        self.found.setdefault(line, reason)

    def refuse(self) -> None:
        self._refuse(sorted(self.found))

    def refuse_between(self, start: str | None, end: str | None, lines: Sequence[int], dates: np.ndarray) -> None:
        """`lines` are those with a date. Any other lies between its neighbours, if the rows run in order."""
        if not self.found:
            return
        days, bad = dates.astype("M8[D]").astype(float), np.array(sorted(self.found))
        first = np.datetime64(start).astype(float) if start else -np.inf
        last = np.datetime64(end).astype(float) if end else np.inf
        way = 1 if days[-1] >= days[0] else -1
        padded = np.concatenate([[-way * np.inf], days, [way * np.inf]])
        before, after = np.searchsorted(lines, bad, "right"), np.searchsorted(lines, bad) + 1
        ends = np.sort([padded[before], padded[after]], axis=0)
        in_order = (way * np.diff(days) >= 0).all()
        outside = ((ends[1] < first) | (ends[0] > last)) & ((before == after) | in_order)
        self._refuse(bad[~outside].tolist())

    def _refuse(self, lines: list[int]) -> None:
        if lines:
            named = [f"{self.place} {line}{self.found[line]}" for line in lines[:_MOST_NAMED]]
            more = len(lines) - len(named)
            rest = f"{more:,} more are bad too, up to {self.place} {lines[-1]}." if more else ""
            raise InputError("\n".join([*named, rest]).strip())
