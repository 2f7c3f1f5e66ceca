"""A cloze as a conversation: the context is the user's message, and the target begins the reply."""

import datetime

from transformers import PreTrainedTokenizerBase

from probing.models.abilities import Unfit
from probing.models.served.thinking import is_thinking
from stimuli import Cloze
from stimuli.cloze import Passage

# Some templates write today's date, which would make a score depend on the day.
_DAY = datetime.datetime(2025, 1, 1)


def rendered(tokenizer: PreTrainedTokenizerBase, message: str) -> str:
    """A user's message in the chat template, up to where the reply begins."""
    prompt: str = tokenizer.apply_chat_template(
        [{"role": "user", "content": message}],
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=False,
        strftime_now=_DAY.strftime,
    )
    return prompt


def thinks_first(name: str) -> Unfit:
    return Unfit(
        f"{name} thinks before it answers, so its first token is no answer. "
        "Put it on a server, where whole replies are read."
    )


def as_conversation(tokenizer: PreTrainedTokenizerBase, cloze: Cloze) -> Passage:
    prompt = rendered(tokenizer, cloze.context.strip())
    if is_thinking(prompt.rpartition(cloze.context.strip())[2]):
        raise thinks_first(tokenizer.name_or_path)
    return Passage(prompt + cloze.target, len(prompt), len(prompt) + len(cloze.target))
