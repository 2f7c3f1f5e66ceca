"""Tables out, in the formats that the reader takes."""

import csv
import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from stimuli.drafts import drafted
from stimuli.errors import InputError
from stimuli.tables.cells import escape_formula, heading_key, is_blank

_EXCEL_ROWS, _EXCEL_CELL_CHARACTERS = 1_048_575, 32_767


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
    if any(path.resolve() == Path(source).expanduser().resolve() for source in inputs if source):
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

    if len(table) > _EXCEL_ROWS:
        raise InputError(f"Excel holds at most {_EXCEL_ROWS:,} rows. Write .csv or .parquet.")
    options = {
        "constant_memory": True,
        "default_date_format": "yyyy-mm-dd hh:mm",
        "remove_timezone": True,
    }
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        for kind in (str, list, dict):
            sheet.add_write_handler(kind, _write_text)
        sheet.write_row(0, 0, list(table.columns))
        for place, row in enumerate(_rows(table), 1):
            sheet.write_row(place, 0, row)


def _write_text(sheet: Any, row: int, column: int, cell: object, *_style: object) -> int:
    """Never a formula, a link or a number, whatever it looks like."""
    if len(text := str(cell)) > _EXCEL_CELL_CHARACTERS:
        raise InputError(f"row {row}: a cell is too long for Excel. Write .csv or .parquet.")
    return int(sheet.write_string(row, column, text))


def _json_lines(table: pd.DataFrame, path: Path) -> None:
    # pandas' own writer rounds floats.
    names = list(table.columns)
    with path.open("w", encoding="utf-8") as file:
        for row in _rows(table):
            record = dict(zip(names, row, strict=True))
            file.write(json.dumps(record, ensure_ascii=False, default=str) + "\n")


def _parquet(table: pd.DataFrame, path: Path) -> None:
    # A spreadsheet's column may mix numbers and text, which Parquet cannot.
    mixed = [
        name
        for name in table.select_dtypes("object", exclude="str")
        if {str} < set(table[name].dropna().map(type))
    ]
    table.astype(dict.fromkeys(mixed, "str")).to_parquet(path, index=False)


_WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".xlsx": _excel,
    ".jsonl": _json_lines,
    ".parquet": _parquet,
}
