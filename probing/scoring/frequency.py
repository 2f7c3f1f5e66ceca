"""The frequency baseline as an engine. A run scores its items, and asks it for no cloze."""

from collections.abc import Sequence
from typing import NoReturn

from probing.scoring.engine import Facts, Rule, Score
from stimuli import Cloze, InputError

FREQUENCY = "frequency"


class FrequencyEngine:
    def facts(self) -> Facts:
        return Facts(FREQUENCY, 0, FREQUENCY)

    def spell(self, words: Sequence[str]) -> list[Score]:
        return [Score(0.0, len(word.split()), 0) for word in words]

    def score(self, clozes: Sequence[Cloze], rule: Rule) -> NoReturn:
        raise InputError("the frequency baseline scores a task's items, and not clozes")

    pieces = score
