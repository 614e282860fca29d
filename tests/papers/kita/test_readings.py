"""The grid of readings, and the method in every quarter."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import helpers
from pricelab.choices import chosen
from pricelab.papers.kita.quarters import Quarters
from pricelab.papers.kita.study import prediction_study
from pricelab.papers.robustness import ReadingsStudy
from pricelab.prices.history import history_of
from tests.support import noise, prices_from

STEPS = ["cuts", "states", "search", "score", "predict"]
SMALL = helpers.Options(lags=3, max_states=4)


def planted(days, seed=0):
    """A day tends to rise after a wild one, which no baseline can learn."""
    returns = np.random.default_rng(seed).normal(0, 0.7, days)
    for day in range(1, days):
        returns[day] += 1 if abs(returns[day - 1]) > 1 else -1
    return prices_from(returns)


@pytest.mark.papers
@pytest.mark.parametrize(
    ("series", "spread", "rows"),
    [
        ("nikkei", [-0.27, 2.01, 3, 0, 2], [([1, 2], -1.40), ([2], -0.63), ([3], -7.43)]),
        ("toyota", [-0.38, 3.29, 1, 0, 2], [([1, 3], -2.81), ([1], -0.43), ([1], -13.48)]),
    ],
)
def test_values_from_a_second_implementation(series, spread, rows):
    table = helpers.readings(series, errors=False).query("cuts != 'equal-width'").set_index(STEPS).sort_index()
    gains, most = table["gain_over_no_change"], table["parents"].map(len).max()
    assert len(gains) == 324
    assert [gains.median(), gains.max(), sum(gains >= 2), sum(gains >= 6), most] == approx(spread, abs=0.005)
    keys = [
        ("ward", 4, "newest-first", "k2", "mode"),
        ("ward", 4, "greedy", "bdeu", "mean"),
        ("equal-count", 4, "greedy", "bic", "mode"),
    ]
    assert [(table["parents"][key], round(gains[key], 2)) for key in keys] == rows


def test_sharing_changes_no_reading():
    prices = planted(700)
    table, split = helpers.readings(prices, options=SMALL), helpers.Page("prediction", prices).window
    assert len(table) == 324 == len(table.drop_duplicates([*STEPS, "errors"])) and table["error_parents"].any()
    for _, row in table.sample(60, random_state=0).iterrows():
        options = replace(SMALL, **row[STEPS].drop("states"))
        network = helpers.choose_network(
            split.train, replace(options, min_states=row["states"], max_states=row["states"])
        ).best
        network = helpers.choose_error_network(split.train, network, options).best if row["errors"] else network
        assert [network.parent_lags(), network.parent_lags("e")] == row[["parents", "error_parents"]].tolist()
        assert helpers.accuracy_of(split, {"": network})["mean"].item() == approx(row["mean_error"])


def test_our_own_reading_is_the_prediction_studys():
    page = helpers.Page("prediction", "sp500", lags=3, max_states=4)
    study, table = prediction_study(page.window, page.options), helpers.readings("sp500", options=page.options)
    row = table.query(f"allowed and errors and search == 'one-pass' and states == {len(study.first.states)}").iloc[0]
    assert [row["gain_over_baselines"], row["gain_over_no_change"]] == approx(
        [gap.gain for gap in study.claims().values()][:2]
    )


def test_the_test_quarter_moves_no_readings_states_or_parents():
    prices = planted(700)
    changed = prices.copy()
    changed.iloc[-60:] *= np.exp(noise(60).cumsum() / 20)[:, None]
    before, after = (helpers.readings(one, options=SMALL) for one in (prices, changed))
    pd.testing.assert_frame_equal(
        before.loc[:, :"aic_counting_cells"], after.loc[:, :"aic_counting_cells"], check_exact=True
    )
    assert (before["mean_error"] != after["mean_error"]).all()


def test_cuts_and_ways_of_predicting_by_hand():
    values = [0, 1, 2, 3, 4, 5, 12]
    assert [chosen("cuts", name)(values).states(3).edges.tolist() for name in ("equal-count", "equal-width")] == [
        [2, 4],
        [4, 8],
    ]
    counts, centres = np.array([[1, 3], [2, 2], [0, 0]]), np.array([-2.0, 2])
    found = [chosen("predict", name)(counts, centres).tolist() for name in ("mode", "lowest-mode", "mean")]
    assert found == [[2, 2, 2], [2, -2, 2], [1, 0, 0.5]]


def test_errors_last_tries_every_return_first():
    first = helpers.choose_network(noise(400), SMALL).best
    second = helpers.choose_error_network(noise(400), first, replace(SMALL, search="errors-last")).best
    assert list(second.steps().index[1:]) == [f"{kind}(t-{lag})" for kind in "re" for lag in (3, 2, 1)]


@pytest.fixture(scope="module")
def quarters():
    return ReadingsStudy(history_of(planted(900)), SMALL).quarters


def test_a_planted_rule_wins_in_every_test(quarters):
    assert quarters.pooled().verdict == quarters.carry_over().verdict == "holds"
    assert max(ReadingsStudy(history_of(planted(900)), SMALL).luck.values()) < 0.05


def test_a_quarter_is_the_prediction_study_on_its_days_and_sees_no_later_one(quarters):
    prices = planted(900)
    prices.loc["2020-01-01":] *= np.exp(noise(262).cumsum() / 20)[:, None]
    other = ReadingsStudy(history_of(prices), SMALL).quarters
    pd.testing.assert_frame_equal(quarters.errors[:"2019"], other.errors[:"2019"], check_exact=True)
    page = helpers.Page("prediction", prices, train_end="2019-09-30", end="2019-12-31", lags=3, max_states=4)
    study, row = prediction_study(page.window, page.options), quarters.table.loc["2019Q4"]
    assert (row["days"], row["parents"]) == (66, study.first.parent_lags())
    assert row["gain_over_no_change"] == approx(study.claims()["network beats no change"].gain)


def test_picks_by_hand():
    gains = pd.DataFrame([[3, 1, 3], [0, 5, 2], [1, 4, 1]], pd.period_range("2020Q1", periods=3, freq="Q"))
    assert Quarters(None, None, gains, {}).picks().to_numpy() == approx(
        np.array([[3, 1, 7 / 3, 0, 1 / 3], [5, 4, 2, 1, 1 / 3]])
    )


def test_baselines_that_are_carried_on_are_those_fitted_afresh():
    returns = helpers.log_returns("sp500").to_numpy()
    carried = helpers.fit_baselines(returns[:2500])
    for turn in range(1, 4):
        carried = carried.carried_on(days := returns[60 * turn : 2500 + 60 * turn], turn)
    afresh = helpers.fit_baselines(days)
    for family in ("AR", "MA", "ARCH"):
        assert carried.best(family).order == afresh.best(family).order
        assert carried.best(family).predict(days)[10:] == approx(afresh.best(family).predict(days)[10:], abs=0.01)
    errors = (days - carried.best("ARMA").predict(days))[10:]
    assert carried.best("ARMA").variance == approx(np.mean(errors**2))
