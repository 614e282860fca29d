"""One model's walk through a series: refit on the past, forecast the next block, and check the answer."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.forecasting.models import BuiltIn
from pricelab.forecasting.protocol import Fitted, Forecast, Model, ask
from pricelab.options import Options

MAX_TRAINING = 5000
_CHECKED_AT_RANDOM, _CHECKED_LARGEST = 6, 3


class Walk(NamedTuple):
    forecast: Forecast
    ran: np.ndarray  # false on the days that `historical` stood in
    failures: list[tuple[str, str, str]]  # the day, the reason, and what stood in


class Refit(NamedTuple):
    fitted: Fitted
    history: pd.DataFrame  # the training rows and those up to the block's last forecast origin
    day_count: int  # forecast origins in the block
    is_own_fit: bool  # false if `historical` is the fallback
    failure: tuple[str, str, str] | None  # the day, the reason, and the fallback


def models_of(asked: Iterable[str | Model] | str | Model, options: Options) -> list[Model]:
    given = asked if isinstance(asked, Iterable) and not isinstance(asked, str) else [asked]
    models = [BuiltIn(model, options) if isinstance(model, str) else model for model in given]
    if not all(isinstance(getattr(model, "name", None), str) and hasattr(model, "fit") for model in models):
        raise InputError("A model is a name, or an object with a `name` and a `fit(past)` method.")
    if any(isinstance(model, type) for model in models):
        raise InputError("Give an instance of a model, as in MyModel(), and not its class.")
    if not models or len({model.name for model in models}) < len(models):
        raise InputError("Give at least one model, and each a name of its own.")
    return models


def iterate_refits(model: Model, prices: pd.DataFrame, first: int, refit_interval: int) -> Iterator[Refit]:
    """Fit `model` at row `first` and every `refit_interval` rows after it. A failed fit falls back to the last one."""
    last_fit = None
    for past, history in _blocks(prices, first, refit_interval):
        try:
            fitted = last_fit = model.fit(past.copy(deep=False))  # it may modify its argument
            failure = None
        except InputError as error:
            fitted = last_fit or BuiltIn("historical").fit(past)
            failure = str(past.index[-1])[:10], str(error), "the previous fit" if last_fit else "historical"
        yield Refit(fitted, history, len(history) - len(past) + 1, last_fit is not None, failure)


def walk(model: Model, prices: pd.DataFrame, first: int, options: Options, horizons: Iterable[int]) -> dict[int, Walk]:
    """For each horizon, the forecasts whose outcomes are known. All share the same fits."""
    blocks, rng = {horizon: list[Forecast]() for horizon in horizons}, np.random.default_rng(options.seed)
    ran, failures = [], []
    for fitted, history, days, is_own_fit, failure in iterate_refits(model, prices, first, options.refit_every):
        failures += [failure] if failure else []
        # The shortest history goes first, so that a model cannot remember what a longer one showed it.
        stops = [] if isinstance(model, BuiltIn) else _days_to_check(history, days, rng)
        answers = [
            {
                horizon: ask(model.name, fitted, history.iloc[: len(history) - days + n], n, horizon)
                for horizon in blocks
            }
            for n in [*stops, days]
        ]
        for horizon, whole in answers[-1].items():
            for early in answers[:-1]:
                _refuse_look_ahead(model.name, early[horizon], whole)
            blocks[horizon].append(whole)
        ran += [is_own_fit] * days
    scored = {horizon: len(ran) - horizon + 1 for horizon in blocks}
    return {h: Walk(Forecast.joined(blocks.pop(h), days), np.array(ran[:days]), failures) for h, days in scored.items()}


def _blocks(prices: pd.DataFrame, first: int, step: int) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """The rows to fit on, and those rows with all that follow up to the eve of the block's last day."""
    for begin in range(first, len(prices) - 1, step):
        oldest = max(0, begin - MAX_TRAINING)
        yield prices.iloc[oldest : begin + 1], prices.iloc[oldest : min(begin + step, len(prices) - 1)]


def _days_to_check(history: pd.DataFrame, days: int, rng: np.random.Generator) -> list[int]:
    """Counted from 1: the block's ends, some days at random, and those on which a look ahead would pay most."""
    logs = np.log(history["close"].to_numpy()[-days:])
    largest = np.abs(np.diff(logs)).argsort()[-_CHECKED_LARGEST:] + 1
    chosen = {1, 2, days - 1, *largest.tolist(), *rng.integers(1, days + 1, _CHECKED_AT_RANDOM).tolist()}
    return sorted(day for day in chosen if 0 < day < days)


def _refuse_look_ahead(name: str, early: Forecast, whole: Forecast) -> None:
    some, every = (np.column_stack([forecast.points, forecast.curve()]) for forecast in (early, whole))
    if not np.allclose(some, every[: len(some)], rtol=1e-7, atol=1e-9):
        raise InputError(
            f"{name}: a forecast changes when later rows are withheld, so it sees the future. "
            "If it draws random numbers, draw them in `fit`."
        )
