"""How each member of one category reads in a sentence."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stimuli.english.capitals import Style, as_common_noun, as_name, style_of
from stimuli.english.fields import FIELDS, NAME_FIELDS, field_of_category, fitting, named_field
from stimuli.english.lexicon import Sense, commonest, known_core, senses_of
from stimuli.english.suffixes import looks_mass, looks_plural
from stimuli.english.words import around_head, without_article, without_gloss

UNKNOWN = "not in the lexicon"
AMBIGUOUS = "the category does not settle its sense"
_ACTIVITY_FIELDS = ("act", "crime", "dance", "game")
_FRACTION = re.compile(r"(?i)one[ -](half|third|quarter|\w+th)")
_WITH_OBJECT = re.compile(r"(?i)\w+ (an?|the|your|my) ")
_GERUND_FIRST = re.compile(r"(?i)\w{2,}ing ")


class Reading(NamedTuple):
    name: str  # in mid-sentence, without gloss or article
    noun_type: str
    definite: bool = False  # the Nile
    doubt: str = ""  # why it is a guess, if it is one


class Members:
    """Judges a category as a whole, for its field and its capitals, and then each of its items."""

    def __init__(self, category: str, items: Sequence[str], usual_type: str | None) -> None:
        """`usual_type` is the category's `items` in the templates."""
        names = [without_article(without_gloss(item)[0])[1] for item in items]
        known = [senses for name in names if (senses := known_core(name)[1])]
        self.field = field_of_category(category, known)
        self.style = style_of(names)
        self.usual_type = usual_type
        # A film or a book is a title only if it is written as one.
        are_titles = self.field != "title" or self.style is not Style.LOWER
        by_field = self.field in NAME_FIELDS and are_titles
        self.are_names = usual_type == "proper" if usual_type else by_field
        spelt = [bool((fitting(one, self.field) or commonest(one)).spelling) for one in known]
        if not named_field(category) and not usual_type:  # unknown footballers are names
            spelt += [True] * (len(names) - len(known))
        self.capitals_count = self.style is Style.LOWER or 2 * sum(spelt) > len(spelt)
        # English lists people, dishes and dances under their foreign names.
        are_people = self.field == "person" and not named_field(category)
        self.borrows = self.are_names or are_people or self.field in ("dance", "drink", "food")

    def read(self, item: str, given_type: str) -> Reading:
        """`given_type` is the user's noun type, or ""."""
        written, gloss = without_gloss(item)
        if given_type:
            return Reading(self._as_typed(written, given_type), given_type)
        article, name = without_article(written)
        if self.are_names and not self._is_common_plural(name):
            reading = self._name(name if article == "the" else written)
        else:
            reading = self._noun(name, self._field_for(name, gloss))
            reading = Reading(reading.name, "count") if article in ("a", "an") else reading
        return reading._replace(definite=True) if article == "the" else reading

    def _is_common_plural(self, name: str) -> bool:
        """People answer "farms" for "country". Brands and titles often are such words."""
        is_open = self.field == "location" and name.islower() and not self.usual_type
        senses = senses_of(name) if is_open else []
        is_common = bool(senses) and not any(sense.spelling for sense in senses)
        return is_common and senses[0].noun_type == "plural"

    def _field_for(self, name: str, gloss: str) -> str | None:
        """A gloss settles a sense that the category leaves open."""
        senses = known_core(name)[1]
        of_gloss = field_of_category(gloss, []) if gloss else None
        is_open = not fitting(senses, self.field)
        return of_gloss if is_open and fitting(senses, of_gloss) else self.field

    def _as_typed(self, name: str, noun_type: str) -> str:
        """With a type from the user, only capitals that are a style are changed."""
        if noun_type == "proper":
            return self._name(name).name if self.style is Style.UPPER else name
        if self.style is Style.LOWER:
            return name
        core, senses = known_core(name)
        sense = fitting(senses, self.field) or (commonest(senses) if senses else None)
        return as_common_noun(name, core, sense.spelling if sense else "", self.style)

    def _name(self, name: str) -> Reading:
        senses = [sense for sense in senses_of(name) if sense.spelling]
        fit = fitting(senses, self.field)
        name = as_name(name, (fit or senses[0]).spelling if senses else "", self.style)
        definite = bool(self.field and FIELDS[self.field].definite)
        if fit is None:
            return Reading(name, "proper", definite)
        noun_type = "plural" if fit.noun_type == "plural" else "proper"
        return Reading(name, noun_type, definite or fit.spelling.startswith("the "))

    def _noun(self, name: str, field: str | None) -> Reading:
        core, senses = known_core(name)
        usual = [sense for sense in senses if sense.noun_type == self.usual_type]
        if fit := fitting(usual, field) or next(iter(usual), None) or fitting(senses, field):
            return self._in_sense(name, core, fit, field)
        if name[0].isupper() and self.capitals_count and not core[:1].islower():
            return self._capitalised(name, field)
        if not senses or _is_beside_the_point(sense := _likeliest(senses, field), field):
            return self._unknown(name, field, is_name=any(sense.spelling for sense in senses))
        doubt = AMBIGUOUS if _is_unsettled(sense, senses, field) else ""
        return self._in_sense(name, core, sense, field)._replace(doubt=doubt)

    def _in_sense(self, name: str, core: str, sense: Sense, field: str | None) -> Reading:
        if sense.field in NAME_FIELDS and core != name:  # Ford Fiesta, Lake Geneva
            return Reading(as_name(name, "", self.style), sense.noun_type)
        spelt = as_common_noun(name, core, sense.spelling, self.style)
        if _stands_bare(name, core, sense, field):
            return Reading(spelt, "mass")
        return Reading(spelt, sense.noun_type, core == name and sense.spelling.startswith("the "))

    def _capitalised(self, name: str, field: str | None) -> Reading:
        """A capital that is no style marks a name, unless the category is too mixed to tell."""
        core, senses = known_core(name)
        named = next((sense for sense in senses if sense.spelling and core == name), None)
        if named and not (named.noun_type == "proper" and _has_makes(field)):
            return self._in_sense(name, core, named, field)
        if senses and not named and field is None and name == name.capitalize():
            return self._in_sense(name, core, commonest(senses), field)._replace(doubt=AMBIGUOUS)
        return self._unknown(name, field, is_name=True)

    def _unknown(self, name: str, field: str | None, is_name: bool) -> Reading:
        """The ending decides, or else the category."""
        if name[0].isupper() and (is_name or (field and FIELDS[field].type == "proper")):
            name, is_make = self._name(name).name, self.usual_type == "count" or _has_makes(field)
            counted = "plural" if looks_plural(name) and not senses_of(name) else "count"
            return Reading(name, counted if is_make else "proper", doubt=UNKNOWN)
        name = as_common_noun(name, "", "", self.style)
        head = around_head(name)[1]
        noun_type = self.usual_type or (FIELDS[field].type if field else "count")
        if looks_mass(head) or name.isdigit():
            noun_type = self.usual_type or "mass"
        elif looks_plural(head) and field not in ("disease", "game"):
            noun_type = "plural"
        return Reading(name, noun_type, doubt=UNKNOWN)


