"""A text's vector without each of its sentences in turn."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from probing.models.transformer.encoder import TransformerEncoder
from stimuli.cloze import Passage

_SENTENCES_AT_ONCE = 128


class Omissions(NamedTuple):
    whole: np.ndarray
    without: np.ndarray  # a row a sentence, which is NaN if nothing is left without it
    is_read: np.ndarray  # for each sentence, unless it lies past a cut


def omissions(encoder: TransformerEncoder, sentences: Sequence[str]) -> Omissions:
    """Only the windows that hold a sentence are read again, so time grows as the text does."""
    text = "".join(sentences)
    [(tokens, offsets, _)] = encoder.text([Passage(text, 0, len(text))])
    ids, stretches = np.array(tokens, int), encoder.stretches(len(tokens))
    ends = np.cumsum(list(map(len, sentences)))
    owners = ends.searchsorted([end for _, end in offsets])  # each token's sentence
    windows = [encoder.framed(ids[stretch]) for stretch in stretches]
    before = _sums(encoder, windows)
    total = before.sum(axis=0)

    def shortened() -> Iterator[tuple[int, int, np.ndarray]]:
        for place, stretch in enumerate(stretches):
            for sentence in np.unique(owners[stretch]):
                yield sentence, place, ids[stretch][owners[stretch] != sentence]

    sums, is_read = np.tile(total, (len(sentences), 1)), np.zeros(len(sentences), bool)
    todo = shortened()
    while some := list(itertools.islice(todo, _SENTENCES_AT_ONCE)):
        after = _sums(encoder, [encoder.framed(rest) for *_, rest in some])
        for (sentence, place, rest), new in zip(some, after, strict=True):
            sums[sentence] += new * bool(len(rest)) - before[place]
            is_read[sentence] = True
    n_tokens = sums[:, -1:]
    without = sums[:, :-1] / np.where(n_tokens > 0, n_tokens, np.nan)
    return Omissions(total[:-1] / total[-1], without, is_read)


def _sums(encoder: TransformerEncoder, windows: list[np.ndarray]) -> np.ndarray:
    """For each window, the sum of its tokens' vectors, and then their number."""
    lengths = np.array([[len(ids)] for ids in windows], float)
    return np.hstack([encoder.embed_windows(windows) * lengths, lengths])
