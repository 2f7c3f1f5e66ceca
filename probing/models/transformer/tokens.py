"""Text as tokens with character spans, from either kind of transformers tokenizer."""

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tokenizers import Tokenizer
from transformers import PreTrainedTokenizerBase

from stimuli.cloze import Passage


class Tokens(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]
    word_ids: list[int | None]


class PlainTokenizer:
    """Tokenises plain text. The special tokens that go around it are `opening` and `closing`."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._tokenizer = tokenizer
        self.special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        bare = tokenizer("a", add_special_tokens=False)["input_ids"]
        framed = tokenizer("a", return_special_tokens_mask=True)
        at = framed["special_tokens_mask"].index(0)
        self.opening: list[int] = framed["input_ids"][:at]
        self.closing: list[int] = framed["input_ids"][at + len(bare) :]
        self._backend = _backend(tokenizer) if tokenizer.is_fast else None

    def __call__(self, passages: Sequence[Passage]) -> Iterator[Tokens]:
        if self._backend is None:
            return map(self._by_prefixes, passages)
        self._backend.encode_special_tokens = True  # each call of the tokenizer resets it
        texts = [passage.text for passage in passages]
        encodings = self._backend.encode_batch(texts, add_special_tokens=False)
        return (Tokens(found.ids, found.offsets, found.word_ids) for found in encodings)

    def with_special_tokens(self, passages: Sequence[Passage]) -> Iterator[Tokens]:
        """For texts that a chat template wrote."""
        texts = [passage.text for passage in passages]
        found = self._tokenizer(
            texts, add_special_tokens=False, split_special_tokens=False, verbose=False
        )
        return (Tokens(one.ids, one.offsets, one.word_ids) for one in found.encodings)

    def _by_prefixes(self, passage: Passage) -> Tokens:
        """For a tokenizer without offsets: a word ends where the tokens of the text so far stop."""
        text = passage.text
        ids = self._ids(text)
        inner = re.compile(r"\w+|[^\w\s]").finditer(text, passage.start, passage.end)
        cuts = {0: 0, len(text): len(ids)}
        for cut in {passage.start, *(word.end() for word in inner)} - cuts.keys():
            before = self._ids(text[:cut])
            if ids[: len(before)] == before:
                cuts[cut] = len(before)
        tokens = Tokens(ids, [], [])
        for word, (start, end) in enumerate(itertools.pairwise(sorted(cuts))):
            tokens.offsets.extend([(start, end)] * (cuts[end] - cuts[start]))
            tokens.word_ids.extend([word] * (cuts[end] - cuts[start]))
        return tokens

    def _ids(self, text: str) -> list[int]:
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return list(self._tokenizer(text, **options)["input_ids"])


def _backend(tokenizer: PreTrainedTokenizerBase) -> Tokenizer:
    """Set so that nothing is cut or padded, and no special token is a piece of text."""
    backend = tokenizer.backend_tokenizer
    if type(backend.model).__name__ == "Unigram":
        # Its vocabulary would match the special tokens as pieces of text, so they are renamed.
        layout = json.loads(backend.to_str())
        vocabulary = layout["model"]["vocab"]
        for token in layout["added_tokens"]:
            if token["special"] and token["id"] < len(vocabulary):
                token["content"] = vocabulary[token["id"]][0] = "\0" + token["content"]
        backend = Tokenizer.from_str(json.dumps(layout))
    backend.no_padding()
    backend.no_truncation()
    return backend
