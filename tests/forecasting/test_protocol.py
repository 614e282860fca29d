import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import helpers
from pricelab.forecasting.protocol import ALL_LEVELS, Forecast, ask
from tests.support import noise, prices_from

PRICES = prices_from(noise(900))


def exact(distribution):
    return Forecast.at_all_levels(distribution.ppf(ALL_LEVELS)[None], np.zeros(1))


def simplest(history, days):
    return np.tile(helpers.LEVELS, (days, 1)), np.zeros(days)


@given(st.floats(0.001, 0.999), st.sampled_from([stats.norm(), stats.t(4), stats.laplace(1, 2)]))
def test_any_quantile_is_near_the_true_one(level, distribution):
    assert exact(distribution).quantile(level)[0] == pytest.approx(distribution.ppf(level), rel=0.008, abs=0.001)


@pytest.mark.parametrize("level", [0.001, 0.01, 0.025, 0.3])
@pytest.mark.parametrize("distribution", [stats.norm(), stats.t(4)])
def test_the_tail_mean_is_the_integral(distribution, level):
    true = distribution.expect(ub=distribution.ppf(level), conditional=True)
    assert exact(distribution).tail_mean(level)[0] == pytest.approx(true, rel=0.015 if level < 0.01 else 0.005)


def test_the_simplest_form_is_a_forecast_and_says_what_it_cannot_give():
    forecast = ask("mine", simplest, PRICES, 3)
    assert forecast.quantile(0.07).tolist() == [0.07] * 3
    for call, words in (
        (lambda: forecast.quantile(0.005), "no tails"),
        (lambda: forecast.quantile(0.0009), "from 0.001"),
        (lambda: forecast.tail_mean(0.025), "no expected shortfall"),
        (lambda: ask("mine", simplest, PRICES, 3, horizon=2), "mine forecasts one day only"),
        (lambda: ask("mine", lambda *given: (*simplest(*given), np.zeros((3, 8))), PRICES, 3), "must not fall"),
    ):
        with pytest.raises(helpers.InputError, match=words):
            call()


def test_a_model_that_takes_a_horizon_is_given_it():
    def longer(history, days, horizon=1):
        return tuple(part + horizon for part in simplest(history, days))

    assert [ask("mine", longer, PRICES, 1, horizon).points[0] for horizon in (1, 10)] == [1, 10]


@pytest.mark.parametrize("name", helpers.DEFAULT_MODELS)
def test_a_built_in_model_has_tails_and_parts_to_inspect(name):
    fitted = helpers.fit_model(PRICES, name)
    forecast = ask(name, fitted, PRICES, 5)
    assert vars(fitted) and (forecast.tail_mean(0.025) < forecast.quantile(0.025)).all()
    assert (forecast.quantile(0.001) < forecast.percentiles[:, 0]).all()
