"""Excel and OpenDocument workbooks."""

import datetime
import io
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from stimuli.errors import InputError
from stimuli.tables.cells import UNCALCULATED
from stimuli.tables.grid import Grid, check_cells, check_size

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c (?P<attributes>[^>]*?\br="(?P<column>[A-Z]+)(?P<row>\d+)"[^>]*)>\s*'
    rb"<(?:\w+:)?f\b(?:[^>]*/>|[^<]*<[^>]*>)\s*(?:<(?:\w+:)?v\b[^>]*(?<!/)>(?P<value>[^<]*))?"
)
_OPEN_DOCUMENT_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(\s[^>]*|/?)>")
_REPEATED = re.compile(rb'-repeated="(\d{1,18})"')
_DAMAGE = (zipfile.BadZipFile, zlib.error, ElementTree.ParseError)
_DAMAGE_IN_ZIP = (EOFError, KeyError, OSError, RuntimeError, UnicodeError)

_Place = tuple[int, int]  # a row and a column, from 0


def workbook_grids(path: Path) -> list[Grid]:
    """A grid for each sheet that is not hidden."""
    import python_calamine as calamine

    content = io.BytesIO(path.read_bytes())
    try:
        uncalculated = _inspected(path) if zipfile.is_zipfile(path) else {}
        # Given a name, calamine would go by its ending, which is often the wrong one.
        with calamine.load_workbook(content) as book:
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.visible == calamine.SheetVisibleEnum.Visible
                and sheet.typ == calamine.SheetTypeEnum.WorkSheet
            ]
            return [_grid(path, book, name, uncalculated.get(name, [])) for name in names]
    except (calamine.CalamineError, *_DAMAGE, *_DAMAGE_IN_ZIP) as error:
        raise InputError(
            f"{path}: this is not an Excel workbook, or it is damaged or has a password ({error}). "
            "Open it in a spreadsheet program and save it again."
        ) from None


def _grid(path: Path, book: Any, name: str, uncalculated: list[_Place]) -> Grid:
    import python_calamine as calamine

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    last_row, last_column = sheet.end or (0, 0)
    check_cells(path, (last_row + 1) * (last_column + 1))
    found = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    rows = [list(map(_plain, cells)) for cells in found]
    for row, column in uncalculated:
        rows.extend([] for _ in range(row + 1 - len(rows)))
        rows[row].extend([None] * (column + 1 - len(rows[row])))
        rows[row][column] = UNCALCULATED
    for (top, column), (bottom, _) in merged:
        for cells in rows[top + 1 : bottom + 1] if column <= last_column else ():
            cells[column : column + 1] = rows[top][column : column + 1]
    return Grid(enumerate(rows, 1), sheet=name)


def _plain(cell: Any) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 2**53 else cell
    if type(cell) is datetime.date:  # so that a column of dates and times has one type
        return datetime.datetime.combine(cell, datetime.time())
    return getattr(cell, "value", cell)  # an error, such as #REF!


def _inspected(path: Path) -> dict[str, list[_Place]]:
    """Check the limits, and find each sheet's formulas with no result, which calamine blanks."""
    with zipfile.ZipFile(path) as archive:
        check_size(path, sum(member.file_size for member in archive.infolist()))
        if "content.xml" in archive.namelist():
            check_cells(path, _open_document_extent(archive.read("content.xml")))
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        # Programs that cannot calculate store a 0, and ask Excel to calculate on opening.
        is_stale = any(
            one.get("fullCalcOnLoad") in ("1", "true") for one in book.iterfind("{*}calcPr")
        )
        found = {}
        for name, member in _visible_sheets(archive, book).items():
            xml = archive.read(member)
            check_cells(path, _excel_extent(xml))
            found[name] = _uncalculated(xml, is_stale)
        return found


def _visible_sheets(archive: zipfile.ZipFile, book: ElementTree.Element) -> dict[str, str]:
    """Each one's member of the archive."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    return {
        sheet.attrib["name"]: "xl/" + targets[link].lstrip("/").removeprefix("xl/")
        for sheet in book.iterfind("{*}sheets/{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id") and sheet.get("state", "visible") == "visible"
    }


def _excel_extent(xml: bytes) -> int:
    """calamine makes room for every cell up to the farthest, and aborts if there is none."""
    cells = _FILLED_CELL.findall(xml)
    width = max(map(_column_number, {column for column, _ in cells}), default=0)
    return width * max((int(row) for _, row in cells), default=0)


def _open_document_extent(xml: bytes) -> int:
    extent = row = column = width = 0
    for tag, attributes in _OPEN_DOCUMENT_TAG.findall(xml):
        times = int(repeated[1]) if (repeated := _REPEATED.search(attributes)) else 1
        if tag == b"table":
            row = width = 0
        elif tag == b"table-row":
            row, column = row + times, 0
        else:
            column += times
            if b"value-type" in attributes:
                width = max(width, column)
                extent = max(extent, row * width)
    return extent


def _uncalculated(xml: bytes, is_stale: bool) -> list[_Place]:
    def lacks_result(cell: re.Match[bytes]) -> bool:
        if cell["value"]:
            return is_stale and cell["value"] == b"0"
        return is_stale or b't="str"' not in cell["attributes"]  # else the result is ""

    formulas = _FORMULA_CELL.finditer(xml) if b"f>" in xml else ()
    return [
        (int(cell["row"]) - 1, _column_number(cell["column"]) - 1)
        for cell in filter(lacks_result, formulas)
    ]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
