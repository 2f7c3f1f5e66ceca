"""A premise's words in other orders."""

import functools
import itertools
import math
import random
import re

from stimuli.errors import InputError
from stimuli.templates import capitalise

MAX_ORDERS = 10
BETWEEN_ORDERS = " | "
_ENDING = re.compile(r"\s*[.!?。]*$")


@functools.cache
def orders(n_units: int, cell: str, seed: int) -> list[tuple[int, ...]]:
    """All orders but the original if they are few, else a sample that only the cell decides."""
    original = tuple(range(n_units))
    if math.factorial(n_units) - 1 <= MAX_ORDERS:
        return list(itertools.permutations(original))[1:]
    # Of Python's generator, only random() is promised to stay the same between versions.
    draw = random.Random(f"{seed}/{cell}").random
    drawn = {original: None}
    while len(drawn) <= MAX_ORDERS:
        drawn[tuple(sorted(original, key=lambda _: draw()))] = None
    return list(drawn)[1:]


def shuffle(premise: str, subject: str, cell: str, seed: int) -> str:
    """`subject`, written as it is in mid-sentence, moves as one word."""
    body = _ENDING.sub("", premise, count=1)
    found = re.search(rf"(?<!\S){re.escape(subject)}(?!\S)", body, re.IGNORECASE)
    if not (subject and found):
        raise InputError(f"the subject {subject!r} is not in the premise {premise!r}")
    before = body[: found.start()]
    units = [*(before[:1].lower() + before[1:]).split(), subject, *body[found.end() :].split()]
    if len(units) < 2 or BETWEEN_ORDERS.strip() in premise:
        raise InputError(f"the premise {premise!r} needs words with spaces between them, and no |")
    return BETWEEN_ORDERS.join(
        capitalise(" ".join([units[place] for place in order])) + premise[len(body) :]
        for order in orders(len(units), cell, seed)
    )


def split_orders(shuffled: str) -> list[str]:
    return [order.strip() for order in shuffled.split(BETWEEN_ORDERS.strip())]


def are_orders_of(premise: str, shuffled: str) -> bool:
    def words(sentence: str) -> list[str]:
        return sorted(re.findall(r"\w+", sentence.upper()))

    wanted = words(premise)
    return all(words(order) == wanted for order in split_orders(shuffled))
