"""The figures of Kita et al. (2012) that are not networks."""

import numpy as np
import pandas as pd

from helpers.figures.aram import normal_density
from helpers.figures.chart import BLUE, GREY, INK, ORANGE, PALE, RED, Chart, date_axis, panels, styled
from pricelab.papers.kita.states import States
from pricelab.scores.shape import return_histogram


@styled
def return_states(returns: pd.Series, states: States) -> Chart:
    """The histogram of returns, cut into its states."""
    figure, axes = panels()
    counts, edges = return_histogram(returns)
    reach = max(5 * returns.std(), 1.1 * np.abs(states.edges).max(initial=0))
    x = np.linspace(-reach, reach, 400)
    axes.stairs(counts, edges, fill=True, color=PALE, label="training days")
    normal = len(returns) * (edges[1] - edges[0]) * normal_density(x, returns.mean(), returns.std())
    axes.plot(x, normal, label="normal curve")
    axes.vlines(states.edges, 0, counts.max() * 1.05, RED, "--", linewidth=0.9, label="edges of the states")
    axes.plot(states.centres, np.zeros(len(states)), "^", color=INK, label="centres", markersize=8)
    beyond = int((returns.abs() > reach).sum())
    label = "daily return, %" + (f" ({beyond} beyond the axis)" if beyond else "")
    axes.set(xlim=(-reach, reach), ylabel="days", xlabel=label)
    axes.legend(loc="upper right", framealpha=1)
    alt = f"A histogram of {len(returns):,} daily returns under a normal curve, cut into {len(states)} states."
    return Chart(figure, f"Returns and their {len(states)} states", alt)


@styled
def edge_spread(trials: np.ndarray, states: States) -> Chart:
    """How far each edge moves when a few days are dropped."""
    figure, axes = panels(height=max(3.0, 1.4 + 0.28 * len(states)))
    rows = np.arange(1, len(states))
    axes.plot(trials.ravel(), np.tile(rows, len(trials)), "o", alpha=0.15, mew=0, label="a few days dropped")
    axes.plot(states.edges, rows, "|", color=RED, markersize=16, markeredgewidth=2, label="all days")
    axes.set(xlabel="where the edge falls, % return", ylabel="edge", yticks=rows, ylim=(0.4, len(states) - 0.4))
    axes.legend(loc="upper left")
    alt = "For each edge, a dot where it falls in each of 100 trials."
    return Chart(figure, "The edges with 0.5% of days dropped", alt)


@styled
def predicted_prices(predictions: pd.DataFrame) -> Chart:
    """The test days, as prices and as returns, with the network's predictions."""
    figure, (left, right) = panels(1, 2)
    name, eve = "network with errors", predictions["no change"]
    left.plot(predictions["actual"], color=INK, label="actual")
    left.plot(predictions[name], label=name)
    left.set(title="as prices", ylabel="price, in its currency", xlabel="date")
    right.plot(100 * np.log(predictions["actual"] / eve), color=INK, linewidth=0.8, label="actual")
    for column, colour in (("AR", ORANGE), (name, BLUE)):
        right.plot(100 * np.log(predictions[column] / eve), color=colour, label=column)
    right.set(title="the same days, as returns", ylabel="return, %", xlabel="date")
    for axes in (left, right):
        date_axis(axes)
        axes.margins(y=0.2)
        axes.legend(loc="upper left", ncols=3, columnspacing=0.8, handlelength=1.2)
    alt = "Predicted and actual prices on the test days, and the same as daily returns."
    return Chart(figure, "Predicted and actual", alt)


@styled
def window_gains(gains: dict[str, np.ndarray], days: int) -> Chart:
    """The spread of gains over every run of so many days."""
    figure, axes = panels()
    low, high = np.percentile(np.concatenate(list(gains.values())), [0.5, 99.5])
    edges = np.linspace(np.clip(low, -30, -7), np.clip(high, 7, 30), 60)
    for (name, values), colour in zip(gains.items(), (BLUE, ORANGE), strict=False):
        shares = 100 * np.histogram(values, edges)[0] / len(values)
        beyond = f" ({100 - shares.sum():.0f}% beyond the axis)" if shares.sum() < 98 else ""
        axes.stairs(shares, edges, color=colour, linewidth=1.5, label=name + beyond)
    axes.axvspan(2, 6, color=GREY, alpha=0.2, linewidth=0, label="the gains that the paper reports")
    axes.set(xlabel=f"mean error below the rival's over {days} days, %", ylabel="share of windows, %")
    axes.legend(loc="upper left")
    alt = f"A histogram of the gain in mean error in windows of {days} days, with the range from 2% to 6% shaded."
    return Chart(figure, f"What {days} days can show", alt, digits=3)


@styled
def published_against_ours(claims: pd.DataFrame) -> Chart:
    """Each published number against ours."""
    numbers = claims[claims["tolerance"] != ""]
    figure, axes = panels(height=4.6)
    axes.axline((0, 0), (1, 1), color=PALE, zorder=0)
    for verdict, marker, colour in (("not reproduced", "x", RED), ("close", "s", ORANGE), ("reproduced", "o", BLUE)):
        rows = numbers[(numbers["verdict"] == verdict) & (numbers["basis"] != "fitted")]
        x, y = (np.arcsinh(rows[side].astype(float)) for side in ("published", "ours"))
        axes.plot(x, y, marker, color=colour, markersize=6, alpha=0.85, label=f"{verdict} ({len(rows)})")
    ticks = [-10, -3, -1, 0, 1, 3, 10, 30, 100, 300]
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(np.arcsinh(ticks), map(str, ticks))
    axes.set(xlabel="published, in each claim's own unit (compressed scale)", ylabel="ours")
    axes.legend(loc="upper left")
    alt = "Each published number against ours. Those reproduced lie on the diagonal."
    return Chart(figure, "Every published number against ours", alt, digits=3)
