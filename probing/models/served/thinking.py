"""The marks that a model puts around its thoughts, before it answers."""

import re

_OPENING = re.compile(
    r"<(\w+:)?(think|thinking|thought)>|\[THINK\]|◁think▷|<\|channel\|?>"
    r"|<\|start\|>assistant$"  # in gpt-oss's template, a channel of thought comes next
)
_CLOSING = re.compile(
    r"</(\w+:)?(think|thinking|thought)>|\[/THINK\]|◁/think▷|<channel\|>|final<\|message\|>"
)


def has_thoughts(text: str) -> bool:
    """The opening mark may have been in the chat template."""
    return bool(_OPENING.search(text) or _CLOSING.search(text))


def is_thinking(text: str) -> bool:
    """Whether it ends among thoughts."""
    return bool(_OPENING.search(after_thoughts(text)))


def after_thoughts(text: str) -> str:
    return _CLOSING.split(text)[-1]
