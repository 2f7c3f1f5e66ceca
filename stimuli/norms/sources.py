"""The rows of the user's norms or stimuli, from one file or from a file for each participant."""

import glob
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stimuli.design import Design
from stimuli.errors import InputError, source_of
from stimuli.norms.unit import Unit
from stimuli.tables import Source, read_table
from stimuli.tables.grid import check_size
from stimuli.tables.header import MissingColumns


def read_rows(
    source: Source, unit: Unit, required: Sequence[str], optional: Sequence[str], design: Design
) -> pd.DataFrame:
    """With the unit's keys, of which --category may supply one."""
    group = unit.within[0]
    keys = [key for key in unit.keys if key != group]
    try:
        table = read_table(
            source,
            [*(unit.keys if design.category is None else keys), *required],
            [*[group] * (design.category is not None), *optional],
            columns=design.columns,
            encoding=design.encoding,
        )
    except MissingColumns as error:
        hint = f" If all rows have one {group}, name it with --category." * (group in error.lacking)
        raise InputError(f"{error}{hint}") from None
    if design.category is None:
        return table
    if not design.category.strip():
        raise InputError("--category is empty")
    if group in table and table[group].ne("").any():
        raise InputError(
            f"{source_of(table)} has a column {group!r}, so leave out --category. "
            "To use only some of its rows, give --categories."
        )
    return table.assign(**{group: design.category.strip()})


def files_matching(source: Source) -> list[Path]:
    """Those that a pattern such as data/*.csv names. None, if the source is no pattern."""
    if isinstance(source, pd.DataFrame) or "*" not in str(source) or Path(source).exists():
        return []
    paths = sorted(map(Path, glob.glob(str(Path(source).expanduser()))))  # noqa: PTH207
    check_size(Path(source), sum(path.stat().st_size for path in paths))
    return paths


def joined(tables: dict[Path, pd.DataFrame], source: Source, used: list[str]) -> pd.DataFrame:
    """One table, whose rows are known as in "3 of anna.csv". Each file must have all of `used`."""
    whole = pd.concat(
        table.set_axis([f"{row} of {path}" for row in table.index])
        for path, table in tables.items()
    )
    for path, table in tables.items():
        if lacking := [name for name in used if name in whole and name not in table]:
            raise InputError(f"{path} has no column {lacking[0]!r}, as other files do. Add it.")
    whole.attrs = table.attrs | {"source": str(source)}
    return whole
