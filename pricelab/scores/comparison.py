"""Which differences between forecasters are real, and which are luck."""

from dataclasses import dataclass
from math import isnan, nan

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

from pricelab.scores.wording import in_words, verdict_of

CRPS, ABSOLUTE_ERROR, WASSERSTEIN = "CRPS", "absolute error", "Wasserstein distance"


@dataclass(frozen=True)
class Gap:
    """How much better one model is than another, in percent of the named `loss`, with a 95% interval."""

    gain: float
    low: float
    high: float
    p_value: float
    loss: str = ""

    @property
    def verdict(self) -> str:
        """Of the claim that the gain is above zero."""
        if isnan(self.gain):
            return "not run"
        return "holds" if self.low > 0 else "fails" if self.high <= 0 else "unclear"

    def __str__(self) -> str:
        return in_words(self.as_dict()) + f" in {self.loss}" * bool(self.loss)

    def as_dict(self) -> dict[str, float | str | None]:
        bounds = {"gain": self.gain, "low": self.low, "high": self.high}
        numbers = {name: None if isnan(value) else value for name, value in bounds.items()}
        return {**numbers, "verdict": self.verdict, "loss": self.loss}


NOT_RUN = Gap(nan, nan, nan, nan)  # one of the two models never gave a forecast of its own


def loss_gap(
    loss: ArrayLike, rival_loss: ArrayLike, base: float | None = None, horizon: int = 1, loss_name: str = ""
) -> Gap:
    """The fall in mean loss as a percent of `base` (by default the rival's), by Diebold and Mariano's test."""
    loss, rival_loss = np.asarray(loss, dtype=float), np.asarray(rival_loss, dtype=float)
    base = base or max(float(rival_loss.mean()), 1e-9 * float(loss.mean())) or 1.0
    gains = 100 * (rival_loss - loss) / base
    gain = float(gains.mean())
    if abs(gain) < 1e-9 or np.ptp(gains) < 1e-9:  # the test would divide by zero
        gain = round(gain, 8) + 0.0
        return Gap(gain, gain, gain, float(gain == 0), loss_name)
    error, freedom = _daily_error(gains) if horizon == 1 else _overlapping_error(gains, horizon)
    half = float(stdtrit(freedom, 0.975)) * error
    return Gap(gain, gain - half, gain + half, 2 * float(stdtr(freedom, -abs(gain) / error)), loss_name)


def _daily_error(gains: np.ndarray) -> tuple[float, int]:
    """The standard error of their mean, and its degrees of freedom."""
    from statsmodels.tsa.stattools import diebold_mariano_test

    nothing = np.zeros(len(gains))
    test = diebold_mariano_test(nothing, gains, nothing, criterion=lambda _, given: given, harvey_adj=True)
    # In a few weeks of days, Newey and West's error is often far too small by chance. The plain one is its floor.
    plain = float(gains.std(ddof=1)) / len(gains) ** 0.5
    return max(abs(float(gains.mean() / test.statistic)), plain), len(gains) - 1


def _overlapping_error(gains: np.ndarray, horizon: int) -> tuple[float, int]:
    """From the slowest cosine waves in them (Lazarus, Lewis, Stock and Watson, 2018), each eight horizons long or more.

    Newey and West's intervals are too narrow here: for 20 days they cover 79% to 93%.
    """
    from scipy.fft import dct

    days = len(gains)
    waves = max(1, int(min(0.4 * days ** (2 / 3), days / (4 * horizon))))
    heights = dct(gains, norm="ortho")[1 : waves + 1]
    # With so few waves, that too can be far too small by chance. A third of each day's overlap is its floor.
    variance = max(float(np.mean(heights**2)), float(gains.var()) * horizon / 3)
    return (variance / days) ** 0.5, waves


