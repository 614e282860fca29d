"""The first paper's study: how closely do the simulators follow a year of prices?"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.options import DEFAULTS, Options
from pricelab.papers.aram.information import consecutive_information, entropy, mutual_information
from pricelab.papers.aram.simulators import BirthDeath, NormalWalk, Paths, Simulator, check_simulation_size
from pricelab.papers.aram.year import Year
from pricelab.prices.history import Prices, closes_of
from pricelab.prices.returns import price_values
from pricelab.scores.comparison import NOT_RUN, WASSERSTEIN, Gap
from pricelab.scores.shape import distances

MODEL_1, PRINTED, MEANT = "model 1", "model 2 as printed", "model 2 as meant"
_MEASURES = ["entropy, bits", "MI, nats", "MI, bits"]
_BATCH = 50_000  # prices simulated at a time: small enough to stay in the processor's cache


def _batches(model: Simulator, prices: np.ndarray, options: Options) -> Iterator[Paths]:
    check_simulation_size(len(prices) - 1, options.paths)
    rng, size = np.random.default_rng(options.seed), max(1, _BATCH // max(len(prices), options.bins**2))
    for done in range(0, options.paths, size):
        yield model.simulate(prices[0], len(prices) - 1, min(size, options.paths - done), rng)


def price_information(prices: Prices, bins: int = 10) -> pd.DataFrame:
    """Table 1's two measures for one series, or for each row of several."""
    rows = np.atleast_2d(closes_of(prices))
    nats = consecutive_information(rows, bins, "nats")
    return pd.DataFrame(np.column_stack([entropy(rows, bins), nats, nats / np.log(2)]), columns=_MEASURES)


def path_information(model: Simulator, prices: Prices, options: Options = DEFAULTS) -> pd.DataFrame:
    """Table 1's measures for each of `options.paths` paths as long as `prices`."""
    batches = _batches(model, price_values(prices), options)
    rows = np.concatenate([price_information(paths.prices, options.bins).to_numpy() for paths in batches])
    return pd.DataFrame(rows, columns=_MEASURES, copy=False)


def information_table(prices: Prices, models: dict[str, Simulator], options: Options = DEFAULTS) -> pd.DataFrame:
    """Table 1: the actual prices, and the mean over each model's paths."""
    prices = price_values(prices)
    rows = {name: path_information(model, prices, options).mean() for name, model in models.items()}
    return pd.DataFrame({"actual": price_information(prices, options.bins).mean(), **rows}).T


def move_information(model: Simulator, prices: Prices, options: Options = DEFAULTS) -> pd.DataFrame:
    """For each path, the MI in nats of its moves with the actual ones: as simulated, and then shuffled."""
    prices, rng, rows = price_values(prices), np.random.default_rng([options.seed, 1]), []
    for paths in _batches(model, prices, options):
        moves = np.diff(paths.prices)[:, : len(prices) - 1]
        actual = np.diff(prices)[: moves.shape[1]]
        order = np.argsort(rng.random(moves.shape) + np.isnan(moves), axis=1)  # a short path's NaNs stay last
        versions = moves, np.take_along_axis(moves, order, axis=1)
        rows.append(np.column_stack([mutual_information(actual, one, options.bins, "nats") for one in versions]))
    return pd.DataFrame(np.concatenate(rows), columns=["simulated", "shuffled"], copy=False)


def move_distances(prices: Prices, models: dict[str, Simulator], seed: int = 0) -> pd.DataFrame:
    """How far each model's moves are from the actual ones, from about a million simulated moves."""
    prices = price_values(prices)
    count = max(1, 1_000_000 // len(prices))
    paths = {name: model.simulate(prices[0], len(prices) - 1, count, seed) for name, model in models.items()}
    if MEANT in paths:
        paths[f"{MEANT}, by day"] = paths[MEANT].by_day()
    # Every 50th move in order has the distribution of them all, and is compared far sooner.
    moves = {name: np.sort(simulated.moves)[25::50] for name, simulated in paths.items()}
    rows = {name: distances(np.diff(prices), m) | {"flat, %": 100 * np.mean(m == 0)} for name, m in moves.items()}
    return pd.DataFrame(rows).T


def model_2_gap(prices: Prices, seed: int = 0, resamples: int = 200, as_published: bool = False) -> Gap:
    """By how much model 2, corrected or `as_published`, is nearer the moves than model 1, in Wasserstein distance.

    The interval comes from resampling the moves and fitting both models again.
    """
    moves, rng = np.diff(price_values(prices)), np.random.default_rng(seed)
    fit_model_2 = BirthDeath.fit_as_printed if as_published else BirthDeath.fit
    try:
        fit_model_2(prices)
    except InputError:  # the published estimator needs moves of more than one size
        return NOT_RUN
    points = -(-1000 // len(moves))  # each move's share of the distribution is sampled this often
    levels = (np.arange(points * len(moves)) + 0.5) / (points * len(moves))

    def gain(sample: np.ndarray) -> float:
        path, actual = np.concatenate([[0.0], sample.cumsum()]), np.repeat(np.sort(sample), points)
        try:
            models = (NormalWalk.fit(path), fit_model_2(path))
        except InputError:  # a resample without rises or falls, which model 2 cannot describe at all
            return -100.0
        first, second = (np.abs(model.quantiles(levels) - actual).mean() for model in models)
        return float(100 * (1 - second / first))

    gains = np.array([gain(rng.choice(moves, len(moves))) for _ in range(resamples)])
    # Resampling adds noise to both distances, which pulls each gain toward zero; the interval spans both
    # the resamples as they are and the same spread around the estimate.
    estimate, (low, middle, high) = gain(moves), np.percentile(gains, [2.5, 50, 97.5]).tolist()
    shift = estimate - middle
    p_value = min(1.0, 2 * float(min(np.mean(gains <= 0), np.mean(gains >= 0))))
    high += max(shift, 0)
    if estimate < 0:  # by simulation, a short sample would otherwise say "fails" of equal models up to 10% of the time
        high += (high - estimate) * 2 / len(moves) ** 0.5
    return Gap(estimate, low + min(shift, 0), min(high, 100.0), p_value, WASSERSTEIN)


@dataclass(frozen=True)
class SimulationStudy:
    year: Year
    options: Options = DEFAULTS

    def results(self) -> dict[str, Any]:
        """The `simulation` part of results.json."""
        year, options = self.year, self.options
        walk, chain = NormalWalk.fit(year.prices), BirthDeath.fit(year.prices)
        table = information_table(year.prices, {MODEL_1: walk, MEANT: chain}, options)
        measures = {"entropy_bits": "entropy, bits", "mutual_information_bits": "MI, bits"}
        information = table[list(measures.values())].set_axis(list(measures), axis=1).to_dict(orient="index")
        return {
            "first": f"{year.prices.index[0]:%Y-%m-%d}",
            "last": f"{year.prices.index[-1]:%Y-%m-%d}",
            "prices": len(year.prices),
            "column": year.prices.name,
            "move_mean": walk.mean,
            "move_sd": walk.sd,
            **{name: getattr(chain, name) for name in ("birth_rate", "death_rate", "rise_mean", "fall_mean")},
            **information.pop("actual"),
            "simulated": information,
            "claims": {
                "model 2 as published is closer": model_2_gap(year.prices, options.seed, as_published=True).as_dict(),
                "model 2 is closer": model_2_gap(year.prices, options.seed).as_dict(),
            },
        }
