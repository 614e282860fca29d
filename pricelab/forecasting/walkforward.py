"""Walk-forward evaluation: refit on the past only, and forecast the next day, or days, as a distribution."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pricelab.errors import InputError, one_of
from pricelab.forecasting.days import walk_forward_days
from pricelab.forecasting.models import (
    AR_GARCH,
    CLOSES_ONLY,
    DEFAULT_MODELS,
    GARCH,
    LINEAR,
    MANY_DAY_MODELS,
    OURS,
    SCALE_ONLY,
    BuiltIn,
)
from pricelab.forecasting.others import Others, history_with, with_news
from pricelab.forecasting.protocol import Forecast, Model, ask
from pricelab.forecasting.refits import Walk, models_of, walk
from pricelab.forecasting.tomorrow import latest_rows, risk_of
from pricelab.options import DEFAULTS, MAX_HORIZON, Day, Options, iso_date, whole_number
from pricelab.prices.history import History, Prices
from pricelab.prices.returns import log_returns, sums_over
from pricelab.repeats import once
from pricelab.scores.accuracy import point_scores
from pricelab.scores.comparison import ABSOLUTE_ERROR, CRPS, NOT_RUN, Gap, confidence_set, loss_gap
from pricelab.scores.distribution import (
    LEVELS,
    breach_record,
    christoffersen,
    crps,
    kupiec,
    shortfall_test,
    traffic_light,
)
from pricelab.scores.trading import trading_table
from pricelab.scores.wording import OVERNIGHT

_FIRST_FORECAST, _LEAST_TRAINING = 1500, 249
_MOST_FORECAST = 30_000  # days, or 120 years: each model's percentiles take 24 MB
# GARCH sees only closes, and the scale alone has the same data as the network: hence three comparisons.
CONTEST = {
    "volatility network beats GARCH": (OURS, GARCH),
    "from closes alone it beats GARCH": (CLOSES_ONLY, GARCH),
    "it beats its scale alone": (OURS, SCALE_ONLY),
}
# Given other markets, the rivals get them too.
CONTEST_WITH_OTHERS = {
    "it beats GARCH given the same markets": (OURS, AR_GARCH),
    "it beats a linear shift": (OURS, LINEAR),
}
LOSSES = (CRPS, ABSOLUTE_ERROR)
CONTESTANTS = ("historical", GARCH, SCALE_ONLY, CLOSES_ONLY, OURS)


@dataclass(frozen=True, eq=False)
class WalkForward:
    """The percent return over each `horizon` days, dated by the first, and what each model said of it on their eve."""

    returns: pd.Series
    forecasts: dict[str, Forecast]
    historical_loss: pd.Series
    failures: pd.DataFrame  # the refits that failed, and what forecast in their place
    ran: pd.DataFrame  # by day and model: false where `historical` stood in
    history: History
    horizon: int = 1

    @property
    def notes(self) -> list[str]:
        """On the rows that were left out or discounted, and on any other markets."""
        return self.history.notes

    @cached_property
    def quantiles(self) -> dict[str, pd.DataFrame]:
        """Each model's 99 percentiles, by day."""
        days = self.returns.index
        return {name: pd.DataFrame(one.percentiles, days, LEVELS, copy=False) for name, one in self.forecasts.items()}

    @cached_property
    def points(self) -> pd.DataFrame:
        """Each model's point forecast, by day."""
        return pd.DataFrame({name: one.points for name, one in self.forecasts.items()}, self.returns.index)

    @cached_property
    def losses(self) -> pd.DataFrame:
        """Each day's CRPS."""
        return pd.DataFrame({name: crps(q, self.returns) for name, q in self.quantiles.items()}, self.returns.index)

    @property
    def skill(self) -> pd.Series:
        """The percent by which mean CRPS is below that of `historical`."""
        return 100 * (1 - self.losses.mean() / self.historical_loss.mean()).rename("skill, %")

    @property
    def absolute_errors(self) -> pd.DataFrame:
        """Each day's absolute error of the point forecast."""
        return self.points.sub(self.returns, axis=0).abs()

    def gap(self, model: str, rival: str, loss: str = CRPS) -> Gap:
        """The model's gain over the rival, on the days that the rival ran.

        With `loss="CRPS"` it is a difference in skill. With `"absolute error"` it is in percent of the rival's error.
        """
        if one_of(loss, LOSSES, "`loss`") == CRPS:
            return gap_where_run(self.losses, self.ran, self.historical_loss, model, rival, self.horizon, loss)
        errors = self.absolute_errors
        return gap_where_run(
            errors, self.ran, errors[one_of(rival, errors, "The rival")], model, rival, self.horizon, loss
        )

    def contest(self) -> dict[str, Gap]:
        """Our model's gaps over GARCH and its controls, where both ran."""
        pairs = CONTEST | (CONTEST_WITH_OTHERS if LINEAR in self.forecasts else {})
        return {claim: self.gap(*pair) for claim, pair in pairs.items() if set(pair) <= set(self.quantiles)}

    def ranking(self, seed: int = 0) -> pd.DataFrame:
        """Best first: skill with its 95% interval, and whether the model can be told from the best."""
        gaps = [loss_gap(self.losses[name], self.historical_loss, horizon=self.horizon) for name in self.losses]
        table = pd.DataFrame({"CRPS": self.losses.mean(), "skill, %": self.skill})
        table["95% from"], table["95% to"] = [gap.low for gap in gaps], [gap.high for gap in gaps]
        table["in confidence set"] = confidence_set(self.losses, seed, self.horizon) > 0.05
        table["failed refits"] = self.failures["model"].value_counts().reindex(table.index, fill_value=0)
        return table.loc[table["CRPS"].round(10).sort_values(kind="stable").index].rename_axis("model")

    def point_scores(self) -> pd.DataFrame:
        """Errors against no change, and directions against always up."""
        return point_scores(self.returns, self.points).rename_axis("model")

    def quantile(self, model: str, level: float) -> pd.Series:
        """By day, for any level from 0.001 to 0.999."""
        return pd.Series(self._of(model).quantile(level), self.returns.index, name=model)

    def expected_shortfall(self, model: str, level: float) -> pd.Series:
        """By day, the mean return below that quantile."""
        return pd.Series(self._of(model).tail_mean(level), self.returns.index, name=model)

    def _of(self, model: str) -> Forecast:
        return self.forecasts[one_of(model, self.forecasts, "The model")]

    def breaches(self, model: str, level: float) -> pd.Series:
        """By day, whether the return fell below that quantile."""
        return self.returns < self.quantile(model, level)

    def value_at_risk(self, level: float) -> pd.DataFrame:
        """How often the loss passed each model's value at risk. The two tests use days that do not overlap."""
        rows = {}
        for name in self.forecasts:
            apart = (days := self.breaches(name, level)).iloc[:: self.horizon]
            rows[name] = 100 * days.mean(), kupiec(apart, level), christoffersen(apart)
        return pd.DataFrame(
            rows.values(), pd.Index(rows, name="model"), ["breached, %", "Kupiec p", "Christoffersen p"]
        )

    def shortfall_backtest(self, level: float = 0.025, models: Container[str] = ()) -> pd.DataFrame:
        """For each model with tails: the mean loss past that quantile over the shortfall forecast, and its p-value."""
        counted = np.arange(len(self.returns)) % self.horizon == 0
        rows = {
            name: shortfall_test(self.returns.to_numpy(), one.quantile(level), one.tail_mean(level), counted)
            for name, one in self.forecasts.items()
            if (name in models if models else one.tails is not None)
        }
        return pd.DataFrame(rows.values(), pd.Index(rows, name="model"), ["ratio", "p"])

    def traffic_light(self) -> pd.DataFrame:
        """Basel's zone for each model, from the breaches of its 1% value at risk in the last 250 days.

        A shorter record is never green: its zone is `too few days`, unless it is already yellow or red.
        """
        if self.horizon > 1:
            raise InputError("Basel's traffic light is for forecasts of one day.")
        recent = {name: self.breaches(name, 0.01).iloc[-250:] for name in self.forecasts}
        rows = [(int(days.sum()), traffic_light(days)) for days in recent.values()]
        return pd.DataFrame(rows, pd.Index(recent, name="model"), ["breaches", "zone"])

    def trading(self, model: str, cost: float = 0.05) -> pd.DataFrame:
        """Following the sign of its point forecast, beside holding. `cost` is in percent of each amount traded."""
        if self.horizon > 1:
            raise InputError("Trading follows forecasts of one day.")
        if not isinstance(cost, int | float) or not 0 <= cost < 100:
            raise InputError(f"The cost is a percent, such as 0.05, not {cost!r}.")
        points = pd.Series(self._of(model).points, self.returns.index)
        return trading_table(self.history.cleaned.realized_prices, points, cost)

    def coverage(self, share: float = 0.9) -> pd.Series:
        """The percent of outcomes inside each model's central band."""
        low, high = round((1 - share) / 2, 9), round((1 + share) / 2, 9)
        inside = {
            name: self.returns.between(self.quantile(name, low), self.quantile(name, high)) for name in self.forecasts
        }
        return 100 * pd.DataFrame(inside).mean().rename(f"inside the {share:.0%} band, %")

    def results(self) -> dict[str, Any]:
        """The `walk_forward` part of results.json."""

        def by_model(scores: pd.Series) -> dict[str, float | None]:
            return {name: score if self.ran[name].any() else None for name, score in scores.to_dict().items()}

        return {
            "first": f"{self.returns.index[0]:%Y-%m-%d}",
            "last": f"{self.returns.index[-1]:%Y-%m-%d}",
            "days": len(self.returns),
            "crps": by_model(self.losses.mean()),
            "skill": by_model(self.skill),
            "breached": {f"{level:.0%}": by_model(self.value_at_risk(level)["breached, %"]) for level in (0.01, 0.05)},
            "failed_refits": self.failures.to_dict(orient="records"),
            "claims": {name: gap.as_dict() for name, gap in self.contest().items()},
        } | (self._of_ours() if OURS in self.forecasts and self.horizon == 1 else {})

    def _of_ours(self) -> dict[str, Any]:
        past = latest_rows(latest := with_news(self.history))
        tomorrow = risk_of(ask(OURS, BuiltIn(OURS, latest.options).fit(past), past, 1), past["close"].iloc[-1].item())
        tomorrow |= {
            "last_date": str(latest.cleaned.prices.index[-1])[:10],
            "breached": breach_record(self.breaches(OURS, 0.01), 0.01),
            "traffic_light": self.traffic_light().to_dict(orient="index")[OURS],
        }
        sharpe = self.trading(OURS)["Sharpe ratio"].to_dict()
        others = {"last_dates": latest.others, "notes": list(latest.beside_notes), "sharpe_ratio": sharpe}
        return {"tomorrow": tomorrow} | ({"others": others} if latest.others or latest.beside_notes else {})

    def __repr__(self) -> str:
        about = f"Walk-forward forecasts of {len(self.returns):,} days by {len(self.forecasts)} models"
        about += f", each {self.horizon} days ahead" * (self.horizon > 1)
        return "\n".join([about, *self.notes, *[OVERNIGHT] * bool(self.history.others)])


