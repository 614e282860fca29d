"""Any name from a fixed set is checked."""

import pytest

import helpers
from pricelab.papers.kita.learning import learn_network
from tests.support import noise, prices_from

RETURNS, PRICES = noise(600), prices_from(noise(600))
LAYOUT = helpers.Layout(helpers.ward_states(RETURNS, 3), 2)
NETWORK, RESULT = learn_network(RETURNS, LAYOUT), helpers.walk_forward(PRICES, ["historical"])


@pytest.mark.parametrize(
    ("call", "right"),
    [
        (lambda: learn_network(RETURNS, LAYOUT, search="Greedy"), "greedy"),
        (lambda: helpers.given_network(RETURNS, LAYOUT, [0]), r"r\(t-2\)"),
        (lambda: NETWORK.parent_lags("errors"), "'e'"),
        (lambda: helpers.query(NETWORK.to_pgmpy(), "today", {}), r"r\(t\)"),
        (lambda: helpers.query(NETWORK.to_pgmpy(), "r(t)", {"r(t-1)": 0}), "1, 2, 3"),
        (lambda: helpers.fit_baselines(RETURNS, ("arma",)), "ARMA"),
        (lambda: helpers.entropy(RETURNS, unit="Bits"), "bits"),
        (lambda: helpers.mutual_information(RETURNS, RETURNS, unit="nat"), "nats"),
        (lambda: helpers.shape_test(RETURNS, "gaussian"), "normal"),
        (lambda: helpers.Page("walk_forward", "apple"), "walk-forward"),
        (lambda: helpers.fit_model(PRICES).table("echo", "size"), "weekday"),
        (lambda: RESULT.gap("historical", "garch"), "historical"),
        (lambda: RESULT.breaches("ours", 0.01), "historical"),
        (lambda: RESULT.value_at_risk(5), "0.99"),
        (lambda: helpers.compare_markets([PRICES], also=["garch"]), "gjr-garch-t"),
        (lambda: helpers.compare_markets([PRICES]).pooled_gap("ours", "historical"), "volatility network"),
    ],
)
def test_a_wrong_name_gets_the_right_ones(call, right):
    with pytest.raises(helpers.InputError, match=right):
        call()
