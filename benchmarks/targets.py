"""Horizons, other markets and specialists' rivals, on a folder of real series. These gate nothing."""

import multiprocessing
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import helpers
from benchmarks.rivals import Egarch, Har
from pricelab.errors import InputError
from pricelab.forecasting.models import AR_GARCH, CLOSES_ONLY, FILTERED, GARCH, LINEAR, OURS, SCALE_ONLY
from pricelab.forecasting.refits import models_of
from pricelab.forecasting.walkforward import walk_history
from pricelab.prices.history import history_of
from pricelab.scores.comparison import loss_gap

type Row = tuple[str, str, str]  # what, its figure, and its target
ABROAD = re.compile(r".*\.(T|SS)|AORD|BSESN|FTSE|GDAXI|HSI|N100")  # markets that close before New York does
_CONTEXT, _SAMPLED = 512, 80  # for Chronos-2: the days that it sees, and the forecasts of each series


def _each(measure: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        return [found for found in pool.map(partial(_unless_refused, measure), items) if found is not None]


def _unless_refused(measure: Callable[[Any], Any], item: Any) -> Any:
    with suppress(InputError):
        return measure(item)


def format_target(what: str, value: float, low: float, high: float = np.inf, form: str = ".2f") -> Row:
    target = f"{low:g} or more" if high == np.inf else f"{low:g} to {high:g}"
    return what, f"{value:{form}}", f"{target}: {'met' if low <= value <= high else '**missed**'}"


def _skills(skills: pd.DataFrame, when: str) -> Row:
    return (
        f"mean skill {when} ({len(skills)} series), %",
        "; ".join(f"{k} {v:.2f}" for k, v in skills.mean().items()),
        "",
    )


def _many_days(path: Path) -> dict[int, dict[str, Any]]:
    history = history_of(path)
    models = models_of([OURS, GARCH, FILTERED, "normal moves"], history.options)
    horizons = [1, 10, 20] + [250] * (len(history.trading()) > 1002)
    return {
        horizon: {
            "skill": result.skill,
            "breached": 100 * result.breaches(OURS, 0.01).mean(),
            "shortfall": result.shortfall_backtest(0.025, [OURS])["ratio"].item(),
            "band": result.coverage(0.9),
        }
        for horizon, result in walk_history(history, models, horizons).items()
    }


def horizons(files: list[Path]) -> Iterator[Row]:
    found = _each(_many_days, files)
    for days in (1, 10, 20):
        table = pd.DataFrame(one[days] for one in found)
        if days > 1:
            skills = pd.DataFrame(table["skill"].tolist())
            yield _skills(skills, f"at {days} days")
            yield format_target(
                "ours over the better GARCH", skills[OURS].mean() / skills[[GARCH, FILTERED]].mean().max(), 1.5
            )
            yield format_target(
                "ahead of both, % of series",
                100 * np.mean(skills[OURS] > skills[[GARCH, FILTERED]].max(axis=1)),
                90,
                form=".0f",
            )
        yield format_target(f"1% value at risk breached at {days} days, %", table["breached"].mean(), 0.7, 1.3)
        yield format_target("mean loss past 2.5%, over the shortfall forecast", table["shortfall"].mean(), 0.95, 1.05)
    bands = pd.DataFrame(one[250]["band"] for one in found if 250 in one).mean()
    yield format_target("year-ends in our 90% band, %", bands[OURS], 85, 95, ".1f")
    yield "the same for the rivals", "; ".join(f"{k} {v:.1f}" for k, v in bands.drop(OURS).items()), ""


def _given_new_york(new_york: str | Path, path: Path) -> pd.Series:
    other = helpers.load_prices(new_york)
    prices = helpers.load_prices(path, start=other.index[0], end=other.index[-1])
    draws = np.random.default_rng(0).standard_t(5, (3, len(other))).cumsum(axis=1) / 200
    noise = {f"noise {n}": pd.Series(np.exp(logs), other.index) for n, logs in enumerate(draws)}
    result = helpers.walk_forward(
        prices, [OURS, CLOSES_ONLY, LINEAR, SCALE_ONLY, AR_GARCH, GARCH], others={"new york": other}
    )
    noisy = helpers.walk_forward(prices, [OURS], others={"new york": other} | noise).skill.item()
    sharpe = result.trading(OURS)["Sharpe ratio"]
    return pd.concat([result.skill, pd.Series({"with noise": noisy}), sharpe.add_prefix("Sharpe: ")])


def other_markets(files: list[Path], new_york: str | Path) -> Iterator[Row]:
    found = pd.DataFrame(
        _each(partial(_given_new_york, new_york), [path for path in files if ABROAD.fullmatch(path.stem)])
    )
    if len(found):
        means, traded = found.mean(), found.filter(like="Sharpe")
        yield _skills(found.drop(columns=traded.columns), "given the S&P 500")
        yield format_target("ours over plain GARCH", means[OURS] / means[GARCH], 2.5)
        yield format_target("ours over GARCH given the same", means[OURS] / means[AR_GARCH], 1.15)
        yield (
            "ahead of that; of the linear shift",
            "; ".join(str(sum(found[OURS] > found[one])) for one in (AR_GARCH, LINEAR)),
            "",
        )
        yield format_target("the cost of three series of noise, points", means[OURS] - means["with noise"], -0.1, 0.1)
        yield "mean Sharpe ratio", "; ".join(f"{k[8:]} {v:.2f}" for k, v in traded.mean().items()), ""


def _own_past(path: Path) -> tuple[pd.Series, np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Each model's skill. Then, for some evenly spread days: the days before, the outcome, and the forecasts."""
    result = helpers.walk_forward(path, [OURS, GARCH, Egarch(), Har(), "historical"])
    returns = helpers.log_returns(path).to_numpy()
    first = len(returns) - len(result.returns)
    days = np.linspace(max(_CONTEXT, first), len(returns) - 1, _SAMPLED * (len(returns) > 2 * _CONTEXT)).astype(int)
    contexts = np.array([returns[day - _CONTEXT : day] for day in days]).reshape(-1, _CONTEXT)
    sampled = {name: result.forecasts[name].percentiles[days - first] for name in (OURS, GARCH, "historical")}
    return result.skill.drop("historical"), contexts, returns[days], sampled


def own_past(files: list[Path], chronos_python: str | None) -> Iterator[Row]:
    by_series, contexts, outcomes, sampled = zip(*_each(_own_past, files), strict=True)
    yield _skills(skills := pd.DataFrame(by_series), "from the own past")
    yield format_target("ours over GARCH", skills[OURS].mean() / skills[GARCH].mean(), 1.25)
    for rival in (Egarch.name, Har.name):
        yield format_target(
            f"lead over {rival}, points (ahead on {sum(skills[OURS] > skills[rival])})",
            (skills[OURS] - skills[rival]).mean(),
            0,
        )
    try:
        levels, theirs = _chronos(np.concatenate(contexts), chronos_python)
    except (OSError, RuntimeError) as error:
        yield "Chronos-2", f"skipped: {error}", ""
        return
    columns = np.rint(100 * levels).astype(int) - 1
    quantiles = {name: np.concatenate([one[name] for one in sampled])[:, columns] for name in sampled[0]} | {
        "Chronos-2": theirs
    }
    misses = {name: np.concatenate(outcomes)[:, None] - one for name, one in quantiles.items()}
    losses = pd.DataFrame({name: (miss * (levels - (miss < 0))).mean(axis=1) for name, miss in misses.items()})
    losses = losses.div(losses["historical"].groupby(losses.index // _SAMPLED).transform("mean"), axis=0)
    yield (
        f"skill on {len(losses):,} days and Chronos-2's {len(levels)} levels, %",
        "; ".join(f"{k} {100 - 100 * v:.2f}" for k, v in losses.mean().drop("historical").items()),
        "",
    )
    gap = loss_gap(losses[OURS], losses["Chronos-2"], base=1.0)
    yield format_target(f"lead over Chronos-2, points ({gap.low:.2f} to {gap.high:.2f})", gap.gain, 0)


def _chronos(contexts: np.ndarray, python: str | None) -> tuple[np.ndarray, np.ndarray]:
    if not python:
        raise RuntimeError("no --chronos-python was given")
    with tempfile.TemporaryDirectory() as folder:
        np.save(given := Path(folder, "in.npy"), contexts)
        script, answer = Path(__file__).with_name("chronos_forecasts.py"), Path(folder, "out.npz")
        done = subprocess.run([python, "-P", script, given, answer], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr.strip().splitlines()[-1])
        with np.load(answer) as found:
            return found["levels"], found["quantiles"]
