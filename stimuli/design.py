"""The choices that decide which stimuli there are."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from stimuli.tables import Source


@dataclass(frozen=True, kw_only=True)
class Design:
    """The fields are the command's options of the same names."""

    norms: Source | None = None
    stimuli: Source | None = None
    texts: Source | None = None
    most_typical: str | None = None
    columns: Mapping[str, str] | None = None
    encoding: str | None = None
    templates: str | os.PathLike[str] | None = None
    categories: str | Sequence[str] | None = None
    quick: bool = False
    separator: str | None = None
    seed: int = 0
