"""The one reader of users' tables: finds the header, names the columns and tidies the text."""

import itertools
import math
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from stimuli.cloze import Cloze
from stimuli.errors import InputError, row_error, source_of
from stimuli.spacing import line_breaks
from stimuli.tables.cells import as_text, heading_key, is_blank
from stimuli.tables.formats import frame_grid, grids_of
from stimuli.tables.grid import Rows
from stimuli.tables.header import Header, distinct_names, find_header
from stimuli.tables.spool import Spool

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_WORD = re.compile(r"(?!NA$)^.*[^\W\d]")
_PIECE_CHARACTERS, _CELL_CHARACTERS = 1_000_000, 50  # a cell takes room even if it is empty
_FENCE = ["```"]  # under a table that was copied from Markdown
_BLANK = "blank"  # the columns with no heading and no cells


def read_table(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read a table, indexed by row number. The named columns are text; the rest are as found.

    `columns` maps our names to the file's headings. Headings match in any letter case.
    """
    [table] = _pieces(source, required, optional, columns, encoding, math.inf)
    blank = table.attrs.pop(_BLANK)
    return table.drop(columns=blank)


def read_pieces(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
) -> Spool:
    """As `read_table`, with only a piece in memory at a time. All of it is checked at once."""
    spool = Spool(_pieces(source, required, optional, columns, encoding, _PIECE_CHARACTERS))
    spool.left_out = set.intersection(*(set(piece.attrs[_BLANK]) for piece in spool))
    return spool


def _pieces(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str],
    columns: Mapping[str, str] | None,
    encoding: str | None,
    size: float,
) -> Iterator[pd.DataFrame]:
    known, columns = [*required, *optional], dict(columns or {})
    if strangers := columns.keys() - set(known):
        raise InputError(f"--columns cannot set {min(strangers)!r}. It sets {', '.join(known)}.")
    if len(set(map(heading_key, columns.values()))) < len(columns):
        raise InputError("--columns gives one heading to two columns")
    if isinstance(source, pd.DataFrame):
        name, grids = source_of(source), [frame_grid(source)]
    else:
        name, grids = str(source), grids_of(Path(source).expanduser(), encoding)
    headings = {column: columns.get(column, column) for column in known}
    needed = [headings[column] for column in dict.fromkeys([*required, *columns])]
    header = find_header(name, grids, needed)
    texts = [headings[column] for column in required]
    for piece in _body(name, header, texts, list(headings.values()), size):
        table = _renamed(piece, headings)
        for column in known:
            if column in table:
                table[column] = _text_column(table, column)
        yield table


def _body(
    name: str, header: Header, texts: list[str], known: Collection[str], size: float
) -> Iterator[pd.DataFrame]:
    """`texts` are the required headings, and `known` all that have a use."""
    filled = _without_qualtrics_rows(
        (row, cells)
        for row, cells in header.grid.rows
        if not all(map(is_blank, cells)) and list(cells) not in (header.names, _FENCE)
    )
    if not (rows := _next_rows(filled, size)):
        raise InputError(f"{name}: there are no rows under the header")
    has_row_names = _has_row_names(header, rows.values(), texts)
    names = distinct_names(name, header, known)
    unheaded = {one for one, heading in zip(names, header.names, strict=True) if not heading}
    while rows:
        if has_row_names:
            rows = {row: cells[1:] for row, cells in rows.items()}
        fitted = [_fitted(name, row, cells, len(names)) for row, cells in rows.items()]
        table = pd.DataFrame(fitted, index=list(rows), columns=names, dtype=object)
        table.attrs = {
            "source": name,
            "delimiter": header.grid.delimiter,
            "is_ragged": set(map(len, rows.values())) != {len(names)},
            _BLANK: [one for one in unheaded - set(known) if table[one].map(is_blank).all()],
        }
        yield table
        rows = _next_rows(filled, size)


def _next_rows(rows: Rows, size: float) -> dict[int, Sequence[object]]:
    if size == math.inf:
        return dict(rows)
    found = {}
    for row, cells in rows:
        found[row] = cells
        size -= sum(len(str(cell)) + _CELL_CHARACTERS for cell in cells)
        if size <= 0:
            break
    return found


def _fitted(name: str, row: int, cells: Sequence[object], width: int) -> Sequence[object]:
    if len(cells) == width:
        return cells
    if not all(map(is_blank, cells[width:])):
        raise InputError(
            f"{name}, row {row}: it has more cells than the header's {width}. Add a heading, "
            "or put quotation marks around a cell that holds the delimiter."
        )
    return [*cells[:width], *[None] * (width - len(cells))]


def _without_qualtrics_rows(rows: Rows) -> Rows:
    """Qualtrics puts the questions' wording, and then their ids, under the header."""
    first = list(itertools.islice(rows, 2))
    for place, (_, cells) in enumerate(first, 1):
        if any(isinstance(cell, str) and cell.startswith('{"ImportId"') for cell in cells):
            return itertools.chain(first[place:], rows)
    return itertools.chain(first, rows)


def _has_row_names(header: Header, rows: Collection[Sequence[object]], texts: list[str]) -> bool:
    """R's write.table numbers the rows and gives that column no heading, not even an empty one.

    A cell too many may also be the last, so the shift must be what puts words under `texts`.
    """
    if any(len(cells) != len(header.names) + 1 or not str(cells[0]).isdigit() for cells in rows):
        return False
    wanted = set(map(heading_key, texts))
    places = [place for place, name in enumerate(header.names) if heading_key(name) in wanted]

    def has_words(shift: int) -> bool:
        return all(
            any(_WORD.search(str(cells[place + shift])) for cells in rows) for place in places
        )

    return has_words(1) and not has_words(0)


def _renamed(table: pd.DataFrame, headings: Mapping[str, str]) -> pd.DataFrame:
    ours = {
        heading_key(heading): column for column, heading in headings.items() if heading == column
    }
    ours |= {
        heading_key(heading): column for column, heading in headings.items() if heading != column
    }

    def new_name(heading: str) -> str:
        return ours.get(
            heading_key(heading), f"input_{heading}" if heading in headings else heading
        )

    return table.rename(columns=new_name)


def _text_column(table: pd.DataFrame, column: str) -> pd.Series:
    tidy = _keeping_line_breaks if column in Cloze._fields else str.strip
    cells = []
    for row, cell in zip(table.index, table[column].tolist(), strict=True):
        try:
            cells.append(tidy(as_text(cell)))
        except ValueError as error:
            raise row_error(table, row, f"the {column} {error}") from None
    return pd.Series(cells, index=table.index, dtype=str)


def _keeping_line_breaks(cell: str) -> str:
    """At the edge of a cloze's target they are part of the text."""
    text = cell.strip()
    if text == cell or not text:
        return text
    return line_breaks("", cell) + text + line_breaks(cell, "")
