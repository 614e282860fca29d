"""The forecast history as CSV, including a copy that a spreadsheet has saved in its own formats."""

import io

import numpy as np
import pandas as pd

from pricelab.errors import InputError
from pricelab.prices.cells import read_sheets
from pricelab.prices.dates import read_dates
from pricelab.prices.faults import Faults
from pricelab.risk.history import COLUMN_TYPES, FORECAST_COLUMNS, KEY_COLUMNS, normalize_history

_REQUIRED_COLUMNS = [*KEY_COLUMNS, "made", *FORECAST_COLUMNS]
_PORTFOLIO_COLUMNS = ("positions", "imputed")


def to_csv(rows: pd.DataFrame) -> bytes:
    unused = [] if (rows["positions"] != "").any() else list(_PORTFOLIO_COLUMNS)
    return rows.drop(columns=unused).to_csv(index=False, lineterminator="\n").encode()


def from_csv(data: bytes) -> pd.DataFrame:
    """Read a history exactly as this or an earlier release wrote it."""
    text_types = {name: dtype for name, dtype in COLUMN_TYPES.items() if dtype == "str"}
    return normalize_history(pd.read_csv(io.BytesIO(data), dtype=text_types))


def recover_history(data: bytes) -> pd.DataFrame:
    """Read a history in any encoding, delimiter, date format, decimal mark and row order.

    Raises
    ------
    InputError
        If a column is absent, or a row lacks part of its forecast.
    """
    sheet = next(iter(read_sheets(data, None, is_header=lambda cells: "last_date" in cells).values()))
    headings = [cell.strip() for cell in sheet.rows.cells(0)] if len(sheet.rows) > 1 else []
    if absent := [name for name in (*_REQUIRED_COLUMNS, "actual") if name not in headings]:
        raise InputError(f"it has no column {absent[0]!r} with rows under it.")
    body, faults = sheet.rows.from_row(1), Faults()
    table = pd.DataFrame({name: body.column(headings.index(name)) for name in COLUMN_TYPES if name in headings})
    table["last_date"] = read_dates(table["last_date"].tolist(), body.lines, None, faults)
    invalid = ~table["made"].isin(["issued", "backtest"])
    for name in table.columns:
        if COLUMN_TYPES[name] in ("float64", "int64"):
            numbers = pd.to_numeric(table[name].str.replace(",", "."), errors="coerce")
            invalid |= ~np.isfinite(numbers) & ((table[name] != "") | (name in _REQUIRED_COLUMNS))
            table[name] = numbers
    # A spreadsheet that expects a decimal comma reads -2.345 as -2345.
    invalid |= (table["quantile_0.01"] < -1000) | (table[FORECAST_COLUMNS[:-1]].diff(axis=1) < 0).any(axis=1)
    for row in np.flatnonzero(invalid).tolist():
        faults.add(body.lines[row], " is not a complete forecast.")
    faults.refuse()
    return normalize_history(table)
