"""The first paper's simulators as forecasters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pricelab.forecasting.protocol import ALL_LEVELS, Forecast
from pricelab.options import Options
from pricelab.papers.aram.simulators import YEAR, BirthDeath, NormalWalk, Simulator


@dataclass(frozen=True, eq=False)
class Simulated:
    model: Simulator
    seed: int

    def __call__(self, history: pd.DataFrame, days: int, horizon: int = 1) -> Forecast:
        if isinstance(model := self.model, NormalWalk):
            whole = NormalWalk(horizon * model.mean, horizon**0.5 * model.sd)
            moves = np.append(whole.quantiles(ALL_LEVELS), whole.mean)
        else:  # its days are independent, so a few long paths hold many runs of `horizon` days
            long = model.simulate(0, max(5000, 250 * horizon), 4, self.seed).by_day().prices
            sums, drift = long[:, horizon:] - long[:, :-horizon], horizon * model.daily_drift
            sums += (drift - sums.mean()) * (horizon > 1)  # the noise in their mean grows with the horizon
            moves = np.append(np.quantile(sums, ALL_LEVELS), drift)
        # These models add dollars and can go below zero, so a loss is capped at 99%.
        growth = np.maximum(1 + moves / history["close"].to_numpy()[-days:, None], 0.01)
        returns = 100 * np.log(growth)
        return Forecast.at_all_levels(returns[:, :-1], returns[:, -1])

    def paths(self, history: pd.DataFrame, days: int, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.model.simulate(history["close"].iloc[-1], days, count, rng).by_day().prices


def fit_simulator(kind: type[NormalWalk | BirthDeath], past: pd.DataFrame, options: Options) -> Simulated:
    return Simulated(kind.fit(past["close"].to_numpy()[-YEAR:]), options.seed)
