"""Portfolios: skill against covariance models, breach rates around holidays, and cost by number of members."""

import multiprocessing
import timeit
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, signal, stats

import helpers
from benchmarks.commands import watched
from benchmarks.inputs import generated
from benchmarks.targets import Row, format_target
from pricelab.forecasting.models import GARCH, OURS
from pricelab.forecasting.refits import MAX_TRAINING
from pricelab.options import Options
from pricelab.portfolios.alignment import AlignedMembers
from pricelab.portfolios.members import Member
from pricelab.portfolios.portfolio import build_portfolio
from pricelab.prices.history import history_of
from pricelab.scores.distribution import LEVELS, crps

RISKMETRICS, DCC = "RiskMetrics covariance", "DCC-GARCH-t"
_RISKMETRICS_DECAY = 0.94
_REFIT_INTERVAL = 250
_MIN_DAYS = 600
_MEMBER_COUNTS, _DAY_COUNT = (50, 500), 2_500


def compute_lagged_recursion(values: np.ndarray, decay: float, initial: np.ndarray) -> np.ndarray:
    """Return y, along the first axis, where y[0] = `initial` and y[t] = `decay` y[t-1] + `values`[t-1]."""
    return signal.lfilter([1], [1, -decay], np.concatenate([initial[None], values[:-1]]), axis=0)


def forecast_riskmetrics(returns: np.ndarray, weights: np.ndarray, first: int) -> np.ndarray:
    """Normal, with zero mean and an EWMA covariance. `returns` has a column per member."""
    products = returns[:, :, None] * returns[:, None, :]
    covariance = compute_lagged_recursion(
        (1 - _RISKMETRICS_DECAY) * products, _RISKMETRICS_DECAY, products[:100].mean(0)
    )
    return np.outer(np.sqrt(covariance @ weights @ weights)[first:], stats.norm.ppf(LEVELS))


def compute_dcc_correlations(residuals: np.ndarray, target: np.ndarray, alpha: float, beta: float) -> np.ndarray:
    products = residuals[:, :, None] * residuals[:, None, :]
    moments = compute_lagged_recursion((1 - alpha - beta) * target + alpha * products, beta, target)
    scales = np.sqrt(moments.diagonal(axis1=1, axis2=2))
    return moments / scales[:, :, None] / scales[:, None, :]


def compute_dcc_loss(parameters: np.ndarray, residuals: np.ndarray, target: np.ndarray) -> float:
    """Engle's second-stage negative log-likelihood. `parameters` are alpha + beta, and alpha's share of that."""
    persistence, share = parameters
    correlations = compute_dcc_correlations(residuals, target, persistence * share, persistence * (1 - share))
    solved = np.linalg.solve(correlations, residuals[:, :, None])[:, :, 0]
    return float(np.mean(np.linalg.slogdet(correlations)[1] + (residuals * solved).sum(axis=1)))


def forecast_dcc(returns: np.ndarray, weights: np.ndarray, first: int) -> np.ndarray:
    """GJR-GARCH-t for each member, DCC(1,1) correlations, and Student's t for the portfolio's residuals."""
    from arch import arch_model

    blocks, parameters = [], np.array([0.98, 0.02])
    for stop in range(first, len(returns), _REFIT_INTERVAL):
        window = returns[max(0, stop - MAX_TRAINING) : stop + _REFIT_INTERVAL]
        training = min(stop, MAX_TRAINING)
        means, volatilities = np.empty(len(weights)), np.empty(window.shape)
        for member, column in enumerate(window.T):
            model = arch_model(column, p=1, o=1, q=1, dist="t", rescale=False)
            mean, omega, alpha, gamma, beta, _ = model.fit(last_obs=training, disp="off", show_warning=False).params
            errors = column - mean
            increments = omega + (alpha + gamma * (errors < 0)) * errors**2
            variance = compute_lagged_recursion(increments, beta, np.array(errors[:training].var()))
            means[member], volatilities[:, member] = mean, np.sqrt(variance.clip(min=1e-8))
        residuals = (window - means) / volatilities
        target = np.cov(residuals[:training].T)
        arguments, bounds = (residuals[:training], target), [(0.5, 0.999), (0.001, 0.2)]
        parameters = optimize.minimize(compute_dcc_loss, parameters, arguments, bounds=bounds, tol=1e-5).x
        persistence, share = parameters
        correlations = compute_dcc_correlations(residuals, target, persistence * share, persistence * (1 - share))
        exposures = weights * volatilities
        scale = np.sqrt(np.einsum("ti,tij,tj->t", exposures, correlations, exposures))
        shape = stats.t.fit(((window - means) @ weights / scale)[:training], floc=0)
        blocks.append(means @ weights + np.outer(scale[training:], stats.t.ppf(LEVELS, *shape)))
    return np.vstack(blocks)


def label_days(aligned: AlignedMembers) -> np.ndarray:
    """A day follows a holiday if a member that was closed on the day before trades again."""
    reopens = (aligned.traded[:, 1:] & ~aligned.traded[:, :-1]).any(axis=0)
    return np.select([reopens, aligned.traded[:, 1:].all(axis=0)], ["after a holiday", "ordinary"], "during a holiday")


