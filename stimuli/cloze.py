"""A target to be scored in its context."""

from typing import NamedTuple


class Passage(NamedTuple):
    """A cloze as one text. `text[start:end]` is the target, with the separator before it."""

    text: str
    start: int
    end: int


class Cloze(NamedTuple):
    context: str
    target: str
    suffix: str = ""

    def joined(self, separator: str = " ", *, with_suffix: bool = True) -> Passage:
        context, target = self.context.strip(), self.target.strip()
        text = context + separator + target if context else target
        suffix = self.suffix if with_suffix else ""
        if suffix[:1].isalnum():
            suffix = separator + suffix
        return Passage(text + suffix, len(context), len(text))
