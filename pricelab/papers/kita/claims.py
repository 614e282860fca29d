"""Our measurement of each claim in Kita et al. (2012), a function for each of notebooks 05 to 08."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from pricelab.options import Options
from pricelab.papers.kita import published
from pricelab.papers.kita.baselines import FAMILIES
from pricelab.papers.kita.network import Network
from pricelab.papers.kita.readings import describe
from pricelab.papers.kita.split import Split
from pricelab.papers.kita.states import ward_states
from pricelab.papers.kita.study import FIRST, SECOND, PredictionStudy, cost_table, equal_width_accuracy
from pricelab.papers.ledger import Breadth, Measured, Measurements, count_of, published_claims, published_settings
from pricelab.scores.shape import peak_count, shape_test


def _of(split: Split, found: Measurements) -> Measurements:
    return {f"{split.paper}-{key}": measured for key, measured in found.items()}


def _numbered(name: str, values: np.ndarray, skip: set[int] | None = None) -> Measurements:
    return {f"{name}-{i + 1}": Measured(float(value)) for i, value in enumerate(values) if i not in (skip or ())}


def states(split: Split, first: Network, options: Options) -> Measurements:
    assert split.paper
    printed, theirs = published_settings(split.paper), published.networks(split.paper, split.train)[0].states
    lost = {printed["edges"].index(edge) for edge in printed["fitted_edges"]}
    p_value = shape_test(split.train, "normal", options.seed, resamples=199)["p-value"]
    ward, equal = equal_width_accuracy(split, first)["mean"]
    found = {
        "not-normal": Measured(bool(p_value < 0.05), f"Bootstrapped Kolmogorov-Smirnov p = {p_value:.3f}"),
        "aic": Measured(None),
        "states": Measured(len(first.states)),
        **_numbered("centre", theirs.centres),
        **_numbered("edge", ward_states(split.train, len(theirs)).edges, lost),
        "ward-beats-equal-width": Measured(bool(ward < equal), f"Mean test error {ward:.2f} against {equal:.2f}"),
    }
    if split.paper == "toyota":
        peaks = peak_count(split.train)
        zeros = np.mean(split.train == 0)
        found["multi-modal"] = Measured(peaks > 1, f"{peaks} peaks; {zeros:.0%} of returns are zero")
    return _of(split, found)


def network(split: Split, first: Network) -> Measurements:
    return _of(split, {"parents": Measured(first.parent_lags())})


def errors(split: Split, second: Network) -> Measurements:
    assert split.paper
    their_first, their_second = published.networks(split.paper, split.train)
    their_errors, their_states = their_first.errors(split.train), their_second.layout.error_states
    assert their_states and second.layout.error_states
    lost = {0} if split.paper == "toyota" else None
    found = {
        "error-aic": Measured(None),
        "error-states": Measured(len(second.layout.error_states)),
        **_numbered("error-centre", their_states.centres),
        **_numbered("error-edge", ward_states(their_errors, len(their_states)).edges, lost),
        "error-parents": Measured(second.parent_lags("e")),
    }
    if split.paper == "nikkei":
        found["largest-error"] = Measured(float(their_errors.max()))
    return _of(split, found)


def accuracy(study: PredictionStudy) -> Measurements:
    split, table = study.split, study.accuracy
    ours, baselines = table.loc[SECOND], table.loc[list(FAMILIES)]
    rivals = table.loc[[*FAMILIES, FIRST]]
    gains = 100 * (1 - ours / baselines.min())
    cost = cost_table(split, {FIRST: study.first, SECOND: study.second})
    found = {
        **{f"{name.lower()}-order": Measured(fit.order) for name, fit in study.baselines.chosen().items()},
        "accuracy": Measured(None),
        "mean-gain": Measured(gains["mean"]),
        "max-gain": Measured(gains["max"]),
        "search-cost": Measured(100 * (cost["K2 scores"][SECOND] / cost["K2 scores"][FIRST] - 1)),
        "prediction-cheaper": Measured(bool(cost["prediction, seconds"][SECOND] < cost["search, seconds"][SECOND] / 5)),
        **{f"{step}-seconds-{number}": Measured(None) for step in ("search", "predict") for number in (1, 2)},
    }
    for key, column, sign in (("least-mean", "mean", 1), ("least-max", "max", 1), ("greatest-corr", "corr", -1)):
        best = (sign * rivals[column]).idxmin()
        lead, digits = sign * (rivals[column][best] - ours[column]), 3 if column == "corr" else 1
        evidence = f"{ours[column]:.{digits}f} against {rivals[column][best]:.{digits}f} for {best}"
        found[key] = Measured(bool(lead > 1e-9), evidence)
    if split.paper == "nikkei":
        found["max-gain-abstract"] = found["max-gain"]
    return _of(split, found)


def everything(study: PredictionStudy, options: Options) -> Measurements:
    split = study.split
    found = states(split, study.first, options) | network(split, study.first)
    return found | errors(split, study.second) | accuracy(study)


def breadths(series: str, readings: pd.DataFrame, quarters: pd.DataFrame | None) -> dict[str, Breadth]:
    """For the claims that the allowed readings, and the series' other quarters, bear on."""
    printed = {claim["id"].removeprefix(f"{series}-"): claim["published"] for claim in published_claims()}
    allowed, lags = readings[readings["allowed"]], published_settings(series)["parents"]
    first = allowed[~allowed["errors"]]

    def breadth(
        among: pd.DataFrame, holds: Callable[[pd.DataFrame], pd.Series], merit: pd.Series, shown: str
    ) -> Breadth:
        best = among.loc[merit.idxmax()]
        periods = "" if quarters is None else count_of(holds(quarters), "quarters")
        return Breadth(count_of(holds(among)), periods, f"{describe(best)}: {shown.format_map(best)}")

    def reaches(column: str, least: float) -> Breadth:
        return breadth(allowed, lambda rows: rows[column] > least, allowed[column], f"{{{column}:+.1f}}%")

    # AIC's formula is lost, so either way of counting may have chosen, after either search.
    by_aic = [
        rows.loc[rows[aic].idxmin()] for _, rows in first.groupby("search") for aic in ("aic", "aic_counting_cells")
    ]
    choices, count = pd.DataFrame(by_aic).reset_index(drop=True), int(printed["states"])
    shared = first["parents"].map(lambda own: len({*own} & {*lags}) / len({*own, *lags}))
    found = {
        "states": breadth(choices, lambda rows: rows["states"] == count, -abs(choices["states"] - count), "least AIC"),
        "parents": breadth(first, lambda rows: rows["parents"].map(lags.__eq__), shared, "lags {parents}"),
        "mean-gain": reaches("gain_over_baselines", float(printed["mean-gain"]) - 0.5),  # as it was rounded
        "max-gain": reaches("gain_in_max_error", float(printed["max-gain"]) - 0.5),
        "least-mean": reaches("gain_over_baselines", 0),
    }
    return {f"{series}-{key}": one for key, one in found.items()}
