"""The paper's method on every calendar quarter, each time trained on as long a past as the paper's."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.options import Options
from pricelab.papers.kita.baselines import FAMILIES, Baselines, NoChange, fit_baselines
from pricelab.papers.kita.learning import Choice, choose_error_network, first_learners
from pricelab.papers.kita.readings import IN_THE_TEXT, absolute_errors, each_reading, gain
from pricelab.papers.kita.split import KITA_TEST, KITA_TRAINING, Split, checked_split
from pricelab.papers.kita.study import SECOND, PredictionStudy
from pricelab.prices.history import History
from pricelab.prices.needs import need
from pricelab.scores.comparison import ABSOLUTE_ERROR, NOT_RUN, Gap, gap_over_all, loss_gap

PAPERS_QUARTER = pd.Period(KITA_TEST[0], "Q")
_PAST = pd.Timestamp(KITA_TEST[0]) - pd.Timestamp(KITA_TRAINING[0])
_AFRESH = 32  # quarters between fits of every baseline from nothing. The paper's own quarter is one of them
_RIVALS = {"no_change": "no change", "ar": "AR"}
type Progress = Callable[[list[Any]], Iterable[Any]]


def _split_at(close: pd.Series, quarter: pd.Period, options: Options) -> Split:
    dates = close.index
    first, begin, end = dates.searchsorted([quarter.start_time - _PAST, quarter.start_time, quarter.end_time])
    eve = max(first - 1, 0)
    return checked_split(close.iloc[eve:end], max(begin - eve - 1, 0), end - begin, options)


@dataclass(frozen=True, eq=False)
class Quarters:
    table: pd.DataFrame  # by quarter: what the method chose, and its gains in percent
    errors: pd.DataFrame  # by day: each model's absolute error, in percent of the last close
    by_reading: pd.DataFrame  # by quarter: the gain over no change of each first network that the text allows
    left_out: dict[str, str]

    def pooled(self) -> Gap:
        """The network with errors against all four baselines, over every day of every quarter."""
        gaps = [loss_gap(self.errors[SECOND], self.errors[family], loss_name=ABSOLUTE_ERROR) for family in FAMILIES]
        return gap_over_all(gaps)

    def picks(self) -> pd.DataFrame:
        """Each quarter's best reading: its gain over no change then, its gain in the next, and whether it won again."""
        gains = self.by_reading.round(9)
        later = gains.reindex(gains.index + 1).dropna(how="all")
        rows = {}
        for quarter, following in later.iterrows():
            before = gains.loc[quarter - 1]
            best, wins = before == before.max(), following == following.max()  # readings that tie share the pick
            rows[quarter] = before.max(), following[best].mean(), following.mean(), wins[best].mean(), wins.mean()
        columns = ["when picked", "next quarter", "any reading", "wins again", "wins by chance"]
        return pd.DataFrame(rows.values(), list(rows), columns).dropna()

    def carry_over(self) -> Gap:
        """The mean gain over no change of following the last quarter's best reading."""
        gains = self.picks()["next quarter"]
        return (
            loss_gap(100 - gains, np.full(len(gains), 100.0), loss_name=ABSOLUTE_ERROR) if len(gains) > 2 else NOT_RUN
        )


def every_quarter(
    history: History, options: Options, own: Split, own_baselines: Baselines, progress: Progress
) -> Quarters:
    """`own` is the prediction study's split. If it is the paper's, it serves for the paper's quarter."""
    close, rows, days, gains, left_out = history.validate().prices_without_gaps["close"], {}, [], {}, {}
    baselines: Baselines | None = None
    for quarter in progress(list(close.index.to_period("Q").unique())):
        turn = (quarter - PAPERS_QUARTER).n
        try:
            split = own if own.paper and not turn else _split_at(close, quarter, options)
        except InputError:
            continue  # too short or too still for the study
        train = split.train.to_numpy()
        try:
            if baselines and turn % _AFRESH:
                baselines = baselines.carried_on(train, turn)
            else:
                baselines = own_baselines if split is own else fit_baselines(train)
            study, gains[quarter] = _learn(split, baselines, options)
            errors = {name: absolute_errors(split, model) for name, model in study.models().items()}
        except InputError as error:
            left_out[str(quarter)], baselines = str(error), None
            continue
        best = np.min([[errors[name].mean(), errors[name].max()] for name in FAMILIES], axis=0)
        rows[quarter] = {
            "days": split.test_days,
            "states": len(study.first.states),
            "parents": study.first.parent_lags(),
            **{f"gain_over_{key}": gain(errors[SECOND].mean(), errors[name].mean()) for key, name in _RIVALS.items()},
            "gain_over_baselines": gain(errors[SECOND].mean(), best[0]),
            "gain_in_max_error": gain(errors[SECOND].max(), best[1]),
        }
        eve = split.close.to_numpy()[-split.test_days - 1 : -1]
        days.append(pd.DataFrame({name: 100 * error / eve for name, error in errors.items()}, split.test.index))
    need("readings", bool(rows), "a calendar quarter with enough days in it and before it")
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("quarter")
    return Quarters(table, pd.concat(days), pd.DataFrame.from_dict(gains, orient="index").loc[table.index], left_out)


def _learn(split: Split, baselines: Baselines, options: Options) -> tuple[PredictionStudy, dict[str, float]]:
    """The study under these options, and the gain of each first network that the text allows."""
    train, no_change = split.train.to_numpy(), absolute_errors(split, NoChange()).mean()
    crossed = each_reading(options, IN_THE_TEXT)
    learners = {
        cuts: list(first_learners(train, replace(options, cuts=cuts))) for cuts in {options.cuts, *IN_THE_TEXT["cuts"]}
    }
    first = Choice.among(learners[options.cuts], options).best
    gains = {
        f"{learner.count} states, {reading.search}": float(
            gain(absolute_errors(split, learner.learn(reading).network).mean(), no_change)
        )
        for reading in crossed
        for learner in learners[reading.cuts]
    }
    return PredictionStudy(split, first, choose_error_network(train, first, options).best, baselines), gains
