from math import nan

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from scipy.signal import lfilter

import helpers
from pricelab.scores.accuracy import point_scores, price_accuracy
from pricelab.scores.comparison import Gap, gap_over_all, loss_gap
from pricelab.scores.distribution import breach_record, calibration, christoffersen
from pricelab.scores.shape import distances, peak_count, return_histogram
from pricelab.scores.wording import breaches_in_words
from tests.support import noise


@pytest.mark.parametrize(
    ("gap", "verdict"),
    [((1, 0.01, 2), "holds"), ((1, 0, 2), "unclear"), ((-1, -2, 0.01), "unclear"), ((-1, -2, 0), "fails"),
     ((nan, nan, nan), "not run")],
)  # fmt: skip
def test_a_verdict_needs_the_whole_interval_on_one_side(gap, verdict):
    assert helpers.gap_table({"claim": Gap(*gap, 0.5)})["verdict"].item() == verdict


def test_gains_that_alternate_get_students_interval():
    gains = 1 + lfilter([1], [1, 0.7], noise(20))
    gap, test = loss_gap(100 - gains, np.full(20, 100)), stats.ttest_1samp(gains, 0)
    assert (gap.gain, gap.low, gap.high, gap.p_value) == approx(
        (gains.mean(), *test.confidence_interval(), test.pvalue)
    )


def test_gains_that_come_in_runs_get_a_wider_one():
    gains = 1 + lfilter([1, 1], [1], noise(5000))  # the variance of their mean is twice that of independent days
    gap = loss_gap(100 - gains, np.full(5000, 100))
    assert gap.high - gap.gain == approx(1.96 * 2**0.5 * stats.sem(gains), rel=0.06)


@pytest.mark.parametrize(("loss", "base", "gain", "p_value"), [(3, None, 25, 0), (3, 10, 10, 0), (4, None, 0, 1)])
def test_a_gain_that_never_varies_is_certain(loss, base, gain, p_value):
    assert loss_gap([loss] * 9, [4] * 9, base) == Gap(gain, gain, gain, p_value)


def test_the_best_of_several_rivals():
    gap = gap_over_all([Gap(2, 1, 3, 0.01), Gap(4, -1, 9, 0.2)])
    assert (gap.gain, gap.low, gap.high, gap.p_value) == approx((2, -1, 2 + 2.2414 / 1.96, 0.2), abs=1e-3)


def test_windows_where_the_rival_made_no_error_are_left_out():
    assert helpers.window_gains([1, 1, 0.1], [0, 0, 0.5], 1).tolist() == approx([80])
    assert list(helpers.share_reaching([0, 0.5, 2, 2.5, 6, 6.5, 7, -1]).values()) == [75, 50, 25]


def test_direction_leaves_out_flat_days_and_reads_no_change_as_up():
    returns, points = pd.Series([0.5, 1, -0.5, 0, 2]), pd.DataFrame({"model": [0, 0.5, 1, -1, -1]})
    assert point_scores(returns, points).iloc[0].tolist() == approx([-62.5, 100 * (1 - 12.75 / 5.5), 50, -25])


def test_a_constant_has_no_correlation_but_a_small_move_has():
    prices = pd.DataFrame({"actual": [1, 1.1, 1.2], "flat": 1.0, "wrong": [1.2, 1.1, 1]})
    assert price_accuracy(prices)["corr"].tolist() == approx([0, -1])
    assert price_accuracy(prices.assign(actual=1.0))["corr"].tolist() == [0, 0]


def test_a_day_on_a_percentile_counts_half():
    assert calibration(np.zeros((4, 99)), [-1, 0, 1, 1]) == approx(0.375)


@pytest.mark.parametrize(("count", "ending"), [(0, "few for chance"), (1, ")"), (10, ")"), (11, "many for chance")])
def test_the_ends_of_the_range_of_breaches_are_inside_it(count, ending):
    record = breach_record(np.arange(100) < count, 0.05)
    assert record["percent"] == approx(count) and breaches_in_words(record).endswith(ending)


def test_christoffersen_on_five_days():
    assert christoffersen([0, 0, 0, 1, 1]) == approx(stats.chi2.sf(2 * np.log(4 / 27 * 16), 1))


def test_the_distance_to_a_geometric():
    # The fit halves at each step, so it has 1/2 of days at 1 and 3/4 up to 2.
    assert helpers.shape_test([2, 2, 2, 2], "geometric", resamples=9)["KS distance"] == approx(0.5)
    assert helpers.shape_test([1, 1, 1, 5], "geometric", resamples=9)["KS distance"] == approx(0.25)


def test_two_distances():
    assert distances([0, 1, 2, 3], [0, 1, 2, 11]) == approx({"Wasserstein": 2, "Kolmogorov-Smirnov": 0.25})


def test_the_histogram_holds_every_return_in_eighths_of_an_sd_around_zero():
    counts, edges = return_histogram(returns := noise(500))
    assert counts.sum() == 500 and np.diff(edges) == approx(returns.std() / 8)
    assert edges[edges > 0][0] == approx(returns.std() / 16)


@pytest.mark.parametrize(("days", "peaks"), [(9, 2), (10, 3)])
def test_a_lone_peak_needs_more_than_nine_days(days, peaks):
    assert peak_count(np.repeat([-9, -1, 0, 1, 9], [1, 100, days, 100, 1])) == peaks
