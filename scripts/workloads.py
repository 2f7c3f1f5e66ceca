"""Seeded inputs of any size. Their words are drawn by frequency, since speed ignores meaning."""

import functools
import itertools
import random
from collections.abc import Callable

import pandas as pd
import wordfreq

from probing.tasks import cbi
from stimuli import Cloze, make_stimuli

_CATEGORIES = ["bird", "fruit", "tool", "toy", "sport", "car", "weapon", "tree", "fish", "game"]


@functools.cache
def _vocabulary(language: str) -> tuple[list[str], list[float]]:
    frequencies = wordfreq.get_frequency_dict(language, "small")
    words = [word for word in frequencies if word.isalpha()]
    return words, list(itertools.accumulate(frequencies[word] for word in words))


def texts(
    count: int, shortest: int, longest: int, language: str = "en", seed: int = 0
) -> list[str]:
    """The lengths are in words."""
    chance = random.Random(f"{shortest} {longest} {seed}")
    words, weights = _vocabulary(language)
    lengths = (chance.randint(shortest, longest) for _ in range(count))
    return [" ".join(chance.choices(words, cum_weights=weights, k=length)) for length in lengths]


def induction(count: int) -> list[Cloze]:
    """A random sample, whose texts have less in common than a whole run's."""
    pairs = make_stimuli("cbi").melt("premise", ["conclusion", "control"])[["premise", "value"]]
    sample = pairs.drop_duplicates().sample(count, random_state=0)
    return [Cloze(*pair) for pair in sample.itertuples(index=False)]


def induction_run(count: int) -> list[Cloze]:
    """As `cbi --quick` asks them: each argument with its control and its shuffled premises."""
    asked = cbi.requests(make_stimuli("cbi", quick=True))
    return list(dict.fromkeys(request.cloze for request in asked))[:count]


def sentences(count: int) -> list[Cloze]:
    return [Cloze("", f"{text}.") for text in texts(count, 5, 30)]


def unshared(count: int) -> list[Cloze]:
    """No two begin alike, until the vocabulary runs out."""
    openings = itertools.cycle(_vocabulary("en")[0][100:])
    contexts = map(" ".join, zip(openings, texts(count, 4, 20), strict=False))
    return list(map(Cloze, contexts, texts(count, 1, 2)))


def long_contexts(count: int) -> list[Cloze]:
    return list(map(Cloze, texts(count, 200, 400), texts(count, 1, 1)))


def one_context(count: int) -> list[Cloze]:
    """One long passage, then a sentence that varies."""
    passage = texts(1, 200, 200)[0]
    return [Cloze(f"{passage}. {cloze.context}", cloze.target) for cloze in unshared(count)]


def other_scripts(count: int) -> list[Cloze]:
    """Russian, Hindi, Arabic and Chinese."""
    return [
        Cloze(context, target)
        for language in ("ru", "hi", "ar", "zh")
        for context, target in zip(
            texts(count // 4, 4, 12, language), texts(count // 4, 1, 1, language), strict=True
        )
    ]


def norms(count: int) -> pd.DataFrame:
    """Ten categories, or fewer for a few items."""
    words = [word for word in _vocabulary("en")[0][1000:] if len(word) > 3 and word.isascii()]
    chance = random.Random(0)
    return pd.DataFrame(
        {"item": word, "category": category, "rating": chance.uniform(1, 7)}
        for word, category in zip(words[:count], itertools.cycle(_CATEGORIES[: 1 + count // 15]))
    )


def arguments(count: int) -> pd.DataFrame:
    """Of two premises each, with 50 arguments to a category of a dozen members."""
    chance, names = random.Random(0), norms(12 * (1 + count // 50))["item"].tolist()
    rows = []
    for place in range(count):
        members = names[12 * (place // 50) :][:12]
        first, second, third = list(itertools.combinations(members, 3))[place % 50 * 23 % 220]
        rows.append((f"{first}; {second}", third, _CATEGORIES[place // 50], chance.uniform(1, 7)))
    return pd.DataFrame(rows, columns=["premises", "conclusion", "category", "rating"])


def documents(count: int, seed: int = 0) -> pd.DataFrame:
    """Of the length of a book's description."""
    return pd.DataFrame(
        {"text": text, "label": "ab"[place % 2], "rating": place % 7}
        for place, text in enumerate(texts(count, 50, 350, seed=seed))
    )


WORKLOADS: dict[str, Callable[[int], list[Cloze]]] = {
    "induction": induction,
    "induction-run": induction_run,
    "sentences": sentences,
    "unshared": unshared,
    "long-contexts": long_contexts,
    "one-context": one_context,
    "other-scripts": other_scripts,
}
