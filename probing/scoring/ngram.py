"""A KenLM model as an engine."""

import re
from collections.abc import Iterator, Sequence

from baselines.ngram.model import NgramModel
from baselines.ngram.words import words_of
from probing.scoring.checkpoint import Checkpoint
from probing.scoring.engine import Facts, Piece, Rule, Score
from stimuli import Cloze
from stimuli.errors import ClozeError


class NgramEngine:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._model = NgramModel(checkpoint.location)
        checkpoint.check_unchanged()

    def facts(self) -> Facts:
        return Facts("ngram", 0, "n-gram", self._model.order)

    def spell(self, words: Sequence[str]) -> list[Score]:
        return [
            Score(0.0, len(found), self._model.n_unknown(found)) for found in map(words_of, words)
        ]

    def score(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[tuple[int, Score]]:
        for position, (context, target) in enumerate(_words(clozes, rule)):
            logprob = sum(self._model.logprobs(context, target))
            yield position, Score(logprob, len(target), self._model.n_unknown(context + target))

    def pieces(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[tuple[int, list[Piece]]]:
        for position, (context, target) in enumerate(_words(clozes, rule)):
            passage = clozes[position].joined(rule.separator)
            written = re.compile(r"\S+").finditer(passage.text, passage.start)
            spans = [match.span() for match in written for _ in words_of(match[0])]
            scored = zip(target, spans, self._model.logprobs(context, target), strict=True)
            yield (
                position,
                [
                    Piece(word, *span, logprob, bool(self._model.n_unknown([word])))
                    for word, span, logprob in scored
                ],
            )


def _words(clozes: Sequence[Cloze], rule: Rule) -> Iterator[tuple[list[str], list[str]]]:
    for position, cloze in enumerate(clozes):
        context, target = words_of(cloze.context), words_of(cloze.target)
        if not target:
            raise ClozeError(position, f"the target {cloze.target!r} has no word for an n-gram")
        if (
            rule.separator != " "
            and words_of(cloze.joined(rule.separator).text) != context + target
        ):
            raise ClozeError(
                position, "a word lies across the target's edge: an n-gram needs spaces"
            )
        yield context, target
