"""The line that identifies a number, and the folder name that follows from it."""

import hashlib
import re
from pathlib import PurePath

import pandas as pd

from probing.scoring.cache import digest
from probing.version import VERSION
from stimuli.making import text_columns
from stimuli.norms import ITEM


def table_hash(table: pd.DataFrame) -> str:
    return hashlib.sha256(table.to_csv(index=False, lineterminator="\n").encode()).hexdigest()


def stimuli_hash(task: str, stimuli: pd.DataFrame) -> str:
    """Of what reaches the figures, whatever the file's format, row order or other columns."""
    used = [name for name in text_columns(task) if name in stimuli]
    table = stimuli[[*ITEM, "typicality", *used]]
    return table_hash(table.sort_values([*ITEM, *used]))[:10]


def signature(settings: dict[str, object]) -> str:
    named = {**settings, "version": VERSION}
    return "|".join(f"{name}:{value}" for name, value in named.items() if value is not None)


def folder_name(task: str, model: str, *everything_else: object) -> str:
    short = re.sub(r"[^\w.@-]+", "-", PurePath(model).name).strip(".-")[:60]
    return f"{task}_{short}_{digest(task, model, *everything_else)[:10]}"
