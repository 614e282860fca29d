"""Where a sheet's table lies among its titles and notes: the columns of dates, and the rows that head it."""

import re

from pricelab.errors import InputError
from pricelab.prices.cells import Sheet, cell_at
from pricelab.prices.dates import looks_like_date
from pricelab.prices.names import QUALIFIERS, key, role_of
from pricelab.prices.numbers import is_number


def is_figure(cell: str) -> bool:
    return is_number(cell) or bool(re.fullmatch(r"\W*\d[\d\W]*", cell))


def _is_wide(row: list[str]) -> bool:
    return sum(map(bool, row)) > 1


def date_columns(sheet: Sheet) -> dict[int, bool]:
    """The columns that may hold dates, the surest first; and for each, whether it is bare numbers."""
    rows = list(filter(_is_wide, sheet.sample[max(len(sheet.sample) // 2 - 20, 0) :][:40]))
    found = []
    for i in range(max(map(len, rows), default=0)):
        cells = [cell_at(row, i).strip() for row in rows]
        dates = [cell for cell in cells if looks_like_date(cell)]
        if dates and 2 * len(dates) >= sum(any(map(str.isdigit, cell)) for cell in cells):
            found.append((len(set(dates)) == 1, all(map(is_number, dates)), i))
    return {i: bare for _, bare, i in sorted(found)}


def refuse_undated(sheet: Sheet) -> InputError:
    """The best account of why no dates were found."""
    if sheet.sample and sheet.sample[0][0].lstrip().lower().startswith(("<!doctype", "<html")):
        return InputError("this is a web page, not prices.")
    for heading, row, line in zip(sheet.sample[:100], sheet.sample[1:], sheet.rows.lines[1:], strict=False):
        for i, name in enumerate(heading):
            if role_of(name).kind == "date" and _is_wide(row) and not looks_like_date(cell_at(row, i)):
                return InputError(f"line {line}: {cell_at(row, i)!r} is not a whole date. Write it as 2020-01-31.")
    return InputError("no rows with both a date and a price were found.")


def find_header(sheet: Sheet, date_column: int) -> tuple[list[list[str]], int]:
    """The rows that name the columns, and the first row of data."""
    rows = sheet.sample

    def is_data(row: list[str]) -> bool:
        return looks_like_date(cell_at(row, date_column)) and _is_wide(row)

    def known(row: list[str]) -> int:
        return len({role_of(cell).kind for cell in row} - {""}) if _is_wide(row) and not is_data(row) else 0

    def is_tickers(i: int) -> bool:
        return key(rows[i][0]) in ("ticker", "symbols")

    # A row with two known names is the header, even below a dated line such as "Downloaded, 2020-01-31".
    best = max(range(len(rows[:100])), key=lambda i: known(rows[i]))
    main = best if known(rows[best]) >= 2 and sum(map(is_data, rows[:best])) <= 2 else None
    first = next((i for i in range(main or 0, len(rows)) if is_data(rows[i])), None)
    if first is None:
        raise InputError("no rows of prices follow the header.")
    above = [i for i in range(first) if _is_wide(rows[i])]
    if main is None:  # a row of figures is data with a bad date, for the reader to refuse
        main = next((i for i in reversed(above) if known(rows[i]) or not any(map(is_figure, rows[i]))), None)
    if main is None:
        return [], min([first, *above])
    # yfinance heads each column with a field and a ticker, on two rows in either order.
    beside = [i for i in (main - 1, main + 1) if i in above and len(rows[i]) == len(rows[main])]
    chosen = [main, *(i for i in beside if is_tickers(i) or (is_tickers(main) and key(rows[i][0]) == "price"))]
    # A heading may be broken over two rows, as "Prev" above "Close".
    broken = [i for i in (main - 1, main + 1) if 0 <= i < first and i not in chosen and _qualifies(rows[i], rows[main])]
    heading = [" ".join(cell_at(rows[i], at) for i in sorted([main, *broken])).strip() for at in range(len(rows[main]))]
    return [heading, *(rows[i] for i in chosen[1:])], max(chosen + broken) + 1


def _qualifies(row: list[str], heading: list[str]) -> bool:
    return any(
        (key(a) in QUALIFIERS and role_of(b).kind == "close") or (key(b) in QUALIFIERS and role_of(a).kind == "close")
        for a, b in zip(row, heading, strict=False)
    )
