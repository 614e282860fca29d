from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ks_2samp

from helpers import BirthDeath, InputError, NormalWalk
from pricelab.scores.distribution import LEVELS

CHAIN = BirthDeath(0.6, 0.4, 1.5, 0.7)


def test_known_parameters_are_recovered():
    walk = NormalWalk.fit(NormalWalk(0.2, 1.3).simulate(100, 100_000, 1).prices[0])
    assert (walk.mean, walk.sd) == pytest.approx((0.2, 1.3), abs=0.015)
    events = CHAIN.simulate(100, 100_000, 1).prices[0]
    chain = BirthDeath.fit(events[~np.isnan(events)])
    assert list(vars(chain).values())[:4] == pytest.approx([0.6, 0.4, 1.5, 0.7], rel=0.02)


def test_as_printed_follows_the_papers_loop():
    rng, ends, counts = np.random.default_rng(1), [], []
    for _ in range(3000):
        price, time, count = 0, 0, 0
        while time < 10:
            r = rng.random()
            price += rng.exponential(1.5) if r <= 0.6 else -rng.exponential(0.7)
            time, count = time - np.log(r), count + 1
        ends.append(price), counts.append(count)
    paths = replace(CHAIN, one_draw=True).simulate(0, 10, 3000)
    assert ks_2samp(paths.by_day().prices[:, -1], ends).pvalue > 0.01
    assert len(paths.moves) / 3000 == pytest.approx(np.mean(counts), rel=0.03)


@pytest.mark.parametrize("one_draw", [False, True])
def test_only_one_draw_ties_the_wait_to_the_direction(one_draw):
    paths = replace(CHAIN, one_draw=one_draw).simulate(0, 20_000, 1)
    rose, wait = np.diff(paths.prices[0])[:19_000] > 0, np.diff(paths.times[0])[:19_000]
    assert (np.corrcoef(rose, wait)[0, 1] > 0.05) == one_draw


def test_by_day_keeps_each_path_and_leaves_days_without_an_event_flat():
    paths = CHAIN.simulate(100, 250, 400)
    daily = paths.by_day()
    assert daily.prices[:, -1] == pytest.approx(100 + np.nansum(np.diff(paths.prices), axis=1))
    assert np.mean(daily.moves == 0) == pytest.approx(np.exp(-1), abs=0.01)
    assert paths.drift == pytest.approx(250 * CHAIN.daily_drift, rel=0.03)


@pytest.mark.parametrize("model", [CHAIN, NormalWalk(0.2, 1.3)])
def test_quantiles_are_those_of_simulated_moves(model):
    assert np.quantile(model.simulate(0, 1000, 500).moves, LEVELS) == pytest.approx(model.quantiles(LEVELS), abs=0.05)


def test_log_prices_never_go_below_zero():
    paths = NormalWalk(0, 1).simulate(1, 250, 200)
    assert paths.below_zero > 0.8 and paths.exp().below_zero == 0


def test_too_many_prices_are_refused_at_once():
    with pytest.raises(InputError, match="limit"):
        CHAIN.simulate(1, 250, 10**6)
