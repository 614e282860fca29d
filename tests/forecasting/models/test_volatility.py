import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import helpers
from pricelab.forecasting.bars import Bars
from pricelab.forecasting.models.mixture import mixture_quantiles
from pricelab.forecasting.models.scale import past_average
from pricelab.forecasting.models.tails import tracked_shifts
from pricelab.scores.distribution import LEVELS
from tests.support import noise, prices_from, with_ranges

OURS, SCALE = "volatility network", "scale only"


@given(st.integers(1, 300), st.floats(0.5, 200))
def test_past_average_is_pandas_ewm_a_day_later(days, half_life):
    values = noise(days)
    assert past_average(values, half_life)[1:] == pytest.approx(
        pd.Series(values).ewm(halflife=half_life).mean(), abs=1e-9
    )


@given(st.lists(st.integers(0, 5), min_size=4, max_size=4).filter(any))
def test_mixture_quantiles_match_a_repeated_sample(weights):
    ordered, sizes = np.sort(noise(4000)), np.array([500, 1500, 1000, 1000])
    repeated = np.repeat(ordered, np.repeat(np.array(weights) * (3000 // sizes), sizes))
    ours = mixture_quantiles(ordered, sizes, np.array([weights], dtype=float), LEVELS)[0]
    below, upto = (np.searchsorted(repeated, ours, side) / len(repeated) for side in ("left", "right"))
    assert (below - 0.003 <= LEVELS).all() and (upto + 0.003 >= LEVELS).all()


def test_with_its_own_shares_a_mixture_is_the_sample():
    ordered, sizes = np.sort(noise(300)), np.array([100, 150, 50])
    for unbiased, method in ((False, "linear"), (True, "weibull")):
        assert mixture_quantiles(ordered, sizes, sizes[None], LEVELS, unbiased)[0] == pytest.approx(
            np.quantile(ordered, LEVELS, method=method)
        )


def test_true_range_by_hand():
    prices = pd.DataFrame({"close": [100, 110, 99, 99], "high": [100, 112, 99, 90], "low": [100, 105, 99, 80]})
    bars = Bars.of(prices)
    assert bars.true_range[0] == pytest.approx(100 * np.log(1.12)) and np.isnan(bars.true_range[1:]).all()


def test_the_scale_tracks_a_known_volatility():
    volatility = np.exp(np.sin(np.arange(4000) / 150))
    scale = helpers.fit_model(prices_from(volatility * noise(4000))).training.scale
    assert np.corrcoef(scale[100:-1], volatility[100:])[0, 1] > 0.9


def planted(kind):
    returns = noise(4000)
    eve = prices_from(returns).index.day_of_week[:-1]
    for day in range(5, 4000):
        if kind == "weekday":
            returns[day] *= 2 if eve[day] == 4 else 1
        else:
            returns[day] += 0.5 * np.sign(returns[day - (1 if kind == "echo" else 5)])
    return prices_from(returns)


@pytest.mark.parametrize(
    ("signal", "node"), [("echo", "direction"), ("shock 5 days ago", "direction"), ("weekday", "size")]
)
def test_a_planted_dependency_is_found_and_pays(signal, node):
    prices = planted(signal)
    arrows = helpers.fit_model(prices).arrows()
    assert arrows.loc[arrows["ln Bayes factor"].idxmax(), ["signal", "node"]].tolist() == [signal, node]
    assert helpers.walk_forward(prices, [SCALE, OURS]).gap(OURS, SCALE).verdict == "holds"


def test_rows_without_a_real_range_are_the_same_as_closes_alone():
    closes = prices_from(noise(900))
    flat = closes.assign(high=closes["close"], low=closes["close"])
    one, other = (helpers.walk_forward(prices, [OURS]).quantiles[OURS] for prices in (closes, flat))
    pd.testing.assert_frame_equal(one, other)


def test_it_stays_calibrated_when_ranges_begin_after_training():
    prices = with_ranges(prices_from(noise(3000)))
    prices.loc[prices.index[:1600], ["high", "low"]] = np.nan
    assert abs(helpers.walk_forward(prices, [OURS]).breaches(OURS, 0.05).mean() - 0.05) < 0.02


def test_tracking_by_hand():
    # A breach of the 25% quantile lowers it by three quarters of a step; any other day raises it by one quarter.
    assert tracked_shifts(np.array([1.0, -1, 0]), 0.25, 0.4, 0) == pytest.approx([0, 0.1, -0.2, -0.1])
    assert tracked_shifts(np.array([-1.0, 1]), 0.25, 0, 1) == pytest.approx([0, -0.75, -0.75 * 0.6 + 0.25])


@pytest.mark.parametrize("level", [0.01, 0.05])
def test_the_tails_follow_a_shape_that_changes(level, monkeypatch):
    rng = np.random.default_rng(0)
    prices = prices_from(np.r_[rng.exponential(size=2500) - 1, 1 - rng.exponential(size=2500)])

    def excess():
        return helpers.walk_forward(prices, [OURS], start=prices.index[3000]).breaches(OURS, level).mean() - level

    tracked = excess()
    monkeypatch.setattr("pricelab.forecasting.models.tails._STEPS", (0,) * 4)
    assert abs(tracked) < 0.6 * excess()


@pytest.mark.parametrize("cents", [5, 10, 25])
def test_coarse_ticks_give_quantiles_within_reach(cents):
    close = prices_from(noise(1200))["close"]
    result = helpers.walk_forward((close / close.min() * cents).round(), [OURS])
    assert result.quantiles[OURS].abs().max(axis=None) <= 1.5 * 100 * np.log((cents + 2) / cents) + 5
    assert result.skill[OURS] > -2


@pytest.mark.parametrize(
    "pegged", [np.zeros(900), np.full(900, 0.01), noise(900) / 1000], ids=["flat", "crawl", "band"]
)
def test_a_peg_that_floats_is_forecast_from_its_floating_days(pegged):
    floating = noise(300, 1)
    ours, alone = (helpers.next_day(prices_from(r))["change, %"] for r in (np.r_[pegged, floating], floating))
    assert 40 < (ours > 0).sum() < 62 and 0.7 < ours[0.01] / alone[0.01] < 1.5
