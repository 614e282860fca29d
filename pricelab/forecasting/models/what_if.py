"""The next day's forecast as a pgmpy network over other markets' returns: "New York fell 2%: what now?"."""

from collections.abc import Callable, Sequence
from itertools import pairwise, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pricelab.errors import InputError, one_of
from pricelab.forecasting.others import PLACE, RANGE, RETURN, markets_in
from pricelab.forecasting.protocol import ALL_LEVELS, Forecast
from pricelab.papers.kita.counts import count_table, shares

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

_MOST_MARKETS, _RECENT = 3, 1500  # each combination of their states is one forecast
_STEPS = np.arange(-4, 5)


def supposing(rows: pd.DataFrame, returns: dict[str, float]) -> pd.DataFrame:
    """The rows, had these markets last made these returns, with a range and a close that are usual for them.

    The rest have no news.
    """
    changed: dict[str, np.ndarray] = {}
    for name in markets_in(rows):
        known, last = rows[[name + RETURN, name + RANGE, name + PLACE]].dropna().iloc[-_RECENT:], (0.0, np.nan, 0.0)
        if name in returns:
            past, ranges, places = known.to_numpy().T
            wide = np.linalg.lstsq(np.column_stack([np.ones(len(past)), abs(past)]), ranges)[0]
            last = returns[name], wide @ [1, abs(returns[name])], returns[name] * (past @ places) / (past @ past or 1)
        changed |= {column: np.append(rows[column].iloc[:-1], value) for column, value in zip(known, last, strict=True)}
    return rows.assign(**changed)


def _round_step(returns: pd.Series) -> float:
    """1, 2 or 5 times a power of ten, near their standard deviation."""
    steps = np.outer(10.0 ** np.arange(-4, 3), [1, 2, 5]).ravel()
    return float(steps[np.abs(np.log(steps / (returns.iloc[-_RECENT:].std() or 1))).argmin()])


def what_if(
    forecast: Callable[[pd.DataFrame, int], Forecast], rows: pd.DataFrame, markets: Sequence[str]
) -> DiscreteBayesianNetwork:
    """A node for each market, whose states are round percent returns. They point to `return`, and it to `direction`."""
    from pricelab.papers.kita.pgmpy_model import of_tables

    names = [one_of(name, markets_in(rows), "A market") for name in markets]
    if not 0 < len({*names} - {"return", "direction"}) == len(names) <= _MOST_MARKETS:
        raise InputError(f"Fit the model with `others`, and ask about 1 to {_MOST_MARKETS} of them, each once.")
    steps = np.array([_round_step(rows[name + RETURN]) for name in names])
    states = {
        name: [round(float(x), 6) if step % 1 else int(x) for x in step * _STEPS]
        for name, step in zip(names, steps, strict=True)
    }
    recent = rows[[name + RETURN for name in names]].iloc[-_RECENT:].fillna(0).to_numpy()
    days = (np.rint(recent / steps).clip(_STEPS[0], _STEPS[-1]) - _STEPS[0]).astype(int).T
    # A hundredth of a day in each cell lets a user ask about what has never happened.
    counts = [count_table(days, [len(_STEPS)] * len(names), at, range(at)) + 0.01 for at in range(len(names))]
    tables = {name: (names[:at], shares(counts[at])) for at, name in enumerate(names)}

    edges = _round_step(100 * np.log(rows["close"]).diff()) * np.arange(-3, 4)
    supposed = (supposing(rows, dict(zip(names, returns, strict=True))) for returns in product(*states.values()))
    below = [np.interp(edges, forecast(one, 1).curve()[0], ALL_LEVELS) for one in supposed]
    tables["return"] = names, np.diff(below, prepend=0, append=1)
    tables["direction"] = ["return"], np.repeat(np.eye(2), 4, axis=0)
    between = [f"{low:+g}% to {high:+g}%".replace("+0%", "0%") for low, high in pairwise(edges)]
    labels = {"return": [f"below {edges[0]:+g}%", *between, f"above {edges[-1]:+g}%"], "direction": ["down", "up"]}
    return of_tables(tables, {**states, **labels})
