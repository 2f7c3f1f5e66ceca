"""What the engines for transformers models share."""

import abc
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from probing.scoring.encoding import Encoded, Encoder
from probing.scoring.engine import Facts, Piece, Rule, Score
from probing.scoring.loading import LanguageModel
from stimuli import Cloze

_SPELLED_AT_ONCE = 32


class TransformerEngine(abc.ABC):
    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        self.encoder = Encoder(model)

    @abc.abstractmethod
    def token_logprobs(
        self, clozes: Sequence[Cloze], encoded: list[Encoded], rule: Rule
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Each cloze's position, and the log-probabilities of its target's tokens."""

    def facts(self) -> Facts:
        return self.model.facts

    def spell(self, words: Sequence[str]) -> list[Score]:
        return self.encoder.spell(words)

    def score(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[tuple[int, Score]]:
        encoded = self.encoder.encode(clozes, rule)
        return (
            (position, Score(float(logprobs.sum()), len(logprobs), encoded[position].n_unknown))
            for position, logprobs in self.token_logprobs(clozes, encoded, rule)
        )

    def pieces(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[tuple[int, list[Piece]]]:
        encoded = self.encoder.encode(clozes, rule)
        scored = self.token_logprobs(clozes, encoded, rule)
        while some := {
            at: found.tolist() for at, found in itertools.islice(scored, _SPELLED_AT_ONCE)
        }:
            pieces = self.encoder.pieces([clozes[at] for at in some], rule, some.values())
            yield from zip(some, pieces, strict=True)
