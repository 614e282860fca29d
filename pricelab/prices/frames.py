"""A pandas frame, or a Parquet file, through the same choice of columns and the same checks as any file."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.options import Options
from pricelab.prices.cells import sample_of
from pricelab.prices.columns import Layout, expand_abbreviations, role_among
from pricelab.prices.dates import are_dates, exchange_dates, padded_unix_times, read_dates, without_future
from pricelab.prices.faults import Faults
from pricelab.prices.limits import check_rows, check_size
from pricelab.prices.numbers import Cells, decimal_mark
from pricelab.prices.symbols import select_symbol_rows
from pricelab.prices.table import PriceTable, RawTable, price_table

PARQUET_MARK = b"PAR1"


def parquet_frame(data: bytes) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        about = file.metadata
        check_rows(about.num_rows)
        check_size(8 * about.num_rows * about.num_columns)
        check_size(sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)))
        return file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"the file is damaged Parquet ({error}).") from None


def as_frame(prices: object) -> pd.DataFrame:
    """A Series or an array is a column of closes."""
    if isinstance(prices, pd.DataFrame):
        return prices
    if isinstance(prices, pd.Series):
        return prices.to_frame("adj close" if role_among([str(prices.name)]).kind == "adjusted" else "close")
    try:
        return pd.DataFrame({"close": np.asarray(prices, dtype=float)})
    except TypeError, ValueError:
        raise InputError(
            f"Prices are a source, a DataFrame, a Series or one column of numbers; this {type(prices).__name__} is not."
        ) from None


def read_frame(frame: pd.DataFrame, options: Options) -> PriceTable:
    check_rows(len(frame))
    if frame.empty:
        raise InputError("there are no prices in it.")
    if options.sheet:
        raise InputError(f"--sheet {options.sheet!r} selects from a workbook, and this is not one.")
    labels, series = _with_index(frame, options)
    sample = sample_of(len(frame))
    sample = sample[:: len(sample) // 40 + 1] + sample[-1:]
    body = [list(row) for row in zip(*(_texts(column.iloc[sample]) for column in series), strict=True)]
    labels = expand_abbreviations(labels, body)
    columns = Layout(labels, _date_positions(labels, series, body), body).choose_columns(options)
    lines, faults = list(range(1, len(frame) + 1)), Faults("row")
    if keep := select_symbol_rows(columns, lambda at: _texts(series[at]), options.symbol):
        series, lines = [column[keep] for column in series], np.array(lines)[keep].tolist()
    dates = _dates(series[columns.at["date"]], lines, options, faults) if "date" in columns.at else None
    if dates is None and (options.start or options.end or options.split):
        raise InputError("these prices have no dates, so no date can be asked for.")

    def cells(at: int) -> Cells:
        return series[at].to_numpy(float, na_value=np.nan) if series[at].dtype.kind in "fiu" else _texts(series[at])

    prices = cells(columns.at[columns.price])
    mark = options.decimal or ("point" if isinstance(prices, np.ndarray) else decimal_mark(prices, lines, [], True))
    raw = RawTable(columns, cells, lambda row: [str(column.iloc[row]) for column in series], lines, dates, mark)
    table = price_table(raw, faults, options)
    if dates is None and frame.index.is_monotonic_increasing and frame.index.is_unique:
        index = frame.index[np.array(lines)[table.prices.index] - 1]
        model_columns = None if table.portfolio_columns is None else table.portfolio_columns.set_axis(index)
        table = replace(table, prices=table.prices.set_axis(index), portfolio_columns=model_columns)
    return table


def _with_index(frame: pd.DataFrame, options: Options) -> tuple[list[list[str]], list[pd.Series]]:
    """Each column's headings and values. The index comes first, unless it only counts the rows."""
    labels = [[str(part).strip() for part in (name if isinstance(name, tuple) else [name])] for name in frame.columns]
    if options.names:
        given = options.names.split(",")
        labels = [[name] for name in [*given, *[""] * len(labels)][: len(labels)]]
    series = [column for _, column in frame.items()]
    for level, name in reversed(list(enumerate(frame.index.names))):
        values = frame.index.get_level_values(level)
        if values.dtype.kind not in "iuf" or role_among([str(name)]).kind or _counts_days(values):
            labels.insert(0, [str(name or "")])
            series.insert(0, values.to_series())
    return labels, series


def _counts_days(numbers: pd.Series | pd.Index) -> bool:
    """Whether whole numbers are large enough to be 20200131, or Unix times."""
    return bool(numbers.dtype.kind in "iu" and numbers.min() > 10_000_000)


def _texts(column: pd.Series) -> list[str]:
    return ["" if missing else str(cell) for cell, missing in zip(column.tolist(), column.isna().tolist(), strict=True)]


def _date_positions(labels: list[list[str]], series: list[pd.Series], body: list[list[str]]) -> list[int]:
    roles, found = list(map(role_among, labels)), []
    for at, column in enumerate(series):
        headed = roles[at].kind == "date"
        ordered = not at or column.is_monotonic_increasing or column.is_monotonic_decreasing
        possible = headed or column.dtype.kind == "O" or (not roles[at].kind and ordered and _counts_days(column))
        if column.dtype.kind == "M" or (possible and _looks_dated(at, body)):
            found.append((roles[at].rank if headed else 1000, at))
    if not found and (headed_at := [at for at, role in enumerate(roles) if role.kind == "date"]):
        raise InputError(f"{body[0][headed_at[0]]!r} is not a whole date. Write it as 2020-01-31.")
    return [min(found)[1]] if found else []


def _looks_dated(at: int, body: list[list[str]]) -> bool:
    cells = [row[at] for row in body]
    return 2 * sum(are_dates(cells)) > len(cells)


def _dates(column: pd.Series, lines: list[int], options: Options, faults: Faults) -> np.ndarray:
    if column.dtype.kind != "M":
        return read_dates(padded_unix_times(_texts(column)), lines, options.date_order, faults)
    stamps = pd.DatetimeIndex(column)
    days = stamps.tz_localize(None).to_numpy().astype("M8[D]")
    for at in np.flatnonzero(np.isnat(days)).tolist():
        faults.add(lines[at], " has no date.")
    in_utc = stamps.tz is not None and stamps.tz.utcoffset(None) == pd.Timedelta(0)
    days = exchange_dates(days, (stamps.hour + stamps.minute / 60).to_numpy()) if in_utc else days
    return without_future(days, lines, faults)
