"""Build stimuli/data/lexicon.tsv, in under a minute. The same sources give the same file.

    apt-get install wordnet-base
    pip install wordfreq==3.1.1
    pip install --no-deps lemminflect==0.2.3
    python scripts/lexicon/build.py

It needs this project installed, and no network or model.
"""

import argparse
import tomllib
from pathlib import Path

from senses import Labeller
from wordnet import WordNet

from stimuli.english.lexicon import LEXICON, Entry, Sense
from stimuli.english.suffixes import regular_plural
from stimuli.english.words import FUNCTION_WORDS, around_head, key_of

HERE = Path(__file__).parent
COMMON_PLURAL = 0.05  # the share of a mass noun's uses from which it also names kinds: "a metal"
Senses = dict[str, list[Sense]]


def names_in(text: str) -> list[str]:
    return [name.replace("_", " ") for name in text.split()]


def listed_senses() -> Senses:
    """The model-labelled senses under words/, which overrule what the sources suggest."""
    found: Senses = {}
    for path in sorted((HERE / "words").glob("*.toml")):
        for field, lists in tomllib.loads(path.read_text(encoding="utf-8")).items():
            for noun_type, names in lists.items():
                for name in names_in(names):
                    is_plain = name.islower() and not name.startswith("the ")
                    sense = Sense(field, noun_type, "" if is_plain else name)
                    found.setdefault(key_of(name.removeprefix("the ")), []).append(sense)
    return found


def merged(derived: list[Sense], listed: list[Sense]) -> list[Sense]:
    """One sense a field, in WordNet's order of fields."""
    found: dict[str, Sense] = {}
    for sense in derived:
        if sense.field not in found or (found[sense.field].spelling and not sense.spelling):
            found[sense.field] = sense
    return list((found | {sense.field: sense for sense in listed}).values())


def noun_senses(labeller: Labeller) -> Senses:
    listed = listed_senses()
    found: Senses = {key: merged([], senses) for key, senses in listed.items()}
    derived: Senses = {}
    # Single words come first, since compounds follow their heads.
    for lemma in sorted(labeller.wordnet.nouns, key=lambda lemma: (not lemma.isalnum(), lemma)):
        key, head = key_of(lemma), key_of(around_head(lemma.replace("_", " "))[1])
        of_head = found.get(head, []) if head != key else []
        derived.setdefault(key, []).extend(labeller.senses(lemma, of_head))
        found[key] = merged(derived[key], listed.get(key, []))
    return {key: senses for key, senses in found.items() if senses}


def add_other_words(senses: Senses, wordnet: WordNet) -> None:
    """Norms hold adjectives and verbs too. They stand bare, as mass nouns do: "Happy is"."""
    for word in wordnet.lemmas("adj"):
        if word.isalpha():
            sense = Sense("adjective", "mass", "" if word.islower() else word)
            senses[key_of(word)] = _with(senses.get(key_of(word), []), sense)
    for word in wordnet.lemmas("verb"):
        if word.isalpha() and word.islower() and all(s.spelling for s in senses.get(word, [])):
            senses[word] = _with(senses.get(word, []), Sense("verb", "mass"))


def _with(senses: list[Sense], new: Sense) -> list[Sense]:
    return senses if any(sense.field == new.field for sense in senses) else [*senses, new]


def entries(wordnet: WordNet) -> dict[str, Entry]:
    labeller = Labeller(wordnet)
    senses = noun_senses(labeller)
    add_other_words(senses, wordnet)
    forms = tomllib.loads((HERE / "forms.toml").read_text(encoding="utf-8"))
    plurals = {word: word for word in names_in(forms["unchanged"])}
    plurals |= {word: regular_plural(word) for word in names_in(forms["regular"])}
    plurals = {key_of(word): plural for word, plural in (plurals | forms["plurals"]).items()}
    kinds = dict.fromkeys(map(key_of, names_in(forms["kinds"])), True)
    kinds |= dict.fromkeys(map(key_of, names_in(forms["not_kinds"])), False)
    irregular = set(forms["plurals"].values())
    found = {}
    for key in senses.keys() - FUNCTION_WORDS:
        plural, has_kinds = "", None
        if key in wordnet.nouns and not all(sense.spelling for sense in senses[key]):
            usage = labeller.usage(key)
            plural = usage.plural if usage.plural != regular_plural(key) else ""
            is_common = usage.only != "mass" and (usage.share or 0) >= COMMON_PLURAL
            has_kinds = True if is_common and senses[key][0].noun_type == "mass" else None
        own = senses[key]
        if key in irregular:  # WordNet has "oxen" as a noun of its own
            own = list(map(_as_plural, own))
        found[key] = Entry(own, plurals.get(key, plural), kinds.get(key, has_kinds))
    return found


def _as_plural(sense: Sense) -> Sense:
    """Mass senses stay so: "dominoes" is a game."""
    return sense._replace(noun_type="plural") if sense.noun_type == "count" else sense


def line_of(key: str, entry: Entry) -> str:
    senses = "|".join(":".join(filter(None, sense)) for sense in entry.senses)
    kinds = {True: "yes", False: "no", None: ""}[entry.has_kinds]
    return "\t".join([key, senses, entry.plural, kinds]).rstrip("\t")


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the English lexicon.")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--out", type=Path, default=LEXICON)
    options = parser.parse_args()
    found = entries(WordNet(options.wordnet))
    lines = [line_of(key, found[key]) for key in sorted(found)]
    options.out.write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"{options.out}: {len(lines):,} entries")


if __name__ == "__main__":
    main()
