"""The volatility network written again, a day at a time, with the settings that docs/evaluation.md lists."""

from math import lgamma, log

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.optimize import nnls
from scipy.special import expit

import helpers
from helpers import LEVELS
from pricelab.forecasting.bars import Bars
from pricelab.forecasting.models.scale import Inputs, averages_of
from pricelab.forecasting.models.volatility_network import fit_network
from tests.support import noise, prices_from, with_ranges

WARM_UP, TRAINING, DAYS = 20, 700, 760
LAGS = {f"shock {lag} days ago": -3 for lag in range(2, 11)}
ODDS = {
    "direction": dict.fromkeys(["echo", "past week", "day of month"], 3) | LAGS,
    "size": dict.fromkeys(["past month", "last shock", "last range", "weekday"], 3) | LAGS,
}


def average(values, half_life):
    """On the eve of each day, and of the day after the last."""
    return np.r_[0, pd.Series(values, dtype=float).ewm(halflife=half_life).mean()]


def recency(days):
    return 0.5 ** (np.arange(days)[::-1] / 1500)


def cut(values, sample, shares):
    edges = [sorted(sample)[int(share * len(sample))] for share in shares]
    return np.searchsorted(edges, values)


def bars(prices):
    close, high, low = (100 * np.log(prices[name]) for name in ("close", "high", "low"))
    true_range = np.maximum(high, close.shift()) - np.minimum(low, close.shift())
    return [part.to_numpy()[1:] for part in (close.diff(), true_range, close - (high + low) / 2)]


def plain_scale(returns, true_range):
    size = abs(returns)
    ranges, usual = true_range * size[:TRAINING].sum() / true_range[:TRAINING].sum(), size[:TRAINING].mean()
    columns = [np.ones(DAYS + 1), *(average(ranges, days) for days in (1.5, 5, 20, 120))]
    columns += [*(average(np.maximum(-returns, 0), days) for days in (1.5, 5, 20)), average(size, 60)]
    x, scale, days = np.column_stack(columns), average(ranges, 20) + usual / 10, slice(WARM_UP, TRAINING)
    for _ in range(2):
        weight = recency(TRAINING - WARM_UP) ** 0.5 / scale[days]
        weights = nnls(x[days] * weight[:, None], np.minimum(size[days], 4 * scale[days]) * weight)[0]
        scale = np.maximum(x @ weights, usual / 20)
    return scale, ranges, x


