"""Labelled texts, as the share of each concept that each text has."""

import dataclasses
import hashlib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from probing.classifier.labels import labels_of, share_columns
from stimuli.errors import InputError, refuse_first, source_of
from stimuli.tables import Source, numbers, read_table

OTHER = "other"
_ROUNDING = 0.02
_MOST_GENRES = 36


@dataclass(frozen=True)
class Examples:
    texts: np.ndarray
    concepts: list[str]
    shares: np.ndarray  # texts by concepts, each row summing to 1
    groups: np.ndarray  # texts with the same number stay on one side of every split

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> Self:
        return dataclasses.replace(
            self, texts=self.texts[rows], shares=self.shares[rows], groups=self.groups[rows]
        )

    @property
    def priors(self) -> np.ndarray:
        return self.shares.mean(axis=0)


def read_texts(
    source: Source, required: list[str], columns: Mapping[str, str] | None, encoding: str | None
) -> pd.DataFrame:
    optional = [name for name in ("label", "group", "genres", "rating") if name not in required]
    table = read_table(source, required, optional, columns=columns, encoding=encoding)
    empty = table["text"] == ""
    refuse_first(table, empty, f"the text is empty, as it is in {empty.sum()} rows in all")
    return table


def fingerprints(texts: Iterable[str]) -> np.ndarray:
    """Equal for texts that differ only in case or spacing. The texts cannot be read from them."""
    plain = (unicodedata.normalize("NFC", " ".join(text.casefold().split())) for text in texts)
    hashes = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in plain)
    return np.frombuffer(hashes, "<i8")


def find_concept(concept: str, known: Iterable[str], table: pd.DataFrame) -> str:
    spellings = {name.casefold(): name for name in known}
    if concept.strip().casefold() not in spellings:
        listed = ", ".join(list(spellings.values())[:20])
        raise InputError(f"{source_of(table)} has no concept {concept!r}. It has {listed}.")
    return spellings[concept.strip().casefold()]


def from_labels(table: pd.DataFrame, concept: str | None = None) -> Examples:
    labels = labels_of(table)
    if concept is None:
        refuse_first(
            table,
            labels.sum(axis=1) > 1,
            "{label!r} is several labels. Name one with --concept, to set it against its absence.",
        )
    return _examples(table, labels, concept)


def from_genres(table: pd.DataFrame, concept: str) -> Examples:
    """The concept's texts are one class, and the others are split by the first of their genres."""
    labels = labels_of(table)
    concept = find_concept(concept, labels.columns, table)
    is_member = labels[concept] > 0
    first = "genre " + table["genres"].str.partition("|")[0].str.strip().str.casefold()
    counts = table.assign(group=_groups(table))[~is_member].groupby(first)["group"].nunique()
    common = counts[counts >= 10].nlargest(_MOST_GENRES - 2).index
    classes = first.where(first.isin(common), "rare genres").mask(is_member, concept)
    return from_classes(table, classes)


def from_classes(table: pd.DataFrame, classes: pd.Series) -> Examples:
    return _examples(table, pd.get_dummies(classes, dtype=float), None)


def shares_of(table: pd.DataFrame) -> pd.DataFrame:
    shares = pd.DataFrame(
        {concept: numbers(table, name) for concept, name in share_columns(table).items()}
    )
    refuse_first(
        table, ~(shares.ge(0) & shares.le(1)).all(axis=1), "a share is missing, or outside 0..1"
    )
    refuse_first(table, shares.sum(axis=1) > 1 + _ROUNDING, "the shares add up to more than 1")
    return shares


def from_shares(table: pd.DataFrame, concept: str | None = None) -> Examples:
    """What the shares leave over goes to a class of its own."""
    shares = shares_of(table)
    if (rest := (1 - shares.sum(axis=1)).clip(lower=0)).max() > _ROUNDING:
        shares[OTHER] = shares.get(OTHER, 0) + rest
    return _examples(table, shares.div(shares.sum(axis=1), axis=0), concept)


def _examples(table: pd.DataFrame, shares: pd.DataFrame, concept: str | None) -> Examples:
    if concept is not None:
        concept = find_concept(concept, shares.columns, table)
        shares = pd.DataFrame({concept: shares[concept], f"not {concept}": 1 - shares[concept]})
    if (shares.sum() > 0).sum() < 2:
        raise InputError(f"{source_of(table)} has one class only, and a classifier needs two")
    return Examples(table["text"].to_numpy(object), list(shares), shares.to_numpy(), _groups(table))


def _groups(table: pd.DataFrame) -> np.ndarray:
    """Rows are joined by having the same group, or the same text."""
    texts = pd.factorize(fingerprints(table["text"]))[0]
    if "group" not in table:
        return texts
    named = (table["group"] != "").to_numpy()
    groups = len(table) + pd.factorize(table["group"].str.casefold())[0]
    links = coo_array((np.ones(named.sum()), (texts[named], groups[named])), (2 * len(table),) * 2)
    return csgraph.connected_components(links, directed=False)[1][texts]


def examples_of(table: pd.DataFrame, concept: str | None) -> Examples:
    """Proportions say more than labels, so they are used where a table has both."""
    return (from_shares if share_columns(table) else from_labels)(table, concept)
