"""What is made of the forecasts: a walk's scores, the markets' winners, and tomorrow's numbers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import helpers
from helpers import LEVELS, InputError
from pricelab.forecasting.markets import Markets
from pricelab.forecasting.protocol import ALL_LEVELS, Forecast
from pricelab.prices.history import history_of
from pricelab.risk.forecast import forecast_risk
from pricelab.scores.comparison import Gap
from tests.support import noise, prices_from

OURS, GARCH = "volatility network", "gjr-garch-t"
RETURNS = noise(600)
PRICES = prices_from(RETURNS)


class Sure:
    """Puts every percentile at one return, so that its CRPS is its absolute error."""

    def __init__(self, name, at):
        self.name = name
        self.fit = lambda past: lambda history, days: (np.full((days, 99), at), np.full(days, at))


def test_a_walks_scores():
    result, actual = helpers.walk_forward(PRICES, [Sure("low", -2), "historical"], refit_every=300), RETURNS[300:]
    misses = actual[:, None] - np.quantile(RETURNS[:300], LEVELS)
    benchmark, loss = 2 * np.maximum(LEVELS * misses, (LEVELS - 1) * misses).mean(), abs(actual + 2).mean()
    results, ranking = result.results(), result.ranking()
    assert results["crps"] == approx({"low": loss, "historical": benchmark})
    assert results["skill"] == approx({"low": 100 * (1 - loss / benchmark), "historical": 0})
    assert results["breached"] == {
        f"{level}%": approx({"low": 100 * np.mean(actual < -2), "historical": 100 * np.mean(misses[:, level - 1] < 0)})
        for level in (1, 5)
    }
    assert (results["first"], results["last"]) == (f"{PRICES.index[301]:%Y-%m-%d}", "2020-12-31")
    assert ranking.index.tolist() == ["historical", "low"] and ranking["in confidence set"].tolist() == [True, False]
    assert ranking["failed refits"].tolist() == [0, 0]
    assert ranking.loc["low", ["95% from", "95% to"]].mean() == approx(results["skill"]["low"])


def test_the_confidence_set_is_at_5_percent(monkeypatch):
    monkeypatch.setattr(
        "pricelab.forecasting.walkforward.confidence_set", lambda *_: pd.Series({"a": 0.051, "b": 0.049})
    )
    assert helpers.walk_forward(PRICES, [Sure("a", 0), Sure("b", 1)]).ranking()["in confidence set"].tolist() == [1, 0]


@pytest.mark.parametrize(("first", "allowed"), [(249, False), (250, True), (599, True), (600, False)])
def test_the_first_forecast_needs_250_prices_before_it_and_two_days_to_score(first, allowed):
    if allowed:
        assert len(helpers.walk_forward(PRICES, ["historical"], start=PRICES.index[first]).returns) == 601 - first
    else:
        with pytest.raises(InputError, match="250 prices before it"):
            helpers.walk_forward(PRICES, ["historical"], start=PRICES.index[first])


def markets(**days):
    """For each series, so many days to the end of 2020, with losses of 4, 3 and 2, and a breach on the last."""
    dates = {name: pd.date_range(end="2020-12-31", periods=count) for name, count in days.items()}
    losses = {name: pd.DataFrame({"historical": 4.0, "a": 3.0, "b": 2.0}, index) for name, index in dates.items()}
    breaches = {name: pd.DataFrame({"a": index == index[-1]}, index) for name, index in dates.items()}
    return Markets(losses, breaches, {name: table > 0 for name, table in losses.items()}, absolute_errors=losses)


def test_markets_skill_breaches_and_years():
    both = markets(long=400, short=100)
    assert both.skill().to_numpy().tolist() == [[25, 50]] * 2 and both.breach_rate("a") == approx(0.4)
    assert both.between("2020").breach_rate("a") == approx(200 / 466)
    assert list(both.between(end="2020-12-30").skill().index) == ["long"]


def test_a_winner_is_named_by_holms_rule(monkeypatch):
    gaps = iter([Gap(0.5, 0, 1, 0.012), Gap(-0.5, -1, 0, 0.016), Gap(0.5, 0, 1, 0.026), Gap(0.5, 0, 1, 0.9)])
    monkeypatch.setattr("pricelab.forecasting.markets.gap_where_run", lambda *_: next(gaps))
    table = markets(w=100, x=100, y=100, z=100).gaps("a", "b")
    assert table["Holm p"].tolist() == approx([4 * 0.012, 3 * 0.016, 2 * 0.026, 0.9])
    assert table["winner"].tolist() == ["a", "b", "neither", "neither"]


def test_markets_count_breaches_at_1_percent_and_number_unnamed_series():
    found = helpers.compare_markets([PRICES[:9], PRICES], options=helpers.Options(refit_every=300))
    assert found.breach_rate("historical") == approx(100 * np.mean(RETURNS[300:] < np.quantile(RETURNS[:300], 0.01)))
    assert list(found.left_out) == ["series 1"]


def test_a_model_is_fitted_to_the_last_5000_returns():
    assert helpers.fit_model(prices_from(noise(5100)), "historical").returns.mean() == approx(noise(5100)[100:].mean())


def test_the_next_day_is_what_a_walk_would_say_of_it():
    prices = prices_from(noise(5102))
    percentiles = helpers.walk_forward(prices, [OURS], start=prices.index[-2]).quantiles[OURS].iloc[0].to_numpy()
    table, close = helpers.next_day(prices[:-2]), prices["close"].iloc[-3]
    assert 100 * np.log(table["price"].to_numpy() / close) == approx(percentiles)
    assert (close + close * table["change, %"].to_numpy() / 100) == approx(table["price"].to_numpy())


def format_forecast(changes):
    """For a series whose last close is 200, given the next day's percent change at each level."""
    prices = prices_from(noise(600))
    forecast = forecast_risk(history_of(200 * prices / prices.iloc[-1]), [1])
    latest = Forecast.at_all_levels(100 * np.log1p(changes[None] / 100), np.zeros(1))
    return replace(forecast, latest={1: latest}).to_dict()


