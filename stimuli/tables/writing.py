"""Tables out, in the formats that the reader takes."""

import csv
import datetime
import io
import itertools
import json
import math
import os
import traceback
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from stimuli.drafts import drafted
from stimuli.errors import InputError
from stimuli.tables.cells import escape_formula, heading_key, is_blank

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CELL_CHARACTERS = 1_048_575, 16_384, 32_767


def with_columns(table: pd.DataFrame, new: Mapping[str, object]) -> pd.DataFrame:
    """Add columns. A user's column of the same name is kept, as `input_<name>`."""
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
    path = check_writable(path)
    with drafted(path) as draft:
        _WRITERS[path.suffix.lower()](table, draft)


def _delimited(table: pd.DataFrame, path: Path) -> None:
    safe = table.copy(deep=False)
    for name in table.select_dtypes(["object", "str"]):
        safe[name] = table[name].map(escape_formula)
    safe = safe.rename(columns=escape_formula)
    # Excel reads UTF-8 only after a byte-order mark, which plain ASCII can do without.
    delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
    content = safe.to_csv(sep=delimiter, index=False)
    if delimiter == "\t" and content.count("\n") > len(safe) + 1:
        # A quoted header tells the reader that a cell of several lines is not several rows.
        content = safe.to_csv(sep=delimiter, index=False, quoting=csv.QUOTE_NONNUMERIC)
    path.write_bytes(content.encode("utf-8" if content.isascii() else "utf-8-sig"))


def _rows(table: pd.DataFrame) -> Iterator[list[object]]:
    for row in table.itertuples(index=False, name=None):
        yield [None if is_blank(cell) and not isinstance(cell, str) else cell for cell in row]


def _excel(table: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    if len(table) > _EXCEL_ROWS or table.shape[1] > _EXCEL_COLUMNS:
        limit = f"{_EXCEL_ROWS:,} rows and {_EXCEL_COLUMNS:,} columns"
        raise InputError(f"Excel holds at most {limit}. Write .csv or .parquet.")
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
            for row, cells in enumerate(itertools.chain([list(table.columns)], _rows(table))):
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
    elif len(text := str(cell)) > _EXCEL_CELL_CHARACTERS:
        raise InputError(f"row {row}: a cell is too long for Excel. Write .csv or .parquet.")
    else:
        sheet.write_string(row, column, text)


def _json_records(table: pd.DataFrame) -> Iterator[str]:
    # pandas' own writer rounds floats.
    names = list(table.columns)
    for row in _rows(table):
        yield json.dumps(dict(zip(names, row, strict=True)), ensure_ascii=False, default=str)


def _json_lines(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(record + "\n" for record in _json_records(table))


def _json(table: pd.DataFrame, path: Path) -> None:
    path.write_text("[\n" + ",\n".join(_json_records(table)) + "\n]\n", encoding="utf-8")


def _parquet(table: pd.DataFrame, path: Path) -> None:
    # A spreadsheet's column may mix numbers, dates and text, which Parquet cannot.
    mixed = [
        name
        for name in table.select_dtypes("object", exclude="str")
        if len(kinds := set(table[name].dropna().map(type))) > 1 and kinds != {int, float}
    ]
    table.astype(dict.fromkeys(mixed, "str")).to_parquet(path, index=False)


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".xlsx": _excel,
    ".json": _json,
    ".jsonl": _json_lines,
    ".parquet": _parquet,
}
