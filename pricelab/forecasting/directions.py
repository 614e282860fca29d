"""The second paper's method across markets, as in Zuo and Kita (2012): K2 over ups and downs."""

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.forecasting.days import walk_forward_days
from pricelab.forecasting.others import RETURN, Others, history_with, markets_in
from pricelab.forecasting.refits import MAX_TRAINING
from pricelab.forecasting.walkforward import first_day
from pricelab.options import DEFAULTS, Day, Options
from pricelab.papers.kita.counts import Family, combinations, count_table
from pricelab.papers.kita.predictions import mode
from pricelab.papers.kita.searches import search_parents
from pricelab.prices.history import Prices
from pricelab.prices.returns import log_returns
from pricelab.scores.comparison import loss_gap

_LAGS = 3
BEFORE, SAME_DATE = "with the others' earlier days", "joined on the same date (a leak)"


def directions(prices: Prices, others: Others, start: Day = None, options: Options = DEFAULTS) -> pd.DataFrame:
    """The percent of directions that K2 calls right, walking forward, on the days that the price moved.

    Its candidates are the last three ups and downs of each series. The last row shows what a join on the same date
    would falsely give. Beside each are a 95% interval, and the parents of its last fit.

    >>> helpers.directions("nasdaq", ["sp500"])["right, %"].round().tolist()
    [55.0, 55.0, 55.0, 87.0]
    """
    rows = walk_forward_days(history_with(prices, options, others))
    if not (markets := markets_in(rows)):
        raise InputError("Directions across markets need at least one other series.")
    returns = log_returns(rows["close"])
    up, first = (returns > 0).to_numpy(), first_day(returns, start, 1)
    # A row carries the other markets' return up to its own date, so it is a lag of one for the next row.
    series = {"itself": np.append(False, up)} | {name: (rows[name + RETURN] > 0).to_numpy() for name in markets}
    nodes = {
        (name, lag): np.pad(ups, (lag, 0))[1 : len(rows)]
        for lag in range(_LAGS, -1, -1)
        for name, ups in series.items()
        if (name, lag) != ("itself", 0)
    }
    candidates = {
        "its own past": [node for node in nodes if node[0] == "itself"],
        BEFORE: [node for node in nodes if node[1]],
        SAME_DATE: list(nodes),
    }
    moved, table = (returns != 0).to_numpy()[first:], {}
    calls = {"always up": (np.ones(len(moved), bool), list[str]())}
    for label, own in candidates.items():
        called, parents = _walk(np.array([*(nodes[node] for node in own), up], np.intp), first, options)
        calls[label] = called, [f"{own[at][0]} (t-{own[at][1]})".replace("-0)", ")") for at in parents]
    for label, (called, names) in calls.items():
        right = loss_gap(np.zeros(moved.sum()), (called == up[first:])[moved], base=1.0)
        table[label] = right.gain, right.low, right.high, names
    return pd.DataFrame(table.values(), list(table), ["right, %", "95% from", "95% to", "parents"])


def _walk(data: np.ndarray, first: int, options: Options) -> tuple[np.ndarray, tuple[int, ...]]:
    """Each day's call for the last node, and its last parents."""
    sizes, today, calls = [2] * len(data), len(data) - 1, []
    for begin in range(first, data.shape[1], options.refit_every):
        past, block = data[:, max(_LAGS, begin - MAX_TRAINING) : begin], data[:, begin : begin + options.refit_every]
        parents = search_parents(Family(past, sizes, today), options).parents
        calls.append(mode(count_table(past, sizes, today, parents), np.arange(2))[combinations(block, sizes, parents)])
    return np.concatenate(calls) > 0, parents
