"""Values that a second, independent implementation measured on the papers' series."""

from functools import cache, partial
from types import SimpleNamespace

import pytest
from pytest import approx

import helpers
from helpers import Layout, Options
from pricelab.papers.aram.claims import table_1_prices
from pricelab.papers.aram.published import simulators
from pricelab.papers.aram.study import (
    SimulationStudy,
    information_table,
    move_distances,
    move_information,
    price_information,
)
from pricelab.papers.kita import published
from pricelab.papers.kita.learning import learn_network
from pricelab.papers.kita.study import prediction_study


@pytest.fixture(scope="module")
def year():
    return helpers.Page("simulation", "apple").window


def test_apple(year):
    expected = {"move_mean": 0.1997, "move_sd": 1.2782, "birth_rate": 0.5830, "death_rate": 0.4137, "rise_mean": 0.9377,
                "fall_mean": 0.8273, "entropy_bits": 3.0251, "prices": 251}  # fmt: skip
    results = SimulationStudy(year).results()
    assert {key: results[key] for key in expected} == approx(expected, abs=5e-5)
    assert price_information(table_1_prices(year)).iloc[0].tolist() == approx([3.0241, 1.6213, 2.3391], abs=1e-4)
    printed = helpers.BirthDeath.fit_as_printed(year.prices)
    assert (printed.rise_mean, printed.fall_mean) == approx((1.0897, 1.2235), abs=5e-5)


def test_apples_simulations(year):
    models, options = simulators(year), Options(paths=3000)
    table = information_table(table_1_prices(year), models, options).iloc[1:]
    # Three standard errors of the difference between two means of 3,000 paths.
    assert table["entropy, bits"].tolist() == approx([3.053, 3.038, 3.043], abs=0.01)
    assert table["MI, nats"].tolist() == approx([1.580, 1.405, 1.630], abs=0.015)
    of_moves = [move_information(model, year.prices, options)["simulated"].mean() for model in models.values()]
    assert of_moves == approx([0.121, 0.108, 0.108], abs=0.002)
    assert move_distances(year.prices, models)["Wasserstein"].tolist() == approx(
        [0.245, 0.288, 0.113, 0.291], abs=0.004
    )


KITA = {
    "nikkei": {
        "days": (5882, 59),
        "centres": [-4.31, -1.48, -0.37, 0.40, 1.74, 5.46],
        "edges": [-4.914, -1.376, -0.462, 0.583, 2.637],
        "parents": [[2], [10], [2], [10]],
        "k2": [-8723.18, -8637.70, -9528.69],
        "aic": [0.9548, 0.8270, 0.8237, 0.8011, 0.8062, 0.7977, 0.7872, 0.7880, 0.7906],
        "chosen": [8, [10], 3, []],
        "errors": [428.17, 152.11, 492.07, 173.28, 422.89, 151.54, 446.36, 153.04],
        "corr": [0.9332, 0.9311],
    },
    "toyota": {
        "days": (6001, 59),
        "centres": [-5.55, -2.10, -0.47, 1.07, 4.12],
        "edges": [-3.628, -0.928, 0.061, 2.058],
        "parents": [[1], [10], [1], [1, 10]],
        "k2": [-7909.00, -7832.50, -8643.20],
        "aic": [1.4844, 1.3655, 1.3741, 1.4949, 1.4973, 1.5230, 1.5120, 1.4461, 1.3861],
        "chosen": [3, [9, 10], 2, []],
        "errors": [215.71, 69.14, 238.02, 72.52, 225.00, 68.22, 219.51, 68.50],
        "corr": [0.7340, 0.7274],
    },
}


@cache
def study_of(series):
    return prediction_study(helpers.Page("prediction", series).window)


@pytest.mark.papers
@pytest.mark.parametrize("series", KITA)
def test_kitas_states_and_parents(series):
    expected, split = KITA[series], study_of(series).split
    theirs = published.networks(series, split.train)[0]
    ward = helpers.ward_states(split.train, len(theirs.states))
    found = [
        learn_network(split.train, Layout(s), search)
        for s in (ward, theirs.states)
        for search in ("greedy", "one-pass")
    ]
    alone = helpers.given_network(split.train, theirs.layout, [])
    assert (split.train_days, split.test_days) == expected["days"]
    assert theirs.states.centres == approx(expected["centres"], abs=0.005)
    assert ward.edges == approx(expected["edges"], abs=0.0005)
    assert [network.parent_lags() for network in found] == expected["parents"]
    assert [alone.score, found[2].score, theirs.score] == approx(expected["k2"], abs=0.005)
    assert helpers.choose_network(split.train).table["AIC"].tolist() == approx(expected["aic"], abs=5e-5)


@pytest.mark.papers
@pytest.mark.parametrize("series", KITA)
def test_kitas_accuracy(series):
    expected, study = KITA[series], study_of(series)
    theirs = helpers.accuracy_of(study.split, published.models(series, study.split.train, study.baselines))
    rows = [
        study.accuracy.loc["network with errors"],
        theirs.loc["published network"],
        study.accuracy.loc["no change"],
        theirs.iloc[0],
    ]
    assert [study.results()[key] for key in ("states", "parents", "error_states", "error_parents")] == expected[
        "chosen"
    ]
    assert [row[key] for row in rows for key in ("max", "mean")] == approx(expected["errors"], abs=0.005)
    assert [row["corr"] for row in rows[2:]] == approx(expected["corr"], abs=5e-5)


@pytest.mark.papers
def test_ties_and_unseen_combinations_on_the_nikkei():
    split = study_of("nikkei").split
    first, second = published.networks("nikkei", split.train)
    rules = {
        order: SimpleNamespace(predict=partial(first.predict, preference=order))
        for order in (None, range(6), range(5, -1, -1))
    }
    assert helpers.accuracy_of(split, rules)["mean"].round().tolist() == [173, 166, 186]
    assert second.undecided(split.returns, 59)["never seen"] == 43
