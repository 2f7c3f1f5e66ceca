"""A KenLM model as an engine."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from baselines.ngram.model import NgramModel, Scored
from baselines.ngram.words import words_of
from probing.models.abilities import Facts, Piece, Rule, Score, WholeWords
from probing.models.cache import kenlm_folder
from probing.models.checkpoint import Checkpoint, find_checkpoint
from probing.models.model import Model, ModelOptions, Offer
from probing.settings import Settings
from stimuli import Cloze
from stimuli.cloze import Passage
from stimuli.errors import ClozeError

_SENTENCES_AT_ONCE = 50_000


def open_ngram(name: str, options: ModelOptions) -> Model | None:
    if not Path(name).expanduser().is_file():
        return None
    checkpoint = find_checkpoint(name, options.revision, options.cache)
    offer = Offer(lambda: NgramEngine(checkpoint), Settings(revision=checkpoint.identity))
    return Model(name, {WholeWords: offer})


class NgramEngine(WholeWords):
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self._model = NgramModel(Path(checkpoint.location), kenlm_folder())

    def facts(self) -> Facts:
        return Facts("ngram", 0, "n-gram", order=self._model.order)

    def spell(self, words: Sequence[str]) -> list[Score]:
        split = list(map(words_of, words))
        scored = zip(split, self._scored(split), strict=True)
        return [Score(0.0, len(found), sentence.n_unknown()) for found, sentence in scored]

    def score(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, Score]]:
        for part in self._with_targets(clozes, rule):
            yield {
                position: Score(sum(scored.logprobs(len(target))), len(target), scored.n_unknown())
                for position, target, scored in part
            }

    def pieces(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, list[Piece]]]:
        for part in self._with_targets(clozes, rule):
            yield {
                position: _pieces(clozes[position].joined(rule.separator), target, scored)
                for position, target, scored in part
            }

    def _with_targets(
        self, clozes: Sequence[Cloze], rule: Rule
    ) -> Iterator[Iterable[tuple[int, list[str], Scored]]]:
        for first in range(0, len(clozes), _SENTENCES_AT_ONCE):
            positions = range(len(clozes))[first : first + _SENTENCES_AT_ONCE]
            words = [_words(position, clozes[position], rule) for position in positions]
            scored = self._scored(context + target for context, target in words)
            yield zip(positions, (target for _, target in words), scored, strict=True)

    def _scored(self, sentences: Iterable[list[str]]) -> list[Scored]:
        scored = self._model.score(sentences)
        self._checkpoint.check_unchanged()
        return scored


def _pieces(passage: Passage, target: list[str], scored: Scored) -> list[Piece]:
    written = re.compile(r"\S+").finditer(passage.text, passage.start)
    spans = [match.span() for match in written for _ in words_of(match[0])]
    words = zip(
        target, spans, scored.logprobs(len(target)), scored.unknown(len(target)), strict=True
    )
    return [Piece(word, *span, logprob, unknown) for word, span, logprob, unknown in words]


def _words(position: int, cloze: Cloze, rule: Rule) -> tuple[list[str], list[str]]:
    context, target = words_of(cloze.context), words_of(cloze.target)
    if not target:
        raise ClozeError(position, f"the target {cloze.target!r} has no word for an n-gram")
    text, start, _ = cloze.joined(rule.separator, with_suffix=False)
    if text[start : start + 2] != " " + cloze.target[0] and words_of(text) != context + target:
        raise ClozeError(
            position, 'a word lies across the target\'s edge. To part it, add --separator " ".'
        )
    return context, target