def plain_signals(dates, shocks, position, last_range):
    """Each signal's state on the eve of each day."""
    clipped = shocks.clip(-2.5, 2.5)
    centred = clipped - clipped[WARM_UP:TRAINING].mean()
    recent = np.column_stack([np.r_[0, centred], np.r_[0, position.clip(-2.5, 2.5)]])
    habit = np.column_stack([average(before * centred, 300) for before in recent[:-1].T])
    ridge = recent[: TRAINING + 1].T @ recent[: TRAINING + 1] / (TRAINING + 1) + 0.3 * np.eye(2)
    values = {
        "echo": (recent * np.linalg.solve(ridge, habit.T).T).sum(axis=1),
        "past week": average(centred, 3),
        "past month": average(centred, 20),
        "last shock": recent[:, 0],
        "last range": np.r_[0, last_range],
    }
    states = {name: cut(v, v[WARM_UP : TRAINING + 1], (0.08, 0.3, 0.7, 0.92)) for name, v in values.items()}
    states |= {f"shock {lag} days ago": np.roll(states["last shock"], lag - 1) for lag in range(2, 11)}
    week = [0 if day >= 28 else (day + 3) // 7 for day in dates.day]  # the turn of the month is one state
    return states | {"weekday": dates.day_of_week.to_numpy(), "day of month": np.array(week)}


def plain_arrow(signal, outcome, smoothing, odds):
    """The ln Bayes factor, the arrow's weight, P(node | signal) and P(node)."""
    counts = np.zeros((5, 3))
    np.add.at(counts, (signal, outcome), recency(len(outcome)))
    shares, evidence = counts.sum(axis=0) / counts.sum(), 0
    for row in counts:
        evidence += lgamma(smoothing) - lgamma(smoothing + row.sum())
        for count, share in zip(row, shares, strict=True):
            evidence += lgamma(smoothing * share + count) - lgamma(smoothing * share) - count * log(share)
    smoothed = (counts + smoothing * shares) / (counts.sum(axis=1)[:, None] + smoothing)
    weight = expit(evidence + odds)
    return evidence, weight, weight * smoothed + (1 - weight) * shares, shares


def plain_percentiles(shocks, weights_by_day, sample):
    """Weibull's percentiles of the weighted sample, with the tails shifted by their breaches so far."""
    tracked, steps, jolts = np.array([0.01, 0.05, 0.95, 0.99]), np.array([0.1, 0.03, 0.03, 0.1]), [0.15, 0.15, 0, 0]
    order, ranks, lasting, passing, rows = sample.argsort(), np.arange(len(sample) + 1), np.zeros(4), np.zeros(4), []
    for shock, weights in zip([*shocks, 0], weights_by_day, strict=True):
        rank = np.interp(LEVELS, np.r_[0, weights[order].cumsum()] / weights.sum(), ranks)
        shape = np.interp(rank / len(sample), ranks[1:] / (len(sample) + 1), sample[order])
        shape += np.interp(LEVELS, [0.01, 0.05, 0.25, 0.75, 0.95, 0.99], np.insert(lasting + passing, 2, [0, 0]))
        rows.append(np.sort(shape))
        surprise = tracked - (shock < shape[[0, 4, 94, 98]])
        lasting, passing = lasting + steps * surprise, 0.6 * passing + jolts * surprise
    return np.array(rows)


@pytest.fixture(scope="module")
def prices():
    """Shocks that carry on, and a scale that drifts and rises after a loss."""
    returns = noise(DAYS) * np.exp(0.7 * np.sin(np.arange(DAYS) / 40))
    for day in range(1, DAYS):
        returns[day] = 0.2 * returns[day - 1] + returns[day] * (1.4 if returns[day - 1] < 0 else 0.8)
    return with_ranges(prices_from(returns))


@pytest.fixture(scope="module")
def plain(prices):
    returns, true_range, position = bars(prices)
    scale, ranges, _ = plain_scale(returns, true_range)
    shocks = returns / scale[:-1]
    states = plain_signals(prices.index, shocks, position / scale[:-1], ranges / scale[:-1])
    sample = shocks[WARM_UP:TRAINING]
    size = abs(sample - np.quantile(sample, 0.5, method="higher"))
    nodes = {"direction": (cut(sample, sample, (0.3, 0.7)), 200), "size": (cut(size, size, (0.5, 0.85)), 300)}
    arrows, weights = {}, np.ones((DAYS + 1, len(sample)))
    for node, (outcome, smoothing) in nodes.items():
        for signal, odds in ODDS[node].items():
            arrows[signal, node] = plain_arrow(states[signal][WARM_UP:TRAINING], outcome, smoothing, odds)
            *_, table, shares = arrows[signal, node]
            weights *= (table / shares)[states[signal]][:, outcome]
    return scale, shocks, arrows, {"volatility network": weights, "scale only": np.ones_like(weights)}


def test_the_scale(prices, plain):
    assert helpers.fit_model(prices[: TRAINING + 1]).read(prices).scale == approx(plain[0], rel=1e-4)


def test_each_average_in_the_scale_even_those_that_get_no_weight_here(prices):
    inputs, (*_, expected) = helpers.fit_model(prices[: TRAINING + 1]).scale.inputs, plain_scale(*bars(prices)[:2])
    np.testing.assert_allclose(averages_of(inputs.series(Bars.of(prices), prices), len(prices)), expected.T, atol=1e-9)


def test_every_arrow_and_its_table(prices, plain):
    network = helpers.fit_model(prices[: TRAINING + 1])
    arrows = network.arrows().set_index(["signal", "node"])
    assert set(arrows.index) == set(plain[2])
    for arrow, (evidence, weight, table, shares) in plain[2].items():
        assert arrows.loc[arrow].tolist() == approx([evidence, weight, 100 * abs(table - shares).max()], abs=1e-6)
        assert network.table(*arrow).to_numpy() == approx(100 * table)
    assert list(network.table("echo", "direction")) == ["down", "flat", "up"]


@pytest.mark.parametrize("model", ["volatility network", "scale only"])
def test_the_forecast(prices, plain, model):
    scale, shocks, _, weights = plain
    shapes = plain_percentiles(shocks[WARM_UP:], weights[model][WARM_UP:], shocks[WARM_UP:TRAINING])
    expected = scale[-60:, None] * shapes[-60:]
    forecast = helpers.fit_model(prices[: TRAINING + 1], model)(prices, 60)
    np.testing.assert_allclose(forecast.percentiles, expected, atol=1e-4)
    assert forecast.points == approx(expected.mean(axis=1), abs=1e-4)


def test_closes_only_reads_no_ranges(prices):
    one = helpers.fit_model(prices, "volatility network, closes only")(prices, 5)
    other = helpers.fit_model(prices[["close"]])(prices[["close"]], 5)
    np.testing.assert_array_equal(one.percentiles, other.percentiles)


@pytest.mark.parametrize(
    ("high", "low", "true_range"),
    [(2, -1, 3), (-0.09, -1, 1), (-0.11, -1, np.nan), (1, 0.09, 1), (1, 0.11, np.nan), (50, -59.5, 109.5),
     (50, -60.5, np.nan), (-0.05, 0.05, np.nan)],
)  # fmt: skip
def test_a_range_that_misses_the_close_or_spans_a_factor_of_three_is_a_misprint(high, low, true_range):
    found = Bars.of(pd.DataFrame({"close": [1, 1], "high": np.exp(high / 100), "low": np.exp(low / 100)}))
    assert found.true_range[0] == approx(true_range, nan_ok=True)
    assert found.close_position[0] == approx(0 if np.isnan(true_range) else -(high + low) / 2)


@pytest.mark.parametrize(("ranges", "ratio"), [(50, 0.5), (51, 0.25)])
def test_a_few_ranges_take_the_ratio_of_brownian_motion(ranges, ratio):
    true_range = np.where(np.arange(200) < ranges, 4, np.nan)
    assert Inputs.of(Bars(np.tile([1.0, -1], 100), true_range, np.zeros(200)), pd.DataFrame()).range_ratio == approx(
        ratio
    )


def test_a_resting_price_keeps_half_a_tick_of_scale():
    returns = np.r_[np.tile([4, 0, 0, 0, -4, 0, 0, 0], 50), np.zeros(120)]
    prices = prices_from(returns)
    resting = 1 - average(returns != 0, 60)[-1]
    assert fit_network(prices, helpers.Options()).training.scale[-1] == approx(0.5 * 4 * resting)


def test_no_percentile_lies_past_one_and_a_half_times_the_largest_return_so_far():
    network = helpers.fit_model(prices_from(np.random.default_rng(0).normal(size=500)))
    calm = prices_from(np.tile([0.01, -0.02], 250))
    assert abs(network(calm, 1).curve()).max() == approx(0.03)


@pytest.mark.parametrize(("floating", "kept"), [(300, 293), (16, 20)])
def test_shocks_are_learned_from_a_week_after_a_peg_but_from_20_days_at_least(floating, kept):
    # Two days after the peg, the 40-day average is 3.4% of what it will be, and so still 20 times calmer.
    returns = np.r_[np.tile([0.001, -0.001], 450), np.tile([1, -1], floating // 2)]
    assert len(helpers.fit_model(prices_from(returns)).ordered) == kept


def test_the_tails_track_from_1500_days_before_the_refit():
    assert helpers.fit_model(prices_from(noise(1999))).tracked_from == 500
