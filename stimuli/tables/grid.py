"""A file as numbered rows of cells, before any row is known to be the header."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stimuli.errors import InputError

MAX_BYTES = 500_000_000
MAX_CELLS = 50_000_000  # for the formats in which a cell can take no room

Rows = Iterator[tuple[int, Sequence[object]]]


class Grid(NamedTuple):
    """One way to read a file: with one of the delimiters, or one of its sheets."""

    rows: Rows
    delimiter: str | None = None
    sheet: str | None = None


def check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path}: it holds {size / 1e6:,.0f} MB or more, and the limit is "
            f"{MAX_BYTES / 1e6:,.0f} MB. Split it into several files."
        )


def check_cells(path: Path, n_cells: int) -> None:
    if n_cells > MAX_CELLS:
        raise InputError(
            f"{path}: it spans {n_cells:,} cells, and the limit is {MAX_CELLS:,}. "
            "Delete any stray cell far from the table, or split it into several files."
        )
