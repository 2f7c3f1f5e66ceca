"""Text with commas, semicolons, tabs or bars between its cells, or R's spaces."""

import collections
import csv
import io
import itertools
import operator
from collections.abc import Iterator
from pathlib import Path

from stimuli.errors import InputError
from stimuli.tables.cells import unescape_formula
from stimuli.tables.grid import MAX_BYTES, Grid, Rows


def delimited_grids(path: Path, text: str) -> list[Grid]:
    csv.field_size_limit(MAX_BYTES)
    # Files that were joined end to end each bring a byte-order mark.
    lines = io.StringIO(text.replace("\n\ufeff", "\n"), newline="").readlines()
    is_from_r = text.startswith('"') and '" "' in lines[0]
    delimiters = ",;\t|" + " " * is_from_r
    return [Grid(_split(path, lines, delimiter), delimiter) for delimiter in delimiters]


def _split(path: Path, lines: list[str], delimiter: str) -> Rows:
    row = 0
    try:
        for row, cells in enumerate(_records(lines, delimiter), 1):
            yield row, [unescape_formula(cell) if cell[:1] == "'" else cell for cell in cells]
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
