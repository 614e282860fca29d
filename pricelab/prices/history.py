"""The prices of a source within the dates asked for, and a summary of how they were read."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pricelab.errors import AmbiguousSymbolError, InputError
from pricelab.options import DEFAULTS, Day, Options, Setting
from pricelab.prices import splits
from pricelab.prices.adjustment import describe_adjustment_steps
from pricelab.prices.cleaning import CleanedPrices, clean_prices
from pricelab.prices.frames import as_frame, read_frame
from pricelab.prices.names import role_of
from pricelab.prices.reader import PriceFile, read_price_file
from pricelab.prices.sources import Source, fetch
from pricelab.prices.table import PriceTable
from pricelab.prices.volumes import VolumeEvidence

type Prices = str | os.PathLike[str] | pd.DataFrame | pd.Series | ArrayLike

_SPACINGS = {4: "daily", 10: "weekly", 20: "fortnightly", 45: "monthly", 135: "quarterly"}
PROVENANCE_KEY = "pricelab"  # in the `attrs` of a frame from `load_prices`: how it was read
_SELECTION_OPTIONS = ("column", "symbol", "sheet", "names")


@dataclass(frozen=True, eq=False)
class History:
    """`prices` has every priced row. Models get `trading()`."""

    source: Source
    file: PriceTable
    prices: pd.DataFrame
    options: Options
    beside: pd.DataFrame | None = None  # further columns for the models, which are no prices
    beside_notes: tuple[str, ...] = ()
    others: dict[str, str] = field(default_factory=dict)  # the markets among them, each with its last date

    @property
    def spacing(self) -> str:
        if not isinstance(self.prices.index, pd.DatetimeIndex):
            return "daily"
        gaps = np.diff(self.prices.index.to_numpy()) / np.timedelta64(1, "D")
        usual = np.median(gaps) if len(gaps) else 1
        return next((name for most, name in _SPACINGS.items() if usual <= most), "widely spaced")

    @cached_property
    def cleaned(self) -> CleanedPrices:
        cleaned = CleanedPrices(self.prices)
        if self.spacing == "daily" and self.file.portfolio_columns is None:  # its members were cleaned
            cleaned = clean_prices(self.prices, self.options.keep_jumps, self.file.volume_evidence)
        corrections = describe_adjustment_steps(self.prices.index[1:], self.file.corrected_dates)
        return replace(cleaned, notes=[*corrections, *cleaned.notes])

    @property
    def notes(self) -> list[str]:
        return [*self.cleaned.notes, *self.beside_notes]

    def validate(self) -> CleanedPrices:
        """Return the cleaned prices, or raise `InputError` for an ambiguity that the user must resolve."""
        if self.cleaned.validation_errors:
            with _named(self.source):
                raise InputError("\n".join(self.cleaned.validation_errors))
        return self.cleaned

    def trading(self) -> pd.DataFrame:
        """The cleaned prices and any exogenous columns, as forecast models read them."""
        prices = self.validate().prices
        return prices if self.beside is None else prices.join(self.beside)

    def frame(self) -> pd.DataFrame:
        """The prices for a user, who can pass them back without repeating the options that read them."""
        frame = self.prices.copy(deep=False) if self.beside is None else self.prices.join(self.beside)
        frame.attrs[PROVENANCE_KEY] = {
            **{name: getattr(self.options, name) for name in ("keep_jumps", "split", *_SELECTION_OPTIONS)},
            "columns": tuple(frame.columns),
        }
        if evidence := self.file.volume_evidence:  # as one string, since pandas deep-copies `attrs`
            frame.attrs[PROVENANCE_KEY]["volume_evidence"] = evidence.to_text()
        return frame

    @property
    def adjustment(self) -> str:
        done = ", ".join(f"{date:%Y-%m-%d} ({size:g} for 1)" for date, size in sorted(self.file.splits.items()))
        if self.file.adjusted:
            known = "adjusted (the source's adjusted close)"
        elif self.file.lists_splits:
            known = "adjusted for its listed splits; not known to be adjusted for dividends"
        else:
            known = "not known to be adjusted for splits or dividends"
        return known + (f"; splits adjusted here: {done}" if done else "")

    def after(self, date: pd.Timestamp) -> pd.DataFrame:
        """The trading days that came next, past --end too, up to any jump or gap that is unconfirmed."""
        later = self.file.prices.loc[date:]
        jumps = splits.find_suspected_splits(later)
        if len(jumps) and not self.options.keep_jumps:
            later = later[later.index < jumps[0]]
        cleaned = clean_prices(later, self.options.keep_jumps, self.file.volume_evidence)
        dates = cleaned.prices.index
        if len(cleaned.gap_returns):
            dates = dates[dates < cleaned.gap_returns.index[0]]
        rescaled = ~np.isclose(cleaned.realized_prices["close"].loc[dates], later["close"].loc[dates], atol=0)
        return (later.loc[dates[rescaled]] if rescaled.any() else cleaned.realized_prices.loc[dates]).iloc[1:]

    def count_dropped_rows(self) -> int:
        """Count the rows between `start` and `end` that have no price or repeat a date."""
        dates, options = self.file.dropped_dates, self.options
        outside = (dates < np.datetime64(options.start or "NaT", "D")) | (
            dates > np.datetime64(options.end or "NaT", "D")
        )
        return int((~outside).sum())

    def summary(self) -> dict[str, str]:
        close, dates = self.prices["close"], self.prices.index
        lines = {
            "source": self.source.title + (f" ({self.source.note})" if self.source.note else ""),
            "column": self.file.column,
            "prices": self.adjustment,
            "rows": f"{len(close):,} {self.spacing} rows, {dates[0]:%Y-%m-%d} to {dates[-1]:%Y-%m-%d}",
            "dropped": f"{self.count_dropped_rows():,} rows with no price, or repeated",
        }
        if len(close) > 1:
            at = int(np.diff(dates.to_numpy()).argmax())
            moves = close.pct_change().iloc[1:]
            lines["longest gap"] = f"{dates[at]:%Y-%m-%d} to {dates[at + 1]:%Y-%m-%d}"
            largest = moves.abs().nlargest(3).index
            lines["largest moves"] = ", ".join(f"{moves[date]:+.1%} on {date:%Y-%m-%d}" for date in largest)
        errors = [error[0].upper() + error[1:] for error in self.cleaned.validation_errors]
        if messages := [*errors, *self.cleaned.notes]:
            lines["in the studies"] = " ".join(messages)
        return lines


@contextmanager
def _named(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        from_python = source.kind == "frame" and " --" in str(error)
        hint = " From Python, load_prices takes these options as keywords." * from_python
        message = f"{source.title}: {error}{hint}"
        if isinstance(error, AmbiguousSymbolError):
            raise AmbiguousSymbolError(message, error.symbols) from None
        raise InputError(message) from None


def _within_dates(source: Source, file: PriceTable, options: Options, is_adjusted: bool) -> History:
    dated = isinstance(file.prices.index, pd.DatetimeIndex)
    prices = file.prices.loc[options.start : options.end] if dated else file.prices
    if prices.empty:
        first, last = file.prices.index[[0, -1]]
        raise InputError(f"no prices on those dates. They run from {first:%Y-%m-%d} to {last:%Y-%m-%d}.")
    if file.portfolio_columns is not None:
        return History(source, file, prices, options, file.portfolio_columns.loc[prices.index])
    if not (is_adjusted or not dated or file.adjusted or file.lists_splits or options.keep_jumps):
        splits.reject_suspected_splits(prices)
    if (source.kind, source.name) == ("built-in", "nikkei"):
        prices = prices.round(2)  # the file carries float32 noise
    return History(source, file, prices, options)


def read_history(source: Source, options: Options = DEFAULTS, parsed: PriceFile | None = None) -> History:
    """Pass the same `parsed` to read several series of one source."""
    with _named(source):
        table = parsed.read(options) if parsed else read_price_file(source.data, options)
        return _within_dates(source, table, options, is_adjusted=False)


def history_of(prices: Prices, options: Options = DEFAULTS, name: str = "prices", adjusted: bool = True) -> History:
    """The one door for a source, a frame or a Series. A frame has no way to say that it is `adjusted`."""
    if not isinstance(options, Options):
        raise InputError(f"`options` is made by helpers.Options(...); this is a {type(options).__name__}.")
    if isinstance(prices, str | os.PathLike | int | float | None):
        return read_history(fetch(prices), options)
    source, frame, reading = Source(name, "frame", name, b""), as_frame(prices), options
    if provenance := _get_provenance(frame, options):
        options = replace(options, keep_jumps=options.keep_jumps or provenance["keep_jumps"])
        new_splits = tuple(split for split in options.split if split not in provenance["split"])
        reading = replace(options, split=new_splits, column=None, symbol=None, sheet=None, names=None)
    with _named(source):
        table = read_frame(frame, reading)
        if "volume_evidence" in provenance:
            table = replace(table, volume_evidence=VolumeEvidence.from_text(provenance["volume_evidence"]))
        return _within_dates(source, table, options, adjusted or bool(provenance))


def _get_provenance(frame: pd.DataFrame, options: Options) -> dict[str, Any]:
    """Return how `load_prices` read `frame`, unless `options` or the frame's columns now select another series.

    pandas copies `attrs` through `assign`, `join` and `concat`, so they do not prove that the frame is unchanged.
    """
    if not (provenance := frame.attrs.get(PROVENANCE_KEY)):
        return {}
    selection = {name: value for name in _SELECTION_OPTIONS if (value := getattr(options, name))}
    if any(value != provenance.get(name) for name, value in selection.items()):
        return {}
    added_columns = [str(column) for column in frame.columns if column not in provenance.get("columns", ())]
    selected = {value.strip().casefold() for value in selection.values()}
    selects_added_column = any(
        column.strip().casefold() in selected or role_of(column).kind in ("close", "adjusted", "symbol", "id")
        for column in added_columns
    )
    return {} if selects_added_column or "close" not in frame.columns else provenance


def load_prices(source: Prices, start: Day = None, end: Day = None, **file_options: Setting) -> pd.DataFrame:
    """Every priced row by date, oldest first: `close`, and `open`, `high` and `low` where known.

    `source` is a built-in name, a file, a ticker, a DataFrame or a Series. Both dates are inclusive. The other
    options are those of `pricelab prices`, such as `column="AAPL"` or `keep_jumps=True`.

    >>> helpers.load_prices("apple", end="2014-01-03")["close"].tolist()
    [79.02, 77.28]
    """
    return history_of(source, Options.of(start=start, end=end, **file_options), adjusted=False).frame()


def labelled(sources: Prices | Iterable[Prices] | Mapping[str, Prices]) -> list[tuple[str, Prices]]:
    """Each of one or many sources, with a name."""
    if isinstance(sources, Mapping):
        return [(str(name), prices) for name, prices in sources.items()]
    alone = isinstance(sources, str | pd.DataFrame | pd.Series) or not isinstance(sources, Iterable)
    given: list[Any] = [sources] if alone else list(sources)  # type: ignore[arg-type]
    return [(str(one) if isinstance(one, str | os.PathLike) else f"series {n}", one) for n, one in enumerate(given, 1)]


def closes_of(prices: Prices) -> Any:
    """For the papers' formulas: a source's or a table's cleaned closes. One column of numbers is taken as it
    stands, oldest first, since it may hold opens or log prices.
    """
    if isinstance(prices, str | os.PathLike | pd.DataFrame):
        return history_of(prices).validate().prices_without_gaps["close"]
    if isinstance(prices, pd.Series) and prices.index.dtype.kind == "O":  # dates as text, objects or periods
        return read_frame(as_frame(prices), DEFAULTS).prices["close"]
    if isinstance(prices, pd.Series) and prices.index.dtype.kind == "M" and not prices.index.is_monotonic_increasing:
        return prices.sort_index()
    return prices
