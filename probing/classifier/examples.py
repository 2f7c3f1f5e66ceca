"""Labelled texts, as the share of each concept that each text has."""

import dataclasses
import hashlib
import unicodedata
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from probing.classifier.labels import labels_of, share_columns
from stimuli.errors import InputError, listed, refuse_first, source_of
from stimuli.tables import Source, numbers, read_table
from stimuli.tables.writing import Pieces

Concepts: TypeAlias = str | Sequence[str] | None

OPTIONAL = ("label", "group", "genres", "rating")  # columns
OTHER = "other"
_ROUNDING = 0.02
_MOST_GENRES = 36


@dataclass(frozen=True)
class Examples:
    texts: np.ndarray
    concepts: list[str]
    shares: np.ndarray  # texts by concepts. A row sums to 1 within each contrast
    groups: np.ndarray  # texts with the same number stay on one side of every split
    n_contrasts: int = 1  # if several, each is a concept and its absence

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> Self:
        return dataclasses.replace(
            self, texts=self.texts[rows], shares=self.shares[rows], groups=self.groups[rows]
        )

    @property
    def priors(self) -> np.ndarray:
        return self.shares.mean(axis=0)

    @property
    def contrasts(self) -> list[slice]:
        """The classes that exclude one another."""
        size = len(self.concepts) // self.n_contrasts
        return [slice(first, first + size) for first in range(0, len(self.concepts), size)]

    @property
    def strata(self) -> np.ndarray:
        """Equal for texts with the same largest share in every contrast."""
        largest = self.shares.reshape(len(self), self.n_contrasts, -1).argmax(axis=2)
        return np.unique(largest, axis=0, return_inverse=True)[1].ravel()


def read_texts(
    source: Source, required: list[str], columns: Mapping[str, str] | None, encoding: str | None
) -> pd.DataFrame:
    optional = [name for name in OPTIONAL if name not in required]
    table = read_table(source, required, optional, columns=columns, encoding=encoding)
    refuse_empty_texts([table])
    return table


def refuse_empty_texts(pieces: Pieces) -> None:
    if n_empty := sum((piece["text"] == "").sum() for piece in pieces):
        cause = f"the text is empty, as it is in {n_empty} rows in all"
        for piece in pieces:
            refuse_first(piece, piece["text"] == "", cause)


def fingerprints(texts: Iterable[str]) -> np.ndarray:
    """Equal for texts that differ only in case or spacing. The texts cannot be read from them."""
    plain = (unicodedata.normalize("NFC", " ".join(text.casefold().split())) for text in texts)
    hashes = b"".join(hashlib.blake2b(text.encode(), digest_size=8).digest() for text in plain)
    return np.frombuffer(hashes, "<i8")


def find_concept(concept: str, known: Iterable[str], table: pd.DataFrame) -> str:
    spellings = {name.casefold(): name for name in known}
    if concept.strip().casefold() not in spellings:
        names = listed(list(spellings.values()), 20)
        raise InputError(f"{source_of(table)} has no concept {concept!r}. It has {names}.")
    return spellings[concept.strip().casefold()]


def from_labels(table: pd.DataFrame, concept: Concepts = None) -> Examples:
    labels = labels_of(table)
    if not concept and (n_several := (labels.sum(axis=1) > 1).sum()):
        warnings.warn(
            f"{n_several:,} texts have several labels, so each label is set against its own "
            "absence. --concept chooses among them.",
            stacklevel=2,
        )
        concept = list(labels.columns)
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
    return shares


def overlapping(shares: pd.DataFrame) -> pd.Series:
    return shares.sum(axis=1) > 1 + _ROUNDING


def from_shares(table: pd.DataFrame, concept: Concepts = None) -> Examples:
    """What the shares leave over goes to a class of its own."""
    shares = shares_of(table)
    overlap = overlapping(shares)
    if concept and overlap.any():
        return _examples(table, shares, concept)
    refuse_first(
        table,
        overlap,
        "the shares add up to more than 1. If the concepts overlap, name each with --concept.",
    )
    if (rest := (1 - shares.sum(axis=1)).clip(lower=0)).max() > _ROUNDING:
        shares[OTHER] = shares.get(OTHER, 0) + rest
    return _examples(table, shares.div(shares.sum(axis=1), axis=0), concept)


def concept_list(concept: Concepts) -> list[str]:
    return [concept] if isinstance(concept, str) else list(concept or ())


def _examples(table: pd.DataFrame, shares: pd.DataFrame, concept: Concepts) -> Examples:
    named = dict.fromkeys(find_concept(one, shares.columns, table) for one in concept_list(concept))
    contrasts = [pd.DataFrame({one: shares[one], f"not {one}": 1 - shares[one]}) for one in named]
    for contrast in contrasts or [shares]:
        if len(present := contrast.columns[contrast.sum() > 0]) < 2:
            raise InputError(
                f"{source_of(table)} has one class only ({listed(present.tolist())}), and a "
                "classifier needs two"
            )
    shares = pd.concat(contrasts or [shares], axis=1)
    for name in shares.columns[shares.columns.duplicated()]:
        raise InputError(f"{name!r} is both a concept and the absence of another. Rename it.")
    texts = table["text"].to_numpy(object)
    return Examples(texts, list(shares), shares.to_numpy(), _groups(table), len(named) or 1)


def _groups(table: pd.DataFrame) -> np.ndarray:
    """Rows are joined by having the same group, or the same text."""
    texts = pd.factorize(fingerprints(table["text"]))[0]
    if "group" not in table:
        return texts
    named = (table["group"] != "").to_numpy()
    groups = len(table) + pd.factorize(table["group"].str.casefold())[0]
    links = coo_array((np.ones(named.sum()), (texts[named], groups[named])), (2 * len(table),) * 2)
    return csgraph.connected_components(links, directed=False)[1][texts]


def examples_of(table: pd.DataFrame, concept: Concepts) -> Examples:
    """Proportions say more than labels, so they are used where a table has both."""
    return (from_shares if share_columns(table) else from_labels)(table, concept)
