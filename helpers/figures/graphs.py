"""Networks, drawn left to right in time order. Arrows are arcs, so none crosses a node."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from helpers.figures.chart import BLUE, GREY, INK, ORANGE, PALE, RED, Chart, panels, styled
from pricelab.options import DEFAULTS
from pricelab.papers.kita.network import Layout, Network, Node

_RIM = 0.24  # where an arc meets a node, in the units of the vertical axis


def _nodes(axes: Axes, nodes: Sequence[Node]) -> None:
    count = len(nodes)
    colours = [ORANGE if not node.lag else PALE if node.kind == "r" else "white" for node in nodes]
    axes.scatter(range(count), np.zeros(count), s=min(30, 570 / count) ** 2, color=colours, edgecolor=BLUE, zorder=3)
    for x, node in enumerate(nodes):
        label = f"{node.kind}\nt−{node.lag}" if node.lag else "r\nt"
        axes.text(x, 0, label, ha="center", va="center", fontsize=min(8, 160 / count), linespacing=0.95)
    axes.set(xlim=(-0.6, count - 0.4), ylim=(-0.95, 1.15))
    axes.axis("off")


def _arcs(axes: Axes, arrows: Sequence[tuple[int, int]], count: int, above: bool) -> None:
    side, colour, turn = 1 if above else -0.85, RED if above else GREY, np.linspace(0, np.pi, 40)
    rim = np.sign(side) * _RIM * min(1, 19 / count)
    along, rise = (1 - np.cos(turn)) / 2, side * 0.8 * np.sin(turn)
    arcs = [np.c_[a + 0.1 + (b - a - 0.1) * along, rim + rise * ((b - a) / count) ** 0.6] for a, b in arrows]
    axes.add_collection(LineCollection(arcs, color=colour, linewidth=1.8 if above else 0.8))
    heads = sorted({b for _, b in arrows})
    marker, size = ("v", 8) if above else ("^", 5)
    axes.plot(heads, np.full(len(heads), rim + side * 0.05), marker, color=colour, markersize=size)


@styled
def networks(named: dict[str, Network]) -> Chart:
    """Each network's nodes in time order, and its arrows."""
    figure, grid = panels(len(named), 1, height=0.7 + 2.3 * len(named), left=0.25, squeeze=False)
    for axes, (name, network) in zip(grid[:, 0], named.items(), strict=True):
        nodes, today = network.layout.nodes, network.today
        _nodes(axes, nodes)
        _arcs(axes, [(parent, today) for parent in network.parents], len(nodes), above=True)
        among_past = [(parent, child) for child, parents in enumerate(network.structure[:-1]) for parent in parents]
        _arcs(axes, among_past, len(nodes), above=False)
        parents = ", ".join(str(nodes[parent]) for parent in network.parents) or "nothing"
        axes.set_title(f"{name}: today depends on {parents}".lstrip(": "))
    alt = " ".join(f"{name} {network}.".strip() for name, network in named.items())
    with_errors = next(iter(named.values())).layout.first
    return Chart(figure, f"The network of returns{' and errors' if with_errors else ''}", alt)


@styled
def node_order(layout: Layout) -> Chart:
    """The order in which K2 takes the nodes."""
    figure, axes = panels(height=2.2, left=0.25)
    count = len(layout.nodes)
    _nodes(axes, layout.nodes)
    axes.annotate("", (count - 0.7, -0.5), (-0.3, -0.5), arrowprops={"arrowstyle": "-|>", "color": INK})
    axes.text((count - 1) / 2, -0.65, "time: a node may take parents only from its left", ha="center", va="top")
    axes.set(ylim=(-0.7, 0.45))
    alt = f"{count} nodes in a row, oldest first: {', '.join(map(str, layout.nodes))}."
    return Chart(figure, f"The order of returns{' (r) and errors (e)' if layout.first else ''}", alt)


