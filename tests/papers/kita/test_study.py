"""The choice of a model, and the study's numbers, worked again by hand."""

from math import log
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import helpers
from helpers import InputError, Layout, Options, given_network, ward_states
from pricelab.papers.kita.arma import Arma
from pricelab.papers.kita.baselines import FAMILIES, Baselines
from pricelab.papers.kita.learning import learn_network
from pricelab.papers.kita.split import Split
from pricelab.papers.kita.states import equal_widths
from tests.support import noise, prices_from

ECHO = noise(400) + 2 * np.tile([1, 1, -1], 134)[:400]


def always(percent):
    return Arma(percent, np.zeros(0), np.zeros(0), 0, 1, 100)


def test_both_aics_of_each_number_of_states():
    choice = helpers.choose_network(ECHO, Options(lags=3, max_states=4))
    for count, row in choice.table.iterrows():
        lags = row["parent lags"]
        predicted = given_network(ECHO, Layout(ward_states(ECHO, count), 3), lags).predict(ECHO)
        fit, cells = log(np.mean((ECHO - predicted)[3:] ** 2)), count ** len(lags) * (count - 1)
        assert [row["AIC"], row["AIC counting table cells"]] == approx([fit + 2 * count / 397, fit + 2 * cells / 397])
    assert choice.table.index.tolist() == [2, 3, 4] and len(choice.best.states) == choice.table["AIC"].idxmin()


@pytest.mark.parametrize(
    ("search", "tried", "kept"),
    [("one-pass", [3, 2, 1], [False, True, False]), ("greedy", [3, 2, 1, 3, 1], [False, True, False, False, False])],
)
def test_the_steps_of_a_search(search, tried, kept):
    returns = np.tile([-1, -1, 1, 1], 50)[:199]  # the opposite of two days before; other lags alone say nothing
    layout = Layout(ward_states(returns, 2), 3)
    steps = learn_network(returns, layout, search).steps()
    assert steps.index.tolist() == ["none", *(f"r(t-{lag})" for lag in tried)]
    assert steps["kept"].tolist() == [True, *kept]
    assert steps["score"].iloc[2] == approx(-2 * log(99))  # two rows of 98 days, each all in one state


def test_undecided_days_and_their_predictions():
    train = [0, 1, 0, 5, 5, 5, 9]  # after a 0 it is a tie, and nothing has followed a 9
    network = given_network(train, Layout(ward_states(train, 4), 1), [1])
    later = [0, 9, 0, 1, 5, 9, 0]
    assert network.undecided(later, 5) == {"never seen": 2, "tied": 1}
    assert network.predict(later)[1:].tolist() == [5, 5, 5, 0, 5, 5]


def test_equal_width_states():
    states = equal_widths([0, 1, 2, 5, 9]).states(3)
    assert (states.edges.tolist(), states.centres.tolist()) == ([3, 6], [1, 5, 9])


def test_the_best_baseline_has_the_least_aic_of_those_that_are_stationary_and_invertible():
    def fit(variance, ar=(), ma=()):
        return Arma(0, np.array(ar), np.array(ma), 2, variance, 100)

    # A term costs 0.02.
    fits = [fit(1, [0.5]), fit(0.97, [0.5, 0.1]), fit(0.96, [0.5, 0.1, 0.1]), fit(0.1, [0.6, 0.6]), fit(0.1, ma=[1.1])]
    assert Baselines({"ARMA": dict(enumerate(fits))}).best("ARMA") is fits[1]
    with pytest.raises(InputError, match="stationary"):
        Baselines({"ARMA": dict(enumerate(fits[3:]))}).best("ARMA")


def test_each_family_holds_its_own_orders_from_1_to_10():
    baselines = helpers.fit_baselines(noise(200), ("AR", "MA"))
    for family, terms in (("AR", lambda p: (p, 0)), ("MA", lambda q: (0, q))):
        found = {order: (len(fit.ar), len(fit.ma)) for order, fit in baselines.fits[family].items()}
        assert found == {(n,): terms(n) for n in range(1, 11)}


def test_the_aic_of_ar_arch_counts_both_constants():
    grid = helpers.arch_grid(noise(200), max_p=2, max_q=2)
    assert grid["aic"].tolist() == approx((2 * (grid["p"] + grid["q"] + 2) - 2 * grid["loglik"]).tolist())


def test_accuracy_by_hand():
    close = pd.Series([9.0, 10, 12, 11, 14])
    split = Split(close, helpers.log_returns(close), 1, 3)
    half_up = SimpleNamespace(predict=lambda returns: np.full(len(returns), 100 * log(1.5)))  # 15, 18 and 16.5
    assert helpers.accuracy_of(split, {"up": half_up}).iloc[0].tolist() == approx(
        [7, 2.5, 12.5 / 3, -((3 / 28) ** 0.5)]
    )


def test_each_claim_of_the_study_is_against_its_own_rival():
    close = prices_from(ECHO)["close"]
    split = Split(close, helpers.log_returns(close), 340, 60)
    layout = Layout(ward_states(split.train, 3), 3)
    first, second = given_network(split.train, layout, [1]), given_network(split.train, layout, [3])
    guesses = dict(zip(FAMILIES, (-3, 5, 1.5, 9), strict=True))
    baselines = Baselines({family: {(): always(guess)} for family, guess in guesses.items()})
    study = helpers.PredictionStudy(split, first, second, baselines)

    def error(predicted):
        return abs(close.shift() * np.exp(predicted / 100) - close)[-60:].mean()

    ours, theirs = (error(np.r_[np.nan, network.predict(ECHO)]) for network in (second, first))
    rivals = {"network beats baselines": min(map(error, guesses.values())), "network beats no change": error(0)}
    results = study.results()
    for claim, rival in (rivals | {"errors help": theirs}).items():
        assert results["claims"][claim]["gain"] == approx(100 * (1 - ours / rival))
    assert pd.to_datetime([results[key] for key in ("first", "train_end", "last")]).tolist() == [
        close.index[day] for day in (1, 340, 400)
    ]
