"""One reader for every layout of price file."""

from dataclasses import replace
from itertools import compress

import numpy as np

from pricelab.errors import InputError
from pricelab.options import Options
from pricelab.prices.archives import unpacked
from pricelab.prices.cells import Rows, Sheet, read_sheets
from pricelab.prices.columns import Columns, Layout, find_layout
from pricelab.prices.dates import padded_unix_times, read_dates
from pricelab.prices.faults import Faults
from pricelab.prices.frames import PARQUET_MARK, parquet_frame, read_frame
from pricelab.prices.header import date_columns
from pricelab.prices.numbers import decimal_mark
from pricelab.prices.rows import data_rows, find_split_prices
from pricelab.prices.symbols import select_symbol_rows
from pricelab.prices.table import PriceTable, RawTable, price_table
from pricelab.repeats import once


class PriceFile:
    """A file from which several series can be read. Its text is parsed, and its layout found, once."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._parsed: dict[tuple[str | None, ...], tuple[Sheet, Layout]] = {}

    def read(self, options: Options) -> PriceTable:
        if (key := (options.encoding, options.sheet, options.names)) in self._parsed:
            self._parsed[key][0].rows.cache_columns()
        else:
            data = unpacked(self.data)
            if data.startswith(PARQUET_MARK):
                return _read_parquet(data, options)
            sheet = _select_sheet(read_sheets(data, options.encoding), options.sheet)
            self._parsed[key] = sheet, find_layout(sheet, options.names)
        return _read_sheet(*self._parsed[key], options)


@once
def read_price_file(data: bytes, options: Options) -> PriceTable:
    return PriceFile(data).read(options)


def _read_parquet(data: bytes, options: Options) -> PriceTable:
    table = read_frame(parquet_frame(data), options)
    if table.prices.index.dtype.kind != "M":
        raise InputError("no column of dates was found.")
    return table


def _read_sheet(sheet: Sheet, layout: Layout, options: Options) -> PriceTable:
    columns, faults = layout.choose_columns(options), Faults()
    rows, printed, undated_lines = data_rows(sheet, columns, faults)
    if keep := select_symbol_rows(columns, rows.column, options.symbol):
        for line in rows.where([not kept for kept in keep]).lines:
            faults.found.pop(line, None)
        rows, printed = rows.where(keep), list(compress(printed, keep))
    dates = read_dates(printed, rows.lines, options.date_order, faults)
    del printed  # half a million strings, at the limit
    prices = rows.column(price := columns.at[columns.price])
    if sheet.delimiter == "," and not (options.names or options.column) and price + 1 != columns.at["date"]:
        find_split_prices(rows, prices, price, faults)
    mark = options.decimal or _decimal_mark(sheet, columns, rows, prices)
    raw = RawTable(columns, lambda at: prices if at == price else rows.column(at), rows.cells, rows.lines, dates, mark)
    table = price_table(raw, faults, options)
    next_rows = np.searchsorted(rows.lines, undated_lines).clip(max=len(dates) - 1)  # they take the next row's date
    return replace(table, dropped_dates=np.append(table.dropped_dates, dates[next_rows]))


def _with_padded_times(sheet: Sheet) -> Sheet:
    """Only in the first column, where Unix times stand."""
    first = [row[0] for row in sheet.sample]
    if padded_unix_times(first) == first:
        return sheet
    times = zip(sheet.rows.lines, padded_unix_times(sheet.rows.column(0)), strict=True)
    return Sheet.of(((line, [time, *sheet.rows.cells(i)[1:]]) for i, (line, time) in enumerate(times)), sheet.delimiter)


def _select_sheet(sheets: dict[str, Sheet], name: str | None) -> Sheet:
    """Return the sheet called `name` or, without one, the only sheet of prices. A cover and notes are skipped."""
    sheets = {title: _with_padded_times(sheet) for title, sheet in sheets.items()}
    if name:
        if "" in sheets:
            raise InputError(f"--sheet {name!r} selects from a workbook, and this is not one.")
        for title, sheet in sheets.items():
            if title.strip().casefold() == name.strip().casefold():
                return sheet
        raise InputError(f"no sheet {name!r}. The visible sheets are {', '.join(sheets)}.")
    row_counts = {title: len(sheet.rows) for title, sheet in sheets.items() if len(sheets) == 1 or date_columns(sheet)}
    titles = [title for title, row_count in row_counts.items() if row_count >= min(max(row_counts.values()), 10)]
    if not titles:
        raise InputError(f"none of the workbook's sheets ({', '.join(sheets)}) has dated rows.")
    if len(titles) > 1:
        raise InputError(f"the workbook has several sheets of prices: {', '.join(titles)}. Choose one with --sheet.")
    return sheets[titles[0]]


def _decimal_mark(sheet: Sheet, columns: Columns, rows: Rows, prices: list[str]) -> str:
    date = columns.at["date"]
    others = [cell for row in range(min(len(rows), 500)) for i, cell in enumerate(rows.cells(row)[:50]) if i != date]
    points_usual = sheet.delimiter == "," and rows.cells(0)[date].count(".") < 2
    return decimal_mark(prices, rows.lines, others, points_usual)
