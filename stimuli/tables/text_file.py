"""How a file's bytes become text."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import webencodings

from stimuli.errors import InputError
from stimuli.tables.grid import MAX_BYTES, check_size

_BLOCK_CHARACTERS = 1 << 20
_LONGEST_MARK = 3


class TextFile:
    """UTF-8, or what a byte-order mark says. A guess could change a word unnoticed.

    It is checked whole when it is opened. Each pass over its lines reads it anew.
    """

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self._is_packed = path, path.suffix.lower() == ".gz"
        codec = _codec(encoding or "utf-8")
        try:
            with self._open("rb") as file:
                marked = webencodings.decode(file.read(_LONGEST_MARK), codec)[1]
                if self._is_packed:  # as far as it goes, keeping nothing
                    check_size(path, file.seek(MAX_BYTES + 1))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path}: this is not a gzip file, or is damaged ({error})") from None
        self._encoding = marked.codec_info.name
        self._check()

    def __iter__(self) -> Iterator[str]:
        with self._text() as file:
            # Files that were joined end to end each bring a byte-order mark.
            yield from (line.removeprefix("\ufeff") for line in file)

    def read(self) -> str:
        return "".join(self)

    def _open(self, mode: str, **options: str) -> IO[Any]:
        opener: Any = gzip.open if self._is_packed else open
        return opener(self.path, mode, **options)

    def _text(self, errors: str = "strict") -> IO[str]:
        return self._open("rt", encoding=self._encoding, errors=errors, newline="")

    def _check(self) -> None:
        try:
            with self._text() as file:
                blocks = iter(lambda: file.read(_BLOCK_CHARACTERS), "")
                n_nulls = sum(block.count("\0") for block in blocks)
        except UnicodeDecodeError:
            with self._text("replace") as file:
                row = next(row for row, line in enumerate(file, 1) if "\ufffd" in line)
            raise InputError(
                f"{self.path}, row {row}: the text is not {self._encoding}. Save the file as "
                "UTF-8, or name its encoding: Excel on Western Windows writes "
                "--encoding windows-1252."
            ) from None
        if n_nulls:
            raise InputError(f"{self.path}: this is not text, or its encoding is --encoding utf-16")


def _codec(name: str) -> webencodings.Encoding:
    """By its name on the web, or in Python."""
    known = webencodings.lookup(name)
    in_python = known.codec_info.name if known else name
    try:
        "".encode(in_python)  # refuses Python's codecs that are not for text, such as hex
    except (LookupError, UnicodeError):
        raise InputError(f"{name!r} is not a known encoding. Try windows-1252.") from None
    return webencodings.Encoding(name, codecs.lookup(in_python))
