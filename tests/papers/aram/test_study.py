import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from helpers import BirthDeath, InputError, NormalWalk, Options
from pricelab.papers.aram.simulators import Paths
from pricelab.papers.aram.study import MEANT, MODEL_1, SimulationStudy, model_2_gap, move_distances, path_information
from pricelab.papers.aram.year import Year
from tests.support import noise


def test_paths_by_hand():
    paths = Paths(np.array([[1, 3, -1, 2], [1, 0, np.nan, np.nan]]), 3, np.array([[0.2, 0.9, 2.5], [1.5, 3, 4]]))
    assert paths.by_day().prices.tolist() == [[1, -1, -1, 2], [1, 1, 0, 0]]
    assert (paths.moves.tolist(), paths.drift, paths.below_zero) == ([2, -4, 3, -1], 0, 0.5)


def test_model_2_needs_two_rises_and_two_falls():
    assert BirthDeath.fit([10, 12, 11, 11, 15, 14]) == BirthDeath(1 / 3, 1 / 3, 3, 1)
    with pytest.raises(InputError, match="there are 2 and 1"):
        BirthDeath.fit([10, 12, 11, 11, 15])


def test_simulated_paths_are_as_many_as_asked_and_as_long_as_the_prices():
    table = path_information(NormalWalk(1, 0), [5, 9, 2, 7], Options(paths=1234))  # each has a bin for each price
    assert len(table) == 1234
    np.testing.assert_allclose(table, np.tile([2, np.log(3), np.log2(3)], (1234, 1)))


def test_only_model_2_by_day_has_flat_days():
    table = move_distances(noise(251).cumsum(), {MODEL_1: NormalWalk(0, 1), MEANT: BirthDeath(0.6, 0.4, 1, 1)})
    assert table["flat, %"].tolist() == approx([0, 0, 100 / np.e], abs=0.3)


@pytest.mark.parametrize(("draw", "verdict"), [("laplace", "holds"), ("normal", "fails")])
def test_model_2s_gain_is_the_fall_in_scipys_distance(draw, verdict):
    rng = np.random.default_rng(0)
    moves = getattr(rng, draw)(size=900)
    prices = np.r_[0, moves].cumsum()
    normal = stats.norm.ppf(np.linspace(0, 1, 100_000)[1:-1], moves.mean(), moves.std())
    events = BirthDeath.fit(prices).simulate(0, 200_000, 1).moves
    first, second = (stats.wasserstein_distance(moves, sample) for sample in (normal, events))
    gap = model_2_gap(prices)
    assert 1 - gap.gain / 100 == approx(second / first, rel=0.08)
    assert gap.verdict == verdict and gap.p_value < 0.05 and gap.low < gap.gain < gap.high


def test_the_results_name_the_years_ends():
    prices = pd.Series(100 + noise(31).cumsum(), pd.date_range("2020-01-01", periods=31), name="open")
    results = SimulationStudy(Year(prices, prices[:0], None)).results()
    assert (results["first"], results["last"]) == ("2020-01-01", "2020-01-31")
