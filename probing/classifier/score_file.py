"""`probe classifier score` with a trained classifier, on a file of any size."""

import contextlib
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from probing.classifier.classifier import Classifier
from probing.classifier.examples import OPTIONAL, refuse_empty_texts
from probing.progress import Progress
from stimuli.tables import Source, with_columns
from stimuli.tables.reading import read_pieces
from stimuli.tables.spool import Spool


def score_in_pieces(
    folder: str,
    source: Source,
    columns: Mapping[str, str] | None,
    encoding: str | None,
    **options: Any,
) -> Spool:
    with read_pieces(source, ["text"], OPTIONAL, columns=columns, encoding=encoding) as pieces:
        refuse_empty_texts(pieces)
        scored = Spool(_scored(Classifier(folder, **options), pieces))
    note_seen(sum(piece["in_training"].sum() for piece in scored))
    return scored


def _scored(classifier: Classifier, pieces: Spool) -> Iterator[pd.DataFrame]:
    progress = Progress(f"Scoring {pieces.n_rows:,} texts", pieces.n_rows)
    with contextlib.closing(progress):
        for piece in pieces:
            new = classifier.scored(piece["text"].tolist(), progress)
            yield with_columns(piece, new)


def note_seen(n_texts: int) -> None:
    if n_texts:
        warnings.warn(
            f"{n_texts:,} texts were in the classifier's training file, which inflates their tau "
            "(see in_training). `score --folds` scores such texts fairly.",
            stacklevel=3,
        )
