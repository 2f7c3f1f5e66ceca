"""The Python face of `probe classifier explain`."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from probing.classifier.classifier import Classifier
from probing.classifier.examples import read_texts
from probing.classifier.labels import labels_of
from probing.classifier.score_file import note_seen
from stimuli.errors import InputError, source_of
from stimuli.tables import Source, with_columns

_USUAL_EXTREMES = 5


@dataclass(frozen=True)
class Explanation:
    texts: pd.DataFrame  # a row for each concept and text shown: why, its tau, and its columns
    sentences: pd.DataFrame  # a row a sentence: `row`, `number`, `sentence`, `part_<concept>`
    signature: str  # the classifier's


def explain_texts(
    folder: str | os.PathLike[str],
    source: Source,
    *,
    rows: Iterable[int] = (),
    extremes: int | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    device: str | None = None,
    trust_remote_code: bool = False,
) -> Explanation:
    """Each sentence's part in tau, for chosen texts and for the most and least typical.

    Args:
        folder: A trained classifier.
        source: A file or a DataFrame with `text`. With `label` too, a concept's most and least
            typical texts are sought among its own.
        rows: The texts to explain, by a file's row numbers, or from 1 in a DataFrame.
        extremes: How many of the most typical of each concept, and of the least. By default 5,
            unless you give rows.
        columns, encoding, device, trust_remote_code: As for `train_classifier`.
    """
    table = read_texts(source, ["text"], columns, encoding)
    chosen = _checked_rows(table, rows)
    count = _USUAL_EXTREMES * (not chosen) if extremes is None else extremes
    if count < 0 or not (count or chosen):
        raise InputError("there is nothing to explain. Give --rows, or --extremes of 1 or more.")
    labels = labels_of(table).rename(columns=str.casefold) if count and "label" in table else None
    classifier = Classifier(folder, device=device, trust_remote_code=trust_remote_code)
    table = table if count else table.loc[chosen]
    scored = classifier.score(table["text"]).set_axis(table.index)
    note_seen(scored["in_training"].sum())
    shown = pd.DataFrame(
        [
            (concept, reason, row, scored[f"tau_{concept}"][row])
            for concept in classifier.concepts
            for reason, some in _selected(scored[f"tau_{concept}"], concept, labels, count, chosen)
            for row in some
        ],
        columns=["concept", "shown_as", "row", "tau"],
    )
    distinct = shown["row"].unique()
    sentences = classifier.explain(table["text"][distinct])
    sentences.insert(0, "row", distinct[sentences.index])
    found = shown.join(scored[["in_training", "was_cut"]], on="row")
    texts = with_columns(table.loc[found["row"]], found)
    return Explanation(
        texts[[*found, *texts.columns.drop(found.columns)]].reset_index(drop=True),
        sentences.reset_index(drop=True),
        classifier.summary["signature"],
    )


def _checked_rows(table: pd.DataFrame, rows: Iterable[int]) -> list[int]:
    chosen = []
    for row in rows:
        if row not in table.index:
            raise InputError(
                f"{source_of(table)} has no text in row {row}. Its texts are in rows "
                f"{table.index[0]} to {table.index[-1]}."
            )
        chosen.append(row)
    return list(dict.fromkeys(chosen))


def _selected(
    taus: pd.Series, concept: str, labels: pd.DataFrame | None, count: int, chosen: list[int]
) -> Iterator[tuple[str, Iterable[int]]]:
    """An atypical member says more about a concept than a text that has nothing to do with it."""
    yield "chosen", chosen
    among = ""
    if labels is not None and concept.casefold() in labels:
        taus, among = taus[labels[concept.casefold()] > 0], " members"
    order = taus.sort_values(ascending=False, kind="stable").index
    most = order[: min(count, (len(order) + 1) // 2)]
    yield f"most typical{among}", most
    yield f"least typical{among}", order.drop(most)[::-1][:count]