def score_portfolio(paths: tuple[Path, ...], weights: list[float]) -> tuple[pd.Series, pd.DataFrame] | None:
    """Return each model's skill and our breaches, over the span in which every member has real prices."""
    spans = [history_of(path).prices.index[[0, -1]] for path in paths]
    start, end = max(span[0] for span in spans), min(span[1] for span in spans)
    if len(pd.bdate_range(start, end)) < _MIN_DAYS:
        return None
    members = [Member.from_history(path.stem, history_of(path, Options(end=end, keep_jumps=True))) for path in paths]
    portfolio = build_portfolio(members, np.array(weights))
    is_real = portfolio.frame.index[1:] > start
    result = helpers.walk_forward(portfolio.frame.iloc[-1 - is_real.sum() :], [OURS, GARCH])
    returns, skill = portfolio.aligned.returns[:, 1:].T[is_real], result.skill
    for name, forecast in ((RISKMETRICS, forecast_riskmetrics), (DCC, forecast_dcc)):
        quantiles = forecast(returns, np.array(weights), len(returns) - len(result.returns))
        skill[name] = 100 * (1 - crps(quantiles, result.returns).mean() / result.historical_loss.mean())
    kinds = label_days(portfolio.aligned)[-len(result.returns) :]
    return skill, pd.DataFrame({"kind": kinds, "breached": result.breaches(OURS, 0.01)})


def score_portfolios(paths: list[Path]) -> Iterator[Row]:
    """In order of name: each three files at equal weights, their first two long against short, and each fifth file."""
    triples = [triple for triple in batched(paths, 3, strict=False) if len(triple) == 3]
    groups = [*triples, *(tuple(paths[offset::5]) for offset in range(5 * (len(paths) >= 10)))]
    portfolios = [(group, [1 / len(group)] * len(group)) for group in groups]
    portfolios += [(triple[:2], [0.5, -0.5]) for triple in triples]
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        scores = list(filter(None, pool.map(score_portfolio, *zip(*portfolios, strict=True)))) if portfolios else []
    if not scores:
        return
    skills = pd.DataFrame([skill for skill, _ in scores])
    means = skills.mean()
    yield f"mean skill of {len(skills)} portfolios, %", "; ".join(f"{k} {v:.2f}" for k, v in means.items()), ""
    yield format_target("ours over GARCH", means[OURS] / means[GARCH], 1.3)
    for rival in (GARCH, RISKMETRICS, DCC):
        yield f"portfolios on which ours beats {rival}", str((skills[OURS] > skills[rival]).sum()), ""
    for kind, days in pd.concat(breaches for _, breaches in scores).groupby("kind")["breached"]:
        label = f"1% value at risk breached, %: {kind} ({len(days):,} days)"
        low, high = np.round(100 * np.array(stats.binom.interval(0.95, len(days), 0.01)) / len(days), 2)
        rate = 100 * days.mean()
        yield (label, f"{rate:.2f}", "") if kind == "during a holiday" else format_target(label, rate, low, high)


def time_portfolios(directory: Path, seed: int) -> Iterator[tuple[str, list[float], float | None]]:
    """Yield an interface, its seconds for each of `_MEMBER_COUNTS`, and a command's peak megabytes."""
    rng, market = np.random.default_rng(seed), generated(_DAY_COUNT, seed)
    returns = 0.8 * market[:, None] + rng.standard_t(5, (_DAY_COUNT, max(_MEMBER_COUNTS)))
    closes = pd.DataFrame(
        100 * np.exp(returns.cumsum(axis=0) / 100), pd.bdate_range(end="2020-12-31", periods=_DAY_COUNT)
    )
    starts = rng.integers(-3 * _DAY_COUNT, _DAY_COUNT - 100, closes.shape[1])  # a quarter are listed late
    is_listed = np.arange(_DAY_COUNT)[:, None] >= starts
    closes = closes.where(is_listed & (rng.random(closes.shape) > 0.02)).add_prefix("S").rename_axis("date").round(4)
    for name, close in closes.items():
        close.dropna().rename("adj close").to_csv(directory / f"{name}.csv")
    timings: dict[str, list[tuple[float, float | None]]] = {}
    for count in _MEMBER_COUNTS:
        wide = closes.iloc[:, :count]
        wide.to_csv(directory / "wide.csv")
        seconds = timeit.timeit(partial(lambda frame: helpers.next_day(helpers.portfolio(frame)), wide), number=1)
        timings.setdefault("function, from a wide frame", []).append((seconds, None))
        tables = {
            "a file each": {"source": wide.columns + ".csv"},
            "one wide file": {"source": "wide.csv", "symbol": wide.columns},
        }
        for layout, table in tables.items():
            pd.DataFrame(table).assign(value=1000).to_csv(directory / "holdings.csv", index=False)
            seconds, megabytes = watched(["forecast", "--holdings", directory / "holdings.csv", "--keep-jumps"], None)
            timings.setdefault(f"command, from {layout}", []).append((seconds, max(megabytes)))
    for interface, runs in timings.items():
        yield interface, [seconds for seconds, _ in runs], runs[-1][1]