@styled
def search_trace(network: Network) -> Chart:
    """The score of each parent that the search tried."""
    steps, reading = network.steps(), network.reading or DEFAULTS
    score = "ln K2" if reading.score == "k2" else reading.score.upper()
    figure, axes = panels()
    scores, kept = steps["score"].to_numpy(), steps["kept"].to_numpy()
    x, gain = np.arange(len(steps)), scores - scores[0]
    best = np.maximum.accumulate(np.where(kept, gain, 0))
    axes.step(x, best, where="post", color=GREY, label="the score to beat")
    axes.vlines(x, np.r_[0, best[:-1]], gain, color=PALE)
    axes.plot(x[kept], gain[kept], "o", color=BLUE, label="kept")
    axes.plot(x[~kept], gain[~kept], "x", color=RED, label="dropped")
    labels = [name.replace("(t", "").rstrip(")") if len(x) > 12 else name for name in steps.index]
    axes.set_xticks(x, labels, fontsize=min(9.5, 170 / len(x)))
    axes.set(xlabel="candidate parent, in the order tried", ylabel=f"{score}, above no parents")
    axes.legend(loc="best")
    alt = f"The score of each candidate tried. Kept: {', '.join(steps.index[kept][1:]) or 'none'}."
    return Chart(figure, f"The K2 search ({reading.search}), step by step", alt)


@styled
def volatility_network(arrows: pd.DataFrame, markets: pd.DataFrame | None = None) -> Chart:
    """The arrows with at least even odds. Width shows the most that an arrow changes a probability.

    Other markets point to the centre if they are kept, and to the scale if they make 2% of its swings.
    """
    links = [(s, node, evidence > 0, shift) for s, node, evidence, weight, shift in arrows.to_numpy() if weight >= 0.5]
    for name, _, kept, _, share in [] if markets is None else markets.itertuples():
        links = [(name, "centre", True, 12)] * kept + links
        links += [(f"{name}'s range", "scale", True, share / 2)] * (share > 2)
    signals = list(dict.fromkeys(signal for signal, *_ in links))
    figure, axes = panels(height=max(3.6, 1.3 + 0.42 * len(signals)), left=0.25)
    middle = (len(signals) - 1) / 2
    at: dict[str, tuple[float, float]] = {"direction": (1.2, -middle + 1.2), "size": (1.2, -middle - 1.2)}
    at |= {"shock": (1.85, -middle), "scale": (1.85, -middle - 2.8), "return": (2.5, -middle)}
    at |= {node: (1.85, -middle + 2.8) for _, node, *_ in links if node == "centre"}
    rows = {name: (0.0, -float(row)) for row, name in enumerate(signals)}

    def arrow(start: tuple[float, float], end: str, colour: str, width: float, style: str = "-") -> None:
        (x0, y0), (x1, y1) = start, at[end]
        ends = [x0 + (0.13 if x0 else 0.2), x1 - 0.16], [y0, y1]
        axes.plot(*ends, style, color=colour, linewidth=width)
        axes.plot(ends[0][1], y1, ">", color=GREY)

    for signal, node, favoured, shift in links:
        arrow(rows[signal], node, BLUE if favoured else GREY, 0.6 + min(shift, 12) / 2.5, "-" if favoured else ":")
    for start in [name for name in at if name != "return"]:
        arrow(at[start], "shock" if start in ("direction", "size") else "return", GREY, 1)
    for name, (x, y) in (*rows.items(), *at.items()):
        colour = PALE if not x or name in ("scale", "centre") else ORANGE
        box = {"boxstyle": "round,pad=0.35", "facecolor": colour, "edgecolor": "none"}
        axes.text(x, y, name[-26:], ha="center", va="center", bbox=box)
    axes.set_title("solid: the data favours the arrow; dotted: only the prior keeps it; wider: a larger effect")
    axes.set(xlim=(-0.35, 2.75))
    axes.margins(y=0.1)
    axes.axis("off")
    alt = "Arrows: " + ("; ".join(f"{signal} to {node}" for signal, node, *_ in links) or "none") + "."
    return Chart(figure, "The volatility network", alt, digits=3)
