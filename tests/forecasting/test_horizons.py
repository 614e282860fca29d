"""Forecasts of many days, their tails, and simulated paths."""

import numpy as np
import pandas as pd
import pytest
from arch import arch_model
from pytest import approx
from scipy import stats

import helpers
from pricelab.forecasting.models import FILTERED, GARCH, MANY_DAY_MODELS, OURS
from pricelab.forecasting.models.tails import tracked_shifts
from pricelab.scores.distribution import traffic_light
from tests.forecasting.test_walk_forward import Recorder, with_another_future
from tests.support import noise, prices_from

PRICES = helpers.load_prices("sp500", "2004-01-01", "2009-06-30")


@pytest.mark.parametrize("horizon", [2, 10, 250])
@pytest.mark.parametrize("model", MANY_DAY_MODELS)
def test_no_forecast_sees_any_of_its_own_days(model, horizon):
    before = helpers.walk_forward(PRICES, [model], horizon=horizon)
    first = PRICES.index.get_loc(before.returns.index[0])
    for day in (first + 100, first + 250, first + 300):
        after = helpers.walk_forward(with_another_future(PRICES, day), [model], horizon=horizon)
        one, other = (result.forecasts[model].curve() for result in (before, after))
        assert np.array_equal(one[: day - first + 1], other[: day - first + 1])
        assert day > first + 100 or not np.array_equal(one, other)


def test_an_outcome_is_the_sum_of_its_days_and_historical_is_their_training_quantiles():
    returns = helpers.log_returns(PRICES)
    result = helpers.walk_forward(PRICES, ["historical"], horizon=10)
    sums, first = returns.rolling(10).sum(), result.returns.index[0]
    pd.testing.assert_series_equal(result.returns, sums.shift(-9)[first:].dropna(), check_freq=False)
    assert result.quantile("historical", 0.005).iloc[0] == approx(sums[:first].iloc[:-1].quantile(0.005))


@pytest.mark.parametrize(("model", "method"), [(GARCH, "simulation"), (FILTERED, "bootstrap")])
def test_the_rivals_are_archs_own_simulations(model, method):
    prices = PRICES[:"2008-10-15"]
    theirs = arch_model(helpers.log_returns(prices), p=1, o=1, q=1, dist="t")
    theirs.distribution = type(theirs.distribution)(seed=0)
    found = theirs.fit(disp="off").forecast(
        horizon=10, method=method, simulations=50_000, random_state=np.random.RandomState(0)
    )
    levels, sums = [0.05, 0.25, 0.75, 0.95], found.simulations.values[-1].sum(axis=1)
    ours, paths = helpers.fit_model(prices, model)(prices, 1, 10), helpers.simulate(prices, 10, 20_000, model).prices
    expected = np.quantile(sums - sums.mean(), levels)
    assert [(ours.quantile(level) - ours.points).item() for level in levels] == approx(expected, rel=0.07)
    ends = 100 * np.log(paths[:, -1] / paths[:, 0])
    assert np.quantile(ends - ends.mean(), levels) == approx(expected, rel=0.05)


@pytest.mark.parametrize("model", [OURS, "normal moves", "birth-death"])
@pytest.mark.parametrize("end", ["2006-12-29", "2008-10-15"], ids=["calm", "wild"])
def test_a_fan_is_seeded_and_agrees_with_the_forecast(model, end):
    prices = PRICES[:end]
    paths = np.asarray(helpers.simulate(prices, days=20, paths=8000, model=model, seed=1))
    assert paths.shape == (8000, 21) and (paths[:, 0] == prices["close"].iloc[-1]).all()
    assert [np.array_equal(paths, helpers.simulate(prices, 20, 8000, model, seed)) for seed in (1, 2)] == [True, False]
    forecast, ends = helpers.fit_model(prices, model)(prices, 1, 20), 100 * np.log(paths[:, -1] / paths[:, 0])
    assert np.ptp(np.quantile(ends, [0.25, 0.75])) == approx(
        (forecast.quantile(0.75) - forecast.quantile(0.25)).item(), rel=0.1
    )
    assert np.median(ends) == approx(forecast.quantile(0.5).item(), abs=0.08 * ends.std())


