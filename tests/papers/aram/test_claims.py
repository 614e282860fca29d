"""Each verdict rule of the first paper, on measurements made to fall on either side of it."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import helpers
from helpers import NormalWalk, Options
from pricelab.papers.aram import claims, study
from pricelab.papers.aram.study import MEANT, MODEL_1, PRINTED
from pricelab.papers.aram.year import Year
from pricelab.scores.comparison import Gap

# Rises of 2, 4, 3 and 7 on days 1, 2, 4 and 7; falls of 1, 2 and 1 on days 3, 5 and 6. In all, 12 up.
YEAR = Year(pd.Series([10.0, 12, 16, 15, 18, 16, 15, 22]), pd.Series([23.0, 24]), None)


def values(found):
    return {key.removeprefix("aram-"): measured.value for key, measured in found.items()}


def test_the_numbers_by_hand():
    found = values(claims.moves(YEAR, Options()) | claims.birth_death(YEAR, Options()))
    expected = {"days": 8, "move-mean": 12 / 7, "move-sd": (84 / 7 - (12 / 7) ** 2) ** 0.5, "birth-rate": 1 / 2,
                "death-rate": 2 / 3, "rise-gap": 2, "fall-gap": 1.5, "rise-mean": 4, "fall-mean": 4 / 3,
                "rise-rate": 1 / 2, "fall-rate": 3}  # fmt: skip
    assert {key: found[key] for key in expected} == approx(expected)


def test_table_1_takes_one_more_price_on_the_papers_year_only():
    assert claims.table_1_prices(YEAR).tolist() == YEAR.prices.tolist()
    assert claims.table_1_prices(Year(YEAR.prices, YEAR.following, "apple")).tolist() == [*YEAR.prices, 23]


@pytest.mark.parametrize(("ratio", "same"), [(0.94, False), (0.96, True), (1.04, True), (1.06, False)])
def test_the_calendar_year_must_give_the_published_sd_within_5_percent(monkeypatch, ratio, same):
    sd = np.diff(helpers.load_prices("apple")["open"]["2016"]).std()
    monkeypatch.setattr(claims, "published_settings", lambda _: {"model_1": {"sd": sd / ratio}})
    assert values(claims.moves(YEAR, Options()))["year"] == same


@pytest.mark.parametrize("family", ["normal", "exponential", "geometric"])
def test_a_shape_stands_unless_it_is_rejected_at_5_percent(monkeypatch, family):
    monkeypatch.setattr(claims, "shape_test", lambda _, asked, *__: {"p-value": 0.05 if asked == family else 0.049})
    found = values(claims.moves(YEAR, Options()) | claims.birth_death(YEAR, Options()))
    shapes = {key: value for key, value in found.items() if key.endswith(("normal", "exponential", "geometric"))}
    assert len(shapes) == 7 and shapes == {key: key.endswith(family) for key in shapes}


@pytest.mark.parametrize(("drift", "kept"), [(-12, False), (8.9, False), (9.1, True), (14.9, True), (15.1, False)])
def test_a_trend_is_kept_within_a_quarter(monkeypatch, drift, kept):
    monkeypatch.setattr(claims, "simulators", lambda _: dict.fromkeys([MODEL_1, PRINTED], NormalWalk(drift / 7, 0)))
    found = values(claims.random_walk(YEAR, Options()) | claims.birth_death(YEAR, Options()))
    assert (found["model-1-trend"], found["model-2-trend"]) == (kept, not kept)  # the paper says that model 2 loses it


@pytest.fixture
def information(monkeypatch):
    """The claims of notebook 04, where the prices have an entropy of 3 and an MI of 1."""

    def measure(entropy=(3, 3), mi=(1, 1), lead=0, distance=(1, 1, 1)):
        spread = np.array([-1.0, 0, 1])  # an sd of 1, and a standard error of 0.577
        paths = [pd.DataFrame({"entropy, bits": entropy[n] + spread, "MI, nats": mi[n] + 2 * spread}) for n in (0, 1)]
        moves = [{"simulated": 5 + spread, "shuffled": 4}, {"simulated": 7 + lead + 2 * spread, "shuffled": 6}]
        given = {
            "price_information": lambda *_: pd.DataFrame([{"entropy, bits": 3, "MI, nats": 1, "MI, bits": 1.44}]),
            "path_information": lambda model, *_: paths[model],
            "move_information": lambda model, *_: pd.DataFrame(moves[model]),
            "move_distances": lambda *_: pd.DataFrame({"Wasserstein": distance}, [MODEL_1, PRINTED, MEANT]),
            "model_2_gap": lambda *_: Gap(1, 0, 2, 0.05),
        }
        monkeypatch.setattr(claims, "study", SimpleNamespace(**vars(study) | given))
        monkeypatch.setattr(claims, "simulators", lambda _: {MODEL_1: 0, PRINTED: 1, MEANT: 2})
        return claims.information(YEAR, Options())

    return measure


@pytest.mark.parametrize(
    ("given", "true"),
    [
        ({}, set()),
        ({"entropy": (3.1, 3.2)}, {"entropy-higher", "entropy-order"}),
        ({"entropy": (3.2, 3.1)}, {"entropy-higher"}),
        ({"entropy": (2.9, 3.2)}, {"entropy-order"}),
        ({"mi": (0.9, 0.8)}, {"mi-lower", "mi-order"}),
        ({"mi": (0.8, 0.9)}, {"mi-lower"}),
        ({"mi": (1.1, 0.8)}, {"mi-order"}),
        ({"lead": 1.7}, set()),
        ({"lead": 1.8}, {"closer-by-mi"}),
        ({"distance": (1, 0.9, 1.1)}, {"closer-as-printed"}),
        ({"distance": (1, 1.1, 0.9)}, {"closer-as-meant"}),
    ],
)
def test_each_comparison(information, given, true):
    assert {key for key, value in values(information(**given)).items() if value is True} == true


def test_a_mean_of_paths_is_allowed_the_noise_of_theirs_and_ours_and_one_path_its_whole_spread(information):
    found, error = information(entropy=(3.1, 3.2), mi=(0.9, 0.8)), (1 / 100 + 1 / 3000) ** 0.5
    expected = {"entropy": (3, 0), "mi-nats": (1, 0), "mi-bits": (1.44, 0), "model-1-entropy": (3.1, error),
                "model-2-mi": (0.8, 2 * error), "model-1-move-mi": (5, 1), "model-2-move-mi": (7, 2)}  # fmt: skip
    for key, pair in expected.items():
        assert (found[f"aram-{key}"].value, found[f"aram-{key}"].standard_error) == approx(pair)
