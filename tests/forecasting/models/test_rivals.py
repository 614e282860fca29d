"""Each forecaster but the volatility network, against its row in docs/evaluation.md."""

import numpy as np
import pytest
from arch import arch_model
from arch.univariate.base import ARCHModelResult
from pytest import approx
from scipy import stats
from scipy.signal import lfilter

import helpers
from helpers import LEVELS, InputError, Options, fit_model
from tests.support import noise, prices_from

RETURNS = lfilter([1], [1, -0.4], 0.1 + noise(440) * np.exp(0.5 * np.sin(np.arange(440) / 15)))
PRICES, TRAINING = prices_from(RETURNS), RETURNS[:400]
PAST, HISTORY = PRICES[:401], PRICES[:-1]  # forecasts of the last 40 returns


def test_historical_is_the_training_returns():
    forecast = fit_model(PAST, "historical")(HISTORY, 40)
    assert forecast.percentiles[-1] == approx(np.quantile(TRAINING, LEVELS))
    assert forecast.quantile(0.001) == approx(np.quantile(TRAINING, 0.001))
    assert forecast.points == approx(TRAINING.mean())


def test_normal_moves_adds_the_last_years_moves_to_each_close():
    moves, close = np.diff(PAST["close"])[-250:], HISTORY["close"].to_numpy()[-40:]
    forecast = fit_model(PAST, "normal moves")(HISTORY, 40)
    expected = close[:, None] + stats.norm.ppf(LEVELS, moves.mean(), moves.std())
    np.testing.assert_allclose(close[:, None] * np.exp(forecast.percentiles / 100), expected)
    assert close * np.exp(forecast.points / 100) == approx(close + moves.mean())


def test_a_simulators_loss_is_capped_at_99_percent():
    assert fit_model(PAST, "normal moves")(HISTORY / 1000, 1).percentiles[0, 0] == approx(100 * np.log(0.01))


def test_birth_death_is_a_days_sum_of_events():
    chain, rng = helpers.BirthDeath.fit(PAST["close"][-251:]), np.random.default_rng(1)
    rises = rng.gamma(rng.poisson(chain.birth_rate, 100_000), chain.rise_mean)
    falls = rng.gamma(rng.poisson(chain.death_rate, 100_000), chain.fall_mean)
    forecast, close = fit_model(PAST, "birth-death")(PAST, 1), PAST["close"].iloc[-1]
    moves = close * np.expm1(forecast.percentiles[0] / 100)
    # Kolmogorov's 99% bound for the model's 20,000 days against these is 0.013.
    low, high = (np.quantile(rises - falls, (LEVELS + by).clip(0, 1)) for by in (-0.013, 0.013))
    assert (low - 1e-9 <= moves).all() and (moves <= high + 1e-9).all()
    assert close * np.expm1(forecast.points / 100) == approx((rises - falls).mean(), abs=0.02 * chain.rise_mean)


def test_no_change_predicts_zero_and_spreads_as_the_training_returns():
    forecast = fit_model(PAST, "no change")(HISTORY, 40)
    assert not forecast.points.any() and forecast.percentiles[0] == approx(np.quantile(TRAINING, LEVELS))


def test_ar_is_least_squares_at_the_order_of_least_aic_plus_its_residuals():
    def fit(order):
        x = np.array([[1, *RETURNS[day - order : day]] for day in range(10, 440)])
        predicted = x @ np.linalg.lstsq(x[:390], TRAINING[10:])[0]
        residuals = TRAINING[10:] - predicted[:390]
        return np.log(np.mean(residuals**2)) + 2 * (order + 1) / 390, predicted[390:], residuals

    _, points, residuals = min(map(fit, range(1, 11)), key=lambda found: found[0])
    forecast = fit_model(PAST, "AR")(HISTORY, 40)
    assert forecast.points == approx(points)
    np.testing.assert_allclose(forecast.percentiles, points[:, None] + np.quantile(residuals, LEVELS), atol=1e-7)


def test_arch_is_normal_with_its_own_variance():
    fitted = fit_model(PAST, "ARCH")
    model, forecast = fitted.model, fitted(HISTORY, 40)
    p, q = model.order
    means = np.array([model.mean.constant + model.mean.ar @ RETURNS[day - p : day][::-1] for day in range(380, 440)])
    squares = (RETURNS[380:] - means) ** 2
    sd = np.sqrt([model.floor + model.arch @ squares[day - q : day][::-1] for day in range(20, 60)])
    np.testing.assert_allclose(forecast.percentiles, stats.norm.ppf(LEVELS, means[20:, None], sd[:, None]), atol=1e-9)


def test_the_network_draws_from_the_state_that_must_come_next():
    returns = np.tile([-3, 3], 100) + np.random.default_rng(0).uniform(-1, 1, 200)
    prices, options = prices_from(returns), Options(lags=2, max_states=2)
    for model in ("network", "network with errors"):
        forecast = fit_model(prices, model, options)(prices, 2)
        for row, state in enumerate([returns[1::2], returns[::2]]):
            assert forecast.points[row] == approx(state.mean())
            assert forecast.percentiles[row, 2:-2] == approx(np.quantile(state, LEVELS[2:-2]), abs=0.1)


def test_only_the_second_network_has_errors():
    first, second = (fit_model(PAST, model).network.layout for model in ("network", "network with errors"))
    assert (first.warm_up, second.warm_up) == (10, 20)


def test_a_network_without_parents_is_historical():
    prices = prices_from(returns := np.insert(noise(400), 200, 18))  # a state of one day
    fitted = fit_model(prices, "network", Options(lags=1, min_states=4, max_states=4))
    assert fitted.network.parent_lags() == [] and fitted.network.states.sizes.min() == 1
    assert fitted(prices, 1).percentiles[0] == approx(np.quantile(returns, LEVELS))


@pytest.mark.parametrize(("model", "lags"), [("gjr-garch-t", 0), ("ar-gjr-garch-t", 1)])
def test_garch_has_archs_mean_and_percentiles(model, lags):
    fit = arch_model(3 * RETURNS, mean="AR", lags=lags, p=1, o=1, q=1, dist="t").fit(last_obs=400, disp="off")
    ahead, prices = fit.forecast(start=399), prices_from(3 * RETURNS)
    mean, sd = ahead.mean.to_numpy()[:-1], np.sqrt(ahead.variance.to_numpy()[:-1])
    forecast = fit_model(prices[:401], model)(prices[:-1], 40)
    assert forecast.points == approx(mean[:, 0], abs=0.01)
    expected = mean + sd * fit.model.distribution.ppf(LEVELS, [fit.params["nu"]])
    np.testing.assert_allclose(forecast.percentiles, expected, rtol=0.01, atol=0.02)


def test_garch_refuses_a_price_that_rests_on_over_two_thirds_of_days():
    returns = np.where(np.arange(300) % 100 < 67, 0, noise(300))
    with pytest.raises(InputError, match="two thirds"):
        fit_model(prices_from(np.random.default_rng(0).permutation(returns)), "gjr-garch-t")


@pytest.mark.parametrize(("part", "sane", "absurd"), [("resid", -0.19, -0.21), ("conditional_volatility", 1.9, 2.1)])
def test_garch_refuses_a_fit_far_from_the_datas_own_mean_or_spread(monkeypatch, part, sane, absurd):
    monkeypatch.setattr(ARCHModelResult, part, np.full(400, sane))
    fit_model(PAST, "gjr-garch-t")
    monkeypatch.setattr(ARCHModelResult, part, np.full(400, absurd))
    with pytest.raises(InputError, match="did not converge"):
        fit_model(PAST, "gjr-garch-t")