def contested_days(ran: pd.DataFrame, model: str, rival: str) -> pd.Series:
    """A model's failures count against it, as days of no skill. A rival's earn it nothing."""
    days = ran[one_of(rival, ran, "The rival")]
    return days & (ran[one_of(model, ran, "The model")].any() and days.sum() > 1)


def gap_where_run(
    losses: pd.DataFrame, ran: pd.DataFrame, benchmark: pd.Series, model: str, rival: str, horizon: int, loss: str
) -> Gap:
    if not (days := contested_days(ran, model, rival)).any():
        return NOT_RUN
    return loss_gap(losses[model][days], losses[rival][days], float(benchmark[days].mean()), horizon, loss)


def walk_forward(
    prices: Prices,
    models: Iterable[str | Model] | None = None,
    start: Day = None,
    refit_every: int | None = None,
    options: Options = DEFAULTS,
    horizon: int = 1,
    others: Others = None,
) -> WalkForward:
    """Forecast each day from `start` on, refitting every 250 days on at most the last 5,000.

    `prices` is a source, a DataFrame or a Series. `models` takes names, and objects with a `name`
    and a `fit` (docs/adding-a-model.md). Without `start`, forecasts begin after 1,500 days, or half-way.
    Each forecast is of the return over the next `horizon` trading days, up to 250. `others` are further series,
    or a dict of them, whose rows dated before a day may be used to forecast it.

    >>> helpers.walk_forward("apple", ["historical"]).quantiles["historical"].shape  # percent log returns
    (629, 99)
    """
    options = options if refit_every is None else replace(options, refit_every=refit_every)
    horizon = whole_number(horizon, "`horizon`", 1, MAX_HORIZON)
    history = history_with(prices, options, others)
    usual = DEFAULT_MODELS if horizon == 1 else MANY_DAY_MODELS
    usual += (LINEAR, *[AR_GARCH] * (horizon == 1)) * bool(history.others)
    return walk_history(history, models_of(usual if models is None else models, options), [horizon], start)[horizon]


