import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import norm

from helpers import InputError, log_returns, ward_states
from pricelab.papers.kita.states import states_from_edges, ward_tree
from tests.support import noise


def assert_scipys_clusters(values):
    values = np.sort(values)
    theirs, ours = linkage(values[:, None], "ward"), ward_tree(values)
    for count in range(2, min(ours.most_states, 20) + 1):
        labels = fcluster(theirs, count, "maxclust")
        assert np.array_equal(np.diff(labels) != 0, np.diff(ours.states(count).of(values)) != 0), count


@given(st.integers(2, 400), st.integers(0, 10**6), st.booleans())
def test_ward_matches_scipy(days, seed, repeats):
    values = noise(days, seed)
    assert_scipys_clusters(np.r_[values, values[: days // 2], np.zeros(days // 5)] if repeats else values)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "smooth",
    [
        log_returns(np.linspace(1, 9, 1500)),
        np.arange(1500.0) ** 1.5,
        norm.ppf(np.linspace(0.001, 0.98, 1500)),
        1.3 ** np.arange(60),
    ],
)
def test_ward_matches_scipy_on_smoothly_spaced_values(smooth, sign):
    assert_scipys_clusters(sign * smooth)


def test_edges_centres_and_the_outer_states():
    states = ward_states([6, -4, 0, -3, 1], 3)
    assert (states.edges.tolist(), states.centres.tolist()) == ([-1.5, 3.5], [-3.5, 0.5, 6])
    assert states.of([-99, -1.5, -1.49, 3.5, 99]).tolist() == [0, 0, 1, 1, 2]


def test_given_edges_may_leave_a_state_empty():
    states = states_from_edges([0, 1, 9], [1, 2])
    assert (states.sizes.tolist(), states.centres.tolist()) == ([2, 0, 1], [0.5, 1, 9])


def test_rounding_noise_makes_no_distinct_returns():
    with pytest.raises(InputError, match="there are 2"):
        ward_states(log_returns(np.cumprod(np.tile([1.01, 0.98], 50))), 3)


@pytest.mark.parametrize(("values", "count"), [([1, np.nan, 3], 2), ([], 2), (range(50), 21), (range(50), 0)])
def test_bad_input_is_refused(values, count):
    with pytest.raises(InputError):
        ward_states(values, count)