def gap_over_all(gaps: list[Gap]) -> Gap:
    """Beating several rivals means beating the hardest, so the least lower bound needs no correction.

    Losing to any one of them is a chance for each, so the upper bounds are widened by Bonferroni's rule.
    """
    wider = float(ndtri(1 - 0.025 / len(gaps)) / ndtri(0.975))
    high = min(gap.gain + wider * (gap.high - gap.gain) for gap in gaps)
    return Gap(
        min(gap.gain for gap in gaps),
        min(gap.low for gap in gaps),
        high,
        max(gap.p_value for gap in gaps),
        gaps[0].loss,
    )


def holm(p_values: list[float]) -> np.ndarray:
    """Holm's corrected p-values. statsmodels' version runs the garbage collector, for a third of a second a call."""
    order = np.argsort(p_values)
    raised = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    return np.maximum.accumulate(raised).clip(max=1)[np.argsort(order)]


def gap_table(gaps: dict[str, Gap]) -> pd.DataFrame:
    """A row for each gap: its gain in percent, its 95% interval, its verdict, and the loss that it is in.

    >>> helpers.gap_table(helpers.compare_markets(["sp500"]).contest())["verdict"].iloc[0]
    'holds'
    """
    rows = {name: (gap.gain, gap.low, gap.high, verdict_of(gap.as_dict()), gap.loss) for name, gap in gaps.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["gain, %", "95% from", "95% to", "verdict", "loss"])


def confidence_set(losses: pd.DataFrame, seed: int = 0, horizon: int = 1) -> pd.Series:
    """Hansen, Lunde and Nason's p-value for each model. Those above 0.05 cannot be told from the best."""
    from arch.bootstrap import MCS

    # The test divides by the spread of each difference, so models with the same losses go in as one.
    twin = {name: next(other for other in losses if np.allclose(losses[other], losses[name])) for name in losses}
    distinct = losses[list(dict.fromkeys(twin.values()))]
    if distinct.shape[1] == 1:
        return pd.Series(1.0, losses.columns, name="p-value")
    if len(losses) < 20 * horizon and horizon > 1:  # too few separate outcomes to resample
        return pd.Series(1.0, losses.columns, name="p-value")
    block = max(int(len(losses) ** 0.5), 2 * (horizon - 1))
    test = MCS(distinct, size=0.05, reps=1000, block_size=block, seed=seed)
    test.compute()
    return pd.Series({name: test.pvalues["Pvalue"][twin[name]] for name in losses}, name="p-value")


def best_of_many(losses: np.ndarray, rival_loss: np.ndarray, seed: int = 0) -> float:
    """Hansen's p-value that no column of losses is truly below the rival's, allowing for how many there are."""
    from arch.bootstrap import SPA

    distinct = np.unique(losses, axis=1)
    # The test divides by the spread of each difference, and one with none says nothing.
    distinct = distinct[:, np.ptp(distinct - rival_loss[:, None], axis=0) > 1e-9 * rival_loss.mean()]
    if not distinct.size:
        return 1.0
    test = SPA(rival_loss, distinct, reps=1000, seed=seed)
    test.compute()
    return float(test.pvalues["consistent"])


def window_gains(errors: ArrayLike, rival_errors: ArrayLike, days: int) -> np.ndarray:
    """The percent by which the mean absolute error is below the rival's, in every run of `days` days.

    >>> helpers.window_gains([1, -1, 3], [2, 2, -2], days=2).tolist()
    [50.0, 0.0]
    """
    own, rival = (np.convolve(np.abs(np.asarray(e)), np.ones(days), "valid") for e in (errors, rival_errors))
    return 100 * (1 - own[rival > 0] / rival[rival > 0])


def share_reaching(gains: ArrayLike) -> dict[str, float]:
    """The percent of windows with any gain, and with gains as large as the two that Kita et al. report.

    >>> helpers.share_reaching([-1, 1, 2, 7])
    {'any gain': 75.0, 'over 2%': 25.0, 'over 6%': 25.0}
    """
    least = {"any gain": 0, "over 2%": 2, "over 6%": 6}
    return {label: 100 * float(np.mean(np.asarray(gains) > bar)) for label, bar in least.items()}
