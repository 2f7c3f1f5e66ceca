"""A corpus as a stream of blocks of text, whatever its size and format."""

import bz2
import contextlib
import gzip
import json
import lzma
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from stimuli import InputError

_BLOCK_CHARACTERS, _BLOCK_DOCUMENTS = 1 << 18, 256
_OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_NOT_CORPORA = {".7z", ".arrow", ".csv", ".docx", ".pdf", ".tar", ".xlsx", ".xml", ".zip", ".zst"}


def corpus_files(names: Sequence[str]) -> list[Path]:
    """A folder stands for the files under it, hidden ones apart."""
    files = []
    for path in (Path(name).expanduser() for name in names):
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder")
        inside = (file.relative_to(path) for file in sorted(path.rglob("*")) if file.is_file())
        visible = [path / file for file in inside if not any(part[0] == "." for part in file.parts)]
        files += visible if path.is_dir() else [path]
    for file in files:
        if _format(file) in _NOT_CORPORA:
            raise InputError(f"{file}: a corpus is plain text, .jsonl or .parquet")
    return files


def _format(path: Path) -> str:
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def blocks_of(path: Path, column: str, encoding: str | None) -> Iterator[str]:
    if _format(path) == ".parquet":
        yield from _parquet(path, column)
        return
    with opened_text(path, encoding) as file:
        if _format(path) in (".jsonl", ".json"):
            yield from _json_lines(path, file, column)
        else:
            while block := file.read(_BLOCK_CHARACTERS):
                yield block + file.readline(_BLOCK_CHARACTERS)


@contextlib.contextmanager
def opened_text(path: Path, encoding: str | None) -> Iterator[IO[str]]:
    opener: Any = _OPENERS.get(path.suffix.lower(), open)
    try:
        with opener(path, "rt", encoding=encoding or "utf-8-sig") as file:
            yield file
    except UnicodeError as error:
        raise InputError(f"{path}: {error}. Name its encoding with --encoding.") from None
    except (OSError, EOFError, LookupError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}") from None


def _json_lines(path: Path, file: IO[str], column: str) -> Iterator[str]:
    for row, line in enumerate(file, 1):
        try:
            yield "" if line.isspace() else (json.loads(line)[column] or "") + "\n"
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{path}, row {row}: this is not a JSON object with text under {column!r}. "
                "--column names another key."
            ) from None


def _parquet(path: Path, column: str) -> Iterator[str]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path)
        if column not in file.schema_arrow.names:
            raise InputError(
                f"{path} has no column {column!r}. --column takes one of {file.schema_arrow.names}."
            )
        for batch in file.iter_batches(_BLOCK_DOCUMENTS, columns=[column]):
            yield "\n".join(batch[column].drop_null().cast(pa.large_string()).to_pylist())
    except pa.ArrowException as error:
        raise InputError(f"{path} cannot be read: {error}") from None
