"""The network's signals: what is known on the eve of each day, cut into states."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pricelab.forecasting.bars import Bars
from pricelab.forecasting.models.scale import Inputs, past_average
from pricelab.forecasting.models.soft_states import assign_states
from pricelab.forecasting.others import RANGE, RETURN
from pricelab.prices.portfolio_columns import MEMBERS_RANGE

_LAGS = [f"shock {lag} days ago" for lag in range(2, 11)]
# The prior log odds of each arrow. The paper's lags get in only on strong evidence.
ARROWS = {
    "direction": dict.fromkeys(["echo", "past week", "day of month"], 3.0) | dict.fromkeys(_LAGS, -3.0),
    "size": dict.fromkeys(["past month", "last shock", "last range", "weekday"], 3.0) | dict.fromkeys(_LAGS, -3.0),
}
_SIGNAL_CUTS = (0.08, 0.3, 0.7, 0.92)
_CLIP = 2.5
SIGNAL_STATES = 5


@dataclass(frozen=True, eq=False)
class Seen:
    """A series as the network sees it. `shift` and `scale` run on to the day after the last."""

    rows: pd.DataFrame
    bars: Bars
    shift: np.ndarray
    averages: np.ndarray
    floors: np.ndarray
    scale: np.ndarray

    @property
    def is_portfolio(self) -> bool:
        """A portfolio's forecast must be continuous in its weights, so its states and breaches are soft."""
        return MEMBERS_RANGE in self.rows

    @cached_property
    def shocks(self) -> np.ndarray:
        return (self.bars.returns - self.shift[:-1]) / self.scale[:-1]


def arrows_from(markets: Iterable[str]) -> dict[str, dict[str, float]]:
    """Other markets, like lags, get in only on strong evidence."""
    returns, ranges = ({f"{name}'s {kind}": -3.0 for name in markets} for kind in ("return", "range"))
    return {"direction": ARROWS["direction"] | returns, "size": ARROWS["size"] | returns | ranges}


@dataclass(frozen=True, eq=False)
class Signals:
    """The constants and state edges learned in training."""

    inputs: Inputs
    centre: float
    echo_weights: np.ndarray
    edges: dict[str, np.ndarray]

    @classmethod
    def learn(cls, days: Seen, inputs: Inputs, start: int) -> tuple[Signals, dict[str, np.ndarray]]:
        """And the states of those training days."""
        centre = float(np.clip(days.shocks[start:], -_CLIP, _CLIP).mean())
        recent = _recent(days, centre)
        echo_weights = np.linalg.inv(recent @ recent.T / len(days.scale) + 0.3 * np.eye(2))
        values = cls(inputs, centre, echo_weights, {})._values(days)
        edges = {name: cuts_at(signal[start:], _SIGNAL_CUTS) for name, signal in values.items()}
        return cls(inputs, centre, echo_weights, edges), _cut(values, edges, days)

    def states(self, days: Seen) -> dict[str, np.ndarray]:
        return _cut(self._values(days), self.edges, days)

    def _values(self, days: Seen) -> dict[str, np.ndarray]:
        recent = _recent(days, self.centre)
        shocks = recent[0, 1:]
        # Shocks have carried on in some decades and reversed in others, so the echo follows the recent habit.
        habit = past_average(recent[:, :-1] * shocks, 300)
        last_range = days.bars.sizes(self.inputs.range_ratio) / days.scale[:-1]
        values = {
            "echo": np.einsum("it,ij,jt->t", recent, self.echo_weights, habit),
            "past week": past_average(shocks, 3),
            "past month": past_average(shocks, 20),
            "last shock": recent[0],
            "last range": np.append(0.0, last_range),
        }
        for name in self.inputs.markets:  # each in units of the market's own usual range
            returns, ranges = (days.rows[name + part].to_numpy() for part in (RETURN, RANGE))
            known = ~np.isnan(ranges)
            total, share = past_average(np.array([np.where(known, ranges, 0), known]), 20)[:, 1:]
            usual = (total + 1e-12) / (share + 1e-12)
            values[f"{name}'s return"] = np.where(known, returns / usual, 0)
            values[f"{name}'s range"] = np.where(known, ranges / usual, 0.9)
        return values


def _recent(days: Seen, centre: float) -> np.ndarray:
    """The last shock and the last close's place in its range, in units of scale, on each day's eve."""
    recent = np.zeros((2, len(days.scale)))
    recent[0, 1:], recent[1, 1:] = days.shocks, days.bars.close_position / days.scale[:-1]
    recent.clip(-_CLIP, _CLIP, out=recent)
    recent[0, 1:] -= centre
    return recent


def _cut(values: dict[str, np.ndarray], edges: dict[str, np.ndarray], days: Seen) -> dict[str, np.ndarray]:
    dates = days.rows.index
    states = {name: assign_states(signal, edges[name], days.is_portfolio) for name, signal in values.items()}
    last = states["last shock"]
    states |= {name: np.concatenate([last[:by], last[:-by]]) for by, name in enumerate(_LAGS, 1)}
    if isinstance(dates, pd.DatetimeIndex):  # the eve's date: the next trading day is not in the rows yet
        return states | {
            "weekday": np.minimum(dates.day_of_week.to_numpy(), 4),
            "day of month": (dates.day.to_numpy() + 3) % 31 // 7,
        }
    return states | dict.fromkeys(["weekday", "day of month"], np.zeros(len(last), dtype=int))


def cuts_at(values: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    return np.sort(values)[(np.array(shares) * len(values)).astype(int)]
