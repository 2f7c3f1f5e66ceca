"""Each file format as numbered rows of cells, before any row is known to be the header."""

import collections
import csv
import io
import itertools
import json
import operator
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import webencodings

from stimuli.errors import InputError
from stimuli.tables.cells import unescape_formula

MAX_BYTES = 500_000_000

Rows = Iterator[tuple[int, Sequence[object]]]


class Grid(NamedTuple):
    """One way to read a file: with one of the delimiters, or one of its sheets."""

    rows: Rows
    delimiter: str | None = None
    sheet: str | None = None


def grids_of(path: Path, encoding: str | None) -> list[Grid]:
    reader = _READERS.get(path.suffix.lower())
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    if reader is None:
        raise InputError(f"{path}: save it as one of {', '.join(_READERS)}")
    _check_size(path, path.stat().st_size)
    return reader(path, encoding)


def frame_grid(frame: pd.DataFrame) -> Grid:
    rows = itertools.chain([list(frame.columns)], frame.itertuples(index=False, name=None))
    return Grid(enumerate(rows))


def read_text(path: Path, encoding: str | None = None) -> str:
    """UTF-8, or what a byte-order mark says. A guess could change a word unnoticed."""
    try:
        text, _ = webencodings.decode(path.read_bytes(), encoding or "utf-8", errors="strict")
    except LookupError:
        raise InputError(f"{encoding!r} is not a known encoding. Try windows-1252.") from None
    except UnicodeDecodeError as error:
        row = len(error.object[: error.start + 1].splitlines())
        raise InputError(
            f"{path}, row {row}: the text is not {error.encoding}. Save the file as UTF-8, or name "
            "its encoding: Excel on Western Windows writes --encoding windows-1252."
        ) from None
    if "\0" in text:
        raise InputError(f"{path}: this is not text, or its encoding is --encoding utf-16")
    return str(text)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path}: it holds {size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:,.0f} MB. "
            "Split it into several files."
        )


def _delimited(path: Path, encoding: str | None) -> list[Grid]:
    csv.field_size_limit(MAX_BYTES)
    lines = io.StringIO(read_text(path, encoding), newline="").readlines()
    return [Grid(_split(path, lines, delimiter), delimiter) for delimiter in ",;\t|"]


def _split(path: Path, lines: list[str], delimiter: str) -> Rows:
    row = 0
    try:
        for row, cells in enumerate(_records(lines, delimiter), 1):
            yield row, [unescape_formula(cell) for cell in cells]
    except csv.Error as error:
        raise InputError(
            f"{path}, row {row + 1}: a quotation mark is out of place ({error}). "
            'Put such a cell in quotation marks and double those inside it: "a ""big"" bird".'
        ) from None


def _records(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    """Many programs put no quotation marks around tab-separated cells, so any there are text."""
    if delimiter in ",;" or (lines and lines[0].startswith('"') and delimiter in lines[0]):
        return csv.reader(lines, delimiter=delimiter, strict=True)
    counts = (line.count(delimiter) for line in lines if line.strip())
    if len(set(itertools.dropwhile(operator.not_, counts))) == 1:  # each line could be a row
        try:
            collections.deque(_unmerged(lines, delimiter), maxlen=0)
        except csv.Error:
            return csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    return _unmerged(lines, delimiter)


def _unmerged(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    reader, first = csv.reader(lines, delimiter=delimiter, strict=True), 0
    for cells in reader:
        spanned, first = lines[first : reader.line_num], reader.line_num
        swallows = len(spanned) > 1 and any(delimiter in cell for cell in cells)
        if swallows and all(delimiter in line for line in spanned if line.strip()):
            raise csv.Error("it would take in the rows below")
        yield cells


def _excel(path: Path, _encoding: str | None) -> list[Grid]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{path}: this is not an Excel workbook ({error})") from None
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs record too small a range, which would drop rows
    return [Grid(enumerate(sheet.values, 1), sheet=sheet.title) for sheet in book.worksheets]


def _json_lines(path: Path, encoding: str | None) -> list[Grid]:
    records = {}
    for row, line in enumerate(io.StringIO(read_text(path, encoding), newline=None), 1):
        if not line.strip():
            continue
        try:
            records[row] = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, row {row}: this is not JSON ({error.msg})") from None
        if not isinstance(records[row], dict):
            raise InputError(f"{path}, row {row}: each line must hold one JSON object")
    header = list(dict.fromkeys(key for record in records.values() for key in record))
    body = ((row, [record.get(key) for key in header]) for row, record in records.items())
    return [Grid(itertools.chain([(0, header)], body))]


def _parquet(path: Path, _encoding: str | None) -> list[Grid]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        layout = pq.read_metadata(path)
        groups = map(layout.row_group, range(layout.num_row_groups))
        _check_size(path, sum(group.total_byte_size for group in groups))
        columns = pq.read_table(path).to_pydict()
    except pa.ArrowException as error:
        raise InputError(f"{path}: this is not a Parquet file ({error})") from None
    return [Grid(enumerate(itertools.chain([list(columns)], zip(*columns.values(), strict=True))))]


_READERS: dict[str, Callable[[Path, str | None], list[Grid]]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".txt": _delimited,
    ".xlsx": _excel,
    ".jsonl": _json_lines,
    ".parquet": _parquet,
}
