"""Among equally good models, each verdict must be wrong no more often than it claims: 2.5% a side."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom
from statsmodels.stats.multitest import multipletests

from pricelab.forecasting.markets import Markets
from pricelab.papers.aram.study import model_2_gap
from pricelab.prices.returns import sums_over
from pricelab.scores.comparison import best_of_many, confidence_set, gap_over_all, holm, loss_gap
from pricelab.scores.distribution import breach_record, shortfall_test
from pricelab.scores.wording import breaches_in_words


def equal_losses(rng, models, days):
    """Errors of equally good forecasts of returns with fat tails and runs of wild days."""
    scale = np.exp(0.15 * np.convolve(rng.normal(size=days + 59), 0.95 ** np.arange(60), "valid"))
    return scale * abs(rng.standard_t(4, days) - 0.3 * rng.normal(size=(models, days)))


def assert_rare(verdicts, rate=0.025):
    most = binom.ppf(0.995, len(verdicts), rate)
    assert verdicts.count("holds") <= most and verdicts.count("fails") <= most


@pytest.mark.parametrize("days", [10, 59, 500])
def test_one_rival_and_the_best_of_four(days):
    rng = np.random.default_rng(days)
    trials = [equal_losses(rng, 5, days) for _ in range(500)]
    gaps = [[loss_gap(ours, rival) for rival in rivals] for ours, *rivals in trials]
    assert_rare([four[0].verdict for four in gaps])
    assert_rare([gap_over_all(four).verdict for four in gaps])


def test_the_best_of_four_can_still_hold_and_fail():
    ours, *rivals = equal_losses(np.random.default_rng(0), 5, 500)
    assert [gap_over_all([loss_gap(k * ours, r) for r in rivals]).verdict for k in (0.8, 1.2)] == ["holds", "fails"]


def test_markets_that_move_together():
    rng, days, pooled, winners = np.random.default_rng(0), pd.bdate_range("2020-01-01", periods=250), [], []
    for _ in range(150):
        common = equal_losses(rng, 3, 250)
        losses = {
            name: pd.DataFrame((common + equal_losses(rng, 3, 250) / 2).T, days, ["historical", "a", "b"])
            for name in "wxyz"
        }
        markets = Markets(losses, ran={name: table > 0 for name, table in losses.items()})
        pooled.append(markets.pooled_gap("a", "b").verdict)
        winners.append("holds" if set(markets.gaps("a", "b")["winner"]) != {"neither"} else "unclear")
    assert_rare(pooled)
    assert_rare(winners, 0.05)


def test_the_confidence_set_keeps_an_equal_model():
    rng = np.random.default_rng(0)
    kept = [confidence_set(pd.DataFrame(equal_losses(rng, 4, 250).T)).iloc[0] > 0.05 for _ in range(40)]
    assert_rare(["unclear" if one else "fails" for one in kept], 0.05)


def test_model_2_where_both_models_are_as_far_from_the_moves():
    rng = np.random.default_rng(0)

    def prices(days):  # in this mixture of Laplace and normal moves, the two distances are equal
        return np.where(rng.random(days) < 0.461, rng.laplace(size=days) / 2**0.5, rng.normal(size=days)).cumsum()

    assert abs(model_2_gap(prices(400_000), resamples=1).gain) < 5
    assert_rare([model_2_gap(prices(31), resamples=100).verdict for _ in range(200)])


@pytest.mark.parametrize(("days", "level"), [(50, 0.01), (629, 0.01), (5000, 0.05)])
def test_the_range_of_breaches_is_the_binomials(days, level):
    record = breach_record(np.arange(days) < 3, level)
    assert (record["expected_low"], record["expected_high"]) == binom.interval(0.95, days, level)
    assert (record["count"], record["expected"]) == (3, pytest.approx(days * level))
    assert breaches_in_words(record).endswith({50: "too many for chance", 629: ")", 5000: "too few for chance"}[days])


def test_the_best_of_many_equal_readings():
    rng = np.random.default_rng(0)
    trials = [equal_losses(rng, 13, 59) for _ in range(60)]
    assert_rare(["holds" if best_of_many(many[1:].T, many[0]) < 0.05 else "unclear" for many in trials], 0.05)
    assert best_of_many(np.ones((59, 3)), np.ones(59)) == 1


def test_spa_rejects_when_one_model_is_better():
    losses = equal_losses(np.random.default_rng(0), 13, 250)
    losses[5] *= 0.5
    assert best_of_many(losses[1:].T, losses[0]) < 0.01


@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
@settings(max_examples=5)
def test_holm_is_statsmodels(p_values):
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@pytest.mark.parametrize(("days", "horizon"), [(250, 10), (3000, 20), (750, 250), (5000, 250)])
def test_forecasts_that_overlap(days, horizon):
    rng, gaps = np.random.default_rng(days), []
    for _ in range(400):
        scale = np.exp(0.15 * np.convolve(rng.normal(size=days + horizon + 58), 0.95 ** np.arange(60), "valid"))
        outcomes = sums_over(scale * rng.standard_t(4, len(scale)), horizon)
        ours, rival = (abs(outcomes - side * horizon**0.5 / 2) for side in (1, -1))  # as far off, on either side
        gaps.append(loss_gap(ours, rival, horizon=horizon))
    assert_rare([gap.verdict for gap in gaps])
    assert loss_gap(0.8 * rival, rival, horizon=horizon).verdict == "holds" or days < 20 * horizon


@pytest.mark.parametrize("horizon", [1, 10])
def test_the_shortfall_test_passes_a_true_model_and_catches_a_thin_tail(horizon):
    rng, days = np.random.default_rng(0), 1500 * horizon
    counted = np.arange(days) % horizon == 0
    quantile, shortfall = (np.full(days, value * horizon**0.5) for value in (-1.96, -2.338))
    tests = [
        shortfall_test(sums_over(rng.normal(size=days + horizon - 1), horizon), quantile, shortfall, counted)
        for _ in range(150)
    ]
    assert_rare(["fails" if test["p"] < 0.05 else "unclear" for test in tests], 0.05)
    assert np.mean([test["ratio"] for test in tests]) == pytest.approx(1, abs=0.01)
    fat = shortfall_test(rng.standard_t(3, days) * horizon**0.5, quantile, shortfall, counted)
    assert fat["p"] < 0.01 and fat["ratio"] > 1.2
