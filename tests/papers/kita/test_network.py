import numpy as np
import pandas as pd
import pytest

import helpers
from helpers import Layout, Options, given_network, ward_states
from pricelab.papers.kita.learning import learn_network
from tests.support import noise, on_the_page


def planted(days=4000):
    """Three levels, each usually a copy of the one 3 days or 7 days before."""
    rng = np.random.default_rng(0)
    level = rng.integers(3, size=days)
    for day in range(7, days):
        level[day] = rng.choice([level[day - 3], level[day - 7], level[day]], p=[0.35, 0.35, 0.3])
    return 2.0 * (level - 1) + rng.normal(0, 0.1, days)


def test_a_planted_network_is_recovered():
    returns = planted()
    layout = Layout(ward_states(returns, 3))
    assert learn_network(returns, layout, "greedy").parent_lags() == [3, 7]
    assert {3, 7} <= set(learn_network(returns, layout, "one-pass").parent_lags())


def test_predictions_equal_pgmpys():
    returns = planted(600)
    network = given_network(returns, Layout(ward_states(returns, 3)), [3, 7])
    model = network.to_pgmpy()
    assert model.check_model()
    days = pd.DataFrame(network.training.T + 1, columns=map(str, network.layout.nodes)).iloc[:40, :-1]
    theirs = model.predict(days, n_jobs=1)["r(t)"].sort_index().astype(int) - 1
    assert np.array_equal(network.predict(returns, preference=range(3))[10:50], network.states.centres[theirs])
    assert helpers.query(model, "r(t)", {"r(t-7)": 3, "r(t-3)": 1}).to_numpy() == pytest.approx(
        network.probabilities[6]
    )


def test_a_network_with_no_edges_keeps_its_nodes_and_predicts_the_commonest_state():
    returns = noise(300)
    network = given_network(returns, Layout(ward_states(returns, 4)), [])
    assert len(network.to_pgmpy().nodes) == 11
    assert helpers.query(network.to_pgmpy(), "r(t)", {}).to_numpy() == pytest.approx(network.probabilities[0])
    assert set(network.predict(returns)[10:]) == {network.states.centres[network.states.sizes.argmax()]}


def plain_predictions(key, state, train, first_day, centres):
    days = [(*key(day), state[day]) for day in range(first_day, len(state))]
    best = on_the_page(6).predict_states(days[: train - first_day], days, range(len(days[0]) - 1), len(centres))
    return np.r_[np.full(first_day, np.nan), centres[best]]


def test_both_networks_match_a_plain_implementation_on_sparse_tables():
    returns = noise(700)
    train = returns[:600]
    first = given_network(train, Layout(ward_states(train, 6)), [1, 4, 9])
    state, centres = first.states.of(returns), first.states.centres
    expected = plain_predictions(lambda t: tuple(state[[t - 1, t - 4, t - 9]]), state, 600, 10, centres)
    np.testing.assert_array_equal(first.predict(returns), expected)

    error_states = ward_states((returns - expected)[10:600], 4)
    error = error_states.of(returns - expected)
    second = given_network(train, Layout(first.states, 10, first, error_states), [5], [2, 10])
    expected = plain_predictions(lambda t: (state[t - 5], error[t - 2], error[t - 10]), state, 600, 20, centres)
    np.testing.assert_array_equal(second.predict(returns), expected)
    assert min(first.undecided(returns, 100).values()) > 0


def test_twenty_states_and_thirty_lags():
    returns, options = noise(400), Options(min_states=20, max_states=20, lags=30, search="greedy")
    first = helpers.choose_network(returns, options).best
    second = helpers.choose_error_network(returns, first, options).best
    assert second.counts.size <= 10**6 and np.isfinite(second.predict(returns)[60:]).all()


def test_the_choice_passes_over_counts_that_the_returns_cannot_fill():
    assert helpers.choose_network(np.sign(noise(300)) * (noise(300, 1) > 0)).table.index.tolist() == [2, 3]


@pytest.mark.parametrize("factor", [0.01, 100])
def test_the_unit_of_price_changes_no_state_or_parent(factor):
    ticks = 500 + np.random.default_rng(0).integers(-3, 4, 3000).cumsum()
    for close in (ticks.astype(float), helpers.load_prices("sp500")["close"].to_numpy()):
        one, other = (helpers.choose_network(helpers.log_returns(close * by)).best for by in (1, factor))
        assert one.parents == other.parents and np.array_equal(one.training, other.training)


def test_query_rejects_evidence_of_probability_zero():
    model = helpers.choose_network([-1, 1] * 50).best.to_pgmpy()
    with pytest.raises(helpers.InputError, match="probability zero"):
        helpers.query(model, "r(t)", {"r(t-10)": 1, "r(t-9)": 1})
