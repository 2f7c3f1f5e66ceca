"""Counterbalanced lists, and their files."""

import builtins
import filecmp
import keyword
import os
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from stimuli.drafts import scratch_in
from stimuli.errors import InputError, source_of
from stimuli.norms import Unit
from stimuli.tables import check_writable, with_columns, write_table
from stimuli.tables.cells import heading_key

LIST = "list_number"


def with_lists(stimuli: pd.DataFrame, unit: Unit, n_lists: int, seed: int) -> pd.DataFrame:
    """Put each unit in one list, so that each list has its share of every part of every group."""
    if n_lists < 1:
        raise InputError(f"--lists must be at least 1, not {n_lists}")
    units, rng = stimuli.drop_duplicates(unit.keys), np.random.default_rng(seed)
    groups = units.sample(frac=1, random_state=rng).groupby(list(unit.within))
    if (fewest := groups.size().min()) < n_lists:
        raise InputError(
            f"{source_of(stimuli)}: {groups.size().idxmin()!r} has {fewest} {unit.noun}s, too few "
            f"for each of {n_lists} lists to have one. Lower --lists, or leave it out with "
            "--categories."
        )
    sizes, dealt = np.zeros(n_lists, int), []
    for _, group in groups:
        hands = _dealt(len(group), np.lexsort([rng.random(n_lists), sizes]))
        sizes += np.bincount(hands, minlength=n_lists)
        ranked = group.sort_values("typicality", kind="stable")
        dealt.append(ranked[unit.keys].assign(**{LIST: hands + 1}))
    numbers = stimuli[unit.keys].merge(pd.concat(dealt), how="left", on=unit.keys)[LIST]
    return with_columns(stimuli, {LIST: numbers.to_numpy()})


def _dealt(n_units: int, lists: np.ndarray) -> np.ndarray:
    """There and back again. What is left over is of middling rank, and goes to the first lists."""
    n_rounds, n_left = divmod(n_units, len(lists))
    rounds = [lists[::-1] if turn % 2 else lists for turn in range(n_rounds)]
    rounds.insert(n_rounds // 2, lists[:n_left])
    return np.concatenate(rounds)


def as_conditions(stimuli: pd.DataFrame, ours: Collection[str], seed: int) -> pd.DataFrame:
    """List by list in a random order, under headings that PsychoPy can make variables of."""
    names, taken = {}, set(map(heading_key, stimuli))
    for heading in stimuli.columns.drop(list(ours), errors="ignore"):
        name = _variable_name(heading)
        while heading_key(name) in taken - {heading_key(heading)}:
            name = f"input_{name}"
        names[heading] = name
        taken.add(heading_key(name))
    shuffled = stimuli.rename(columns=names).sample(
        frac=1, random_state=np.random.default_rng(seed)
    )
    return shuffled.sort_values(LIST, kind="stable").reset_index(drop=True)


def _variable_name(heading: str) -> str:
    plain = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
    name = "_".join(re.findall(r"[^\W_]+", plain))
    is_free = name.isidentifier() and not keyword.iskeyword(name) and not hasattr(builtins, name)
    return name if is_free else f"input_{name}"


def write_lists(table: pd.DataFrame, path: str | os.PathLike[str]) -> list[Path]:
    """Write all of `table` to `path`, and each list beside it: lists.csv, lists-1.csv and so on.

    Only `path` is ever replaced. If a list's name is taken by another file, nothing is written.
    Returns the lists' paths.
    """
    path = check_writable(path)
    if LIST not in table:
        raise InputError(f"the table has no column {LIST}: make it with make_stimuli(lists=…)")
    lists = {path.with_stem(f"{path.stem}-{number}"): rows for number, rows in table.groupby(LIST)}
    with scratch_in(path.parent) as scratch:
        for place, rows in {**lists, path: table}.items():
            write_table(rows, scratch / place.name)
        new = [place for place in lists if not _is_written(place, scratch / place.name)]
        for place in new:
            place.touch(exist_ok=False)  # in case the name has been taken since
        for place in [*new, path]:
            (scratch / place.name).replace(place)
    return list(lists)


def _is_written(place: Path, draft: Path) -> bool:
    if not os.path.lexists(place):
        return False
    if place.is_file() and filecmp.cmp(place, draft, shallow=False):
        return True
    raise InputError(f"{place} would be replaced. Move it away, or give --out another name.")
