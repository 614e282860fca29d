"""A Bayesian network for the direction and size of tomorrow's shock: its return over its scale.

Each signal has a small table of its own for each node that it may point to. A table's rows are smoothed
toward the overall shares, the arrow is averaged in by its K2 posterior, and the tables are multiplied:
one joint table for all the parents would be too sparse to learn. docs/evaluation.md says how
the settings were chosen.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit

from pricelab.errors import InputError, one_of
from pricelab.forecasting.bars import Bars
from pricelab.forecasting.models import holidays, tails
from pricelab.forecasting.models.ahead import Ahead
from pricelab.forecasting.models.mixture import mixture_quantiles, smooth_order_statistics
from pricelab.forecasting.models.scale import WARM_UP, Scale, averages_of, fit_scale, past_average, recency
from pricelab.forecasting.models.shift import Shift, fit_shift
from pricelab.forecasting.models.signals import SIGNAL_STATES, Seen, Signals, arrows_from, cuts_at
from pricelab.forecasting.models.soft_states import assign_states, count_pairs, select_rows
from pricelab.forecasting.models.what_if import supposing, what_if
from pricelab.forecasting.others import RETURN, closes_only, markets_in
from pricelab.forecasting.protocol import ALL_LEVELS, Forecast
from pricelab.options import Options
from pricelab.papers.kita.states import state_of
from pricelab.papers.kita.table_scores import smoothed_score
from pricelab.prices.returns import prices_after, sums_over

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

_SMOOTHING = {"direction": 200, "size": 300}  # days of the overall shares added to each row
_NODE_CUTS = {"direction": (0.3, 0.7), "size": (0.5, 0.85)}
_NODE_STATES = 3
_PEGGED = 20  # times calmer than now
_REACH = 1.5  # no percentile lies further out than this many times the largest return so far


@dataclass(frozen=True, eq=False)
class Node:
    """For each signal: the prior log odds and ln Bayes factor of its arrow, and its table over the overall shares."""

    odds: dict[str, float]
    shares: np.ndarray
    evidence: np.ndarray
    ratios: np.ndarray  # by signal, the signal's state and the node's state


@dataclass(frozen=True, eq=False)
class VolatilityNetwork:
    """Our model, as `fit_model` gives it: a scale, a shift from any other markets, and tables for the shock."""

    shift: Shift
    scale: Scale
    signals: Signals
    nodes: dict[str, Node]
    ordered: np.ndarray  # the training shocks, sorted
    run_sizes: np.ndarray  # the runs of `ordered` in which neither node changes state
    run_states: dict[str, np.ndarray]
    training: Seen
    start: int  # of the training days that its shocks come from
    ranges: bool  # whether it reads its own highs and lows
    seed: int

    @cached_property
    def ahead(self) -> Ahead:
        return Ahead.of(self.scale, self.training.rows, self.training.bars, self.start)

    @property
    def tracked_from(self) -> int:
        """The day from which the tails track their breaches."""
        return max(self.start, len(self.training.rows) - tails.MEMORY)

    def __call__(self, history: pd.DataFrame, days: int, horizon: int = 1) -> Forecast:
        if not self.training.is_portfolio:
            return self._forecast(history, days, horizon)
        origins = holidays.find_active_rows(history).cumsum()[-days:]  # an inactive origin repeats the last forecast
        forecast = self._forecast(history, int(origins[-1] - origins[0]) + 1, horizon).select_rows(origins - origins[0])
        return holidays.scale_for_catch_up(forecast, history.iloc[-days:], horizon)

    def _forecast(self, history: pd.DataFrame, days: int, horizon: int) -> Forecast:
        seen, tracked_from = self.read(history), self.tracked_from
        tracked, scale = len(seen.rows) - tracked_from, seen.scale
        weights = self._weights(seen, span := max(days, tracked))
        if horizon > 1:
            centre = horizon * self.ahead.drift + seen.shift[-span:] + scale[-span:] * self._lean(weights)
            width = self.ahead.widths(seen.averages[:, -span:], seen.floors[-span:], horizon)
            sums, shape = sums_over(seen.bars.returns, horizon)[tracked_from:], self.ahead.shape(horizon, self.seed)
            outcomes = (sums - centre[-tracked:][: len(sums)]) / width[-tracked:][: len(sums)]
            at_tracked = shape[np.searchsorted(ALL_LEVELS, tails.TRACKED)][None]
            shapes = tails.calibrated(np.tile(shape, (days, 1)), at_tracked, outcomes, horizon, seen.is_portfolio)
            return Forecast.at_all_levels(centre[-days:, None] + width[-days:, None] * shapes, centre[-days:])
        quantiles = partial(mixture_quantiles, self.ordered, self.run_sizes, unbiased=True)
        at_tracked = quantiles(weights[-tracked:-1], tails.TRACKED)
        shape = quantiles(weights[-days:], ALL_LEVELS)
        shape = tails.calibrated(shape, at_tracked, seen.shocks[tracked_from:], soft=seen.is_portfolio)
        reach = _REACH * np.maximum.accumulate(np.abs(seen.bars.returns))[-days:, None]
        returns = seen.shift[-days:, None] + scale[-days:, None] * shape
        forecast = Forecast.at_all_levels(returns.clip(-reach, reach), scale)
        return forecast._replace(points=forecast.percentiles.mean(axis=1))

    def paths(self, history: pd.DataFrame, days: int, count: int, rng: np.random.Generator) -> np.ndarray:
        seen, returns = self.read(history), np.empty((days, count), np.float32)
        simulated = self.ahead.returns(seen.averages[:, -1], float(seen.floors[-1]), days, count, rng)
        for row, drawn in zip(returns, simulated, strict=True):
            np.add(drawn, self.ahead.drift, out=row)
        # Day 1 takes the one-day forecast's distribution. Each path keeps its rank, and so its effect on later days.
        levels = (np.arange(count) + rng.random(count)) / count
        returns[0, returns[0].argsort()] = self(history, 1).compute_quantiles(levels)
        return prices_after(history["close"].iloc[-1], returns)

    def read(self, history: pd.DataFrame) -> Seen:
        if missing := [name for name in markets_in(self.training.rows) if name + RETURN not in history]:
            raise InputError(f"This model was fitted with {missing[0]}, and these rows lack it.")
        bars = Bars.of(history := holidays.select_active_rows(history) if self.ranges else closes_only(history))
        averages, floors = averages_of(self.scale.series(bars, history), len(history)), self.scale.floors(bars)
        shift = self.shift.predict(history, bars)
        return Seen(history, bars, shift, averages, floors, self.scale.of_averages(averages, floors))

    def _weights(self, seen: Seen, span: int) -> np.ndarray:
        """For each of the last days, the weight of each run of training shocks."""
        states = self.signals.states(seen) if self.nodes else {}
        weights = np.tile(self.run_sizes.astype(float), (span, 1))
        for name, node in self.nodes.items():
            pairs = zip(node.odds, node.ratios, strict=True)
            tables = [select_rows(table, states[signal][-span:]) for signal, table in pairs]
            weights *= np.prod(tables, axis=0)[:, self.run_states[name]]
        return weights

    def _lean(self, weights: np.ndarray) -> np.ndarray:
        """How far the network shifts the mean of the next day's shock."""
        means = np.add.reduceat(self.ordered, self.run_sizes.cumsum() - self.run_sizes) / self.run_sizes
        return (weights * means).sum(axis=1) / weights.sum(axis=1) - self.ordered.mean()

    def arrows(self) -> pd.DataFrame:
        """Each possible arrow: what the data says for it, and the most that it changes a probability."""
        rows = [
            (signal, name, evidence, expit(evidence + odds), 100 * np.abs((table - 1) * node.shares).max())
            for name, node in self.nodes.items()
            for (signal, odds), evidence, table in zip(node.odds.items(), node.evidence, node.ratios, strict=True)
        ]
        return pd.DataFrame(rows, columns=["signal", "node", "ln Bayes factor", "weight", "largest shift, points"])

    def decompose_scale(self) -> pd.DataFrame:
        """Each term's weight, and its share of the mean scale. The averages' means differ, so only shares compare."""
        table = self.scale.table()
        terms = np.zeros(len(table))
        terms[np.append(True, table["weight"].iloc[1:] > 0)] = self.scale.mix * self.training.averages.mean(axis=1)
        return table.assign(**{"share of the mean scale, %": 100 * terms / terms.sum()})

    def markets(self) -> pd.DataFrame:
        """For each other market: how far a rise of 1% moves the centre, and its part in the scale's swings."""
        seen, rows = self.training, {}
        kinds = [kind for kind, _ in self.scale.series(seen.bars, seen.rows)]
        swings = seen.scale - seen.scale.mean()  # an average of noise is nearly a constant, and has no part in these
        parts = list(zip(kinds, self.scale.mix[1:] * (seen.averages[1:] @ swings) / (swings @ swings), strict=True))
        for name, evidence in self.shift.evidence.items():
            still, risen = (self.shift.predict(supposing(seen.rows, {name: by}), seen.bars)[-1] for by in (0, 1))
            size = sum(part for kind, part in parts if kind in (f"{name}'s range", f"{name}'s loss"))
            rows[name] = evidence, name in self.shift.markets, risen - still, 100.0 * size
        return pd.DataFrame(rows.values(), list(rows), ["ln Bayes factor", "kept", "centre, %", "share of scale, %"])

    def to_pgmpy(self, markets: Sequence[str] = ()) -> DiscreteBayesianNetwork:
        """The day after its last, given what these markets did: by default, the two with the most evidence."""
        ranked = [*self.shift.markets] or sorted(self.shift.evidence, key=self.shift.evidence.__getitem__)[::-1]
        return what_if(self, self.training.rows, [markets] if isinstance(markets, str) else markets or ranked[:2])

    def table(self, signal: str, name: str) -> pd.DataFrame:
        """P(node | signal), in percent."""
        node = self.nodes[one_of(name, self.nodes, "The node")]
        one_of(signal, node.odds, "The signal")
        labels = ["down", "flat", "up"] if name == "direction" else ["small", "medium", "large"]
        rows = 100 * node.ratios[list(node.odds).index(signal)] * node.shares
        return pd.DataFrame(rows, pd.RangeIndex(1, SIGNAL_STATES + 1, name=f"{signal}, state"), labels)


