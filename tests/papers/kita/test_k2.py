from math import log, prod

import numpy as np
import pandas as pd
import pyagrum
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import Options
from pricelab.papers.kita.counts import Family, count_table
from pricelab.papers.kita.searches import MAX_CELLS, search_network, search_parents
from pricelab.papers.kita.table_scores import k2_score, smoothed_score
from tests.support import on_the_page

PLAIN = on_the_page(6)


def plain_score(data, sizes, node, parents):
    return PLAIN.ln_k2(PLAIN.count_table(data[: node + 1].T.tolist(), parents), sizes[node])


def plain_search(data, sizes, node, search):
    order = range(node)[:: -1 if search == "newest-first" else 1]
    search = PLAIN.greedy_search if search == "greedy" else PLAIN.one_pass_search
    return tuple(sorted(search(order, lambda parents: plain_score(data, sizes, node, parents))))


def linked(days, sizes, seed):
    """Each node sometimes copies the sum of two earlier ones."""
    rng = np.random.default_rng(seed)
    data = np.array([rng.integers(size, size=days) for size in sizes])
    for node in range(2, len(sizes)):
        a, b = rng.choice(node, 2)
        data[node] = np.where(rng.random(days) < 0.6, np.maximum(data[a], data[b]) % sizes[node], data[node])
    return data


@given(
    st.integers(5, 150),
    st.lists(st.integers(2, 6), min_size=2, max_size=6),
    st.integers(0, 999),
    st.sampled_from(["greedy", "one-pass", "newest-first"]),
)
def test_the_searches_match_a_plain_implementation(days, sizes, seed, search):
    data = linked(days, sizes, seed)
    for node, found in enumerate(search_network(data, sizes, Options(search=search))):
        assert found.parents == plain_search(data, sizes, node, search)
        assert found.score == pytest.approx(plain_score(data, sizes, node, found.parents))


@pytest.mark.parametrize("seed", range(3))
def test_scores_and_greedy_search_match_pyagrum(seed):
    sizes = [3, 4, 3, 5, 4, 3]
    data = linked(800, sizes, seed)
    learner = pyagrum.BNLearner(pd.DataFrame(data.T).add_prefix("n"))
    learner.useScoreK2().useNoPrior().useK2(list(range(6)))
    sparse = count_table(data, sizes, 5, range(5))
    assert not sparse.any(axis=1).all()
    assert k2_score(sparse) == pytest.approx(learner.score("n5", [f"n{i}" for i in range(5)]) * log(2))
    graph = learner.learnDAG()
    assert [set(found.parents) for found in search_network(data, sizes, Options(search="greedy"))] == [
        graph.parents(n) for n in range(6)
    ]


def test_score_matches_pgmpy_where_every_combination_occurs():
    from pgmpy.structure_score import K2

    data = linked(500, [3, 3, 3], 0)
    theirs = K2(pd.DataFrame(data.T, columns=list("abc"))).local_score("c", ("a", "b"))
    assert k2_score(count_table(data, [3, 3, 3], 2, [0, 1])) == pytest.approx(theirs)


def test_smoothing_by_one_day_a_state_is_k2():
    counts = np.array([[5, 0, 2], [0, 0, 0], [1, 9, 3]])
    assert smoothed_score(counts, np.ones(3)) == pytest.approx(k2_score(counts))


@pytest.mark.parametrize(("size", "most"), [(2, 8), (20, 3)])
def test_parents_and_cells_are_capped(size, most):
    data = np.random.default_rng(0).integers(2, size=(12, 60_000))
    data[11] = data[:11].sum(axis=0) > 5
    parents = search_parents(Family(data, [size] * 12, 11), Options(search="greedy")).parents
    assert len(parents) == most and prod([size] * (most + 1)) <= MAX_CELLS


@pytest.mark.parametrize("score", ["bdeu", "bic"])
@pytest.mark.parametrize("parents", [0, 1, 2, 4])
def test_bdeu_and_bic_match_pyagrum_on_full_and_sparse_tables(score, parents):
    sizes = [2, 5, 2, 5, 2]  # pyAgrum reads ln Gamma at steps of 0.01, on which these sizes put the prior
    learner = pyagrum.BNLearner(pd.DataFrame((data := linked(200, sizes, 0)).T).add_prefix("n"))
    learner.useScoreBIC().useNoPrior() if score == "bic" else learner.useScoreBD().useBDeuPrior(10)
    family = Family(data, sizes, 4)
    ours = family.with_each(range(parents - 1), [parents - 1], score)[0] if parents else family.alone(score)
    assert ours == pytest.approx(learner.score("n4", [f"n{i}" for i in range(parents)]) * log(2))


def test_bdeu_matches_pgmpy_for_any_sizes():
    from pgmpy.structure_score import BDeu

    data = linked(300, sizes := [3, 7, 3, 6, 4], 0)
    theirs = BDeu(pd.DataFrame(data.T, columns=list("abcde")), equivalent_sample_size=10).local_score(
        "e", tuple("abcd")
    )
    assert Family(data, sizes, 4).with_each([0, 1, 2], [3], "bdeu") == [pytest.approx(theirs)]
