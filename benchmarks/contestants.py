"""Our way and the peers' ways of doing each step. Each takes returns, and gives the call to time.

`python -m benchmarks.contestants NAME RETURNS.npy` times one in a process of its own, and prints JSON.
Imports are local because some peers live in an environment without pricelab.
"""

import json
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

Call = Callable[[], Any]
ORDERS = [(p, q) for p in range(1, 11) for q in range(1, 11)]
_COUNTS, _PATHS = range(2, 11), 10_000


def ward_ours(returns: np.ndarray) -> Call:
    from pricelab.papers.kita.states import ward_tree

    def sizes() -> Any:
        tree = ward_tree(returns)
        return [tree.states(count).sizes for count in _COUNTS]

    return sizes


def _cluster_sizes(linkage: np.ndarray, values: np.ndarray) -> Any:
    from scipy.cluster.hierarchy import fcluster

    order = np.argsort(values)
    labels = [fcluster(linkage, count, "maxclust")[order] for count in _COUNTS]
    return [np.diff(np.flatnonzero(np.diff(np.r_[0, row, 0]))) for row in labels]


def ward_fastcluster(returns: np.ndarray) -> Call:
    import fastcluster

    return lambda: _cluster_sizes(fastcluster.linkage_vector(returns[:, None], "ward"), returns)


def ward_sklearn(returns: np.ndarray) -> Call:
    from scipy.sparse import diags_array
    from sklearn.cluster import ward_tree

    def sizes() -> Any:
        ordered, links = np.sort(returns), np.ones(len(returns) - 1)
        chain = diags_array([links, links], offsets=[-1, 1])
        children, *_, heights = ward_tree(ordered[:, None], connectivity=chain, return_distance=True)
        return _cluster_sizes(np.column_stack([children, heights, np.full(len(heights), 2)]), ordered)

    return sizes


def network_data(returns: np.ndarray, nodes: int) -> tuple[np.ndarray, list[int]]:
    """Six states for each of 11 or 21 days in a row."""
    import helpers

    layout = helpers.Layout(helpers.ward_states(returns, 6), lags=nodes - 1)
    return layout.data(returns), layout.sizes


def k2_ours(nodes: int, returns: np.ndarray) -> Call:
    from pricelab.options import Options
    from pricelab.papers.kita.searches import search_network

    (data, sizes), greedy = network_data(returns, nodes), Options(search="greedy")
    return lambda: [found.parents for found in search_network(data, sizes, greedy)]


def k2_pyagrum(nodes: int, loading: bool, returns: np.ndarray) -> Call:
    import pandas as pd
    import pyagrum

    frame = pd.DataFrame(network_data(returns, nodes)[0].T).add_prefix("n")

    def load() -> Any:
        learner = pyagrum.BNLearner(frame)
        learner.useScoreK2().useNoPrior().useK2(list(range(nodes))).setNumberOfThreads(1)
        return learner

    def search(learner: Any) -> Any:
        graph = learner.learnDAG()
        return [sorted(graph.parents(node)) for node in range(nodes)]

    if loading:
        return lambda: search(load())
    # A learner remembers its scores, so each search needs a fresh one. The list keeps freeing them untimed.
    learners = iter([load() for _ in range(_MOST_REPEATS)])
    return lambda: search(next(learners))


def _network(returns: np.ndarray) -> Any:
    import helpers

    return helpers.given_network(returns, helpers.Layout(helpers.ward_states(returns, 6)), [1, 2])


def predict_ours(returns: np.ndarray) -> Call:
    from dataclasses import replace

    network = _network(returns)
    lowest_first = np.arange(6)  # pgmpy's rule for ties
    return lambda: replace(network).predict(returns, lowest_first)[10:]


def predict_pgmpy(returns: np.ndarray) -> Call:
    import pandas as pd

    network = _network(returns)
    model = network.to_pgmpy()
    model.remove_nodes_from([f"r(t-{lag})" for lag in range(3, 11)])
    parents = pd.DataFrame(network.training[-3:-1].T + 1, columns=["r(t-2)", "r(t-1)"])
    return lambda: network.states.centres[model.predict(parents, n_jobs=1)["r(t)"].sort_index().astype(int) - 1]


def arma_ours(returns: np.ndarray) -> Call:
    import helpers

    return lambda: helpers.arma_grid(returns)[["variance", "aic"]].to_numpy().T


def arma_statsforecast(returns: np.ndarray) -> Call:
    from statsforecast.arima import arima

    def fit(p: int, q: int) -> list[float]:
        try:
            return list(arima(returns, order=(p, 0, q), method="CSS")["coef"].values())
        except ValueError, np.linalg.LinAlgError:
            return []

    return lambda: [fit(p, q) for p, q in ORDERS]


def arch_ours(returns: np.ndarray) -> Call:
    import helpers

    return lambda: helpers.arch_grid(returns)["loglik"].to_numpy()


