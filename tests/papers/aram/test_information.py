import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import mutual_info_score

from helpers import entropy, mutual_information, shape_test
from pricelab.scores.shape import peak_count
from tests.support import noise


@given(st.integers(3, 300), st.integers(2, 30), st.integers(0, 999))
def test_rows_of_any_length_match_numpy_scipy_and_sklearn(days, bins, seed):
    rows, other = noise(3 * days, seed).reshape(3, days).cumsum(axis=1), noise(days, seed + 1)
    lengths = [days, max(2, days // 2), days - 1]
    for row, length in zip(rows, lengths, strict=True):
        row[length:] = np.nan
    for row, n, h, mi in zip(
        rows, lengths, entropy(rows, bins), mutual_information(rows, other, bins, "nats"), strict=True
    ):
        assert h == pytest.approx(stats.entropy(np.histogram(row[:n], bins)[0], base=2))
        joint = np.histogram2d(row[:n], other[:n], bins)[0]
        assert mi == pytest.approx(mutual_info_score(None, None, contingency=joint), abs=1e-12)


@pytest.mark.parametrize("unit", [1, 0.01, 0.1, 7])
def test_a_value_on_an_edge_goes_up_in_any_unit(unit):
    assert entropy(unit * np.arange(11)) == pytest.approx(stats.entropy([1] * 9 + [2], base=2))


def test_a_constant_has_no_entropy():
    assert entropy([5, 5, 5]) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("family", "theirs", "known"), [("normal", stats.norm, {}), ("exponential", stats.expon, {"loc": 0})]
)
def test_shape_test_matches_scipys_bootstrap(family, theirs, known):
    sample = np.random.default_rng(3).gamma(1.3 if known else 20, size=120)
    expected = stats.goodness_of_fit(theirs, sample, known_params=known, statistic="ks", n_mc_samples=999, rng=0)
    distance, p_value = shape_test(sample, family)
    assert distance == pytest.approx(expected.statistic, abs=0.002) and p_value == pytest.approx(
        expected.pvalue, abs=0.06
    )


def test_geometric_gaps_pass_as_geometric_only():
    samples = np.random.default_rng(0).geometric(0.5, (40, 140))
    assert sum(shape_test(gaps, "geometric", resamples=99)["p-value"] < 0.05 for gaps in samples) <= 5
    assert shape_test(samples[0], "exponential")["p-value"] < 0.01
    assert shape_test(np.tile([2, 3], 70), "geometric")["p-value"] < 0.01


def test_peaks():
    assert (peak_count(noise(6000)), peak_count(np.r_[noise(3000) - 4, noise(3000, 1) + 4])) == (1, 2)