def walk_history(
    history: History, models: list[Model], horizons: list[int], start: Day = None, forgiving: bool = False
) -> dict[int, WalkForward]:
    """If `forgiving`, any fault of a model is listed as its failure, and `historical` stands in throughout."""
    prices, options = walk_forward_days(history), history.options
    returns = log_returns(history.cleaned.realized_prices["close"])
    first, benchmark = first_day(returns, start, max(horizons)), BuiltIn("historical", options)

    def walk_of(model: Model) -> dict[int, Walk]:
        shared = isinstance(model, BuiltIn) and model.name in CONTESTANTS  # several notebooks run these
        return (once(walk) if shared else walk)(model, prices, first, options, horizons)

    historical, walks = walk_of(benchmark), {}
    for model in models:
        try:
            walks[model.name] = historical if model == benchmark else walk_of(model)
        except Exception as error:
            if not forgiving:
                raise
            reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            failure = (str(prices.index[first])[:10], reason, "historical")
            walks[model.name] = {h: one._replace(ran=~one.ran, failures=[failure]) for h, one in historical.items()}

    def result(horizon: int) -> WalkForward:
        actual, own = sums_over(returns.to_numpy()[first:], horizon), {name: by[horizon] for name, by in walks.items()}
        days = returns.index[first : first + len(actual)]
        failures = [(name, *failure) for name, done in own.items() for failure in done.failures]
        return WalkForward(
            pd.Series(actual, days, name="return"),
            {name: done.forecast for name, done in own.items()},
            pd.Series(crps(historical[horizon].forecast.percentiles, actual), days),
            pd.DataFrame(failures, columns=["model", "day", "reason", "used"]),
            pd.DataFrame({name: done.ran for name, done in own.items()}, days),
            history,
            horizon,
        )

    return {horizon: result(horizon) for horizon in horizons}