def arch_arch(returns: np.ndarray) -> Call:
    from arch import arch_model

    model = partial(arch_model, returns, mean="ar", vol="arch", hold_back=10, rescale=False)
    return lambda: [model(lags=p, p=q).fit(disp="off", show_warning=False).loglikelihood for p, q in ORDERS]


def paths_ours(returns: np.ndarray) -> Call:
    import helpers
    from pricelab.papers.aram.study import path_information

    walk, year = helpers.NormalWalk(returns.mean(), returns.std()), np.full(251, 100.0)
    return lambda: path_information(walk, year, helpers.Options(paths=_PATHS)).to_numpy()[:, :2]


def paths_numpy(returns: np.ndarray) -> Call:
    def nats(counts: np.ndarray) -> float:
        shares = counts[counts > 0] / counts.sum()
        return -shares @ np.log(shares)

    def measures(path: np.ndarray) -> tuple[float, float]:
        joint = np.histogram2d(path[:-1], path[1:], 10)[0]
        return nats(np.histogram(path, 10)[0]) / np.log(2), nats(joint.sum(0)) + nats(joint.sum(1)) - nats(joint)

    def run() -> Any:
        moves = np.random.default_rng(0).normal(returns.mean(), returns.std(), (_PATHS, 250))
        return [measures(path) for path in np.column_stack([np.full(_PATHS, 100.0), moves]).cumsum(axis=1)]

    return run


def paper_ours(returns: np.ndarray) -> Call:
    from benchmarks.inputs import as_prices
    from pricelab.papers.kita.split import Split
    from pricelab.papers.kita.study import prediction_study
    from pricelab.prices.returns import log_returns

    close = as_prices(returns)["close"]
    return lambda: prediction_study(Split(close, log_returns(close), len(returns) - 60, 60)).results()


def grid_ours(returns: np.ndarray) -> Call:
    from pricelab.options import DEFAULTS
    from pricelab.papers.kita.readings import GRID, learned

    def run() -> Any:
        networks = [network for _, network, _ in learned(returns[:-60], DEFAULTS, GRID, errors=False)]
        predicted = {network: network.predict(returns[-70:])[10:] for network in set(networks)}
        return [(list(network.parents), predicted[network]) for network in networks]

    return run


def grid_peers(returns: np.ndarray) -> Call:
    """One tree for Ward's cuts, and one pyAgrum learner, which remembers its scores, for each set of states."""
    import pandas as pd
    import pyagrum

    from pricelab.papers.kita.searches import MAX_CELLS, MAX_PARENTS

    train = returns[:-60]

    def searches(score: Callable[[list[int]], float]) -> list[list[int]]:
        def helps(parents: list[int], node: int) -> bool:
            return score([*parents, node]) > score(parents) + 1e-4  # pyAgrum's rounding can break a tie

        found = []
        for order in (range(10), range(9, -1, -1)):
            found.append(parents := list[int]())
            for node in order:
                if helps(parents, node):
                    parents.append(node)
        parents = []
        while helps(parents, best := max(set(range(10)) - {*parents}, key=lambda n: score([*parents, n]))):
            parents.append(best)
        return [sorted(one) for one in (*found, parents)]

    def readings(edges: np.ndarray) -> Iterator[Any]:
        states, count = np.searchsorted(edges, returns), len(edges) + 1
        centres = np.bincount(states[:-60], train, count) / np.bincount(states[:-60], minlength=count).clip(min=1)
        days, names = np.lib.stride_tricks.sliding_window_view(states, 11), [f"n{node}" for node in range(11)]
        template = pyagrum.BayesNet()
        template.addVariables(names, count)
        learner = pyagrum.BNLearner(pd.DataFrame(days[:-60], columns=names), template)
        learner.setNumberOfThreads(1)
        by_score = []

        def score(parents: list[int]) -> float:
            too_large = len(parents) > MAX_PARENTS or count ** (len(parents) + 1) > MAX_CELLS  # as in our search
            return -np.inf if too_large else learner.score("n10", [names[node] for node in sorted(parents)])

        for use, days_of_prior in ((learner.useScoreK2, 0), (learner.useScoreBD, 10), (learner.useScoreBIC, 0)):
            _ = use().useBDeuPrior(days_of_prior) if days_of_prior else use().useNoPrior()
            by_score.append(searches(score))
        overall = np.array(learner.rawPseudoCount(["n10"]))
        for parents in (found for one in zip(*by_score, strict=True) for found in one):
            table = np.reshape(learner.rawPseudoCount(["n10", *(names[node] for node in parents)]), (-1, count))
            rows = table[days[-60:, parents] @ count ** np.arange(len(parents))] + 1e-9 * overall
            yield from ((parents, centres[rows.argmax(axis=1)]), (parents, rows @ centres / rows.sum(axis=1)))

    def run() -> Any:
        ordered, shares = np.sort(train), [np.arange(1, count) / count for count in _COUNTS]
        ends = [sizes.cumsum()[:-1] for sizes in ward_sklearn(train)()]
        cuts = [(ordered[end - 1] + ordered[end]) / 2 for end in ends] + [np.quantile(train, at) for at in shares]
        return [row for edges in cuts + [ordered[0] + at * np.ptp(train) for at in shares] for row in readings(edges)]

    return run


