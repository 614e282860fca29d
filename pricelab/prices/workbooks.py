"""A workbook's visible sheets, as numbered rows of text."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import count, product
from string import ascii_uppercase
from xml.etree import ElementTree

from pricelab.errors import InputError
from pricelab.prices.archives import DAMAGE, ZIP_MARK
from pricelab.prices.limits import SPARE_LINES, check_rows, check_size

MARKS = (ZIP_MARK, b"\xd0\xcf\x11\xe0")
_MAX_CELLS = 6_000_000
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_ROW_REPEAT = re.compile(rb"""(<\w+:table-row\b[^>]*?)\s\w+:number-rows-repeated=["'][^"']*["']""")
_FILLED_CELL = re.compile(rb'(<(?:\w+:)?c\s(?:[^>]*?\s)?r=")([A-Z]{1,3})(\d+)(?="[^>]*(?<!/)>)')


def read_workbook(data: bytes) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """Yield each visible sheet's name, and its rows with their line numbers."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        data, line_numbers = _compact_workbook(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for metadata in workbook.sheets_metadata:
            if metadata.visible == SheetVisibleEnum.Visible:
                sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
                last_row, last_column = sheet.end or (0, 0)
                _check_cell_count(last_row + 1, last_column + 1)
                rows = zip(line_numbers(metadata.name), sheet.to_python(skip_empty_area=False), strict=False)
                yield metadata.name, ((line, list(map(_cell_text, row))) for line, row in rows)
    except (CalamineError, ElementTree.ParseError, KeyError, *DAMAGE) as error:
        raise InputError(f"the file is a damaged workbook ({error}).") from None


def _check_cell_count(row_count: int, column_count: int) -> None:
    if row_count * column_count > _MAX_CELLS:
        raise InputError(f"the workbook's rows and columns span over {_MAX_CELLS:,} cells. Save the prices as CSV.")


def _compact_workbook(data: bytes) -> tuple[bytes, Callable[[str], Iterable[int]]]:
    """calamine allocates the whole rectangle around a sheet's cells, which one distant cell can make gigabytes.

    Return the workbook without its empty space, and a function from a sheet's name to its original line numbers.
    An .xls sheet needs no compaction, as its format limits it to 65,536 rows by 256 columns.
    """
    if not data.startswith(ZIP_MARK):
        return data, lambda _: count(1)
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(sum(member.file_size for member in archive.infolist()))
    if "xl/workbook.bin" in archive.namelist():
        raise InputError("binary workbooks (.xlsb) are not read. Save it as .xlsx or CSV.")
    if "content.xml" in archive.namelist():
        content, by_sheet = _compact_ods(archive.read("content.xml"))
        return _replace_members(archive, {"content.xml": content}), lambda name: by_sheet.get(name, count(1))
    members, line_numbers = _compact_xlsx(archive)
    return _replace_members(archive, members) if members else data, lambda _: line_numbers or count(1)


def _replace_members(archive: zipfile.ZipFile, members: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name in archive.namelist():
            copy.writestr(name, members.get(name) or archive.read(name))
    return buffer.getvalue()


def _compact_ods(content: bytes) -> tuple[bytes, dict[str, list[int]]]:
    """Shorten each run of empty rows to one row, and check the span of the remaining cells."""
    line_numbers: dict[str, list[int]] = {}
    lines, next_line, width = list[int](), 1, 0
    is_empty_run = []  # for each row that has a repeat count
    for _, element in ElementTree.iterparse(io.BytesIO(content)):
        if element.tag == f"{_ODS}table-row":
            column_count = last_filled = 0
            for cell in element:
                column_count += _parse_repeat_count(cell.get(f"{_ODS}number-columns-repeated"))
                if len(cell) or any(not name.startswith(_ODS) or name.endswith("formula") for name in cell.attrib):
                    last_filled = column_count
            repeat_text = element.get(f"{_ODS}number-rows-repeated")
            is_empty_run += [not last_filled] * (repeat_text is not None)
            row_count, width = _parse_repeat_count(repeat_text) if last_filled else 1, max(width, last_filled)
            check_rows(len(lines) + row_count, SPARE_LINES)
            _check_cell_count(len(lines) + row_count, width)
            lines += range(next_line, next_line + row_count)
            next_line += _parse_repeat_count(repeat_text)
            element.clear()
        elif element.tag == f"{_ODS}table":
            line_numbers[element.get(f"{_ODS}name", "")] = lines
            lines, next_line, width = [], 1, 0
    runs = iter(is_empty_run)
    return _ODS_ROW_REPEAT.sub(lambda match: match[1] if next(runs, False) else match[0], content), line_numbers


def _parse_repeat_count(text: str | None) -> int:
    return int(text) if text and text.isdecimal() else 1


def _compact_xlsx(archive: zipfile.ZipFile) -> tuple[dict[str, bytes], list[int]]:
    """Return the sheets without their empty rows and columns, or nothing if they are small enough as they are."""
    sheets = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)]
    letters, numbers = set[bytes](), set[int]()
    for name in sheets:
        for cell in _FILLED_CELL.finditer(archive.read(name)):
            letters.add(cell[2])
            numbers.add(int(cell[3]))
    check_rows(len(numbers), SPARE_LINES)
    names = ["".join(name).encode() for size in (1, 2, 3) for name in product(ascii_uppercase, repeat=size)]
    used = [position for position, name in enumerate(names) if name in letters]
    if not used or max(numbers) * (used[-1] + 1) <= _MAX_CELLS // 4:
        return {}, []
    _check_cell_count(len(numbers), len(used))
    column = {names[position]: names[new] for new, position in enumerate(used)}
    row = {number: b"%d" % new for new, number in enumerate(sorted(numbers), 1)}

    def move_cell(cell: re.Match[bytes]) -> bytes:
        return cell[1] + column[cell[2]] + row[int(cell[3])]

    return {name: _FILLED_CELL.sub(move_cell, archive.read(name)) for name in sheets}, list(row)


def _cell_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    # A fourth decimal keeps the number 1.234 from looking like text with a thousands mark.
    return str(int(cell)) if cell.is_integer() else re.sub(r"(\.\d{3})$", r"\g<1>0", repr(cell))
