"""Word probabilities from an ARPA or binary KenLM file, through KenLM's `query`.

Its Python module does not compile on Python 3.13 and later.
"""

import math
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from baselines.ngram.corpus import opened_text
from baselines.ngram.programs import find_program
from stimuli import InputError

_BINARY_MARK, _ORDER_AT_BYTE = b"mmap lm http://kheafield.com/code format version 5", 88
_HEADER_CHARACTERS = 65_536
_NATS = math.log(10)


class Scored(NamedTuple):
    """`query` writes "word=number length log10P" for each word and </s>, and then the totals."""

    line: bytes

    def logprobs(self, count: int) -> list[float]:
        """Of the sentence's last words, in nats."""
        return [float(word.rpartition(b" ")[2]) * _NATS for word in self._last(count)]

    def unknown(self, count: int) -> list[bool]:
        return [b"=0 " in word for word in self._last(count)]

    def n_unknown(self) -> int:
        return int(self.line.rpartition(b" ")[2])

    def _last(self, count: int) -> list[bytes]:
        return self.line.rsplit(b"\t", count + 2)[-count - 2 : -2]


class NgramModel:
    def __init__(self, path: Path, programs: Path) -> None:
        self._path, self.order = path, _order(path)
        # Mapped lazily, so that it may be larger than memory.
        options = ["-l", "lazy", "-v", "word", "-v", "sentence"]
        self._command = [find_program("query", programs), *options, str(path.absolute())]

    def score(self, sentences: Iterable[Sequence[str]]) -> list[Scored]:
        """Each after <s>."""
        text = "".join(" ".join(words) + "\n" for words in sentences)
        query = subprocess.run(self._command, input=text.encode(), capture_output=True)
        if query.returncode:
            log = query.stderr.decode(errors="replace")
            cause = " ".join(re.split(r" threw .*", log)[-1].split())[:300]
            raise InputError(f"KenLM cannot read {self._path}: {cause}")
        return list(map(Scored, query.stdout.splitlines()))


def _order(path: Path) -> int:
    with path.open("rb") as file:
        header = file.read(_ORDER_AT_BYTE + 1)
    if header.startswith(_BINARY_MARK):
        return header[-1]
    with opened_text(path, "latin-1") as text:
        orders = re.findall(r"^ngram +(\d+)=", text.read(_HEADER_CHARACTERS), re.M)
    if not orders:
        raise InputError(f"{path} is not a KenLM model (for a transformers model, give its folder)")
    return int(orders[-1])
