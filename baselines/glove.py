"""Word vectors, from a file in GloVe's text format."""

import collections
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baselines.ngram.corpus import opened_text
from baselines.ngram.words import words_of
from stimuli import InputError

_WORDS = 20_000


class Glove(NamedTuple):
    ids: dict[str, int]
    vectors: np.ndarray

    @property
    def checksum(self) -> str:
        return hashlib.sha256(" ".join(self.ids).encode() + self.vectors.tobytes()).hexdigest()


def read_glove(name: str | os.PathLike[str], texts: Iterable[str]) -> Glove:
    """The vectors of the commonest words in `texts`."""
    counts = collections.Counter(word for text in texts for word in words_of(text))
    wanted = {word for word, _ in counts.most_common(_WORDS)}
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
    if not found:
        raise InputError(f"{name} has a vector for no word of the training texts")
    return Glove({word: place for place, word in enumerate(found)}, np.array(list(found.values())))
