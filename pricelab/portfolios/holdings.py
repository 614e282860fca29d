"""A list of positions, and the holdings file that describes one. docs/my-risk.md has the format."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pricelab.errors import InputError, prefix_errors
from pricelab.options import Options
from pricelab.portfolios.currencies import parse_currency
from pricelab.portfolios.weights import check_member_count, make_names_unique, validate_weights
from pricelab.prices.faults import Faults
from pricelab.prices.numbers import find_decimal_mark, is_missing, parse_signed_numbers
from pricelab.prices.option_tables import ROW_OPTIONS, TableRow, read_option_table, reject_misspelt_headings
from pricelab.prices.sources import identify, locate

CASH = "cash"
WEIGHT, VALUE, QUANTITY = AMOUNT_HEADINGS = ("weight", "value", "quantity")
_SOURCE_HEADINGS = ("source", "symbol", "ticker")


@dataclass(frozen=True)
class Position:
    name: str
    location: str  # empty for cash
    options: Options
    amount: float
    unit: str = WEIGHT  # one of AMOUNT_HEADINGS
    currency: str = ""  # as the row states it
    fx: str = ""  # the location of its exchange rate
    origin: str = ""  # its file and line, or else its name, for error messages


@dataclass(frozen=True)
class Holdings:
    title: str
    positions: tuple[Position, ...]
    currency: str | None = None  # the base currency that was asked for

    @property
    def has_values(self) -> bool:
        return self.positions[0].unit != WEIGHT


def read_holdings(path: Path, defaults: Options, currency: str | None = None) -> Holdings:
    """Read a holdings file. Rows of one security are added up.

    Raises
    ------
    InputError
        Naming the line of a row that cannot be used.
    """
    table = read_option_table(path, _SOURCE_HEADINGS)
    reject_misspelt_headings(path, table.headings, (*ROW_OPTIONS, *AMOUNT_HEADINGS, "currency", "fx"))
    source_heading = next(heading for heading in _SOURCE_HEADINGS if heading in table.headings)
    rows = [row for row in table.rows if not _is_footer(row, source_heading)]
    if not rows:
        raise InputError(f"{path.name} lists no positions.")
    units = [_get_unit(row) for row in rows]
    if WEIGHT in units and len(set(units)) > 1:
        row = rows[[unit == WEIGHT for unit in units].index(units[0] != WEIGHT)]
        raise InputError(f"{row.origin}: weights cannot be mixed with values or quantities.")
    amounts = _parse_amounts(rows, units, table.delimiter)
    merged: dict[Position, Position] = {}
    for row, unit, amount in zip(rows, units, amounts.tolist(), strict=True):
        with prefix_errors(row.origin):
            position = _build_position(row, source_heading, defaults, amount, unit)
        key = replace(position, amount=0, origin="")
        merged[key] = replace(merged[key], amount=merged[key].amount + amount) if key in merged else position
    check_member_count(len(merged))
    names = make_names_unique([position.name for position in merged.values()])
    positions = tuple(replace(position, name=name) for position, name in zip(merged.values(), names, strict=True))
    if units[0] == WEIGHT:
        with prefix_errors(path.name):
            validate_weights([position.amount for position in positions], names)
    return Holdings(path.name, positions, currency)


def _is_footer(row: TableRow, source_heading: str) -> bool:
    """A total, or a sentence with no amount."""
    text = row.cells.get(source_heading, "")
    is_sentence = len(row.cells) == 1 and len(text.split()) > 1 and not re.search(r"\.[a-z]\w{1,6}$", text.lower())
    return bool(re.fullmatch(r"(?i)(grand )?total:?|sum:", text)) or is_sentence


def _get_unit(row: TableRow) -> str:
    units = [heading for heading in AMOUNT_HEADINGS if not is_missing(row.cells.get(heading, ""))]
    if len(units) != 1:
        problem = f"it has both a {units[0]} and a {units[1]}" if units else "it has no amount"
        raise InputError(f"{row.origin}: {problem}. Give one of weight, value and quantity.")
    return units[0]


def _parse_amounts(rows: list[TableRow], units: list[str], delimiter: str | None) -> np.ndarray:
    """The decimal mark is decided for the file. Amounts differ too much in size for that to be a clue."""
    texts = [row.cells[unit] for row, unit in zip(rows, units, strict=True)]
    is_percent = np.array([text.endswith("%") and unit == WEIGHT for text, unit in zip(texts, units, strict=True)])
    texts = [text[:-1].strip() if percent else text for text, percent in zip(texts, is_percent, strict=True)]
    _reject_mixed_currency_signs(rows, texts)
    mark = find_decimal_mark(text.strip("-−()") for text in texts)
    if not mark and delimiter not in (",", None):
        for row, text in zip(rows, texts, strict=True):
            if re.search(r"\d[.,]\d", text):
                raise InputError(
                    f"{row.origin}: the mark in {text!r} may set off decimals or thousands. "
                    "Write it without a thousands mark, or with two or four decimals."
                )
    faults = Faults()
    amounts = parse_signed_numbers(texts, [row.line for row in rows], mark or "point", faults)
    for row, unit, amount in zip(rows, units, amounts.tolist(), strict=True):
        if row.line in faults.found or abs(amount) > 1e100:
            raise InputError(f"{row.origin}: the {unit} {row.cells[unit]!r} is not a number like those of other rows.")
    if units[0] == WEIGHT and not is_percent.any() and abs(amounts.sum() - 100) <= 1.01:
        return amounts / 100
    return np.where(is_percent, amounts / 100, amounts)


def _reject_mixed_currency_signs(rows: list[TableRow], texts: list[str]) -> None:
    """A sign is no currency code, since many currencies share one. But two signs cannot both be the base currency."""
    first_sign = ""
    for row, text in zip(rows, texts, strict=True):
        match = re.search(r"[A-Z]{0,2}[$€£¥₹₩₽₺₪฿]|[A-Z]{3}", text)
        if match and not row.cells.keys() & {"currency", "fx"}:
            first_sign = first_sign or match[0]
            if match[0] != first_sign:
                raise InputError(
                    f"{row.origin}: it is in {match[0]}, and another in {first_sign}. Give its `currency`."
                )


def _build_position(row: TableRow, source_heading: str, defaults: Options, amount: float, unit: str) -> Position:
    currency = row.cells.get("currency", "")
    code = parse_currency(currency)[0]
    fx = locate(row.resolve_source("fx")) if "fx" in row.cells else ""
    if row.cells.get(source_heading, "").casefold() == CASH:
        return Position(f"{CASH} {code}".strip(), "", defaults, amount, unit, currency, fx, row.origin)
    source = row.resolve_source(source_heading)
    cells = {heading: text for heading, text in row.cells.items() if heading != source_heading}
    if "ticker" in cells:
        cells.setdefault("symbol", cells["ticker"])
    options = replace(row, cells=cells).apply_options(defaults)
    name = options.symbol or "-".join(filter(None, [identify(source)[1], options.selection]))
    return Position(name, locate(source), options, amount, unit, currency, fx, row.origin)
