"""What the engines for transformers models share."""

import abc
import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from probing.models.abilities import Chat, Facts, Piece, Rule, Score, Unfit, WholeWords
from probing.models.transformer.chat import thinks_first
from probing.models.transformer.cloze_tokens import ClozeTokenizer, Encoded
from probing.models.transformer.language_model import LanguageModel
from probing.models.transformer.precision import full_float32
from stimuli import Cloze
from stimuli.errors import ClozeError


class TransformerEngine(WholeWords, Chat):
    def __init__(self, model: LanguageModel) -> None:
        self.model = model
        self.tokenizer = ClozeTokenizer(model)

    @abc.abstractmethod
    def token_logprobs(
        self, clozes: Sequence[Cloze], encoded: list[Encoded], rule: Rule
    ) -> Iterator[dict[int, np.ndarray]]:
        """The log-probabilities of targets' tokens, by position, a batch's worth at a time."""

    def encode(self, clozes: Sequence[Cloze], rule: Rule) -> list[Encoded]:
        return self.tokenizer.encode(clozes, rule)

    def _in_float32(
        self, clozes: Sequence[Cloze], encoded: list[Encoded], rule: Rule
    ) -> Iterator[dict[int, np.ndarray]]:
        with full_float32(self.model.network.device):
            yield from self.token_logprobs(clozes, encoded, rule)

    def facts(self) -> Facts:
        model, family = self.model, self.model.config.model_type
        if model.is_masked:
            return Facts("masked", model.n_parameters, family, masks=True)
        start = "".join(model.tokenizer.convert_ids_to_tokens(self.tokenizer.opening))
        return Facts("causal", model.n_parameters, family, chats=self._chats, start_token=start)

    @property
    def _chats(self) -> bool:
        tokenizer = self.model.tokenizer
        return bool(tokenizer.chat_template and tokenizer.is_fast) and not self.model.is_masked

    def for_chat(self) -> Self:
        if not self._chats:
            raise Unfit(f"{self.model.name} has no chat template. Use an instruction-tuned model.")
        with contextlib.suppress(ClozeError):  # its tokenizer cannot spell the mark
            [scored] = self.score([Cloze("What is two plus two?", "<think>")], Rule(chat=True))
            if scored[0].logprob > math.log(0.5):
                raise thinks_first(self.model.name)
        return self

    def spell(self, words: Sequence[str]) -> list[Score]:
        return self.tokenizer.spell(words)

    def score(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, Score]]:
        encoded = self.encode(clozes, rule)
        return (
            {
                at: Score(float(found.sum()), len(found), encoded[at].n_unknown)
                for at, found in part.items()
            }
            for part in self._in_float32(clozes, encoded, rule)
        )

    def pieces(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, list[Piece]]]:
        encoded = self.encode(clozes, rule)
        for part in self._in_float32(clozes, encoded, rule):
            logprobs = (found.tolist() for found in part.values())
            pieces = self.tokenizer.pieces([clozes[at] for at in part], rule, logprobs)
            yield dict(zip(part, pieces, strict=True))
