"""Tables out, in the formats that the reader takes."""

import collections
import csv
import datetime
import io
import itertools
import json
import math
import os
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from stimuli.drafts import drafted
from stimuli.errors import InputError
from stimuli.tables.cells import escape_formula, heading_key, is_blank

Pieces = Iterable[pd.DataFrame]  # of one table. Writers go through them more than once

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CELL_CHARACTERS = 1_048_575, 16_384, 32_767


def with_columns(table: pd.DataFrame, new: Mapping[str, object] | pd.DataFrame) -> pd.DataFrame:
    """Add columns, a frame's by position. A user's of the same name is kept, as `input_<name>`."""
    if isinstance(new, pd.DataFrame):
        new = {name: new[name].to_numpy() for name in new}
    ours = set(map(heading_key, new))
    taken = ours | set(map(heading_key, table))

    def out_of_the_way(name: str) -> str:
        return out_of_the_way(f"input_{name}") if heading_key(name) in taken else name

    clashing = [name for name in table if heading_key(name) in ours]
    table = table.rename(columns={name: out_of_the_way(name) for name in clashing})
    for name, values in new.items():
        table[name] = values
    return table


def check_writable(name: str | os.PathLike[str], *inputs: str | None) -> Path:
    """For use before long work, which a bad output name would waste."""
    path = Path(name).expanduser()
    sources = [Path(source).expanduser().resolve() for source in inputs if source]
    if any(path.resolve() == one or path.resolve().match(str(one)) for one in sources):
        raise InputError(f"{path} is the input. Give --out another name, so that it is not lost.")
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: the name must end in one of {', '.join(_WRITERS)}")
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: a file cannot be written there")
    return path


def write_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `table` in the format that the ending of `path` says, whole or not at all."""
    write_pieces([table], path)


def write_pieces(pieces: Pieces, path: str | os.PathLike[str]) -> None:
    path = check_writable(path)
    check_fits(pieces, path)
    with drafted(path) as draft:
        _WRITERS[path.suffix.lower()](pieces, draft)


def check_fits(pieces: Pieces, path: Path) -> None:
    """Only Excel has limits."""
    n_rows = 0
    for piece in pieces if path.suffix.lower() == ".xlsx" else ():
        n_rows += len(piece)
        if n_rows > _EXCEL_ROWS or piece.shape[1] > _EXCEL_COLUMNS:
            limit = f"{_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns"
            raise InputError(f"Excel holds at most {limit}. Write .csv or .parquet.")
        if too_long := [text for text in _texts(piece) if len(text) > _EXCEL_CELL_CHARACTERS]:
            raise InputError(
                f"the cell {too_long[0][:40]!r}… is too long for Excel. Write .csv or .parquet."
            )


def _texts(table: pd.DataFrame) -> Iterator[str]:
    cells = table.select_dtypes(exclude=["number", "bool"]).to_numpy().ravel()
    return map(str, itertools.chain(table.columns, cells))


def _delimited(pieces: Pieces, path: Path) -> None:
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    is_ascii, has_breaks = True, False
    for text in map("".join, map(_texts, pieces)):
        is_ascii, has_breaks = is_ascii and text.isascii(), has_breaks or "\n" in text
    # A quoted header tells the reader that a cell of several lines is not several rows.
    quoting = csv.QUOTE_NONNUMERIC if has_breaks and delimiter == "\t" else csv.QUOTE_MINIMAL
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII can do without.
    with path.open("w", encoding="utf-8" if is_ascii else "utf-8-sig", newline="") as file:
        for place, piece in enumerate(pieces):
            safe = piece.copy(deep=False)
            for name in piece.select_dtypes(["object", "str"]):
                # Not `map`, which would turn whole numbers beside a blank into rounded floats.
                cells = list(map(escape_formula, piece[name].tolist()))
                safe[name] = pd.Series(cells, piece.index, object)
            safe = safe.rename(columns=escape_formula)
            safe.to_csv(file, sep=delimiter, index=False, header=not place, quoting=quoting)


def _headings(pieces: Pieces) -> list[Any]:
    return list(next(iter(pieces)).columns)


def _rows(pieces: Pieces) -> Iterator[list[object]]:
    for piece in pieces:
        for row in piece.itertuples(index=False, name=None):
            yield [None if is_blank(cell) and not isinstance(cell, str) else cell for cell in row]


def _excel(pieces: Pieces, path: Path) -> None:
    import xlsxwriter

    options = {
        "constant_memory": True,
        "default_date_format": "yyyy-mm-dd hh:mm",
        "remove_timezone": True,
        "tmpdir": path.parent,
    }
    packed = io.BytesIO()
    try:
        with xlsxwriter.Workbook(packed, options) as book:
            sheet = book.add_worksheet()
            for row, cells in enumerate(itertools.chain([_headings(pieces)], _rows(pieces))):
                for column, cell in enumerate(cells):
                    _write_cell(sheet, row, column, cell)
    except xlsxwriter.exceptions.FileCreateError as error:
        cause: OSError = error.args[0]
        traceback.clear_frames(cause.__traceback__)  # or its open zip file complains at exit
        raise cause from None
    path.write_bytes(packed.getvalue())


def _write_cell(sheet: Any, row: int, column: int, cell: object) -> None:
    """Text is never a formula, a link or a number, whatever it looks like."""
    is_number = isinstance(cell, (int, float)) and abs(cell) < math.inf
    if is_number or cell is None or isinstance(cell, (datetime.date, datetime.time)):
        sheet.write(row, column, cell)
    else:
        sheet.write_string(row, column, str(cell))


def _json_records(pieces: Pieces) -> Iterator[str]:
    # pandas' own writer rounds floats.
    names = _headings(pieces)
    for row in _rows(pieces):
        yield json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False, default=str)


def _json_lines(pieces: Pieces, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(record + "\n" for record in _json_records(pieces))


def _json(pieces: Pieces, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for place, record in enumerate(_json_records(pieces)):
            file.write(f"{',' if place else ''}\n{record}")
        file.write("\n]\n")


def _parquet(pieces: Pieces, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    # A spreadsheet's column may mix numbers, dates and text, which Parquet cannot.
    kinds: dict[str, set[type]] = collections.defaultdict(set)
    for piece in pieces:
        for name in piece.select_dtypes("object", exclude="str"):
            kinds[name].update(piece[name].dropna().map(type))
    mixed = {name: "str" for name, its in kinds.items() if len(its) > 1 and its != {int, float}}

    def converted(piece: pd.DataFrame, schema: pa.Schema | None = None) -> pa.Table:
        return pa.Table.from_pandas(piece.astype(mixed), schema, preserve_index=False)

    schemas = [converted(piece).schema for piece in pieces]
    with pq.ParquetWriter(path, pa.unify_schemas(schemas, promote_options="permissive")) as file:
        for piece in pieces:
            file.write_table(converted(piece, file.schema))


_WRITERS: dict[str, Callable[[Pieces, Path], None]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".xlsx": _excel,
    ".json": _json,
    ".jsonl": _json_lines,
    ".parquet": _parquet,
}
