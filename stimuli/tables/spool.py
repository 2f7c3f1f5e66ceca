"""A table in pieces on disk, so that its size takes no memory."""

import itertools
import pickle
import tempfile
from collections.abc import Iterable, Iterator
from typing import Self

import pandas as pd


class Spool:
    """Its file has no name, so nothing else can change it, and it never outlasts the process."""

    def __init__(self, pieces: Iterable[pd.DataFrame]) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._starts = [0]
        self.n_rows = 0
        self.left_out: set[str] = set()  # columns
        try:
            for piece in pieces:
                pickle.dump(piece, self._file)
                self._starts.append(self._file.tell())
                self.n_rows += len(piece)
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_failure: object) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[pd.DataFrame]:
        for start, end in itertools.pairwise(self._starts):
            self._file.seek(start)
            yield pickle.loads(self._file.read(end - start)).drop(columns=list(self.left_out))
