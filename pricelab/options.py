"""Everything that a user can vary, checked once. Standard library only, so `--help` is instant."""

import datetime
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from pricelab.choices import CHOICES
from pricelab.errors import InputError

FOR_PAPER = "PRICELAB_FOR_PAPER"
MAX_STATES = 20
MAX_LAGS = 30
MAX_HORIZON = 250
type Day = str | datetime.date | None
type Setting = Day | int | Sequence[str]


def _option(default: Any, group: str, metavar: str, help: str, **limits: Any) -> Any:
    return field(default=default, metadata={"group": group, "metavar": metavar, "help": help, **limits})


def _reading(step: str, help: str) -> Any:
    return _option(next(iter(CHOICES[step])), "method", "NAME", help, choices=tuple(CHOICES[step]))


@dataclass(frozen=True)
class Options:
    """The command's options, with underscores. Dates are inclusive; lags and refits count trading days.

    >>> helpers.Options(lags=5, search="greedy").changed()
    {'lags': 5, 'search': 'greedy'}
    """

    start: str | None = _option(None, "dates", "DATE", "first price to use, as 2020-01-31")
    end: str | None = _option(None, "dates", "DATE", "last price to use")

    train_end: str | None = _option(None, "method", "DATE", "last training day of the prediction study")
    seed: int = _option(0, "method", "N", "seed of every random draw", within=(0, 2**32 - 1))
    lags: int = _option(10, "method", "N", "past days that a network sees", within=(1, MAX_LAGS))
    min_states: int = _option(2, "method", "N", "fewest states to try", within=(2, MAX_STATES))
    max_states: int = _option(10, "method", "N", "most states to try", within=(2, MAX_STATES))
    cuts: str = _reading("cuts", "how returns are cut into states")
    search: str = _reading("search", "how a network's parents are sought")
    score: str = _reading("score", "what that search raises")
    predict: str = _reading("predict", "what a network predicts from its table")
    paths: int = _option(100, "method", "N", "simulated paths", within=(2, 10**8))
    bins: int = _option(10, "method", "N", "bins for entropy and mutual information", within=(2, 100))
    refit_every: int = _option(250, "method", "N", "days between walk-forward refits", within=(1, 500_000))
    others: tuple[str, ...] = _option((), "method", "SOURCE", "another series that forecasts may use; may be repeated")

    column: str | None = _option(None, "file", "NAME", "the column that holds the price")
    symbol: str | None = _option(None, "file", "NAME", "the ticker to take from a file of several")
    names: str | None = _option(None, "file", "LIST", "column names for a file without them: date,open,close")
    encoding: str | None = _option(None, "file", "NAME", "text encoding, if the detected one is wrong")
    decimal: str | None = _option(None, "file", "MARK", "decimal mark", choices=("point", "comma"))
    date_order: str | None = _option(None, "file", "ORDER", "order in a date", choices=("ymd", "dmy", "mdy"))
    split: tuple[str, ...] = _option((), "file", "DATE:RATIO", "adjust for a split; may be repeated")
    keep_jumps: bool = _option(False, "file", "", "take large overnight jumps as real moves")
    sheet: str | None = _option(None, "file", "NAME", "the sheet to take from a workbook of several")

    def __post_init__(self) -> None:
        for option in fields(self):
            object.__setattr__(self, option.name, _checked(option, getattr(self, option.name)))
        if self.min_states > self.max_states:
            raise InputError(f"--min-states ({self.min_states}) is above --max-states ({self.max_states}).")
        dates = [date for date in (self.start, self.train_end, self.end) if date]
        if dates != sorted(dates):
            raise InputError("The dates must run in order: --start, then --train-end, then --end.")

    @classmethod
    def of(cls, **values: Any) -> Options:
        """As `Options(...)`, but a misspelt name gets a sentence."""
        known = [option.name for option in fields(cls)]
        if unknown := [name for name in values if name not in known]:
            raise InputError(f"Unknown option {unknown[0]!r}. The options are {', '.join(known)}.")
        return cls(**values)

    @property
    def state_counts(self) -> range:
        return range(self.min_states, self.max_states + 1)

    @property
    def selection(self) -> str:
        """The sheet, symbol and column that select one series from a file, joined by hyphens."""
        return "-".join(name.strip() for name in (self.sheet, self.symbol, self.column) if name)

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}


def select_auxiliary_options(options: Options) -> Options:
    """Return the options that also apply to another market or an exchange rate."""
    return Options(end=options.end, keep_jumps=options.keep_jumps)


def as_words(options: dict[str, Any]) -> list[str]:
    """Options as they are typed."""
    lists = {name: value if isinstance(value, list | tuple) else [value] for name, value in options.items()}
    return [flag(name) if one is True else f"{flag(name)}={one}" for name, values in lists.items() for one in values]


def for_paper() -> bool:
    """Whether the command that runs this notebook wants PDF and LaTeX too."""
    return bool(os.environ.get(FOR_PAPER))


def flag(name: str) -> str:
    return "--with" if name == "others" else "--" + name.replace("_", "-")


def iso_date(value: Any, name: str) -> str:
    """A date as text. papermill and YAML hand over date objects, and 20160429 as a number."""
    try:
        return datetime.datetime.fromisoformat(str(value)).date().isoformat()
    except ValueError:
        raise InputError(f"{flag(name)} needs a date such as 2020-01-31, not {value!r}.") from None


def whole_number(value: Any, name: str, low: int, high: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or not low <= value <= high:
        raise InputError(f"{name} needs a whole number from {low} to {high:,}, not {value!r}.")
    return int(value)


def _checked(option: Any, value: Any) -> Any:
    name, rules = flag(option.name), option.metadata
    if value is None:
        return option.default
    if rules["metavar"] == "DATE":
        return iso_date(value, option.name)
    if "within" in rules:
        return whole_number(value, name, *rules["within"])
    if "choices" in rules and value not in rules["choices"]:
        raise InputError(f"{name} is one of {', '.join(rules['choices'])}, not {value!r}.")
    if isinstance(option.default, tuple):
        return tuple(map(str, value if isinstance(value, list | tuple) else [value]))
    if isinstance(option.default, bool):
        if not isinstance(value, bool):
            raise InputError(f"{name} is true or false, not {value!r}.")
    elif not isinstance(value, str):
        raise InputError(f"{name} needs text, not {value!r}: put it in quotes.")
    return value


DEFAULTS = Options()
FILE_OPTIONS = tuple(option.name for option in fields(Options) if option.metadata["group"] == "file")
