"""Text with commas, semicolons, tabs or bars between its cells, or R's spaces."""

import collections
import csv
import itertools
import operator
from collections.abc import Iterator

from stimuli.errors import InputError
from stimuli.tables.cells import unescape_formula
from stimuli.tables.grid import MAX_BYTES, Grid, Rows
from stimuli.tables.text_file import TextFile


def delimited_grids(lines: TextFile) -> list[Grid]:
    csv.field_size_limit(MAX_BYTES)
    first = next(iter(lines), "")
    is_from_r = first.startswith('"') and '" "' in first
    delimiters = ",;\t|" + " " * is_from_r
    return [Grid(_split(lines, delimiter), delimiter) for delimiter in delimiters]


def _split(lines: TextFile, delimiter: str) -> Rows:
    row = 0
    try:
        for row, cells in enumerate(_records(lines, delimiter), 1):
            yield row, [unescape_formula(cell) if cell[:1] == "'" else cell for cell in cells]
    except csv.Error as error:
        raise InputError(
            f"{lines.path}, row {row + 1}: a quotation mark is out of place ({error}). "
            'Put such a cell in quotation marks and double those inside it: "a ""big"" bird".'
        ) from None


def _records(lines: TextFile, delimiter: str) -> Iterator[list[str]]:
    """Many programs put no quotation marks around tab-separated cells, so any there are text."""
    first = next(iter(lines), "")
    if delimiter in ",;" or (first.startswith('"') and delimiter in first):
        return csv.reader(lines, delimiter=delimiter, strict=True)
    counts = (line.count(delimiter) for line in lines if line.strip())
    if len(set(itertools.dropwhile(operator.not_, counts))) == 1:  # each line could be a row
        try:
            collections.deque(_unmerged(lines, delimiter), maxlen=0)
        except csv.Error:
            return csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    return _unmerged(lines, delimiter)


def _unmerged(lines: TextFile, delimiter: str) -> Iterator[list[str]]:
    ahead, behind = itertools.tee(lines)
    reader, first = csv.reader(ahead, delimiter=delimiter, strict=True), 0
    for cells in reader:
        spanned, first = list(itertools.islice(behind, reader.line_num - first)), reader.line_num
        swallows = len(spanned) > 1 and any(delimiter in cell for cell in cells)
        if swallows and all(delimiter in line for line in spanned if line.strip()):
            raise csv.Error("it would take in the rows below")
        yield cells
