"""How the papers' results depend on the reading, and on the period."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from helpers.figures.chart import BLUE, GREY, INK, ORANGE, PALE, RED, SKY, Chart, panels, styled
from pricelab.papers.kita.quarters import PAPERS_QUARTER
from pricelab.papers.kita.readings import GRID

_STATE_BANDS = {"2 or 3 states": (2, 3), "4 to 6 states": (4, 6), "7 or more states": (7, 99)}


def _published(axes: Axes, gain: float | None) -> None:
    axes.axhline(0, color=GREY, linewidth=0.8)
    if gain is not None:
        axes.axhline(gain, color=RED, linestyle="--", linewidth=1, label=f"published: {gain:g}%")


@styled
def specification_curve(table: pd.DataFrame, published: float | None = None) -> Chart:
    """Every reading's gain in order of size, above the choices that gave it."""
    figure, grid = panels(
        2,
        2,
        height=6.4,
        left=1.45,
        gaps=(0.05, 0.06),
        sharex="col",
        sharey="row",
        width_ratios=[1, 2],
        height_ratios=[1, 1.15],
    )
    gains = table["gain_over_baselines"]
    floor = min(-15, gains.median() - 5)
    for (curve, marks), allowed in zip(grid.T, (True, False), strict=True):
        rows = table[table["allowed"] == allowed].round(9).sort_values("gain_over_baselines", kind="stable")
        own, x = rows["gain_over_baselines"].to_numpy(), np.arange(len(rows))
        colour, size = (BLUE, 5) if allowed else (INK, 2)
        _published(curve, published)
        curve.plot(x[own >= floor], own[own >= floor], "o", color=colour, markersize=size)
        curve.plot(
            x[own < floor],
            np.full((own < floor).sum(), floor),
            "v",
            color=ORANGE,
            markersize=size,
            label="this low, or lower",
        )
        curve.set_title(f"{len(rows)} readings that the text allows" if allowed else f"{len(rows)} that depart from it")
        choices = {name: rows[step] == name for step, names in GRID.items() for name in names}
        choices |= {name: rows["states"].between(*band) for name, band in _STATE_BANDS.items()} | {
            "with errors": rows["errors"]
        }
        y, at = np.nonzero(list(choices.values()))
        marks.plot(at, y, "|", color=colour, markersize=8, markeredgewidth=3 if allowed else 0.45)
        marks.set_yticks(range(len(choices)), list(choices))
        for boundary in np.cumsum([*map(len, GRID.values()), len(_STATE_BANDS)]):
            marks.axhline(boundary - 0.5, color=PALE, linewidth=0.8)
        marks.set(xlabel="readings, from worst to best", ylim=(len(choices) - 0.4, -0.6))
    grid[0, 0].set(ylabel="gain over the best baseline, %")
    grid[0, 1].legend(loc="lower right")
    alt = f"Each reading's gain, in order, above marks for its choices. The best gains {gains.max():z.1f}%."
    return Chart(figure, "The gain under every reading", alt, digits=2)


@styled
def quarter_gains(table: pd.DataFrame, published: float | None = None) -> Chart:
    """The network's gain over the best baseline, quarter by quarter."""
    figure, axes = panels()
    gains = table["gain_over_baselines"]
    floor = min(-20, gains.median() - 5)
    years = gains.index.year + (gains.index.quarter - 0.5) / 4
    shown = pd.Series(gains.clip(lower=floor).to_numpy(), years)
    _published(axes, published)
    axes.plot(shown[shown > floor], "o", color=BLUE, markersize=3.5, label="a quarter")
    axes.plot(shown[shown <= floor], "v", color=ORANGE, markersize=4, label="this low, or lower")
    if published is not None:
        own = shown[gains.index == PAPERS_QUARTER]
        axes.plot(own, "o", color=RED, markersize=11, fillstyle="none", label="the paper's quarter")
    axes.set(xlabel="year", ylabel="gain over the best baseline, %")
    axes.margins(y=0.22)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="upper left", ncols=4)
    alt = f"The gain in mean error in each of {len(gains)} quarters; {(gains > 0).sum()} are above zero."
    return Chart(figure, "The second paper's method in every quarter", alt, digits=1)


@styled
def year_ratios(tables: dict[str, pd.DataFrame], papers: dict[str, float] | None = None) -> Chart:
    """Model 2's distance over model 1's, by year. The paper's own ratios, `papers`, are marked in the first panel."""
    figure, grid = panels(1, len(tables), height=4.2, bottom=0.95, gaps=(0.08, 0), squeeze=False, sharey=True)
    for axes, (name, table) in zip(grid[0], tables.items(), strict=True):
        axes.axhline(1, color=GREY, linewidth=0.8)
        for version, colour, marker in zip(table, (RED, ORANGE, BLUE, SKY), "x+o.", strict=True):
            axes.plot(table[version], marker, color=colour, markersize=5, label=version)
            if papers and axes is grid[0, 0]:
                axes.plot(2016.4, papers[version], marker, color=colour, markersize=5)
        axes.set(title=name, xlabel="year", yscale="log")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    if papers:
        grid[0, 0].axvspan(2016.2, 2016.6, color=PALE, zorder=0, label="the paper's year")
    grid[0, 0].set(ylabel="model 2's distance over model 1's")
    grid[0, 0].yaxis.set(
        major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}", minor_formatter=NullFormatter()
    )
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="lower center", ncols=5)
    alt = "For each year, four versions of model 2 against model 1. A mark under the line at 1 is closer."
    return Chart(figure, "The first paper's contest in every year: under 1, model 2 is closer", alt, digits=2)
