"""Tables in which each row names a source and the options for reading it."""

import difflib
import os
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from pricelab.errors import InputError, prefix_errors
from pricelab.options import FILE_OPTIONS, Options
from pricelab.prices.archives import unpacked
from pricelab.prices.cells import cell_at, read_sheets
from pricelab.prices.sources import identify, read_file_bytes

ROW_OPTIONS = (*FILE_OPTIONS, "start", "end")
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "1", "x"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
_MAX_TITLE_ROWS = 100


@dataclass(frozen=True)
class TableRow:
    """One row's non-empty cells, by normalized heading."""

    path: Path
    line: int
    cells: dict[str, str]

    @property
    def origin(self) -> str:
        return f"{self.path.name}, line {self.line}"

    def resolve_source(self, heading: str) -> str:
        """Return the SOURCE under `heading`. A path is relative to the table, never to the working directory."""
        if not (text := self.cells.get(heading, "").lstrip("'")):
            raise InputError(f"the {heading} cell is empty.")
        if identify(text)[0] == "built-in":
            return text
        path = self.path.parent / os.path.expanduser(text)  # noqa: PTH111 (never raises)
        if not path.exists() and "\\" in text:  # written on Windows
            path = self.path.parent / text.replace("\\", "/")
        return str(path) if path.exists() or identify(text)[0] == "file" else text

    def apply_options(self, defaults: Options) -> Options:
        """Return `defaults`, overridden by this row's cells."""
        values: dict[str, Any] = {name: text for name, text in self.cells.items() if name in ROW_OPTIONS}
        if "split" in values:
            values["split"] = re.split(r"[\s;,]+(?=\d{4}-)", values["split"])
        if "keep_jumps" in values:
            values["keep_jumps"] = _BOOLEANS.get(values["keep_jumps"].lower(), values["keep_jumps"])
        values |= {name: values[name].lower() for name in ("decimal", "date_order") if name in values}
        return replace(defaults, **values)


class OptionTable(NamedTuple):
    headings: list[str]  # normalized
    rows: list[TableRow]
    delimiter: str | None  # a workbook has none


def reject_misspelt_headings(path: Path, headings: list[str], known: Sequence[str]) -> None:
    """Other columns are the user's notes, but a misspelt option must not be ignored."""
    for heading in headings:
        if heading not in known and (similar := difflib.get_close_matches(heading, known, 1, 0.8)):
            raise InputError(f"{path.name}: the column {heading!r} is not known. Did you mean {similar[0]!r}?")


def read_option_table(path: Path, key_headings: Container[str]) -> OptionTable:
    """Read the rows below the first row that has one of `key_headings`."""

    def is_header(cells: list[str]) -> bool:
        return any(_normalize_heading(cell) in key_headings for cell in cells)

    data = read_file_bytes(str(path))
    with prefix_errors(path.name):
        sheets = read_sheets(unpacked(data), None, is_header=is_header)
    for sheet in sheets.values():
        candidates = [row for row, cells in enumerate(sheet.sample[:_MAX_TITLE_ROWS]) if is_header(cells)]
        if candidates:
            # A title such as "Source: my broker" can fill a cell too, so the row with most cells is the header.
            header_row = max(candidates, key=lambda row: sum(map(bool, sheet.sample[row])))
            headings = [_normalize_heading(cell) for cell in sheet.sample[header_row]]
            if repeated := [heading for heading in headings if heading and headings.count(heading) > 1]:
                raise InputError(f"{path.name} has several columns headed {repeated[0]!r}.")
            rows = []
            for index in range(header_row + 1, len(sheet.rows)):
                cells = sheet.rows.cells(index)
                texts = {heading: cell_at(cells, position).strip() for position, heading in enumerate(headings)}
                row = TableRow(
                    path, sheet.rows.lines[index], {key: text for key, text in texts.items() if key and text}
                )
                if any(map(str.strip, cells[len(headings) :])):
                    raise InputError(f"{row.origin}: it has over {len(headings)} cells. Quote any that has a comma.")
                rows += [row] * bool(row.cells)
            return OptionTable(headings, rows, sheet.delimiter)
    raise InputError(f"{path.name} has no column headed `source`.")


def _normalize_heading(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lstrip("-").casefold())
