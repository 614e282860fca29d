"""The rows of a sheet that are data, and the faults of any that are damaged."""

import re
from itertools import compress, pairwise

import numpy as np

from pricelab.errors import InputError
from pricelab.prices.cells import Rows, Sheet, cell_at
from pricelab.prices.columns import Columns
from pricelab.prices.dates import are_dates
from pricelab.prices.faults import Faults
from pricelab.prices.limits import check_rows
from pricelab.prices.numbers import is_number


def data_rows(sheet: Sheet, columns: Columns, faults: Faults) -> tuple[Rows, list[str], list[int]]:
    """The dated rows, their dates as printed, and the line numbers of the undated rows among them."""
    rows, price = sheet.rows.from_row(columns.first_row), columns.at[columns.price]
    width, widths = max(len(columns.names), max(columns.at.values()) + 1), rows.widths()
    dated = are_dates(labels := rows.column(columns.at["date"]))
    if not any(dated):
        raise InputError("no rows of prices follow the header.")
    check_rows(sum(dated))
    first, last, undated_lines = dated.index(True), len(dated) - 1 - dated[::-1].index(True), []
    for i in np.flatnonzero(np.logical_not(dated)).tolist():
        label, priced = labels[i].strip(), is_number(cell_at(rows.cells(i), price))
        # A total or a footnote has words where the date would be; a mistyped date has digits.
        mistyped = len(re.findall(r"\d", label)) > len(re.findall(r"[^\W\d]", label))
        dateless = first < i < last and not label
        if priced and (mistyped or dateless or (i < last and re.search(r"\d\W\w+\W\d", label))):
            faults.add(rows.lines[i], f": {label!r} is not a date, yet the row has a price.")
        if first < i < last or (i < first and priced):
            undated_lines.append(rows.lines[i])
    if dated[-1] and len(rows) > 1 and price + 1 == widths[-1] < min(width, *widths[-4:-1]):
        faults.add(rows.lines[-1], " stops short at its price, as in a download cut off. Delete that line.")
    for i in np.flatnonzero(np.greater(widths, width) & dated).tolist():
        if _overflows(rows.cells(i), width, price):
            faults.add(
                rows.lines[i],
                f" has more figures than the {width} columns named. Is there a delimiter inside a price? "
                "If the columns lack names, give them all with --names.",
            )
    return rows.where(dated), list(compress(labels, dated)), undated_lines


def _overflows(row: list[str], width: int, price: int) -> bool:
    """A note may follow a row. But a cell too many may also mean that 1,004.5 was split in two."""
    halves = any(re.fullmatch(r"\W*\d+", a) and b[:1].isdigit() for a, b in pairwise(row[1 : price + 2]))
    return bool(row[width].strip()) and (halves or is_number(row[width]))


def find_split_prices(rows: Rows, prices: list[str], position: int, faults: Faults) -> None:
    """An unquoted 1,012.25 leaves no cell too many if the next column is otherwise empty."""
    short = [i for i, cell in enumerate(prices) if len(cell) < 6 and re.fullmatch(r"\W?\d{1,3}", cell)]
    if not short:
        return
    following = rows.column(position + 1)
    halves = [i for i in short if re.fullmatch(r"\d{3}(\.\d+)?|\d\d", following[i])]
    whole = len(halves) == sum(map(bool, following))
    # A real column of two or three digits has none that start with a zero, and its prices differ.
    lookalike = whole and (len({prices[i] for i in halves}) < len(halves) / 3 or "." in "".join(following))
    for i in halves:
        if lookalike or following[i].startswith("0"):
            both = f"{prices[i]},{following[i]}"
            faults.add(rows.lines[i], f": {both!r} may be one price, split at its comma. Put it in quotes.")
