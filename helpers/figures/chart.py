"""The one style, and a figure that shows itself with alt text and a summary of the numbers it plots."""

import base64
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from typing import Any

import matplotlib as mpl
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle, StepPatch
from PIL import Image

from pricelab.options import for_paper

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"
INK, GREY, PALE = "#1a1a1a", "#8a8a8a", "#cfe3f1"
_STYLE: Any = {
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, PURPLE, SKY]),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "font.family": "DejaVu Sans",
    "font.size": 9.5,
    "legend.fontsize": 9,
    "legend.edgecolor": "none",
    "legend.framealpha": 0.75,
    "lines.linewidth": 1.5,
    "pdf.fonttype": 42,  # journals refuse the default, type 3
    "text.parse_math": False,  # a file's name may hold dollar signs
}


@dataclass(frozen=True, eq=False)
class Chart:
    figure: Figure
    title: str
    alt: str
    digits: int = 4  # of the summary; fewer where an optimiser's last digits differ between machines
    name: str | None = None  # the file that `pricelab` saves it as

    def _titled(self) -> Figure:
        size, top = min(11.5, 1050 / max(len(self.title), 1)), 1 - 0.1 / self.figure.get_figheight()
        self.figure.suptitle(self.title, x=0.012, y=top, ha="left", fontweight="bold", fontsize=size)
        return self.figure

    def pdf(self) -> str:
        """The picture as vectors, in base 64."""
        with mpl.rc_context(_STYLE):
            self._titled().savefig(buffer := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
        return base64.b64encode(buffer.getvalue()).decode()

    def png(self) -> str:
        """The picture, in base 64."""
        with mpl.rc_context(_STYLE):
            canvas = FigureCanvasAgg(self._titled())
            canvas.draw()
        buffer = io.BytesIO()
        Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").save(buffer, "png", compress_level=4)
        return base64.b64encode(buffer.getvalue()).decode()

    def summary(self) -> str:
        """nbval ignores images, so this text is how a changed curve is noticed."""
        lines = [self.title]
        for panel, axes in enumerate(self.figure.axes, 1):
            for kind, points in _plotted(axes):
                if len(points := points[np.isfinite(points).all(axis=1)]):
                    x, y = (_describe(values, self.digits) for values in points.T)
                    lines.append(f"panel {panel}, {kind}: {len(points)} points; x {x}; y {y}")
        return "\n".join(lines)

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        data = {"image/png": self.png(), "text/plain": self.summary()}
        ours = {"name": self.name, "title": self.title} | ({"pdf": self.pdf()} if self.name and for_paper() else {})
        return data, {"image/png": {"alt": self.alt}, "pricelab": ours}


def _plotted(axes: Axes) -> Iterator[tuple[str, np.ndarray]]:
    for line in axes.lines:
        yield "line", np.asarray(line.get_xydata())
    for group in axes.collections:
        if isinstance(group, LineCollection | PolyCollection):
            yield "shapes", np.concatenate([np.empty((0, 2)), *(path.vertices for path in group.get_paths())])
        else:
            yield "dots", np.asarray(group.get_offsets())
    for patch in axes.patches:
        if isinstance(patch, StepPatch):
            heights, edges, _ = patch.get_data()
            yield "histogram", np.column_stack([edges[1:], heights])
    bars = [patch.get_bbox().get_points() for patch in axes.patches if isinstance(patch, Rectangle)]
    yield "bars", np.concatenate([np.empty((0, 2)), *bars])


def _describe(values: np.ndarray, digits: int) -> str:
    """The mean, the spread, and a mean weighted toward the end, which notices a change of order."""
    decimals = max(0, digits - 1 - int(np.floor(np.log10(np.abs(values).max() * 1.001 or 1))))
    late = np.average(values, weights=np.arange(1, len(values) + 1))
    # The nudge keeps a round value, such as 0.125, from being rounded either way by noise.
    mean, sd, late = np.array([values.mean(), values.std(), late]) * (1 + 1e-9)
    return f"mean {mean:z.{decimals}f}, sd {sd:z.{decimals}f}, late {late:z.{decimals}f}"


def styled[**Arguments](draw: Callable[Arguments, Chart]) -> Callable[Arguments, Chart]:
    @wraps(draw)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Chart:
        with mpl.rc_context(_STYLE):
            return draw(*args, **kwargs)

    return wrapper


def panels(
    rows: int = 1,
    columns: int = 1,
    height: float = 3.6,
    left: float = 0.85,
    bottom: float = 0.6,
    gaps: tuple[float, float] = (0.24, 0.45),
    **shared: Any,
) -> tuple[Figure, Any]:
    """A figure and its axes. The margins are fixed, in inches: automatic layout would draw it all twice."""
    figure, width = Figure(figsize=(9.6, height), dpi=100, facecolor="white"), 9.6
    margins = {"left": left / width, "right": 1 - 0.25 / width, "bottom": bottom / height, "top": 1 - 0.68 / height}
    axes = figure.subplots(rows, columns, gridspec_kw={**margins, "wspace": gaps[0], "hspace": gaps[1]}, **shared)
    return figure, axes


def date_axis(axes: Axes) -> None:
    locator = AutoDateLocator(minticks=3, maxticks=8)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
