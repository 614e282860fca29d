"""Calendars, stale members and short histories."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import helpers
from helpers import InputError, Options
from pricelab.forecasting.bars import Bars
from pricelab.forecasting.models import OURS
from pricelab.prices.history import history_of
from pricelab.prices.portfolio_columns import MEMBERS_RANGE, NEXT_DAY_MEAN, NEXT_DAY_SCALE
from tests.portfolios.support import compute_value_at_risk, drop_holidays, make_members
from tests.support import SAMPLES, following, needs_samples, noise, prices_from

PANEL = SAMPLES / "panel"


def test_returns_equal_weighted_forward_filled_returns():
    members, weights = make_members(), [0.9, 0.4, -0.3]
    members["b"] = members["b"].drop(members["b"].index[5::7])[::-1]
    members["c"] = members["c"].drop(members["c"].index[300:340])
    closes = pd.DataFrame({name: prices["close"] for name, prices in members.items()}).sort_index().ffill()
    actual = helpers.portfolio(members, weights)["close"].pct_change()
    assert actual.iloc[1:].tolist() == approx((closes.pct_change() @ weights).iloc[1:].tolist())


def test_weekends_count_only_if_all_members_trade():
    first, second = (prices_from(noise(400, seed), freq="D") for seed in (0, 1))
    assert helpers.portfolio([first, second]).index.equals(first.index)
    mixed = helpers.portfolio([first, second.asfreq("B")], [1 - 1e-9, 1e-9])["close"]
    assert mixed.index.day_of_week.max() == 4
    assert mixed.pct_change().iloc[1:].tolist() == approx(
        first["close"][mixed.index].pct_change().iloc[1:].tolist(), abs=1e-8
    )


@pytest.mark.parametrize(("missing_days", "weight"), [(3, 0.5), (40, 0.1)])
def test_member_that_ends_early_is_named_and_loses_no_day(missing_days, weight):
    members = make_members(volatilities=(1, 1))
    members["b"] = members["b"].iloc[:-missing_days]
    frame = helpers.portfolio(members, [1 - weight, weight])
    assert frame.index[-1] == members["a"].index[-1]
    assert f"last close is of {members['b'].index[-1]:%Y-%m-%d}" in frame.attrs["notes"][0]
    assert frame[NEXT_DAY_SCALE].iloc[-1] > 1


def test_stale_member_over_a_tenth_of_exposure_is_an_error():
    members = make_members(volatilities=(1, 1))
    with pytest.raises(InputError, match="11% of gross exposure are stale.*b .2020-12-10"):
        helpers.portfolio({"a": members["a"], "b": members["b"].iloc[:-15]}, [0.89, 0.11])


@pytest.mark.parametrize("row_count", [61, 200, 521])
def test_short_history_is_imputed_and_truncates_no_other(row_count):
    members = make_members(1500)
    complete = helpers.portfolio(members)
    frame = helpers.portfolio(members | {"b": members["b"].iloc[-row_count:]})
    assert frame.index.equals(complete.index)
    assert f"b: its {1501 - row_count:,} returns" in frame.attrs["notes"][0]
    imputed, real = (helpers.log_returns(one["close"]).iloc[:-row_count] for one in (frame, complete))
    assert imputed.corr(real) > 0.7
    assert imputed.std() == approx(real.std(), rel=0.15)
    assert compute_value_at_risk(frame) == approx(compute_value_at_risk(complete), rel=0.15)


def test_member_with_under_60_returns_is_an_error():
    members = make_members()
    with pytest.raises(InputError, match="b has 59 returns"):
        helpers.portfolio(members | {"b": members["b"].iloc[-60:]})


def test_twenty_members_with_few_common_days_get_a_forecast():
    members = {str(seed): drop_holidays(prices_from(noise(560, seed)), seed, 0.02) for seed in range(20)}
    assert len(helpers.walk_forward(helpers.portfolio(members), [OURS]).returns) == 280


def test_portfolio_returns_are_never_cleaned(tmp_path):
    members = make_members(volatilities=(1, 1))
    members["a"].iloc[-3] *= 0.8  # with leverage, this looks like a spike
    frame = helpers.portfolio(members, [3, -2])
    frame.to_csv(tmp_path / "saved.csv")
    for source in (frame, tmp_path / "saved.csv"):
        assert helpers.walk_forward(source, ["historical"]).returns.iloc[-3] < -60


def test_one_member_keeps_its_range_and_a_perfect_hedge_has_none():
    prices = history_of(make_members()["a"]).trading()
    assert helpers.portfolio({"a": prices}, [1])[MEMBERS_RANGE].iloc[1:].tolist() == approx(
        Bars.of(prices).true_range, rel=0.002
    )
    assert helpers.portfolio({"a": prices, "b": prices}, [1, -1])[MEMBERS_RANGE].max() < 1e-6


def test_range_equals_the_quadratic_form_of_an_explicit_correlation_matrix():
    members, weights = make_members(400), np.array([0.7, 0.6, -0.3])
    returns = pd.DataFrame({name: helpers.log_returns(prices["close"]) for name, prices in members.items()})
    residuals = (returns / returns.abs().ewm(halflife=20).mean()).to_numpy()
    moments = (residuals.T * 0.5 ** (np.arange(400)[::-1] / 60)) @ residuals
    correlation = moments / np.sqrt(np.outer(moments.diagonal(), moments.diagonal()))
    ranges = weights * [Bars.of(prices).true_range[-1] for prices in members.values()]
    assert helpers.portfolio(members, weights)[MEMBERS_RANGE].iloc[-1] == approx(np.sqrt(ranges @ correlation @ ranges))


def test_next_day_mean_recovers_a_planted_lag():
    leader = prices_from(noise(3000, 1))
    frame = helpers.portfolio({"west": leader, "east": following(leader)})
    expected = 0.5 * 0.6 * helpers.log_returns(leader["close"])
    assert np.polyfit(expected.iloc[-1000:], frame[NEXT_DAY_MEAN].iloc[-1000:], 1)[0] == approx(1, abs=0.15)


@pytest.mark.parametrize("horizon", [1, 5])
def test_portfolio_forecast_has_no_look_ahead(horizon):
    def forecast_quantiles(members):
        return helpers.walk_forward(helpers.portfolio(members), [OURS], horizon=horizon).quantiles[OURS]

    members, date = {name: drop_holidays(prices, ord(name)) for name, prices in make_members().items()}, "2020-06-01"
    members["c"] = members["c"].iloc[100:]
    before = forecast_quantiles(members)
    for prices in members.values():
        prices.loc[date:] *= np.exp(noise(len(prices.loc[date:])).cumsum() / 30)[:, None]
    after = forecast_quantiles(members)
    assert before[:date].equals(after[:date])
    assert not before.equals(after)


@needs_samples
def test_member_missing_from_a_crash_does_not_erase_it():
    jpm, ko = (helpers.load_prices(PANEL / f"{name}.csv", end="2020-03-17") for name in ("JPM", "KO"))
    frame = helpers.portfolio([jpm, ko.drop(ko.loc["2020-02-24":"2020-03-13"].index)], [0.99, 0.01])
    assert compute_value_at_risk(frame) == approx(20, rel=0.1)


@needs_samples
def test_tokyo_holiday_does_not_erase_a_crash_in_new_york():
    sources = [PANEL / f"{name}.csv" for name in ("JPM", "GSPC", "6758.T")]
    frame = helpers.portfolio(sources, [0.49, 0.49, 0.02], Options(start="2005-01-01", end="2008-09-15"))
    assert compute_value_at_risk(frame) == approx(9, rel=0.1)
