"""What the engines for transformers models share."""

import abc
from collections.abc import Iterator, Sequence

import numpy as np

from probing.scoring.encoding import Encoded, Encoder
from probing.scoring.engine import Facts, Piece, Rule, Score
from probing.scoring.loading import LanguageModel
from probing.scoring.precision import full_float32
from stimuli import Cloze


class TransformerEngine(abc.ABC):
    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        self.encoder = Encoder(model)

    @abc.abstractmethod
    def token_logprobs(
        self, clozes: Sequence[Cloze], encoded: list[Encoded], rule: Rule
    ) -> Iterator[dict[int, np.ndarray]]:
        """The log-probabilities of targets' tokens, by position, a batch's worth at a time."""

    def _in_float32(
        self, clozes: Sequence[Cloze], encoded: list[Encoded], rule: Rule
    ) -> Iterator[dict[int, np.ndarray]]:
        with full_float32(self.model.network.device):
            yield from self.token_logprobs(clozes, encoded, rule)

    def facts(self) -> Facts:
        if self.model.kind == "masked":
            return self.model.facts
        names = self.model.tokenizer.convert_ids_to_tokens(self.encoder.opening)
        return self.model.facts._replace(start_token="".join(names))

    def spell(self, words: Sequence[str]) -> list[Score]:
        return self.encoder.spell(words)

    def score(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, Score]]:
        encoded = self.encoder.encode(clozes, rule)
        return (
            {
                at: Score(float(found.sum()), len(found), encoded[at].n_unknown)
                for at, found in part.items()
            }
            for part in self._in_float32(clozes, encoded, rule)
        )

    def pieces(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, list[Piece]]]:
        encoded = self.encoder.encode(clozes, rule)
        for part in self._in_float32(clozes, encoded, rule):
            logprobs = (found.tolist() for found in part.values())
            pieces = self.encoder.pieces([clozes[at] for at in part], rule, logprobs)
            yield dict(zip(part, pieces, strict=True))
