"""The contest across many series: where each model wins, and the gaps pooled."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pricelab.errors import InputError, one_of
from pricelab.forecasting.models import OURS
from pricelab.forecasting.others import Others, with_others
from pricelab.forecasting.protocol import Model
from pricelab.forecasting.refits import models_of
from pricelab.forecasting.walkforward import CONTEST, CONTESTANTS, LOSSES, contested_days, gap_where_run, walk_history
from pricelab.options import DEFAULTS, MAX_HORIZON, Options, whole_number
from pricelab.prices.history import Prices, history_of, labelled
from pricelab.scores.comparison import CRPS, NOT_RUN, Gap, holm, loss_gap


@dataclass(frozen=True, eq=False)
class Markets:
    """For each series, each day's losses and breach of 1% value at risk, by model. Skill is in CRPS, over `historical`.

    Where a model failed, `historical` stands in, so that no model can shed a series that it finds hard.
    """

    losses: dict[str, pd.DataFrame] = field(default_factory=dict)
    breaches: dict[str, pd.DataFrame] = field(default_factory=dict)
    ran: dict[str, pd.DataFrame] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    notes: dict[str, list[str]] = field(default_factory=dict)
    failures: pd.DataFrame = field(default_factory=pd.DataFrame)  # series, model, day, reason, used
    horizon: int = 1
    absolute_errors: dict[str, pd.DataFrame] = field(default_factory=dict)  # of the point forecasts

    def between(self, start: str | None = None, end: str | None = None) -> Markets:
        """The same forecasts, scored on some years only. A series needs 100 days in them."""
        try:
            names = [name for name, days in self.losses.items() if len(days.loc[start:end]) >= 100]
        except TypeError, ValueError, KeyError:
            raise InputError(f'The years are text such as "2010" or "2010-06-30", not {start!r} and {end!r}.') from None
        parts: dict[str, Any] = {part: getattr(self, part) for part in ("losses", "breaches", "ran", "absolute_errors")}
        parts = {part: {name: days[name].loc[start:end] for name in names} for part, days in parts.items()}
        return replace(self, **parts)

    def _need_series(self) -> None:
        if not self.losses:
            raise InputError("No series has 100 forecasts in those years.")

    def skill(self) -> pd.DataFrame:
        """In percent, a row for each series and a column for each model."""
        self._need_series()
        means = pd.DataFrame({name: days.mean() for name, days in self.losses.items()}).T
        return (100 * (1 - means.div(means["historical"], axis=0))).drop(columns="historical").rename_axis("series")

    def _select_losses(self, loss: str, rival: str) -> tuple[dict[str, pd.DataFrame], str]:
        """Return the daily values of `loss`, and the model whose mean loss the gains are a percent of."""
        self._need_series()
        if one_of(loss, LOSSES, "`loss`") == CRPS:
            return self.losses, "historical"
        return self.absolute_errors, one_of(rival, next(iter(self.ran.values())), "The rival")

    def gaps(self, model: str, rival: str, loss: str = CRPS) -> pd.DataFrame:
        """The gap on each series, in `loss`. Holm's correction keeps the chance of any false winner under 5%."""
        losses, base = self._select_losses(loss, rival)
        gaps = {
            name: gap_where_run(days, self.ran[name], days[base], model, rival, self.horizon, loss)
            for name, days in losses.items()
        }
        judged = [name for name, gap in gaps.items() if gap is not NOT_RUN]
        corrected = holm([gaps[name].p_value for name in judged])
        rows = dict.fromkeys(gaps, (np.nan, np.nan, np.nan, np.nan, "not run"))
        for name, p in zip(judged, corrected, strict=True):
            gap = gaps[name]
            rows[name] = (gap.gain, gap.low, gap.high, p, "neither" if p >= 0.05 else model if gap.gain > 0 else rival)
        return pd.DataFrame(rows.values(), list(rows), ["gain, %", "95% from", "95% to", "Holm p", "winner"]).assign(
            loss=loss
        )

    def pooled_gap(self, model: str, rival: str, loss: str = CRPS) -> Gap:
        """The mean gap over series, in `"CRPS"` or in the point forecasts' `"absolute error"`.

        Markets move together, so their gains are summed by date before testing.
        """
        losses, base = self._select_losses(loss, rival)
        if not any(contested_days(ran, model, rival).any() for ran in self.ran.values()):
            return NOT_RUN
        contested = [days[self.ran[name][rival]] for name, days in losses.items() if self.ran[name][rival].any()]
        shares = [(days[rival] - days[model]) / days[base].sum() for days in contested]
        by_date = pd.concat(shares).groupby(level=0).sum()
        return loss_gap(np.zeros(len(by_date)), by_date, len(shares) / len(by_date), self.horizon, loss)

    def contest(self) -> dict[str, Gap]:
        """Our model's pooled gaps over GARCH and its controls."""
        return {claim: self.pooled_gap(*pair) for claim, pair in CONTEST.items()}

    def breach_rate(self, model: str = OURS) -> float:
        """The percent of all days on which the loss passed the model's 1% value at risk."""
        self._need_series()
        breaches = pd.concat(self.breaches.values())
        return 100 * float(breaches[one_of(model, breaches, "The model")].mean())


def compare_markets(
    sources: Prices | Iterable[Prices] | Mapping[str, Prices],
    also: Iterable[str | Model] = (),
    options: Options = DEFAULTS,
    horizon: int = 1,
    others: Others = None,
) -> Markets:
    """The fair contest, and any models `also` named, on each source. One that cannot be used is left out.

    >>> helpers.compare_markets(["apple", "nasdaq"]).skill().shape  # in percent
    (2, 4)
    """
    extra = also if isinstance(also, Iterable) and not isinstance(also, str) else [also]
    horizon = whole_number(horizon, "`horizon`", 1, MAX_HORIZON)
    markets, models, failures = Markets(horizon=horizon), models_of([*CONTESTANTS, *extra], options), []
    for label, prices in labelled(sources):
        try:
            history = with_others(history_of(prices, options, label), others)
            if not isinstance(history.prices.index, pd.DatetimeIndex):
                raise InputError(f"{label}: markets are compared by date, and these prices have none.")
            result = walk_history(history, models, [horizon], forgiving=True)[horizon]
        except InputError as error:
            markets.left_out[label] = str(error)
            continue
        name = label if isinstance(sources, Mapping) or history.source.name in markets.losses else history.source.name
        markets.losses[name], markets.ran[name], markets.notes[name] = result.losses, result.ran, result.notes
        markets.absolute_errors[name] = result.absolute_errors
        markets.breaches[name] = pd.DataFrame({model: result.breaches(model, 0.01) for model in result.quantiles})
        failures += [(name, *row) for row in result.failures.itertuples(index=False)]
    if not markets.losses:
        raise InputError(" ".join(["No source could be used.", *markets.left_out.values()]))
    return replace(markets, failures=pd.DataFrame(failures, columns=["series", "model", "day", "reason", "used"]))
