"""Which reader takes a file."""

import itertools
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from stimuli.errors import InputError
from stimuli.tables.delimited import delimited_grids
from stimuli.tables.grid import Grid, check_size
from stimuli.tables.parquet import parquet_grids
from stimuli.tables.records import json_grids, json_lines_grids
from stimuli.tables.text_file import TextFile
from stimuli.tables.workbooks import workbook_grids

_TEXT_READERS: dict[str, Callable[[TextFile], list[Grid]]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], delimited_grids),
    ".json": json_grids,
    ".jsonl": json_lines_grids,
}
_BINARY_READERS: dict[str, Callable[[Path], list[Grid]]] = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], workbook_grids),
    ".parquet": parquet_grids,
}


def grids_of(path: Path, encoding: str | None) -> list[Grid]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file")
    check_size(path, path.stat().st_size)
    if binary_reader := _BINARY_READERS.get(path.suffix.lower()):
        return binary_reader(path)
    if text_reader := _TEXT_READERS.get(Path(path.name.lower().removesuffix(".gz")).suffix):
        return text_reader(TextFile(path, encoding))
    raise InputError(f"{path}: save it as one of {', '.join([*_TEXT_READERS, *_BINARY_READERS])}")


def frame_grid(frame: pd.DataFrame) -> Grid:
    rows = itertools.chain([list(frame.columns)], frame.itertuples(index=False, name=None))
    return Grid(enumerate(rows))
