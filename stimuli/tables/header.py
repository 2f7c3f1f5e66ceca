"""Which row is the header, and what each column is called."""

import contextlib
import itertools
import warnings
from collections.abc import Collection, Sequence
from typing import NamedTuple

from stimuli.errors import InputError
from stimuli.tables.cells import heading_key, is_blank
from stimuli.tables.grid import Grid

_HEADER_WITHIN_ROWS = 50
UNHEADED = "column_"  # and its position


class MissingColumns(InputError):
    lacking: Sequence[str] = ()


class Header(NamedTuple):
    grid: Grid
    row: int
    names: list[str]  # "" where a column has no heading

    @property
    def headings(self) -> list[str]:
        return [name or f"{UNHEADED}{place}" for place, name in enumerate(self.names, 1)]

    def lacking(self, needed: list[str]) -> list[str]:
        present = set(map(heading_key, self.headings))
        return [heading for heading in needed if heading_key(heading) not in present]


def find_header(name: str, grids: list[Grid], needed: list[str]) -> Header:
    """The header is the row that has the needed headings, which also settles the delimiter."""
    found, seen = [], []
    for grid in grids:
        # With the wrong delimiter, quotation marks look out of place.
        with contextlib.suppress(InputError):
            for row, cells in itertools.islice(grid.rows, _HEADER_WITHIN_ROWS):
                seen.append(_header(grid, row, cells))
                if not seen[-1].lacking(needed):
                    found.append(seen[-1])
                    break
        if found and not grid.sheet:
            break
    if len(found) > 1:
        sheets = " and ".join(repr(header.grid.sheet) for header in found)
        raise InputError(f"{name}: the sheets {sheets} could each be the table. Keep one.")
    if found and (not needed or _keys(needed) & _keys(found[0].names)):
        return found[0]
    if found:  # by position alone, which an empty row in the middle of the table also fits
        seen = [one for one in seen if one.grid is found[0].grid and one.lacking(needed)]
        if all(sum(map(bool, above.names)) < 2 for above in seen):
            return _last_in_a_row(found[0], needed)
    if not any(any(header.names) for header in seen):
        raise InputError(f"{name}: the file is empty, or its first row has a stray quotation mark")
    closest = min(seen, key=lambda header: (len(header.lacking(needed)), -len(header.names)))
    error = MissingColumns(_missing_columns(name, closest, closest.lacking(needed)))
    error.lacking = closest.lacking(needed)
    raise error


def _keys(headings: Collection[str]) -> set[str]:
    return set(map(heading_key, headings))


def _header(grid: Grid, row: int, cells: Sequence[object]) -> Header:
    return Header(grid, row, ["" if is_blank(cell) else str(cell).strip() for cell in cells])


def _last_in_a_row(header: Header, needed: list[str]) -> Header:
    """Titles and empty rows have no heading at those positions either."""
    grid = header.grid
    for row, cells in grid.rows:
        below = _header(grid, row, cells)
        if not any(below.names):
            continue
        if below.lacking(needed):
            rest = itertools.chain([(row, cells)], grid.rows)
            return header._replace(grid=grid._replace(rows=rest))
        header = below
    return header


def _missing_columns(name: str, header: Header, lacking: list[str]) -> str:
    present = ", ".join(repr(heading[:30]) for heading in header.names[:40] if heading)
    if blank := header.names.count(""):
        first = header.headings[header.names.index("")]
        present += f" and {blank} columns with no heading, which go by position, as in {first}"
    hidden = " Hidden sheets are not read." if header.grid.sheet else ""
    return (
        f"{name}, row {max(header.row, 1)}: no column is headed {' or '.join(map(repr, lacking))}. "
        f"This row has {present}. Add such headings (and the column, if there is none), "
        f"or say which column is which with --columns NAME=HEADING.{hidden}"
    )


def distinct_names(name: str, header: Header, known: Collection[str]) -> list[str]:
    """A heading's second column is numbered, unless it is `known` and so either could be meant."""
    names, used, taken = [], set(), _keys(header.headings)
    for heading in header.headings:
        if heading_key(heading) in used:
            twice = f"{name}, row {header.row}: two columns are headed"
            if heading_key(heading) in _keys(known):
                raise InputError(f"{twice} {heading_key(heading)!r}. Rename one.")
            numbered = (f"{heading}_{number}" for number in itertools.count(2))
            free = next(one for one in numbered if heading_key(one) not in taken)
            warnings.warn(f"{twice} {heading!r}, so the later is called {free!r}.", stacklevel=2)
            heading = free
            taken.add(heading_key(free))
        used.add(heading_key(heading))
        names.append(heading)
    return names
