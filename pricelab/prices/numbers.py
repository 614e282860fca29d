"""Columns of prices as numbers. The decimal mark is decided for the file, never for a cell."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from pricelab.errors import InputError
from pricelab.prices.faults import Faults

type Cells = Sequence[str] | np.ndarray  # a frame's numbers need no parsing

_MISSING = {"", ".", "-", "--", "–", "—", "null", "nan", "na", "n/a", "#n/a", "#nv", "none", "<na>"}
_CURRENCY = (
    r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪฿\\]|USD|EUR|GB[PX]|"
    r"JPY|CHF|CNY|RMB|INR|[A-Z]{2}[DK]|BRL|PLN|KRW|Rs\.?|kr\.?|p|zł|円|元|원)"
)
# A lone £ among digits fits many encodings, so the sign before a price may arrive as another alphabet's letter.
_SIGN = r"[\x80-\u0e7f\uff61-\uff9f](?<!\d)"
_DRESSING = re.compile(rf"^['+]?(?:{_CURRENCY}|{_SIGN})? ?| ?{_CURRENCY}$|(?<=\d)[ '’](?=\d{{3}}(?!\d))")
_MARKS = {"point": (".", ","), "comma": (",", ".")}  # the decimal mark, then the thousands mark


def _form(decimal: str, thousands: str) -> re.Pattern[str]:
    d, t = re.escape(decimal), re.escape(thousands)
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{t}\d\d)*(?:{t}\d{{3}})+"  # the pairs are India's lakhs
    return re.compile(rf"(?:(?:{whole})(?:{d}\d*)?|{d}\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_FORMS = {name: _form(*marks) for name, marks in _MARKS.items()}
_PLAIN_COLUMN = re.compile(r"(?:(?:[0-9]++(?:\.[0-9]++)?+|null)?+\n)*+")


def _bare(cell: str) -> str:
    """Without currency or spaces; empty where the cell says that there is no price."""
    text = _DRESSING.sub("", (cell if cell.isascii() else unicodedata.normalize("NFKC", cell)).strip())
    return "" if text.lower() in _MISSING else text


def is_missing(cell: str) -> bool:
    return not _bare(cell)


def is_number(cell: str) -> bool:
    return any(form.fullmatch(_bare(cell)) for form in _FORMS.values())


def decimal_mark(prices: Sequence[str], lines: Sequence[int], others: Sequence[str], points_usual: bool) -> str:
    """The mark that the prices show, else the file's other figures, else a point where that is usual."""
    if mark := find_decimal_mark(prices) or find_decimal_mark(_bare(cell).strip("+-%KMBT") for cell in others):
        return mark
    marked = [i for i, cell in enumerate(prices) if re.search(r"\d[.,]\d", cell)]
    if not marked:
        return "point"
    if len(marked) < sum(bool(_bare(cell).strip("0")) for cell in prices):
        # Some prices carry no mark, as in 998 and 1.004: take the reading in which they are of one size.
        readings = {mark: read_numbers(prices, lines, mark, Faults()) for mark in _MARKS}
        spans = {mark: np.fmax.reduce(read) / np.fmin.reduce(read) for mark, read in readings.items()}
        return min(_MARKS, key=spans.__getitem__)
    # 7.000 and 7.025 may be thousands in round ticks, unless the file writes some other thousand with no mark.
    round_ticks = all(_bare(prices[i]).endswith(("0", "5")) for i in marked)
    unmarked = any(re.fullmatch(r"\d{4,}", cell) for cell in others)
    if points_usual and "." in prices[marked[0]] and (unmarked or not round_ticks):
        return "point"
    raise InputError(
        f"line {lines[marked[0]]}: the price {prices[marked[0]]!r} is ambiguous, as its mark may set off "
        "decimals or thousands. Give --decimal point or --decimal comma."
    )


def find_decimal_mark(cells: Iterable[str]) -> str | None:
    """The commoner mark among the first cells that can be read in one way only."""
    votes = []
    for cell in map(_bare, cells):
        if len(fits := [mark for mark, form in _FORMS.items() if form.fullmatch(cell)]) == 1:
            votes += fits
            if len(votes) == 25:
                break
    return max(_MARKS, key=votes.count) if votes else None


def read_numbers(cells: Cells, lines: Sequence[int], mark: str, faults: Faults, flagged: bool = False) -> np.ndarray:
    """The prices, with NaN where there is none. Other text is a fault, and so is a minus unless it is a flag."""
    values = parse_signed_numbers(cells, lines, mark, faults)
    size = abs(values)
    extreme = (size > 1e100) | ((size > 0) & (size < 1e-100))
    negative = (values < 0) & (not flagged)
    for bad, reason in ((negative, "is negative"), (extreme, "is out of range")):
        for at in np.flatnonzero(bad).tolist():
            faults.add(lines[at], f": the price {str(cells[at]).strip()!r} {reason}.")
    return np.where((size > 0) & ~negative & ~extreme, size, np.nan)


def parse_signed_numbers(cells: Cells, lines: Sequence[int], mark: str, faults: Faults) -> np.ndarray:
    """Return the numbers, with zero for an empty cell. Other text is a fault."""
    if isinstance(cells, np.ndarray):
        return cells
    if mark == "point" and _PLAIN_COLUMN.fullmatch("\n".join(cells) + "\n"):
        return np.array([float(cell.replace("null", "") or 0) for cell in cells])
    (decimal, thousands), values = _MARKS[mark], np.zeros(len(cells))
    for at, text in enumerate(map(_bare, cells)):
        negative = text.startswith(("-", "−", "("))
        digits = _bare(text.strip("-−()")) if negative else text
        if _FORMS[mark].fullmatch(digits):
            values[at] = (-1 if negative else 1) * float(digits.replace(thousands, "").replace(decimal, "."))
        elif text:
            faults.add(lines[at], f": the price {cells[at].strip()!r} is not a number with a decimal {mark}.")
    return values
