"""Clozes as token ids, with the target's place among them."""

import bisect
import functools
import itertools
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from probing.models.abilities import Piece, Rule, Score
from probing.models.transformer.chat import as_conversation
from probing.models.transformer.families import window_of
from probing.models.transformer.language_model import LanguageModel
from probing.models.transformer.start_token import start_tokens
from probing.models.transformer.tokens import PlainTokenizer, Tokens
from stimuli import Cloze, InputError
from stimuli.cloze import Passage
from stimuli.errors import ClozeError
from stimuli.spacing import has_unspaced_script

_TEXTS_AT_ONCE = 1024


class Encoded(NamedTuple):
    """The target is `ids[start:stop]`. Arrays keep a large job small in memory."""

    ids: array
    start: int
    stop: int
    joins: bytes  # for each token of the target, whether it continues the one before in a word
    n_unknown: int
    spaces: tuple[int, ...] = ()  # the places at which to ask how likely a space is, too


class ClozeTokenizer:
    def __init__(self, model: LanguageModel) -> None:
        self._model, tokenizer = model, model.tokenizer
        self._tokenize = PlainTokenizer(tokenizer)
        self._masked = model.is_masked
        self._unknown = tokenizer.unk_token_id
        self.opening, self.closing = self._tokenize.opening, self._tokenize.closing
        if not self._masked:
            self.opening = start_tokens(tokenizer, self.opening, model.options.start_token)
            self.closing = []

    def encode(self, clozes: Sequence[Cloze], rule: Rule) -> list[Encoded]:
        """Raises for the first cloze that cannot be scored."""
        window = window_of(self._model.network)
        n_embedded = self._model.network.get_input_embeddings().weight.shape[0]
        encoded: list[Encoded] = []
        for position, (passage, tokens) in enumerate(self._tokenized(clozes, rule)):
            try:
                self._check_text(clozes[position], tokens, rule)
                encoded.append(self._encode(passage, tokens, [] if rule.chat else self.opening))
                _check_fits(encoded[-1].ids, window, n_embedded)
            except InputError as error:
                raise ClozeError(position, f"{error}, in {_shown(passage)}") from None
        return encoded

    def spell(self, words: Sequence[str]) -> list[Score]:
        spelled = []
        for passage, tokens in self._tokenized([Cloze("a", word) for word in words], Rule()):
            ids = tokens.ids[slice(*_target_span(passage, tokens))]
            spelled.append(Score(0.0, len(ids), ids.count(self._unknown)))
        return spelled

    def pieces(
        self, clozes: Sequence[Cloze], rule: Rule, logprobs: Iterable[list[float]]
    ) -> Iterator[list[Piece]]:
        tokenizer = self._model.tokenizer
        for (passage, tokens), scores in zip(self._tokenized(clozes, rule), logprobs, strict=True):
            target = slice(*_target_span(passage, tokens))
            ids, spans = tokens.ids[target], tokens.offsets[target]
            found = zip(tokenizer.convert_ids_to_tokens(ids), spans, scores, ids, strict=True)
            yield [
                Piece(name, *span, score, one == self._unknown) for name, span, score, one in found
            ]

    def _tokenized(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[tuple[Passage, Tokens]]:
        tokenizer = self._model.tokenizer
        for first in range(0, len(clozes), _TEXTS_AT_ONCE):
            some = clozes[first : first + _TEXTS_AT_ONCE]
            if rule.chat:
                passages = [as_conversation(tokenizer, cloze) for cloze in some]
                yield from zip(passages, self._tokenize.with_special_tokens(passages), strict=True)
            else:
                passages = [
                    cloze.joined(rule.separator, with_suffix=self._masked) for cloze in some
                ]
                yield from zip(passages, self._tokenize(passages), strict=True)

    def _check_text(self, cloze: Cloze, tokens: Tokens, rule: Rule) -> None:
        if rule.chat:
            spelled = any(name in cloze.context + cloze.target for name in self._special_names)
        else:
            spelled = not self._tokenize.special.isdisjoint(tokens.ids)
        if spelled:
            raise InputError("the text spells a special token, which cannot be kept as text here")

    @functools.cached_property
    def _special_names(self) -> list[str]:
        added = self._model.tokenizer.added_tokens_decoder.values()
        return [token.content for token in added if token.special]

    def _encode(self, passage: Passage, tokens: Tokens, opening: list[int]) -> Encoded:
        start, stop = _target_span(passage, tokens)
        if start == stop:
            raise InputError("the tokenizer makes no token of the target")
        spans = tokens.offsets[start:stop]
        if spans[0][0] < passage.start or spans[-1][1] > passage.end:
            left, right = spans[0] if spans[0][0] < passage.start else spans[-1]
            raise InputError(
                f"the token {passage.text[left:right]!r} lies across the target's edge"
            )
        shift = len(opening)
        if start + shift == 0 and not self._masked:
            raise InputError("the model has no start token, so the context cannot be empty")
        joins = _joins(passage.text, spans, tokens.word_ids[start:stop]) if self._masked else b""
        ids = array("i", opening + tokens.ids + self.closing)
        return Encoded(ids, start + shift, stop + shift, joins, tokens.ids.count(self._unknown))


def _joins(text: str, spans: list[tuple[int, int]], word_ids: list[int | None]) -> bytes:
    """In a script without spaces a tokenizer's word is a whole clause, so tokens stand alone."""
    words = [
        object() if has_unspaced_script(text[start:end]) else word
        for (start, end), word in zip(spans, word_ids, strict=True)
    ]
    return bytes([before == word for before, word in itertools.pairwise([-1, *words])])


def _target_span(passage: Passage, tokens: Tokens) -> tuple[int, int]:
    """The tokens that touch the target. One with an empty span goes with the text after it."""
    start = bisect.bisect_right(
        tokens.offsets, passage.start, key=lambda span: max(span[1], span[0] + 1)
    )
    return start, bisect.bisect_left(
        tokens.offsets, passage.end, lo=start, key=lambda span: span[0]
    )


def _check_fits(ids: array, window: int | None, n_embedded: int) -> None:
    if window and len(ids) > window:
        raise InputError(f"there are {len(ids):,} tokens, and the model takes {window:,}")
    if max(ids) >= n_embedded:
        raise InputError(f"the tokenizer's token {max(ids)} is not one that the model has")


def _shown(passage: Passage) -> str:
    shown = passage.marked()
    return repr(shown if len(shown) < 120 else f"{shown[:50]} … {shown[-50:]}")
