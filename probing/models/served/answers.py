"""From a chat's replies to the probability of each answer on a scale.

An answer that was not seen has `n_tokens` 0, and a score that only says how rare it must be.
"""

import math
import re
from collections.abc import Sequence

from probing.models.abilities import Score
from stimuli import InputError

_NEGLIGIBLE = 0.01  # beside the probability of the answers that were seen
_DECORATION = " \t\r*_`\"'“”"

Candidates = Sequence[tuple[str, float]]  # for a reply's first token, with log-probabilities


def from_candidates(answers: Sequence[str], candidates: Candidates) -> list[Score]:
    chances: dict[str, float] = {}
    for token, logprob in candidates:  # SentencePiece begins a reply with a space
        chances[token.lstrip(" ")] = chances.get(token.lstrip(" "), 0) + math.exp(logprob)
    seen = sum(chances.get(answer, 0) for answer in answers)
    for answer in set(answers) - chances.keys():
        begun = sum(chances.get(answer[:end], 0) for end in range(1, len(answer)))
        if begun > _NEGLIGIBLE * seen:
            raise InputError(
                f"the answer {answer!r} seems to be several tokens, and a server shows only a "
                "reply's first. Use digits, letters or short words."
            )
    unseen = Score(min(logprob for _, logprob in candidates), 0)
    return [Score(math.log(chances[one]), 1) if one in chances else unseen for one in answers]


def from_samples(answers: Sequence[str], replies: Sequence[str]) -> list[Score]:
    counts = [sum(_gives(reply, answer) for reply in replies) for answer in answers]
    return [Score(math.log((count or 0.5) / len(replies)), int(count > 0)) for count in counts]


def _gives(reply: str, answer: str) -> bool:
    """Alone on the first line, or as in "Yes, it is". But "1. Robins" and "1, 2 or 3" are not 1."""
    line = reply.strip().partition("\n")[0]
    if not answer[-1].isdigit():
        line = re.split(r"[,.!] ", line)[0] if "," not in answer else line
    return _bare(line) == _bare(answer)


def _bare(text: str) -> str:
    return text.lstrip(_DECORATION).rstrip(_DECORATION + ".!").casefold()
