"""The series that a command was asked for: each a source, with the options for reading it."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pricelab.errors import AmbiguousSymbolError, InputError, prefix_errors
from pricelab.options import Options
from pricelab.prices.sources import fetch, identify, locate

type SeriesKey = tuple[str, str]  # the source, and the selection from it


@dataclass(frozen=True)
class SeriesRequest:
    location: str  # an absolute path, a ticker or a built-in name
    argument: str  # as the user wrote it
    options: Options
    shares_source: bool = False  # whether the command reads another series from the same source

    @property
    def key(self) -> SeriesKey:
        return self.location, self.options.selection.casefold()

    @property
    def directory_name(self) -> str:
        return "-".join(filter(None, [identify(self.argument)[1], self.options.selection]))

    @property
    def name(self) -> str:
        return self.directory_name if self.shares_source else identify(self.argument)[1]


def locate_sources(sources: Iterable[str]) -> dict[str, str]:
    """Map each distinct source's location, which is the same from any directory, to its argument."""
    arguments: dict[str, str] = {}
    for source in sources:
        # Windows shells and YAML files leave *.csv for the program to expand.
        matches = sorted(glob.glob(source)) if "*" in source and not os.path.lexists(source) else []  # noqa: PTH207
        for text in matches or [source]:
            arguments.setdefault(locate(text), text)
    return arguments


def resolve_series(
    options: Options,
    sources: Sequence[str] = (),
    sources_file: Path | None = None,
    symbols: Sequence[str] = (),
    all_symbols: bool = False,
) -> list[SeriesRequest]:
    """Return each distinct series once, in the order given: the arguments, and then the rows of `sources_file`."""
    if symbols and all_symbols:
        raise InputError("Give --symbol or --all-symbols, not both.")
    requests = [SeriesRequest(*item, options) for item in locate_sources(sources).items()]
    requests += _read_sources_file(sources_file, options) if sources_file else []
    distinct: dict[SeriesKey, SeriesRequest] = {}
    for request in requests:
        selected = () if request.options.symbol else _list_symbols(request) if all_symbols else symbols
        for series in [replace(request, options=replace(request.options, symbol=s)) for s in selected] or [request]:
            earlier = distinct.setdefault(series.key, series)
            if replace(earlier.options, symbol=None) != replace(series.options, symbol=None):
                raise InputError(f"{series.directory_name} is listed twice, with different options.")
    if options.split and len(distinct) > 1:
        raise InputError(
            f"--split describes one series, and this command has {len(distinct)}. Name its source in a table, "
            f"with the columns source,split and a row such as {requests[0].argument},{options.split[0]}. "
            "Then give that table as --sources FILE."
        )
    series_counts = Counter(location for location, _ in distinct)
    return [replace(request, shares_source=series_counts[request.location] > 1) for request in distinct.values()]


def _read_sources_file(path: Path, defaults: Options) -> list[SeriesRequest]:
    from pricelab.prices.option_tables import ROW_OPTIONS, read_option_table, reject_misspelt_headings

    headings, rows, _ = read_option_table(path, ("source",))
    reject_misspelt_headings(path, headings, ROW_OPTIONS)
    if not rows:
        raise InputError(f"{path.name} lists no sources.")
    requests = []
    for row in rows:
        with prefix_errors(row.origin):
            options = row.apply_options(defaults)
            requests += [
                SeriesRequest(*item, options) for item in locate_sources([row.resolve_source("source")]).items()
            ]
    return requests


def _list_symbols(request: SeriesRequest) -> list[str]:
    """Return the symbols of a file that holds several series. Any other error is left for that source's job."""
    from pricelab.prices.reader import read_price_file

    try:
        if identify(request.argument)[0] == "file":
            read_price_file(fetch(request.argument).data, request.options)
    except AmbiguousSymbolError as error:
        return error.symbols
    except InputError:
        pass
    return []
