"""A file's bytes as rows of text cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from pricelab.errors import InputError
from pricelab.prices import workbooks
from pricelab.prices.limits import SPARE_LINES, check_rows

_BETWEEN = "\x1f"
_LONGEST_LINE = 1_000_000
_HEAD, _MIDDLE, _TAIL = 300, 200, 200
type HeaderTest = Callable[[list[str]], bool]
type Numbered = Iterable[tuple[int, list[str]]]


@dataclass
class Rows:
    """Each row is kept as one string, since a string a cell would take eight times the file's size."""

    joined: list[str]
    lines: list[int]
    _cached: _ColumnCache | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def cells(self, row: int) -> list[str]:
        return self.joined[row].split(_BETWEEN)

    def cache_columns(self) -> None:
        """Split every row now, so that reading one column no longer takes time in the number of columns."""
        if not self._cached:
            widths = np.array(self.widths())
            table = np.zeros((widths.max(), len(self)), np.dtypes.StringDType())
            for row, width in enumerate(widths.tolist()):
                table[:width, row] = self.cells(row)
            self._cached = _ColumnCache(table, widths, np.arange(len(self)))

    def widths(self) -> list[int]:
        if cached := self._cached:
            return cached.widths[cached.rows].tolist()
        return [row.count(_BETWEEN) + 1 for row in self.joined]

    def column(self, position: int) -> list[str]:
        if (cached := self._cached) and position < len(cached.table):
            return cached.table[position][cached.rows].tolist()
        parts = (row.split(_BETWEEN, position + 1) for row in self.joined)
        return [cells[position] if position < len(cells) else "" for cells in parts]

    def where(self, keep: Sequence[bool]) -> Rows:
        cached = self._cached and self._cached._replace(rows=self._cached.rows[np.array(keep, dtype=bool)])
        return Rows(list(compress(self.joined, keep)), list(compress(self.lines, keep)), cached)

    def from_row(self, first: int) -> Rows:
        cached = self._cached and self._cached._replace(rows=self._cached.rows[first:])
        return Rows(self.joined[first:], self.lines[first:], cached)


class _ColumnCache(NamedTuple):
    table: np.ndarray  # by column and row of the whole sheet
    widths: np.ndarray
    rows: np.ndarray  # those that a selection keeps


@dataclass(frozen=True)
class Sheet:
    """The rows that hold anything. The layout is found from a sample: the top, some of the middle, and the end."""

    rows: Rows
    sample: list[list[str]]
    delimiter: str | None  # a workbook has none

    @classmethod
    def of(cls, numbered: Numbered, delimiter: str | None) -> Sheet:
        rows = Rows([], [])
        for line, cells in numbered:
            if any(cells):
                rows.joined.append(_BETWEEN.join(cells))
                rows.lines.append(line)
                check_rows(len(rows.lines), SPARE_LINES)
        return cls(rows, [rows.cells(row) for row in sample_of(len(rows))], delimiter)


