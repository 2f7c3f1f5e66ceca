"""Which reader takes a file, and how its bytes become text."""

import codecs
import gzip
import itertools
import zlib
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import webencodings

from stimuli.errors import InputError
from stimuli.tables.delimited import delimited_grids
from stimuli.tables.grid import MAX_BYTES, Grid, check_size
from stimuli.tables.parquet import parquet_grids
from stimuli.tables.records import json_grids, json_lines_grids
from stimuli.tables.workbooks import workbook_grids

_TEXT_READERS: dict[str, Callable[[Path, str], list[Grid]]] = {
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
        return text_reader(path, read_text(path, encoding))
    raise InputError(f"{path}: save it as one of {', '.join([*_TEXT_READERS, *_BINARY_READERS])}")


def frame_grid(frame: pd.DataFrame) -> Grid:
    rows = itertools.chain([list(frame.columns)], frame.itertuples(index=False, name=None))
    return Grid(enumerate(rows))


def read_text(path: Path, encoding: str | None = None) -> str:
    """UTF-8, or what a byte-order mark says. A guess could change a word unnoticed."""
    codec = _codec(encoding or "utf-8")
    try:
        text, _ = webencodings.decode(_content(path), codec, errors="strict")
    except UnicodeDecodeError as error:
        row = len(error.object[: error.start + 1].splitlines())
        raise InputError(
            f"{path}, row {row}: the text is not {error.encoding}. Save the file as UTF-8, or name "
            "its encoding: Excel on Western Windows writes --encoding windows-1252."
        ) from None
    if "\0" in text:
        raise InputError(f"{path}: this is not text, or its encoding is --encoding utf-16")
    return str(text)


def _codec(name: str) -> webencodings.Encoding:
    """By its name on the web, or in Python."""
    if known := webencodings.lookup(name):
        return known
    try:
        "".encode(name)  # refuses Python's codecs that are not for text, such as hex
    except (LookupError, UnicodeError):
        raise InputError(f"{name!r} is not a known encoding. Try windows-1252.") from None
    return webencodings.Encoding(name, codecs.lookup(name))


def _content(path: Path) -> bytes:
    if path.suffix.lower() != ".gz":
        return path.read_bytes()
    try:
        with gzip.open(path) as file:
            check_size(path, file.seek(MAX_BYTES + 1))  # as far as it goes, keeping nothing
            file.seek(0)
            return file.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: this is not a gzip file, or is damaged ({error})") from None
