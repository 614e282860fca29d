import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mean_pinball_loss

from helpers import LEVELS, window_gains
from pricelab.scores.accuracy import point_scores
from pricelab.scores.comparison import confidence_set, loss_gap
from pricelab.scores.distribution import calibration, christoffersen, crps, kupiec
from tests.support import noise


@given(st.floats(-3, 3))
def test_crps_matches_sklearn_and_the_closed_form_for_a_normal(y):
    quantiles = stats.norm.ppf(LEVELS)
    pinball = [mean_pinball_loss([y], [q], alpha=level) for q, level in zip(quantiles, LEVELS, strict=True)]
    exact = y * (2 * stats.norm.cdf(y) - 1) + 2 * stats.norm.pdf(y) - np.pi**-0.5
    assert crps([quantiles], [y])[0] == pytest.approx(2 * np.mean(pinball))
    assert crps([quantiles], [y])[0] == pytest.approx(exact, rel=0.015)


def test_a_true_forecast_is_calibrated():
    assert calibration([stats.t.ppf(LEVELS, 5)], noise(20_000)) == pytest.approx(LEVELS, abs=0.01)


@pytest.mark.parametrize("count", [0, 5, 10, 25])
def test_kupiec_is_the_g_test(count):
    expected = stats.power_divergence([1000 - count, count], [990, 10], lambda_="log-likelihood").pvalue
    assert kupiec(np.arange(1000) < count, 0.01) == pytest.approx(expected)


def test_christoffersen_is_the_g_test_of_independence():
    breaches = noise(2000) < -1.5
    pairs = pd.crosstab(breaches[:-1], breaches[1:])
    assert christoffersen(breaches) == pytest.approx(stats.chi2_contingency(pairs, False, "log-likelihood").pvalue)
    assert christoffersen(np.sort(breaches)) < 1e-9 and christoffersen(np.zeros(99)) == 1


def test_the_interval_covers_the_true_gap_about_95_times_in_100():
    gaps = [loss_gap(9 + noise(250, seed), np.full(250, 10.0)) for seed in range(300)]
    assert 0.9 <= np.mean([gap.low <= 10 <= gap.high for gap in gaps]) <= 0.98


def test_equal_losses_are_no_gain():
    gap = loss_gap(np.abs(noise(60)), np.abs(noise(60)))
    assert (gap.gain, gap.low, gap.high, gap.verdict) == (0, 0, 0, "fails")


def test_the_confidence_set_keeps_twins_and_drops_the_worse():
    losses = pd.DataFrame({"a": 5 + noise(500), "twin": 5 + noise(500), "worse": 6 + noise(500, 1)})
    assert (confidence_set(losses) > 0.05).tolist() == [True, True, False]
    assert confidence_set(losses[["a", "twin"]]).tolist() == [1, 1]


def test_point_scores_and_windows_by_hand():
    scores = point_scores(pd.Series([2.0, -2, 0, 4]), pd.DataFrame({"half": [1.0, -1, 0, 2]})).iloc[0]
    assert scores.tolist() == pytest.approx([50, 75, 100, 100 / 3])
    assert window_gains([1, -1, 3], [2, 2, -2], 2).tolist() == [50, 0]
