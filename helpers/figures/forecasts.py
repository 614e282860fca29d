"""The figures that judge forecasts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from helpers.figures.chart import BLUE, GREY, INK, PALE, RED, Chart, date_axis, panels, styled
from pricelab.forecasting.walkforward import WalkForward
from pricelab.papers.aram.simulators import Paths
from pricelab.scores import distribution
from pricelab.scores.distribution import LEVELS

_DASHES = ("-", "--", "-.", ":")


@styled
def intervals(tables: dict[str, pd.DataFrame], column: str, title: str, unit: str) -> Chart:
    """A panel for each table: a dot for each row's `column`, on its 95% interval."""
    rows = len(next(iter(tables.values())))
    left = 2.5 if len(tables) == 1 else 1.3
    figure, grid = panels(1, len(tables), height=1.5 + 0.3 * rows, left=left, squeeze=False, sharey=True)
    for axes, (name, table) in zip(grid[0], tables.items(), strict=True):
        y = np.arange(rows)
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.hlines(y, table["95% from"], table["95% to"], color=PALE, linewidth=5)
        axes.plot(table[column], y, "o", color=BLUE)
        axes.set_yticks(y, [str(label)[:34] for label in table.index])
        axes.set(title=name, xlabel=unit, ylim=(rows - 0.4, -0.6))
    dots = {name: ", ".join(f"{k} {v:z.1f}" for k, v in table[column].items()) for name, table in tables.items()}
    alt = " ".join(f"{name} {text}." for name, text in dots.items())
    return Chart(figure, title, f"Dots on 95% intervals. {alt.strip()}", digits=3)


def skill(ranking: pd.DataFrame) -> Chart:
    """Each model's skill, on its 95% interval."""
    unit = "CRPS below that of historical, %, with 95% interval"
    return intervals({"": ranking}, "skill, %", "Skill of each model", unit)


def market_gaps(gaps: dict[str, pd.DataFrame]) -> Chart:
    """Our lead over each rival, series by series."""
    unit = "points of skill, with 95% interval"
    return intervals(gaps, "gain, %", "The volatility network's lead on each series", unit)


@styled
def calibration(result: WalkForward, models: Sequence[str]) -> Chart:
    """How often outcomes fell below each percentile, less how often they should."""
    figure, axes = panels()
    axes.axhline(0, color=GREY, linewidth=0.8)
    for number, name in enumerate(models):
        below = distribution.calibration(result.quantiles[name], result.returns)
        axes.plot(100 * LEVELS, 100 * (below - LEVELS), _DASHES[number % 4], label=name)
    axes.set(xlabel="percentile of the forecast", ylabel="days below it, less its due, points")
    axes.legend(loc="best")
    alt = "For each model, the share of days below each percentile less that percentile. Zero is perfect."
    return Chart(figure, "Calibration: zero is perfect", alt, digits=3)


@styled
def bands(result: WalkForward, model: str, days: int = 750) -> Chart:
    """The last days' returns, inside a model's forecast bands."""
    figure, axes = panels()
    quantiles, returns = result.quantiles[model].iloc[-days:], result.returns.iloc[-days:]
    for (low, high), alpha in (((0.01, 0.99), 0.18), ((0.1, 0.9), 0.35)):
        label = f"{low:.0%} to {high:.0%}"
        axes.fill_between(returns.index, quantiles[low], quantiles[high], color=BLUE, alpha=alpha, lw=0, label=label)
    breached = returns < quantiles[0.01]
    axes.plot(returns[~breached], ".", color=INK, markersize=2, label="actual")
    axes.plot(returns[breached], "x", color=RED, label="below the 1% bound")
    axes.set(xlabel="date", ylabel="return, %")
    axes.legend(loc="upper left", ncols=4)
    axes.margins(y=0.12)
    date_axis(axes)
    ahead = f" of the next {result.horizon}" * (result.horizon > 1)
    alt = f"Returns inside forecast bands; {breached.sum()} of {len(returns)} fall below the lowest."
    return Chart(figure, f"Each day's forecast{ahead} by the {model}", alt, digits=3)


@styled
def lead_over_time(result: WalkForward, pairs: Sequence[tuple[str, str]]) -> Chart:
    """Each pair's lead, summed as the days pass."""
    figure, axes = panels()
    axes.axhline(0, color=GREY, linewidth=0.8)
    for (model, rival), dash in zip(pairs, _DASHES, strict=False):
        saved = (result.losses[rival] - result.losses[model]).cumsum()
        axes.plot(100 * saved / result.historical_loss.sum(), dash, label=f"{model} over {rival}")
    axes.set(xlabel="date", ylabel="points of skill gained so far")
    axes.legend(loc="upper left")
    date_axis(axes)
    alt = "The running total of each gap in skill. A rising line is a steady lead."
    return Chart(figure, "The lead as it built up", alt, digits=3)


@styled
def futures(past: pd.Series, paths: dict[str, Paths], following: pd.Series | None = None) -> Chart:
    """A fan for each model, after the last closes and under any that really followed."""
    figure, grid = panels(1, len(paths), squeeze=False, sharey=True, gaps=(0.06, 0))
    for axes, (name, simulated) in zip(grid[0], paths.items(), strict=True):
        lines = np.quantile(simulated.by_day().prices, [0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99], axis=0)
        days, before = np.arange(simulated.days + 1), past.to_numpy()[-simulated.days // 2 - 2 :]
        for low, (share, alpha) in enumerate({"98%": 0.12, "90%": 0.22, "50%": 0.36}.items()):
            axes.fill_between(
                days, lines[low], lines[-1 - low], color=BLUE, alpha=alpha, lw=0, label=f"{share} of paths"
            )
        actual = np.append(before, [] if following is None else following.iloc[: simulated.days])
        axes.plot(np.arange(len(actual)) + 1 - len(before), actual, color=INK, linewidth=1, label="actual")
        axes.set(title=name, xlabel=f"trading days after {past.index[-1]:%Y-%m-%d}")
    grid[0, 0].set(ylabel="price, in its currency")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="upper right", ncols=4)
    alt = "For each model, the bands that hold 50%, 90% and 98% of its simulated prices, widening from the last close."
    return Chart(figure, f"Fans of {len(simulated.prices):,} futures", alt, digits=2)
