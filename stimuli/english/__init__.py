"""English word forms: tables for the exceptions, `inflect` for the rest."""

import csv
import functools
import re
import tomllib
from typing import Any

from stimuli.norms import DATA, FORM_COLUMNS

_PREPOSITION = re.compile(r" (?:of|in|for|with|on) | \(")


@functools.cache
def _inflect() -> Any:
    import inflect  # takes a second, and the built-in norms do without it

    return inflect.engine()


@functools.cache
def _exceptions() -> dict[str, Any]:
    return tomllib.loads((DATA / "nouns.toml").read_text(encoding="utf-8"))


@functools.cache
def _rosch() -> dict[tuple[str, str], dict[str, str]]:
    with (DATA / "rosch1975.csv").open(encoding="utf-8") as file:
        return {(row["item"].lower(), row["category"]): row for row in csv.DictReader(file)}


def listed_forms(item: str, category: str) -> dict[str, str]:
    """The forms in the table of Rosch's items, where the category settles a word's sense."""
    row = _rosch().get((item.lower(), category))
    return {"name": row["item"], **{key: row[key] for key in FORM_COLUMNS}} if row else {}


def _around_head(name: str) -> tuple[str, str, str]:
    """Split at the word that inflects: ("old ", "bird", " of prey")."""
    phrase = _PREPOSITION.split(name)[0]
    before, space, head = phrase.rpartition(" ")
    return before + space, head, name[len(phrase) :]


def noun_type(name: str, usual: str | None = None) -> str:
    """`usual` is the type of most members of the noun's category, where that is known."""
    if usual in ("mass", "proper"):
        return usual
    head = _around_head(name)[1]
    if usual is None and head[:1].isupper() and not head.isupper():
        return "proper"
    for word in (name.lower(), head.lower()):
        for listed in ("count", "mass", "plural"):
            if word in _exceptions()[listed]:
                return listed
    return (
        "plural" if re.search(r"(?<![sui'’])s$|(?:kiw|sk|tax|bikin|cch?in)is$", head) else "count"
    )


def article(name: str) -> str:
    if listed := _exceptions()["articles"].get(name.split()[0]):
        return str(listed)
    return str(_inflect().a(re.sub(r"^\W+(?=\w)", "", name))).split()[0]


def plural(name: str) -> str:
    irregular = _exceptions()["plurals"]
    if name in irregular:
        return str(irregular[name])
    before, head, after = _around_head(name)
    if head.isupper() or not head[-1:].isalpha():
        return f"{before}{head}s{after}"
    return before + str(irregular.get(head) or _inflect().plural_noun(head)) + after


def singular(name: str) -> str:
    before, head, after = _around_head(name)
    return before + str(_inflect().singular_noun(head) or head) + after
