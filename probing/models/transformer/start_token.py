"""The token that a causal model's text begins after."""

import re

from transformers import PreTrainedTokenizerBase

from probing.models.transformer.chat import rendered
from stimuli import InputError

# What pretraining texts begin after. A chat template may use one of these between turns too.
_BETWEEN_TEXTS = ("<|begin_of_text|>", "<s>", "<bos>", "<|startoftext|>", "<|endoftext|>", "</s>")
_TURN_MARKER = re.compile(r"im_(start|end)|_of_turn|header_id|eot_id")


def start_tokens(
    tokenizer: PreTrainedTokenizerBase, added: list[int], named: str | None
) -> list[int]:
    """`added` is what the tokenizer itself puts before a text. Naming "" asks for none."""
    if named is not None:
        if named and named not in tokenizer.get_vocab():
            raise InputError(f"--start-token {named!r} is not one of the model's tokens")
        return [tokenizer.convert_tokens_to_ids(named)] if named else []
    usual = added or [token for token in [tokenizer.bos_token_id] if token is not None]
    if not any(_marks_a_turn(tokenizer, name) for name in tokenizer.convert_ids_to_tokens(usual)):
        return usual
    special = tokenizer.get_added_vocab()
    return [special[name] for name in _BETWEEN_TEXTS if name in special][:1]


def _marks_a_turn(tokenizer: PreTrainedTokenizerBase, name: str) -> bool:
    if name in _BETWEEN_TEXTS:
        return False
    if _TURN_MARKER.search(name):
        return True
    return bool(tokenizer.chat_template) and name in rendered(tokenizer, "\0").partition("\0")[2]