def test_tomorrows_numbers():
    found = format_forecast(10 * ALL_LEVELS - 3.05)
    assert found["quantiles"]["0.75"] == approx({"percent": 4.45, "price": 208.9})
    assert found["value_at_risk"]["0.05"] == approx({"percent": 2.55, "per_share": 5.1})
    assert found["expected_shortfall"]["0.025"] == approx({"percent": 2.925, "per_share": 5.85}, rel=0.002)
    assert found["chance_of_rise"] == approx(0.695)


@pytest.mark.parametrize(("shift", "chance"), [(1, 0.99), (-2, 0.01)])
def test_a_rise_is_never_certain(shift, chance):
    assert format_forecast(ALL_LEVELS + shift)["chance_of_rise"] == chance


def test_the_track_record_is_the_walks():
    record = forecast_risk(history_of(PRICES), [1]).to_dict()["track_record"]
    walk = helpers.walk_forward(PRICES, ["historical", GARCH, OURS], start=PRICES.index[250])
    for level in (0.01, 0.05):
        assert record["breached"][str(level)]["count"] == (RETURNS[249:] < walk.quantiles[OURS][level]).sum()
    assert record["first"] == f"{PRICES.index[250]:%Y-%m-%d}"
    assert record["skill_over_garch"]["gain"] == approx(walk.skill[OURS] - walk.skill[GARCH], abs=1e-4)


@pytest.mark.parametrize("loss", ["CRPS", "absolute error"])
def test_every_comparison_names_its_loss(loss):
    markets = helpers.compare_markets({"a": PRICES}, also=[Sure("low", -2)])
    pooled, single = (
        markets.pooled_gap("low", "historical", loss=loss),
        helpers.walk_forward(PRICES, [Sure("low", -2), "historical"]),
    )
    assert str(pooled).endswith(f" in {loss}")
    assert (
        helpers.gap_table({"claim": pooled})["loss"].item()
        == markets.gaps("low", "historical", loss)["loss"].item()
        == loss
    )
    assert pooled.gain == approx(single.gap("low", "historical", loss).gain)


def test_gap_in_absolute_error_is_relative_to_the_benchmark():
    result = helpers.walk_forward(PRICES, [Sure("low", -2), Sure("zero", 0)])
    expected = 100 * (1 - abs(RETURNS[300:] + 2).mean() / abs(RETURNS[300:]).mean())
    assert result.gap("low", "zero", "absolute error").gain == approx(expected)


def test_traffic_light_is_not_green_on_a_short_record():
    result = helpers.walk_forward(PRICES, [Sure("never", -50), Sure("always", 50)], start=PRICES.index[-20])
    assert result.traffic_light()["zone"].tolist() == ["too few days", "red"]


@pytest.mark.parametrize(("source", "end"), [("apple", None), ("sp500", "2008-10-15"), ("nasdaq", "2017-06-01")])
def test_first_simulated_day_has_the_next_day_distribution(source, end):
    prices = helpers.load_prices(source, end=end)
    simulated = helpers.simulate(prices, days=3, paths=20_000).prices[:, 1]
    changes = 100 * (np.quantile(simulated, LEVELS) / prices["close"].iloc[-1] - 1)
    assert changes == approx(helpers.next_day(prices)["change, %"].to_numpy(), rel=0.01, abs=0.005)


def test_scale_shares_are_weights_times_mean_averages():
    fitted = helpers.fit_model("sp500")
    table, returns = fitted.decompose_scale(), helpers.log_returns("sp500")
    shares = table["share of the mean scale, %"]
    expected = table.loc["loss, half-life 5", "weight"] * (-returns).clip(lower=0).mean() / fitted.training.scale.mean()
    assert shares["loss, half-life 5"] == approx(100 * expected, rel=0.02)
    assert shares.sum() == approx(100)