def _has_makes(field: str | None) -> bool:
    return field is not None and FIELDS[field].makes


def _likeliest(senses: Sequence[Sense], field: str | None) -> Sense:
    """Of senses from other fields. Among mass nouns, "Swiss" is an adjective and no person."""
    adjectives = [sense for sense in senses if sense.field == "adjective"]
    is_among_mass = field is not None and FIELDS[field].type == "mass"
    return commonest(adjectives if adjectives and is_among_mass else senses)


def _is_beside_the_point(sense: Sense, field: str | None) -> bool:
    """Whether the item is likelier a word that the lexicon lacks than this name or verb."""
    if field is None:
        return False
    return sense.noun_type == "proper" or (sense.field == "verb" and FIELDS[field].type == "count")


def _is_unsettled(sense: Sense, senses: Sequence[Sense], field: str | None) -> bool:
    """Whether its other senses, or the category, would give the word another article."""
    types = {one.noun_type for one in senses if not one.spelling and one.field != "adjective"}
    types |= {sense.noun_type, FIELDS[field].type if field else ""}
    return sense.noun_type != "plural" and {"count", "mass"} <= types


def _stands_bare(name: str, core: str, sense: Sense, field: str | None) -> bool:
    """Phrases that take no article whatever their last word: playing cards, half an hour."""
    if _FRACTION.fullmatch(name) or (core != name and _WITH_OBJECT.match(name)):
        return True
    is_listed = core == name and sense.field in _ACTIVITY_FIELDS
    return field in _ACTIVITY_FIELDS and not is_listed and bool(_GERUND_FIRST.match(name))
