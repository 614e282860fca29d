"""The coordinates of the small charts that the reports' templates draw as SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Plot:
    """From data to a picture of 560 by 250, with margins for the labels."""

    x: tuple[float, float]
    y: tuple[float, float]

    @classmethod
    def around(cls, xs: Iterable[float], ys: Iterable[float]) -> Plot:
        def span(values: list[float]) -> tuple[float, float]:
            margin = (max(values) - min(values)) / 40 or 1
            return min(values) - margin, max(values) + margin

        return cls(span(list(xs)), span(list(ys)))

    def across(self, x: float) -> float:
        return round(58 + 492 * (x - self.x[0]) / (self.x[1] - self.x[0]), 1)

    def down(self, y: float) -> float:
        return round(222 - 214 * (y - self.y[0]) / (self.y[1] - self.y[0]), 1)

    def points(self, xs: Iterable[float], ys: Iterable[float]) -> list[str]:
        return [f"{self.across(x)},{self.down(y)}" for x, y in zip(xs, ys, strict=True)]

    def format_tick(self, value: float) -> str:
        """Abbreviate amounts of money, since the margin holds six characters."""
        size = max(map(abs, self.y))
        unit, suffix = (
            (1e9, "bn") if size >= 1e9 else (1e6, "m") if size >= 1e6 else (1e3, "k") if size >= 1e5 else (1, "")
        )
        return f"{value / unit:,.6g}{suffix}"

    @staticmethod
    def ticks(span: tuple[float, float]) -> list[float]:
        """Round values within the span."""
        power = 10 ** math.floor(math.log10((span[1] - span[0]) / 6))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= (span[1] - span[0]) / 6)
        return [round(step * n, 12) for n in range(math.ceil(span[0] / step), math.floor(span[1] / step) + 1)]


@dataclass(frozen=True)
class Strip:
    """Many values as dots along one line, with zero in the middle. The outermost fiftieth sit at its ends."""

    reach: float

    @classmethod
    def around(cls, values: Iterable[float]) -> Strip:
        sizes = sorted(map(abs, values))
        return cls(float(f"{1.06 * sizes[math.ceil(0.98 * len(sizes)) - 1]:.2g}") or 1 if sizes else 1)

    def dots(self, values: Iterable[float]) -> list[tuple[float, int]]:
        """Percent across and pixels down. Dots that would hide each other are drawn once."""
        across = (round(2 * (50 + 48 * max(-1, min(1, value / self.reach)))) / 2 for value in values)
        return list(dict.fromkeys((x, 6 + (10 + 7 * n) % 21) for n, x in enumerate(across)))
