import numpy as np
import pytest
from arch import arch_model
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.arima.model import ARIMA

import helpers
from pricelab.papers.kita.ar_arch import fit_arch_orders
from pricelab.papers.kita.arma import fit_arma_orders, is_stable
from tests.support import noise


@pytest.fixture(scope="module")
def returns():
    return helpers.log_returns(helpers.load_prices("sp500")["close"]).to_numpy()


def test_ar_is_statsmodels_least_squares(returns):
    fits = fit_arma_orders(returns, 10, 0)
    for p in (1, 4, 10):
        theirs = AutoReg(returns, p, hold_back=10).fit()
        assert np.r_[fits[p, 0].constant, fits[p, 0].ar] == pytest.approx(theirs.params, abs=1e-8)
        assert fits[p, 0].variance == pytest.approx(theirs.sigma2)
        assert fits[p, 0].predict(returns)[10:] == pytest.approx(theirs.fittedvalues, abs=1e-8)


@pytest.mark.parametrize(("ar", "ma"), [([], [0.5, -0.3]), ([0.7], [0.4]), ([0.5, -0.4], [0.6])])
def test_arma_agrees_with_statsmodels_exact_likelihood(ar, ma):
    series = 2 + lfilter([1, *ma], [1, *np.negative(ar)], noise(3000))
    ours, theirs = fit_arma_orders(series, 2, 2)[len(ar), len(ma)], ARIMA(series, order=(len(ar), 0, len(ma))).fit()
    assert np.r_[ours.ar, ours.ma] == pytest.approx(theirs.params[1:-1], abs=0.01)
    assert ours.predict(series)[50:] == pytest.approx(theirs.fittedvalues[50:], abs=0.1)


@settings(max_examples=15)
@given(st.integers(60, 500), st.integers(0, 999), st.floats(-0.95, 0.95), st.sampled_from([0.001, 1, 50]))
def test_every_fit_is_admissible_no_worse_than_those_nested_in_it_and_as_a_loop_scores_it(days, seed, root, unit):
    series = unit * lfilter([1, -0.9], [1, -root], noise(days, seed))
    fits = fit_arma_orders(series, 4, 4)
    variance = np.array([[fits[p, q].variance for q in range(5)] for p in range(5)]) / unit**2
    assert (np.diff(variance, axis=0) < 1e-9).all() and (np.diff(variance, axis=1) < 1e-9).all()
    assert all(fit.usable for fit in fits.values())
    fit, errors = fits[3, 2], np.zeros(days)
    for t in range(4, days):
        errors[t] = series[t] - fit.constant - fit.ar @ series[t - 3 : t][::-1] - fit.ma @ errors[t - 2 : t][::-1]
    assert fit.variance == pytest.approx(np.mean(errors[4:] ** 2))
    assert fit.aic == pytest.approx(np.log(fit.variance) + 2 * 6 / (days - 4))


@given(st.lists(st.floats(-1.5, 1.5), min_size=1, max_size=8))
def test_stability_is_where_the_roots_say(terms):
    largest = np.abs(np.roots([1, *terms])).max()
    assert is_stable(terms) == (largest < 1) or abs(largest - 1) < 1e-3


@pytest.mark.parametrize("days", [250, 5000])
def test_ar_arch_is_as_likely_as_archs_and_by_archs_own_measure(returns, days):
    series = returns[-days:]
    fits = fit_arch_orders(series)
    for p, q in [(1, 1), (2, 9), (5, 3), (10, 10)]:
        model, ours = arch_model(series, mean="ar", lags=p, vol="arch", p=q, hold_back=10, rescale=False), fits[p, q]
        assert ours.converged and ours.loglik >= model.fit(disp="off").loglikelihood - 0.1
        fixed = model.fix(np.r_[ours.mean.constant, ours.mean.ar, ours.floor, ours.arch])
        assert ours.loglik == pytest.approx(fixed.loglikelihood, abs=1e-4)
        assert ours.volatility(series)[10:] == pytest.approx(fixed.conditional_volatility[10:])


@pytest.mark.parametrize(("grid", "measure"), [(helpers.arma_grid, "variance"), (helpers.arch_grid, "loglik")])
def test_grids(grid, measure):
    table = grid(noise(300), max_p=3, max_q=2)
    assert list(table)[:4] == ["p", "q", measure, "aic"]
    assert table[["p", "q"]].to_numpy().tolist() == [[p, q] for p in (1, 2, 3) for q in (1, 2)]
    for bad in (noise(30), np.ones(300), np.r_[noise(300), np.nan]):
        with pytest.raises(helpers.InputError):
            grid(bad)
