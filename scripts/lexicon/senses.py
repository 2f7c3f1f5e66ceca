"""A field and a noun type for each of WordNet's senses."""

import functools
import re
import tomllib
from pathlib import Path

from usage import Usage, specialist_plurals, usage_of
from wordnet import Synset, WordNet

from stimuli.english.fields import FIELDS
from stimuli.english.lexicon import Sense
from stimuli.english.suffixes import looks_mass, looks_plural, possible_singulars
from stimuli.english.words import around_head

_PLACING = tomllib.loads(Path(__file__).with_name("fields.toml").read_text(encoding="utf-8"))
_FIELD_OF_CLASS = {name: field for field, at in _PLACING.items() for name in at.get("classes", [])}
_TAKE_THE = "river.1 sea.1 ocean.1 desert.1 range.4 gulf.1 strait.1 canal.3 archipelago.1"
# In these fields a name in -s takes a singular verb: billiards, measles, physics.
_SINGULAR_IN_S = {"belief", "disease", "game", "language", "music", "subject"}
# A word has a type of its own in these, whatever its first sense: a chicken, but chicken as meat.
_OWN_TYPE = {"drink", "fabric", "game", "herb", "meat", "music", "plant", "subject", "substance"}
_COUNTED_NAMES = {"animal", "artifact", "cocktail", "person", "plant", "produce", "unit", "vehicle"}
_FIELD_OF_NAMES = {"group": "brand", "period": "day", "place": "location"}


class Labeller:
    def __init__(self, wordnet: WordNet) -> None:
        self.wordnet = wordnet
        self.specialist = specialist_plurals()
        self.verbs = set(wordnet.lemmas("verb"))
        self.roots = {
            wordnet.offset(root): field
            for field, placing in _PLACING.items()
            for root in placing.get("under", [])
        }
        self.articles = {wordnet.offset(root): "the" for root in _TAKE_THE.split()}
        self.taxa = {wordnet.offset("taxonomic_group.1"): "taxon"}
        self.usage = functools.cache(lambda word: usage_of(word, wordnet, self.specialist))

    def senses(self, lemma: str, of_head: list[Sense]) -> list[Sense]:
        """`of_head` are the senses of a compound's head."""
        found: list[Sense] = []
        for offset in self.wordnet.nouns[lemma]:
            synset = self.wordnet.synsets[offset]
            written = min((word for word in synset.lemmas if word.lower() == lemma), key=_capitals)
            if _is_latin_name(written, synset) or self.wordnet.nearest(offset, self.taxa):
                continue
            name = written.replace("_", " ")
            field = self.wordnet.nearest(offset, self.roots) or _FIELD_OF_CLASS[synset.noun_class]
            if synset.is_instance and not name.islower():
                found.append(self._instance(name, field, offset))
            elif not around_head(name)[1].islower():
                found.append(_capitalised(name, field))
            else:
                found.append(self._common_noun(name, field, of_head, found))
        return found

    def _common_noun(
        self, name: str, field: str, of_head: list[Sense], earlier: list[Sense]
    ) -> Sense:
        """A compound follows its head, where that has a sense in the same field."""
        spelling = "" if name.islower() else name
        for sense in of_head:
            if sense.field == field and not sense.spelling:
                return sense._replace(spelling=spelling)
        first = next((sense for sense in of_head or earlier if not sense.spelling), None)
        return Sense(field, self._noun_type(around_head(name)[1], field, first), spelling)

    def _noun_type(self, word: str, field: str, first: Sense | None) -> str:
        """A word's counts describe its `first` sense, so they say less of a later one."""
        if self._is_plural(word):
            return "mass" if field in _SINGULAR_IN_S or _is_ics(word, field) else "plural"
        usage, limit = self.usage(word), _PLACING[field].get("mass_below")
        if limit in (0, 1):
            return "mass" if limit else "count"
        by_usage = _by_usage(word, usage, field, word in self.verbs)
        if first is None or first.noun_type == "plural":
            return by_usage
        if field in _OWN_TYPE and FIELDS[first.field].type != FIELDS[field].type:
            return usage.only or FIELDS[field].type
        is_counted = FIELDS[field].type == "count" and (usage.share or 0) >= 0.04
        return "mass" if first.noun_type == "mass" and not is_counted else by_usage

    def _is_plural(self, word: str) -> bool:
        if self.specialist.get(word, [word]) != [word] or not looks_plural(word):
            return False
        has_singular = any(form in self.wordnet.nouns for form in possible_singulars(word))
        return has_singular or not word.endswith(("as", "os"))

    def _instance(self, name: str, field: str, offset: str) -> Sense:
        if field in ("person", "animal"):
            return Sense("name", "proper", name)
        if field not in ("place", "artifact"):
            return Sense(_FIELD_OF_NAMES.get(field, field), "proper", name)
        if self.wordnet.nearest(offset, self.articles) and not name.startswith("The "):
            return Sense("location", "plural" if _is_range(name) else "proper", f"the {name}")
        return Sense("location", "proper", name)


def _by_usage(word: str, usage: Usage, field: str, is_verb: bool) -> str:
    if field == "artifact":  # its mass nouns are listed; a rare plural here is only a rare thing
        return "mass" if looks_mass(word) and (usage.share or 0) < 0.05 else "count"
    if usage.only == "count" or (usage.only and (usage.share or 0) < 0.1):
        return usage.only
    if usage.share is None:
        return "mass" if looks_mass(word) else FIELDS[field].type.replace("proper", "mass")
    limit = _PLACING[field]["mass_below"]
    if is_verb and field in ("act", "event"):  # "fight" is common as a verb, which hides its plural
        limit /= 4
    return "mass" if usage.share < limit else "count"


def _capitalised(name: str, field: str) -> Sense:
    """A class that is written with a capital: a Dalmatian, Camembert, Easter, a DVD."""
    if name.endswith("ism"):
        return Sense("belief" if field == "group" else field, "proper", name)
    if field in _COUNTED_NAMES:
        return Sense(field, "plural" if looks_plural(name) else "count", name)
    return Sense(_FIELD_OF_NAMES.get(field, field), "proper", name)


def _capitals(word: str) -> int:
    return sum(map(str.isupper, word))


def _is_latin_name(written: str, synset: Synset) -> bool:
    """WordNet lists a species' binomial after its English names."""
    is_binomial = re.fullmatch(r"[A-Z][a-z]+(_[a-z]+)*_[a-z]+(a|ae|i|is|um|us|ens|or|on)", written)
    is_species = synset.noun_class in ("animal", "plant") and written != synset.lemmas[0]
    return bool(is_species and is_binomial)


def _is_ics(word: str, field: str) -> bool:
    return word.endswith("ics") and FIELDS[field].type == "mass"


def _is_range(name: str) -> bool:
    return looks_plural(name) and not name.endswith(("Thames", "Ganges", "Euphrates", "Brazos"))