def fit_network(
    past: pd.DataFrame, options: Options, linked: bool = True, shifted: bool = True, ranges: bool = True
) -> VolatilityNetwork:
    """`linked=False` leaves out the network's tables, and `shifted=False` the shift from other markets."""
    bars = Bars.of(past := holidays.select_active_rows(past) if ranges else closes_only(past))
    shift = fit_shift(past, bars) if shifted else Shift((), {})
    centres = shift.predict(past, bars)
    scale, averages = fit_scale(bars, past, bars.returns - centres[:-1])
    days = Seen(past, bars, centres, averages, floors := scale.floors(bars), scale.of_averages(averages, floors))
    start = _start_of_regime(bars)
    shocks, arrows = days.shocks[start:], arrows_from(scale.inputs.markets)
    signals, states = Signals.learn(days, scale.inputs, start)
    states = {name: state[start:-1] for name, state in states.items()}

    ordered = smooth_order_statistics(np.sort(shocks)) if days.is_portfolio else np.sort(shocks)
    middle = ordered[len(ordered) // 2]
    nodes, by_rank = {}, {}
    measures = {"direction": (shocks, ordered), "size": (abs(shocks - middle), abs(ordered - middle))}
    for name, (by_day, ranked) in measures.items():
        cuts = cuts_at(by_day, _NODE_CUTS[name])
        by_rank[name] = state_of(ranked, cuts)
        if linked:
            nodes[name] = _learn_node(name, arrows[name], assign_states(by_day, cuts, days.is_portfolio), states)
    starts = np.flatnonzero(np.diff(by_rank["direction"] * _NODE_STATES + by_rank["size"], prepend=-1))
    run_states = {name: ranked[starts] for name, ranked in by_rank.items()}
    run_sizes = np.diff(starts, append=len(shocks))
    return VolatilityNetwork(
        shift, scale, signals, nodes, ordered, run_sizes, run_states, days, start, ranges, options.seed
    )


def _start_of_regime(bars: Bars) -> int:
    """The first day to learn the shape of shocks from. A peg says nothing about the shape once it floats."""
    size = past_average(np.abs(bars.returns), 40)[:-1]
    pegged = size[WARM_UP:] < size[-1] / _PEGGED
    return min(WARM_UP + int(np.flatnonzero(pegged)[-1]) + 5, len(size) - WARM_UP) if pegged.mean() > 0.1 else WARM_UP


def _learn_node(name: str, odds: dict[str, float], outcome: np.ndarray, states: dict[str, np.ndarray]) -> Node:
    weight = recency(len(outcome))
    counts = np.array([count_pairs(states[signal], outcome, weight, (SIGNAL_STATES, _NODE_STATES)) for signal in odds])
    totals = counts[0].sum(axis=0) + 1e-9
    shares = totals / totals.sum()
    prior = _SMOOTHING[name] * shares
    evidence = smoothed_score(counts, prior) - totals @ np.log(shares)
    present = expit(evidence + list(odds.values()))[:, None, None]
    rows = (counts + prior) / (counts + prior).sum(axis=2, keepdims=True)
    return Node(odds, shares, evidence, present * rows / shares + 1 - present)