def walk(model: str, horizon: int, returns: np.ndarray) -> Call:
    import helpers
    from benchmarks.inputs import as_prices

    prices = as_prices(returns)
    return lambda: helpers.walk_forward(prices, [model], horizon=horizon).losses[model].mean()


def walk_with_markets(model: str, returns: np.ndarray) -> Call:
    import helpers
    from benchmarks.inputs import as_prices, generated

    others = [generated(len(returns), seed) for seed in range(3)]
    prices, markets = as_prices(returns + 0.3 * np.roll(others[0], 1)), list(map(as_prices, others))
    return lambda: helpers.walk_forward(prices, [model], others=markets).losses[model].mean()


def ten_days_arch(returns: np.ndarray) -> Call:
    from arch import arch_model

    from pricelab.forecasting.models.ahead import PATHS

    def block(begin: int) -> np.ndarray:
        days = returns[max(0, begin - 5000) : begin + 249]
        fit = arch_model(days, p=1, o=1, q=1, dist="t").fit(last_obs=(known := min(begin, 5000)), disp="off")
        ahead: Any = fit.forecast(horizon=10, start=known - 1, method="simulation", simulations=PATHS)
        return np.sort(ahead.simulations.values.sum(axis=2))[:, PATHS // 100]

    return lambda: [block(begin).mean() for begin in range(1500, len(returns), 250)]


def fan_ours(returns: np.ndarray) -> Call:
    import helpers
    from benchmarks.inputs import as_prices

    prices = as_prices(returns[-5000:])
    return lambda: helpers.simulate(prices, days=250, paths=_PATHS).prices[0, -1]


def fan_arch(returns: np.ndarray) -> Call:
    from arch import arch_model

    def run() -> Any:
        fit = arch_model(returns[-5000:], p=1, o=1, q=1, dist="t").fit(disp="off")
        ahead: Any = fit.forecast(horizon=250, method="bootstrap", simulations=_PATHS)
        return np.exp(ahead.simulations.values[-1].cumsum(axis=1) / 100)[0, -1]

    return run


CONTESTANTS: dict[str, Callable[[np.ndarray], Call]] = {
    "ward": ward_ours,
    "fastcluster": ward_fastcluster,
    "scikit-learn": ward_sklearn,
    **{f"k2 {nodes}": partial(k2_ours, nodes) for nodes in (11, 21)},
    **{f"pyAgrum {nodes}, search alone": partial(k2_pyagrum, nodes, False) for nodes in (11, 21)},
    **{f"pyAgrum {nodes}, with loading": partial(k2_pyagrum, nodes, True) for nodes in (11, 21)},
    "predict": predict_ours,
    "pgmpy": predict_pgmpy,
    "arma": arma_ours,
    "statsforecast": arma_statsforecast,
    "ar-arch": arch_ours,
    "arch": arch_arch,
    "paths": paths_ours,
    "numpy": paths_numpy,
    "paper": paper_ours,
    "grid": grid_ours,
    "scikit-learn and pyAgrum": grid_peers,
    "volatility network": partial(walk, "volatility network", 1),
    "ten days": partial(walk, "volatility network", 10),
    "arch, simulated": ten_days_arch,
    "three markets": partial(walk_with_markets, "volatility network"),
    "arch, with regressors": partial(walk_with_markets, "ar-gjr-garch-t"),
    "fan": fan_ours,
    "arch, bootstrap": fan_arch,
    "gjr-garch-t": partial(walk, "gjr-garch-t", 1),
}
_MOST_REPEATS = 7


def _kilobytes(field: str) -> int:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])


def measure(call: Call) -> dict[str, Any]:
    """The best time, and on Linux the rise in peak memory over the first call."""
    on_linux = sys.platform == "linux"
    if on_linux:
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, times, peak = _kilobytes("VmRSS") if on_linux else 0, list[float](), float("nan")
    while len(times) < _MOST_REPEATS and sum(times) < 3:
        start = time.perf_counter()
        answer = call()
        times.append(time.perf_counter() - start)
        if on_linux and len(times) == 1:
            peak = (_kilobytes("VmHWM") - before) / 1000
    return {"seconds": min(times), "megabytes": peak, "answer": answer}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    name, series = sys.argv[1], np.load(sys.argv[2])
    if name not in ("statsforecast", "arch", "numpy"):  # these load nothing more on first use
        # So that a lazy import counts as neither time nor memory. arch's bootstrap needs five horizons of days.
        CONTESTANTS[name](series[:1300])()
    print(json.dumps(measure(CONTESTANTS[name](series)), default=lambda array: array.tolist()))