def first_day(returns: pd.Series, start: Day, horizon: int) -> int:
    if start is None:
        first = max(min(_FIRST_FORECAST, len(returns) // 2), _LEAST_TRAINING, len(returns) - _MOST_FORECAST)
    elif not isinstance(returns.index, pd.DatetimeIndex):
        raise InputError("`start` is a date, so it needs prices with dates.")
    else:
        first = int(returns.index.searchsorted(iso_date(start, "start")))
    return _validate_start(returns, first, horizon)


def choose_anchored_start(returns: pd.Series, horizon: int) -> int:
    """Return a first forecast origin, and so refit dates, that do not move as the series grows day by day."""
    first = _FIRST_FORECAST if len(returns) >= 2 * _FIRST_FORECAST else max(_LEAST_TRAINING, 2 * horizon)
    excess = max(len(returns) - first - _MOST_FORECAST, 0)
    return _validate_start(returns, first + excess - excess % DEFAULTS.refit_every, horizon)


def _validate_start(returns: pd.Series, first: int, horizon: int) -> int:
    if first < _LEAST_TRAINING or len(returns) - first < 2:
        raise InputError(
            f"The first forecast needs {_LEAST_TRAINING + 1} prices before it and two days to score; "
            f"there are {first + 1} and {len(returns) - first}."
        )
    if first < 2 * horizon or len(returns) - first <= horizon:
        raise InputError(
            f"Forecasts of {horizon} days need {2 * horizon} days to learn from and {horizon + 1} more to score; "
            f"there are {first} and {len(returns) - first}."
        )
    if np.ptp(returns.iloc[first:]) < 1e-8:
        raise InputError("The walk-forward study needs returns that vary; on the days to forecast they are constant.")
    return first
