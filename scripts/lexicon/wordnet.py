"""What the lexicon needs of WordNet's database files."""

import functools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

# The lexicographers' files for nouns, which WordNet numbers from 3.
_CLASSES = """tops act animal artifact attribute body cognition communication event feeling food
    group location motive object person phenomenon plant possession process quantity relation shape
    state substance time"""
_CLASS_OF = dict(enumerate(_CLASSES.split(), start=3))


class Synset(NamedTuple):
    lemmas: list[str]
    noun_class: str
    hypernyms: list[str]
    is_instance: bool


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.synsets = {row[0]: _synset(row) for row in self._rows("data.noun")}
        # Each lower-case lemma's synsets, the commonest first.
        self.nouns = {row[0]: row[-int(row[2]) :] for row in self._rows("index.noun")}

    def _rows(self, name: str) -> list[list[str]]:
        lines = (self.folder / name).read_text(encoding="utf-8").splitlines()
        return [line.partition("|")[0].split() for line in lines if not line.startswith(" ")]

    def lemmas(self, part_of_speech: str) -> list[str]:
        """As they are spelt, less the notes on where an adjective can stand."""
        rows = self._rows(f"data.{part_of_speech}")
        return [re.sub(r"\(\w+\)$", "", lemma) for row in rows for lemma in _lemmas(row)]

    @functools.cached_property
    def irregular_plurals(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for plural, *singulars in self._rows("noun.exc"):
            for singular in singulars:
                found.setdefault(singular, []).append(plural)
        return found

    def offset(self, sense: str) -> str:
        """The synset of a sense such as "fabric.1"."""
        lemma, _, number = sense.rpartition(".")
        return self.nouns[lemma][int(number) - 1]

    def nearest(self, offset: str, roots: Mapping[str, str]) -> str | None:
        """The label of the first root on the way up from a synset."""
        level = [offset]
        while level:
            if found := [roots[step] for step in level if step in roots]:
                return found[0]
            level = [above for step in level for above in self.synsets[step].hypernyms]
        return None


def _lemmas(row: list[str]) -> list[str]:
    return row[4 : 4 + 2 * int(row[3], 16) : 2]


def _synset(row: list[str]) -> Synset:
    pointers = row[5 + 2 * int(row[3], 16) :]
    kinds, targets = pointers[::4], pointers[1::4]
    hypernyms = [to for kind, to in zip(kinds, targets, strict=True) if kind in ("@", "@i")]
    return Synset(_lemmas(row), _CLASS_OF[int(row[1])], hypernyms, "@i" in kinds)