def test_on_independent_days_the_tails_are_those_of_their_sum():
    result = helpers.walk_forward(prices_from(np.random.default_rng(0).normal(size=9000)), [OURS], horizon=10)
    assert result.quantile(OURS, 0.025).mean() == approx(stats.norm.ppf(0.025) * 10**0.5, rel=0.06)
    assert result.expected_shortfall(OURS, 0.025).mean() == approx(-2.338 * 10**0.5, rel=0.06)
    assert result.coverage(0.9).item() == approx(90, abs=2)


def test_tracking_waits_for_each_outcome():
    assert tracked_shifts(np.array([-1.0, 1]), 0.25, 0.4, 0, horizon=3) == approx([0, 0, 0, -0.3, -0.2])


@pytest.mark.parametrize(("count", "zone"), [(0, "green"), (4, "green"), (5, "yellow"), (9, "yellow"), (10, "red")])
def test_basels_zones_count_the_last_250_days(count, zone):
    assert traffic_light(np.r_[np.ones(30), np.arange(250) < count]) == zone


class Normal:
    name = "normal"

    def fit(self, past):
        def forecast(history, days, horizon=1):
            return np.tile(stats.norm.ppf(helpers.LEVELS) * horizon**0.5, (days, 1)), np.zeros(days)

        return forecast


class Peeking(Normal):
    def fit(self, past):
        def forecast(history, days, horizon=1):
            return super(Peeking, self).fit(past)(history, days)[0], np.full(
                days, history["close"].iloc[-1] * (horizon > 1)
            )

        return forecast


def test_a_users_model_gets_the_horizon():
    assert helpers.walk_forward(PRICES, [Normal()], horizon=4).quantile("normal", 0.05).iloc[0] == approx(
        -2 * 1.6448536
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: helpers.walk_forward(PRICES, [Peeking()], horizon=4), "sees the future"),
        (lambda: helpers.walk_forward(PRICES, [Recorder()], horizon=2), "one day only"),
        (lambda: helpers.walk_forward(PRICES, ["network"], horizon=2), "one day only"),
        (lambda: helpers.walk_forward(PRICES, ["ar-gjr-garch-t"], horizon=2), "one day only"),
        (lambda: helpers.walk_forward(PRICES, horizon=251), "1 to 250"),
        (lambda: helpers.walk_forward(PRICES, horizon=2.5), "whole number"),
        (lambda: helpers.walk_forward(PRICES[:600], horizon=250), "500 days to learn"),
        (lambda: helpers.walk_forward(PRICES, ["historical"], horizon=2).traffic_light(), "one day"),
        (lambda: helpers.simulate(PRICES, model="AR"), "no simulator"),
        (lambda: helpers.simulate(PRICES, days=0), "`days`"),
        (lambda: helpers.simulate(PRICES, paths=10**7), "limit"),
    ],
)
def test_what_cannot_be_given_is_refused(call, words):
    with pytest.raises(helpers.InputError, match=words):
        call()


@pytest.mark.parametrize(
    "returns",
    [
        np.r_[noise(900) / 1000, 30, noise(300)],
        noise(1200) * (noise(1200, 1) > 1.5),
        8 * noise(1200),
        np.r_[noise(1199), -50],
    ],
    ids=["a broken peg", "seldom moves", "wild", "a crash"],
)
def test_hard_series_give_finite_fans_of_a_sane_width(returns):
    prices = helpers.load_prices(prices_from(returns), keep_jumps=True)
    paths = helpers.simulate(prices, 250, 2000).prices
    width = np.ptp(np.quantile(100 * np.log(paths[:, -1] / paths[:, 0]), [0.05, 0.95]))
    assert 0.3 < width / (3.3 * 250**0.5 * returns[-250:].std()) < 3
    assert np.isfinite(helpers.walk_forward(prices, [OURS], horizon=60).skill.item())
