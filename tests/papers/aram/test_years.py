import numpy as np
import pandas as pd
from pytest import approx

import helpers
from pricelab.papers.aram.published import simulators
from pricelab.papers.aram.study import move_distances
from pricelab.papers.aram.years import distance_ratios, every_year
from pricelab.prices.history import history_of


def test_a_years_ratios_are_those_of_scipys_distance_on_simulated_moves():
    year = helpers.Page("simulation", "apple").window
    first, *others = move_distances(year.prices, simulators(year))["Wasserstein"]
    ratios = distance_ratios(year)
    assert [ratios[name] for name in ("as printed, by event", "as meant, by event", "as meant, by day")] == approx(
        np.divide(others, first), rel=0.03
    )


def test_model_2_wins_the_years_whose_moves_are_its_own():
    rng, days = np.random.default_rng(0), pd.bdate_range("2001-10-01", "2007-12-31")
    moves = np.where(days.year % 2, rng.laplace(size=len(days)), rng.uniform(-2, 2, len(days)))
    table = every_year(history_of(pd.Series(500 + moves.cumsum(), days)))
    assert table.index.tolist() == list(range(2002, 2008))
    assert (table["as meant, by event"] < 1).tolist() == [False, True] * 3
