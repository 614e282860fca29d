"""The days to train on, and the days to test on."""

from dataclasses import dataclass, replace

import pandas as pd

from pricelab.options import Options
from pricelab.prices.history import History
from pricelab.prices.needs import need, need_daily, varies
from pricelab.prices.returns import log_returns

# Inferred: these are the years that give the published centres.
KITA_TRAINING = ("1985-02-22", "2008-12-30")
KITA_TEST = ("2009-01-01", "2009-03-31")
_TEST_DAYS = 60


@dataclass(frozen=True, eq=False)
class Split:
    """Closes from the eve of training to the end of the test. Training leads; the test is the last days."""

    close: pd.Series
    returns: pd.Series
    train_days: int
    test_days: int
    paper: str | None = None

    @property
    def train(self) -> pd.Series:
        return self.returns.iloc[: self.train_days]

    @property
    def test(self) -> pd.Series:
        return self.returns.iloc[-self.test_days :]


def prediction_split(history: History, options: Options) -> Split:
    need_daily(history, "prediction")
    if history.source.series in ("nikkei", "toyota") and (split := _split(history, history.prices, options)).paper:
        return split  # the paper's window keeps every row, as the paper did
    return _split(history, history.validate().prices_without_gaps, options)


def _split(history: History, prices: pd.DataFrame, options: Options) -> Split:
    close, series = prices["close"], history.source.series
    train_end, test_days = options.train_end, None
    if series in ("nikkei", "toyota", "sp500") and not (options.start or options.end or train_end):
        close = close.iloc[max(close.index.searchsorted(KITA_TRAINING[0]) - 1, 0) :].loc[: KITA_TEST[1]]
        train_end, test_days = KITA_TRAINING[1], len(close.loc[KITA_TEST[0] :])
    days = max(len(close) - 1, 0)
    train_days = max(len(close.loc[:train_end]) - 1 if train_end else days - _TEST_DAYS, 0)
    test_days = days - train_days if test_days is None else test_days
    split = checked_split(close, train_days, test_days, options)
    # A user's copy may lack a holiday or two, so the ends need only be within a few days of the paper's.
    off = abs(close.index[[1, train_days, -1]] - pd.to_datetime([*KITA_TRAINING, KITA_TEST[1]])).max().days
    is_papers = series in ("nikkei", "toyota") and off <= (4 if history.source.kind == "own copy" else 0)
    return replace(split, paper=series if is_papers else None)


def least_training(options: Options) -> int:
    return 100 + 2 * options.lags


def checked_split(close: pd.Series, train_days: int, test_days: int, options: Options) -> Split:
    least = least_training(options)
    counts = f"at least {least} days to train on and 10 to test on; there are {train_days} and {test_days}"
    need("prediction", train_days >= least and test_days >= 10, counts)
    need("prediction", varies(close.iloc[: train_days + 1]), "returns that vary; in training they are constant")
    need("prediction", close.iloc[-test_days:].nunique() > 1, "a price that moves; in the test it is constant")
    return Split(close, log_returns(close), train_days, test_days)
