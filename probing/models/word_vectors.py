"""A text file of word vectors, such as GloVe's. A phrase is the mean of its words."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from baselines.glove import Glove, is_vector_file, read_vectors
from baselines.ngram.words import words_of
from probing.models.abilities import Embeddings, Facts, Score
from probing.models.checkpoint import Checkpoint, find_checkpoint
from probing.models.model import Model, ModelOptions, Offer
from probing.settings import Settings


def open_word_vectors(name: str, options: ModelOptions) -> Model | None:
    if not is_vector_file(Path(name).expanduser()):
        return None
    checkpoint = find_checkpoint(name, options.revision, options.cache)
    offer = Offer(lambda: WordVectors(checkpoint), Settings(revision=checkpoint.identity))
    return Model(name, {Embeddings: offer})


class WordVectors(Embeddings):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._asked: set[str] = set()
        self._glove = Glove({}, np.empty((0, 1)))

    def facts(self) -> Facts:
        return Facts("word vectors")

    def spell(self, words: Sequence[str]) -> list[Score]:
        return [Score(0.0, len(rows), rows.count(None)) for rows in self._rows(words)]

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A phrase with an unknown word has none: "sea anemone" is not "sea"."""
        found, vectors = self._rows(texts), self._glove.vectors
        lacking = np.full(vectors.shape[1], np.nan)
        return np.array(
            [vectors[rows].mean(0) if rows and None not in rows else lacking for rows in found]
        )

    def _rows(self, texts: Sequence[str]) -> list[list]:
        """The file can be gigabytes, so only the words that are asked for are kept."""
        words = {word: word.split("-") for text in texts for word in words_of(text)}
        if not (wanted := set(words).union(*words.values())) <= self._asked:
            self._asked |= wanted
            self._glove = read_vectors(self._checkpoint.location, self._asked)
            self._checkpoint.check_unchanged()
        ids = self._glove.ids
        return [
            [
                ids.get(part)
                for word in words_of(text)
                for part in ([word] if word in ids else words[word])
            ]
            for text in texts
        ]
