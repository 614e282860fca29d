"""The figures of Aram (2022)."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from helpers.figures.chart import BLUE, GREY, INK, ORANGE, PALE, RED, Chart, date_axis, panels, styled
from pricelab.papers.aram.simulators import BirthDeath, Events, NormalWalk, Paths, rate_above_least
from pricelab.papers.aram.year import Year


def normal_density(x: np.ndarray, mean: float, sd: float) -> np.ndarray:
    return np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))


@styled
def birth_death_chain(model: BirthDeath) -> Chart:
    """Model 2 as a chain of prices, with its two rates."""
    figure, axes = panels(height=3.0, left=0.25)
    axes.scatter([0, 1, 2], [0, 0, 0], s=2600, color=PALE, edgecolor=BLUE, zorder=3)
    for x, label in enumerate(["p(n−1)", "p(n)", "p(n+1)"]):
        axes.text(x, 0, label, ha="center", va="center")
    for left in (0, 1):
        for start, end, side, colour in ((left, left + 1, 1, BLUE), (left + 1, left, -1, RED)):
            arrow = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=-0.3", "shrinkA": 28, "shrinkB": 28}
            axes.annotate("", (end, 0), (start, 0), arrowprops=arrow | {"color": colour})
            rate = f"λ = {model.birth_rate:.4f}" if side > 0 else f"μ = {model.death_rate:.4f}"
            axes.text(left + 0.5, 0.72 * side, rate, ha="center", va="center", color=colour)
    up = model.rise_probability
    axes.text(2.35, 0.25, f"P(rise) = λ / (λ + μ) = {up:.3f}", color=BLUE, va="center")
    axes.text(2.35, -0.25, f"P(fall) = μ / (λ + μ) = {1 - up:.3f}", color=RED, va="center")
    axes.set(xlim=(-0.3, 3.4), ylim=(-1, 1))
    axes.axis("off")
    alt = f"Three prices, with arrows up at rate {model.birth_rate:.4f} and down at {model.death_rate:.4f}."
    return Chart(figure, "The birth-death chain, with rates per day", alt)


@styled
def prices(year: Year) -> Chart:
    """The prices that the simulators are fitted to."""
    figure, axes = panels()
    axes.plot(year.prices, color=INK)
    axes.set(ylabel=f"{year.kind} price, in its currency", xlabel="date")
    date_axis(axes)
    alt = f"A line of {len(year.prices)} daily prices, from {year.prices.iloc[0]:.2f} to {year.prices.iloc[-1]:.2f}."
    return Chart(figure, f"{year.kind.capitalize()} prices", alt)


@styled
def moves(year: Year) -> Chart:
    """The daily moves, and their histogram under a normal curve."""
    figure, (left, right) = panels(1, 2)
    left.plot(year.moves, color=INK, linewidth=0.8)
    left.set(ylabel="move, in currency", xlabel="date")
    date_axis(left)
    walk, x = NormalWalk.fit(year.prices), np.linspace(year.moves.min(), year.moves.max(), 200)
    right.stairs(*np.histogram(year.moves, 30, density=True), fill=True, color=PALE, label="actual")
    right.plot(x, normal_density(x, walk.mean, walk.sd), label="fitted normal")
    right.set(xlabel="move, in currency", ylabel="density")
    right.legend(loc="best")
    alt = "Daily moves over time, and their histogram under a fitted normal curve."
    return Chart(figure, "Daily moves and their histogram", alt)


@styled
def one_path(year: Year, paths: dict[str, Paths]) -> Chart:
    """The first path of each model."""
    figure, grid = panels(len(paths), 2, height=1.2 + 2.4 * len(paths), squeeze=False)
    for (left, right), (name, simulated) in zip(grid, paths.items(), strict=True):
        left.plot(year.prices.to_numpy(), color=INK, label="actual")
        left.plot(simulated.by_day().prices[0], label="simulated")
        left.set(title=name, xlabel="trading day", ylabel="price, in its currency")
        left.legend(loc="best")
        steps = np.diff(simulated.prices[0])
        steps = steps[~np.isnan(steps)]
        edges = np.histogram_bin_edges(np.r_[steps, year.moves], 30)
        right.stairs(np.histogram(steps, edges)[0], edges, fill=True, color=BLUE, alpha=0.55, label="simulated")
        right.stairs(np.histogram(year.moves, edges)[0], edges, color=INK, label="actual")
        right.set(xlabel="move, in currency", ylabel="moves")
        right.legend(loc="upper left")
    alt = "A simulated path beside the actual prices, and histograms of the moves of both."
    return Chart(figure, "One simulated path beside the actual prices", alt)


@styled
def fans(year: Year, paths: dict[str, Paths]) -> Chart:
    """Up to 100 paths of each model, from the last price, under what really followed."""
    figure, grid = panels(1, len(paths), squeeze=False, sharey=True)
    for axes, (name, simulated) in zip(grid[0], paths.items(), strict=True):
        rows = simulated.by_day().prices
        days = np.arange(rows.shape[1])
        lines = [np.column_stack([days, row]) for row in rows[:100]]
        axes.add_collection(LineCollection(lines, color=BLUE, alpha=0.2, linewidth=0.6))
        axes.plot(days, rows.mean(axis=0), color=ORANGE, linewidth=2, label="mean of the paths")
        if len(year.following):
            axes.plot(np.r_[year.prices.iloc[-1], year.following], color=INK, label="what happened")
        axes.set(title=name, xlabel=f"trading days after {year.prices.index[-1]:%Y-%m-%d}")
        axes.legend(loc="upper left")
    grid[0, 0].set(ylabel="price, in its currency")
    alt = "Simulated paths fan out from the last price, with their mean and, where known, the prices that followed."
    return Chart(figure, f"{min(len(rows), 100)} simulated futures", alt)


def _exponential(axes: Axes, mean: float, end: float, label: str, **style: str) -> None:
    x = np.linspace(0, end, 200)
    axes.plot(x, np.exp(-x / mean) / mean, label=label, **style)  # type: ignore[arg-type]


@styled
def gaps(events: Events) -> Chart:
    """The days between rises, and between falls."""
    figure, pair = panels(1, 2)
    for axes, kind, days in zip(pair, ("rises", "falls"), (events.rise_gaps, events.fall_gaps), strict=True):
        heights, edges = np.histogram(days, np.arange(days.max() + 1) + 0.5, density=True)
        axes.stairs(heights, edges, fill=True, color=PALE, label="actual")
        _exponential(axes, days.mean(), days.max() + 0.5, f"exponential, rate {1 / days.mean():.4f}")
        axes.set(xlabel=f"trading days between {kind}", ylabel="density")
        axes.legend(loc="upper right")
    alt = "Histograms of the days between rises and between falls, under fitted exponential curves."
    return Chart(figure, "Days between rises, and between falls", alt)


@styled
def sizes(events: Events) -> Chart:
    """The sizes of rises, and of falls."""
    figure, pair = panels(1, 2)
    for axes, kind, values in zip(pair, ("rise", "fall"), (events.rises, events.falls), strict=True):
        heights, edges = np.histogram(values, 20, (0, values.max()), density=True)
        axes.stairs(heights, edges, fill=True, color=PALE, label="actual")
        _exponential(axes, values.mean(), values.max(), f"as meant: mean {values.mean():.4f}")
        rate = rate_above_least(values)
        _exponential(axes, rate, values.max(), f"as printed: the rate {rate:.4f} as mean", color=RED, linestyle="--")
        top = 1.3 * max(heights.max(), 1 / values.mean())
        axes.set(xlabel=f"size of a {kind}, in currency", ylabel="density", ylim=(0, top))
        axes.legend(loc="upper right")
    alt = "Histograms of the sizes of rises and falls, under exponentials with the measured and the printed mean."
    return Chart(figure, "Sizes of rises and of falls", alt)


@styled
def information_of_moves(measured: dict[str, pd.DataFrame]) -> Chart:
    """The mutual information of simulated moves with the real ones."""
    figure, grid = panels(1, len(measured), squeeze=False, sharey=True)
    edges = np.histogram_bin_edges(pd.concat(measured.values()), 25)
    for axes, (name, paths) in zip(grid[0], measured.items(), strict=True):
        shuffled = np.histogram(paths["shuffled"], edges)[0]
        axes.stairs(shuffled, edges, fill=True, color=GREY, alpha=0.4, label="shuffled")
        axes.stairs(np.histogram(paths["simulated"], edges)[0], edges, color=BLUE, linewidth=1.5, label="as simulated")
        axes.set(title=name, xlabel="MI with the actual moves, nats")
    grid[0, 0].set(ylabel="paths", ylim=(0, 1.25 * grid[0, 0].get_ylim()[1]))
    grid[0, 0].legend(loc="upper left")
    alt = "For each model, histograms of the MI of its moves with the actual ones, as simulated and shuffled."
    return Chart(figure, "MI of moves, as simulated and after shuffling", alt)