def sample_of(count: int) -> list[int]:
    middle = range(_HEAD, count - _TAIL, max((count - _HEAD - _TAIL) // _MIDDLE, 1))
    return [*range(min(_HEAD, count)), *middle, *range(max(_HEAD, count - _TAIL), count)]


def cell_at(row: list[str], position: int) -> str:
    return row[position] if position < len(row) else ""


def read_sheets(data: bytes, encoding: str | None, is_header: HeaderTest | None = None) -> dict[str, Sheet]:
    """Return each visible sheet of a workbook by name, or the one sheet of a text file under an empty name.

    The delimiter is inferred from rows of figures. For a table of text, `is_header` recognizes its header instead.
    """
    if not data or data.isspace():
        raise InputError("the file is empty.")
    if data.startswith(workbooks.MARKS):
        return {name: _split_again(Sheet.of(rows, None), is_header) for name, rows in workbooks.read_workbook(data)}
    encoding = encoding or _encoding(data)
    try:
        return {
            "": _split_again(_delimited(lambda: io.TextIOWrapper(io.BytesIO(data), encoding), is_header), is_header)
        }
    except LookupError:
        raise InputError(f"--encoding {encoding!r} names no text encoding.") from None
    except UnicodeError:
        raise InputError("the file is not text in a known encoding. If it is text, give --encoding.") from None


def _encoding(data: bytes) -> str:
    """chardet sees only the lines that are not plain ASCII: among pages of digits, it guesses badly."""
    import chardet

    telling = (line for line in io.BytesIO(data) if not line.isascii() or b"\0" in line or b"\x1b" in line)
    sample = b"".join(islice(telling, 2000))
    return chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"] or "utf-8"


def _split_again(sheet: Sheet, is_header: HeaderTest | None) -> Sheet:
    """A spreadsheet that expects another delimiter puts each whole line in one cell, and saves it so."""
    if not sheet.sample or any(any(row[1:]) for row in sheet.sample):
        return sheet
    texts, lines = sheet.rows.column(0), sheet.rows.lines
    inner = _delimited(lambda: (text.replace("\n", " ") + "\n" for text in texts), is_header)
    return Sheet(Rows(inner.rows.joined, [lines[line - 1] for line in inner.rows.lines]), inner.sample, inner.delimiter)


def _delimited(lines: Callable[[], Iterable[str]], is_header: HeaderTest | None) -> Sheet:
    """`lines` is called for each pass, so that the whole text is never held."""

    def filled() -> Iterator[str]:
        return (line for line in lines() if not line.isspace())

    count = sum(1 for _ in filled())
    check_rows(count, SPARE_LINES)
    if is_header:
        delimiter = _find_header_delimiter(list(islice(filled(), _HEAD)), is_header)
        return Sheet.of(_parsed(lines(), delimiter), delimiter)
    # Titles and footers mislead the sniffer, so it sees rows of figures from the middle of the file.
    start = max(count // 2 - 20, 0)
    delimiter = _delimiter([line[:2000] for line in islice(filled(), start, start + 40)])
    return Sheet.of(_parsed(lines(), delimiter), delimiter)


def _find_header_delimiter(lines: list[str], is_header: HeaderTest) -> str:
    """Return the delimiter that splits a header into the most cells. A single column has a tab."""

    def count_header_cells(delimiter: str) -> int:
        rows = ([cell.strip('\ufeff" \r\n') for cell in line.split(delimiter)] for line in lines)
        return max((len(cells) for cells in rows if is_header(cells)), default=0)

    return max("\t,;|", key=count_header_cells)


def _delimiter(middle: list[str]) -> str:
    sample = [line for line in middle if re.match(r"\W*(?:\w*\W+){0,8}\d", line[:200])]
    sample = [line for line in sample if len(re.findall(r"\d", line)) > 4][-21:]
    sniffer = csv.Sniffer()
    sniffer.preferred = ["\t", ";", "|", ",", " "]  # a comma beside another delimiter is a decimal mark
    try:
        unquoted = re.sub(r'"[^"\n]*"|\'', "_", "".join(sample[len(sample) // 4 :][: len(sample) // 2 + 1]))
        return sniffer.sniff(unquoted, "".join(sniffer.preferred)).delimiter
    except csv.Error:
        return ","


def _parsed(lines: Iterable[str], delimiter: str) -> Numbered:
    def plain(line: str) -> str:
        if len(line) > _LONGEST_LINE:
            raise csv.Error(f"it has over {_LONGEST_LINE:,} characters")
        return line.lstrip("\ufeff").replace('="', '"')  # ="0700" is text for Excel

    reader, done = csv.reader(map(plain, lines), delimiter=delimiter, skipinitialspace=True), 0
    try:
        for row in reader:
            if reader.line_num > done + 1 and re.search(r"\n\W*\d{2}", "".join(row)):
                raise csv.Error("a quotation mark is never closed")
            yield done + 1, row
            done = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {done + 1} cannot be read as a row of a table: {error}.") from None
