"""Each verdict rule of the second paper, on measurements made to fall on either side of it."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import helpers
from helpers import Layout, Options, given_network, ward_states
from pricelab.papers.kita import claims
from pricelab.papers.kita.split import Split
from pricelab.papers.kita.study import FIRST, SECOND
from tests.support import noise, prices_from

RIVALS = {  # the greatest error, the mean error and the correlation
    "no change": (1, 1, 0.99),  # not among the paper's rivals
    "AR": (50, 22, 0.5),
    "MA": (60, 20, 0.6),
    "ARMA": (70, 23, 0.7),
    "ARCH": (80, 24, 0.4),
    FIRST: (45, 19, 0.8),
}


def values(found):
    return {key.partition("-")[2]: measured.value for key, measured in found.items()}


@pytest.fixture
def accuracy(monkeypatch):
    def measure(ours=(40, 18, 0.9), seconds=1, paper="nikkei"):
        columns = {"K2 scores": [60, 150], "search, seconds": [1, 10], "prediction, seconds": [9, seconds]}
        monkeypatch.setattr(claims, "cost_table", lambda *_: pd.DataFrame(columns, [FIRST, SECOND]))
        table = pd.DataFrame(RIVALS | {SECOND: ours}, ["max", "mean", "corr"]).T
        baselines = SimpleNamespace(chosen=lambda: {"ARMA": SimpleNamespace(order=[2, 3])})
        split = SimpleNamespace(paper=paper)
        return claims.accuracy(SimpleNamespace(split=split, accuracy=table, baselines=baselines, first=0, second=0))

    return measure


def test_gains_are_over_the_best_baseline_in_each_measure(accuracy):
    found = values(accuracy())
    assert [found[key] for key in ("mean-gain", "max-gain", "max-gain-abstract")] == approx([10, 20, 20])
    assert (found["search-cost"], found["arma-order"]) == (approx(150), [2, 3])
    assert "max-gain-abstract" not in values(accuracy(paper="toyota"))


@pytest.mark.parametrize(
    ("ours", "best"),
    [
        ((44.99, 19.5, 0.75), [True, False, False]),
        ((47, 18.99, 0.75), [False, True, False]),
        ((47, 19.5, 0.801), [False, False, True]),
        ((45, 19, 0.8), [False, False, False]),
    ],
)
def test_the_best_must_beat_the_first_network_too_and_a_tie_is_no_win(accuracy, ours, best):
    found = values(accuracy(ours))
    assert [found[key] for key in ("least-max", "least-mean", "greatest-corr")] == best


def test_the_evidence_names_the_hardest_rival(accuracy):
    evidence = [accuracy()[f"nikkei-{key}"].evidence for key in ("least-mean", "greatest-corr")]
    assert evidence == ["18.0 against 19.0 for network", "0.900 against 0.800 for network"]


@pytest.mark.parametrize(("seconds", "cheaper"), [(1.9, True), (2.1, False)])
def test_far_cheaper_is_under_a_fifth(accuracy, seconds, cheaper):
    assert values(accuracy(seconds=seconds))["prediction-cheaper"] == cheaper


def made_up(paper):
    close = prices_from(np.r_[np.zeros(100), 2 * noise(360)])["close"]
    split = Split(close, helpers.log_returns(close), 400, 60, paper)
    return split, given_network(split.train, Layout(ward_states(split.train, 3)), [2, 7])


@pytest.mark.parametrize(("p_value", "peaks", "ward", "true"), [(0.049, 2, 0.9, True), (0.05, 1, 1.1, False)])
def test_the_claims_about_shape(monkeypatch, p_value, peaks, ward, true):
    monkeypatch.setattr(claims, "shape_test", lambda *_, **__: {"p-value": p_value})
    monkeypatch.setattr(claims, "peak_count", lambda _: peaks)
    monkeypatch.setattr(claims, "equal_width_accuracy", lambda *_: pd.DataFrame({"mean": [ward, 1]}))
    found = claims.states(*made_up("toyota"), Options())
    assert [values(found)[key] for key in ("not-normal", "multi-modal", "ward-beats-equal-width")] == [true] * 3
    assert "25% of returns are zero" in found["toyota-multi-modal"].evidence


def test_centres_come_from_the_published_edges_and_edges_from_ward():
    split, first = made_up("nikkei")
    found, train = values(claims.states(split, first, Options()) | claims.network(split, first)), split.train
    assert (found["states"], found["parents"]) == (3, [2, 7])
    assert [found["centre-1"], found["centre-6"]] == approx([train[train <= -3].mean(), train[train > 3.8].mean()])
    edges = {key: value for key, value in found.items() if key.startswith("edge")}
    assert edges == {f"edge-{n}": ward_states(train, 6).edges[n - 1] for n in (1, 4, 5)}  # the others are lost


@pytest.mark.parametrize(("paper", "edges"), [("nikkei", [1, 2, 3, 4, 5]), ("toyota", [2])])
def test_errors_are_those_of_the_published_network(paper, edges):
    split, first = made_up(paper)
    second = given_network(split.train, Layout(first.states, 10, first, ward_states(split.train, 4)), [1], [3, 9])
    found = values(claims.errors(split, second))
    errors = (split.train - claims.published.networks(paper, split.train)[0].predict(split.train)).dropna()
    assert (found["error-states"], found["error-parents"]) == (4, [3, 9])
    assert [key for key in found if "edge" in key] == [f"error-edge-{n}" for n in edges]
    assert found["error-centre-1"] == approx(errors[errors <= {"nikkei": -2.87, "toyota": -2.67}[paper]].mean())
    assert found.get("largest-error") == (errors.max() if paper == "nikkei" else None)
