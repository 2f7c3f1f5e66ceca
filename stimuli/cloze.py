"""A target to be scored in its context."""

from typing import NamedTuple

from stimuli.spacing import leans_left, line_breaks, space_between


class Passage(NamedTuple):
    """A cloze as one text. `text[start:end]` is the target, with the separator before it."""

    text: str
    start: int
    end: int

    def marked(self) -> str:
        """With the target in square brackets, as in a template."""
        start = self.end - len(self.text[self.start : self.end].lstrip())
        return f"{self.text[:start]}[{self.text[start : self.end]}]{self.text[self.end :]}"


class Cloze(NamedTuple):
    context: str
    target: str
    suffix: str = ""

    def tidied(self) -> "Cloze":
        """Without stray spaces. A line break at the target's edge stays."""
        context, target, suffix = map(str.strip, self)
        if (context, target, suffix) == self:
            return self
        after = suffix and line_breaks(self.target, self.suffix) + suffix
        return Cloze(context + line_breaks(self.context, self.target), target, after)

    def joined(self, separator: str | None = None, *, with_suffix: bool = True) -> Passage:
        """As a writer would join them, unless a separator is named."""
        context, target, suffix = self.tidied()
        text = _joined(context, target, separator)
        whole = text
        if with_suffix and suffix:
            whole = _joined(text, suffix, None if leans_left(text, suffix) else separator)
        return Passage(whole, len(context.rstrip()), len(text))


def _joined(before: str, after: str, separator: str | None) -> str:
    if separator is not None:
        return before.rstrip() + separator + after.lstrip() if before.strip() else after
    if not before or before.endswith("\n") or after.startswith("\n"):
        return before + after
    return before + space_between(before, after) + after
