"""A finished run, in memory and as a folder."""

import contextlib
import itertools
import math
import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from probing.folders import is_untouched, keep, numbered, read_versioned, unchanged_files
from stimuli import InputError, write_table
from stimuli.drafts import scratch_in
from stimuli.norms import Norms
from stimuli.tables import numbers, read_table

FORMAT = 1
SUMMARY = "summary.json"


@dataclass(frozen=True)
class Run:
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame]

    @property
    def items(self) -> pd.DataFrame:
        return self.tables["items"]

    @property
    def scores(self) -> pd.DataFrame:
        return self.tables["scores"]

    def __repr__(self) -> str:
        return f"<Run rho={self.summary['rho']} {self.summary['signature']}>"


def about_norms(norms: Norms) -> dict[str, Any]:
    return {
        "source": Path(norms.source).name,
        "norms": norms.built_in.name if norms.built_in and norms.is_whole else None,
        "citation": norms.built_in and norms.built_in.citation,
        "reliability": norms.reliability,
        # A perfect measure correlates with noisy means by the root of their reliability.
        "rho_ceiling": None if norms.reliability is None else math.sqrt(norms.reliability),
    }


def describe_tables(tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
    """What it takes to read the CSV files back, and to see that they are whole."""
    return {
        name: {
            "rows": len(table),
            "numbers": table.select_dtypes("number").dtypes.map(str).to_dict(),
        }
        for name, table in tables.items()
    }


def save_run(run: Run, folder: Path) -> Run:
    with scratch_in(folder.parent) as draft:
        for name, table in run.tables.items():
            write_table(table, draft / f"{name}.csv")
        return Run(keep(draft, folder, SUMMARY, run.summary), run.tables)


def finished_run(folder: Path) -> Run | None:
    """The run that was saved under this name, if it is whole and unedited."""
    for place in itertools.takewhile(Path.exists, numbered(folder)):
        if is_untouched(place / SUMMARY):
            with contextlib.suppress(InputError):  # one of its files has been deleted
                return load_run(place)
    return None


def load_summary(folder: Path) -> dict[str, Any]:
    return read_versioned(folder / SUMMARY, FORMAT) | {"folder": str(folder)}


def edited_files(folder: Path) -> list[str]:
    return [name for name, same in unchanged_files(folder / SUMMARY).items() if not same]


def note_edits(folder: Path) -> None:
    if edited := edited_files(folder):
        warnings.warn(f"In {folder}, {' and '.join(edited)} changed after the run.", stacklevel=3)


def load_run(folder: str | os.PathLike[str]) -> Run:
    """Open the `folder` that a run wrote."""
    folder = Path(folder).expanduser()
    summary = load_summary(folder)
    note_edits(folder)
    return Run(summary, {name: load_table(summary, name) for name in summary["tables"]})


def load_table(summary: dict[str, Any], name: str) -> pd.DataFrame:
    path, layout = Path(summary["folder"]) / f"{name}.csv", summary["tables"][name]
    table = read_table(path, list(layout["numbers"]))
    if len(table) != layout["rows"]:
        raise InputError(f"{path} has {len(table)} rows, and the run wrote {layout['rows']}")
    table = table.assign(**{column: numbers(table, column) for column in layout["numbers"]})
    return table.astype(layout["numbers"]).infer_objects().reset_index(drop=True)
