"""Word vectors, from a file in GloVe's text format."""

import collections
import hashlib
import os
import re
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baselines.ngram.corpus import opened_text
from baselines.ngram.words import words_of
from stimuli import InputError

_WORDS, _OPENING_CHARACTERS = 20_000, 200_000
_VECTOR_LINE = re.compile(r"[^ \t]+([ \t]+[-+]?[\d.]+(e[-+]?\d+)?){2,}\s*")


class Glove(NamedTuple):
    ids: dict[str, int]
    vectors: np.ndarray

    @property
    def checksum(self) -> str:
        return hashlib.sha256(" ".join(self.ids).encode() + self.vectors.tobytes()).hexdigest()


def read_glove(name: str | os.PathLike[str], texts: Iterable[str]) -> Glove:
    """The vectors of the commonest words in `texts`."""
    counts = collections.Counter(word for text in texts for word in words_of(text))
    glove = read_vectors(name, {word for word, _ in counts.most_common(_WORDS)})
    if not glove.ids:
        raise InputError(f"{name} has a vector for no word of the training texts")
    return glove


def is_vector_file(path: Path) -> bool:
    """Whether its second line is a word and numbers. The first may be a header."""
    if not path.is_file():
        return False
    with opened_text(path, "latin-1") as file:
        lines = file.read(_OPENING_CHARACTERS).split("\n")
    return len(lines) > 1 and bool(_VECTOR_LINE.fullmatch(lines[1]))


def read_vectors(name: str | os.PathLike[str], wanted: Container[str]) -> Glove:
    found: dict[str, np.ndarray] = {}
    width = 0
    with opened_text(Path(name).expanduser(), None) as file:
        for row, line in enumerate(file, 1):
            fields = line.split()
            if not fields or (not width and len(fields) == 2):  # word2vec's header has two numbers
                continue
            width = width or len(fields) - 1
            if fields[0] not in wanted or len(fields) > width + 1:  # a few "words" hold spaces
                continue
            try:
                found[fields[0]] = np.array(fields[1:], np.float32).reshape(width)
            except ValueError:
                raise InputError(
                    f"{name}, row {row}: this is not a word and {width} numbers"
                ) from None
    vectors = np.array(list(found.values())).reshape(-1, width)
    return Glove({word: place for place, word in enumerate(found)}, vectors)
