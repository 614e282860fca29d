"""Selection of one security's rows from a table in long format."""

import re
from collections.abc import Callable, Sequence

import pandas as pd

from pricelab.errors import AmbiguousSymbolError, InputError
from pricelab.prices.columns import Columns
from pricelab.prices.header import is_figure
from pricelab.prices.names import is_identifier
from pricelab.prices.numbers import is_missing

type ColumnReader = Callable[[int], list[str]]
_MAX_LISTED = 40
_MIN_REPEATED_FRACTION = 0.1  # of the dates; fewer repeats are duplicate rows


def select_symbol_rows(columns: Columns, read_column: ColumnReader, symbol: str | None) -> list[bool] | None:
    """Return a mask of the rows of `symbol`, or None if every row belongs to the series.

    Raises
    ------
    AmbiguousSymbolError
        If the table holds several securities and `symbol` is None.
    """
    positions = [columns.at[kind] for kind in ("symbol", "id") if kind in columns.at]
    if not positions and "date" in columns.at and (not symbol or columns.unmatched_symbol):
        positions = _infer_identifier_columns(columns, read_column)
    if not positions and columns.unmatched_symbol:
        headings = ", ".join(dict.fromkeys(filter(None, columns.names[:_MAX_LISTED])))
        raise InputError(f"no ticker {symbol!r} in the file. Its columns are {headings}.")
    identifiers = [_normalize_identifiers(read_column(position)) for position in positions]
    if not identifiers or (not symbol and identifiers[-1].nunique() == 1):
        return None
    stable = identifiers[-1]  # an id outlives a change of ticker
    for cells in identifiers if symbol else ():
        if (matches := cells == str(symbol).strip().upper()).any():
            return (stable.isin(stable[matches]) if stable[matches].nunique() == 1 else matches).tolist()
    securities = pd.concat(identifiers, axis=1).groupby(stable).last().to_numpy().tolist()
    labels = [first + "".join(f" ({other})" for other in others) for first, *others in securities[:_MAX_LISTED]]
    message = f"it holds the tickers {', '.join(labels)}. Choose one with --symbol."
    if symbol:
        raise InputError(f"no ticker {symbol!r}: {message}")
    names = [security[0] for security in securities]
    raise AmbiguousSymbolError(message, names if len(set(names)) == len(names) else [row[-1] for row in securities])


def _normalize_identifiers(cells: Sequence[str]) -> pd.Series:
    # A spreadsheet's merged or grouped cells name the ticker on its first row only.
    stripped = pd.Series([cell.strip().lstrip("'").removesuffix(".0").upper() for cell in cells])
    return stripped.replace("", None).ffill().bfill().fillna("")


def _infer_identifier_columns(columns: Columns, read_column: ColumnReader) -> list[int]:
    """Where dates repeat, find the columns of names or codes within which they do not."""
    candidates = [position for position in range(len(columns.names)) if position not in columns.at.values()]
    if not candidates:
        return []
    dates = pd.Series(read_column(columns.at["date"]))
    if (repeat_count := dates.duplicated().sum()) <= _MIN_REPEATED_FRACTION * dates.nunique():
        return []
    positions = []
    for position in candidates[:_MAX_LISTED]:
        cells = read_column(position)
        first = next((cell for cell in cells if not is_missing(cell)), "")
        is_name = bool(first) and not is_figure(first) and not re.search(r"\d:\d\d", first)
        if is_name or is_identifier(columns.names[position]):
            pairs = pd.DataFrame({"identifier": _normalize_identifiers(cells), "date": dates})
            if pairs.duplicated().sum() < repeat_count / 10 and pairs["identifier"].nunique() <= len(pairs) / 3:
                positions.append(position)
    return positions[:2]
