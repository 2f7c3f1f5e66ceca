"""The one reader of users' tables: finds the header, names the columns and tidies the text."""

import contextlib
import itertools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from stimuli.cloze import Cloze
from stimuli.errors import InputError, row_error, source_of
from stimuli.spacing import line_breaks
from stimuli.tables.cells import as_text, heading_key, is_blank
from stimuli.tables.formats import Grid, frame_grid, grids_of

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

_HEADER_WITHIN_ROWS = 50


class _Header(NamedTuple):
    grid: Grid
    row: int
    names: list[str]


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
    known, columns = [*required, *optional], dict(columns or {})
    if strangers := columns.keys() - set(known):
        raise InputError(f"--columns cannot set {min(strangers)!r}. It sets {', '.join(known)}.")
    if isinstance(source, pd.DataFrame):
        name, grids = source_of(source), [frame_grid(source)]
    else:
        name, grids = str(source), grids_of(Path(source).expanduser(), encoding)
    headings = {column: columns.get(column, column) for column in known}
    needed = [headings[column] for column in dict.fromkeys([*required, *columns])]
    header = _find_header(name, grids, needed)
    table = _renamed(_body(name, header), headings)
    for column in known:
        if column in table:
            table[column] = _text_column(table, column)
    return table


def _find_header(name: str, grids: list[Grid], needed: list[str]) -> _Header:
    """The header is the row that has the needed headings, which also settles the delimiter."""

    def lacking(header: _Header) -> list[str]:
        present = set(map(heading_key, header.names))
        return [heading for heading in needed if heading_key(heading) not in present]

    found, seen = [], []
    for grid in grids:
        # With the wrong delimiter, quotation marks look out of place.
        with contextlib.suppress(InputError):
            for row, cells in itertools.islice(grid.rows, _HEADER_WITHIN_ROWS):
                names = ["" if is_blank(cell) else str(cell).strip() for cell in cells]
                seen.append(_Header(grid, row, names))
                if not lacking(seen[-1]):
                    found.append(seen[-1])
                    break
    if len(found) > 1 and found[0].grid.sheet:
        sheets = " and ".join(repr(header.grid.sheet) for header in found)
        raise InputError(f"{name}: the sheets {sheets} could each be the table. Keep one.")
    if found:
        return found[0]
    if not any(any(header.names) for header in seen):
        raise InputError(f"{name}: the file is empty, or its first row has a stray quotation mark")
    closest = min(seen, key=lambda header: (len(lacking(header)), -len(header.names)))
    raise InputError(_missing_columns(name, closest, lacking(closest)))


def _missing_columns(name: str, header: _Header, lacking: list[str]) -> str:
    present = ", ".join(repr(heading[:30]) for heading in header.names[:40] if heading)
    if blank := header.names.count(""):
        present += f" and {blank} columns with no heading"
    return (
        f"{name}, row {max(header.row, 1)}: no column is headed {' or '.join(map(repr, lacking))}. "
        f"This row has {present}. Add such headings (and the column, if there is none), "
        "or say which column is which with --columns NAME=HEADING."
    )


def _body(name: str, header: _Header) -> pd.DataFrame:
    width = len(header.names)
    numbers, rows = [], []
    for row, cells in header.grid.rows:
        if all(map(is_blank, cells)) or list(cells) == header.names:
            continue
        if not all(map(is_blank, cells[width:])):
            raise InputError(
                f"{name}, row {row}: it has more cells than the header's {width}. Add a heading, "
                "or put quotation marks around a cell that holds the delimiter."
            )
        numbers.append(row)
        rows.append([*cells[:width], *[None] * (width - len(cells))])
    if not rows:
        raise InputError(f"{name}: there are no rows under the header")
    names = [heading or f"column_{place}" for place, heading in enumerate(header.names, 1)]
    for heading, twins in itertools.groupby(sorted(names, key=heading_key), key=heading_key):
        if len(list(twins)) > 1:
            raise InputError(f"{name}, row {header.row}: two columns are headed {heading!r}")
    table = pd.DataFrame(rows, index=numbers, columns=names, dtype=object)
    unused = [
        column
        for column, heading in zip(names, header.names, strict=True)
        if not heading and table[column].map(is_blank).all()
    ]
    table = table.drop(columns=unused)
    table.attrs = {"source": name, "delimiter": header.grid.delimiter}
    return table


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
    for row, cell in table[column].items():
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
