"""Finding runs, and sorting them into groups that may be compared."""

import collections
import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from probing.runs.folder import (
    SUMMARY,
    about_norms,
    edited_files,
    load_summary,
    load_table,
    note_edits,
)
from probing.settings import Settings, spelled
from probing.tasks import known_tasks
from probing.tasks.task import Task, find_task
from stimuli import InputError
from stimuli.norms import ITEM, Norms
from stimuli.norms.reading import recognised
from stimuli.toml_files import read_toml

_FAMILIES = {
    "albert": "ALBERT",
    "bert": "BERT",
    "distilbert": "BERT",
    "electra": "ELECTRA",
    "gpt2": "GPT",
    "gpt_neox": "GPT-NeoX",
    "llama": "Llama",
    "openai-gpt": "GPT",
    "roberta": "RoBERTa",
}
BASELINE = "baseline"
_COMMIT_LENGTH = 40


@dataclass(frozen=True, eq=False)
class Entry:
    """A run, without its large table of scores."""

    summary: dict[str, Any]
    items: pd.DataFrame

    @property
    def family(self) -> str:
        if not self.summary["parameters"]:
            return BASELINE
        return str(_FAMILIES.get(self.summary["family"], self.summary["family"]))

    @functools.cached_property
    def task(self) -> Task:
        return find_task(self.summary["task"])

    @functools.cached_property
    def labelled(self) -> pd.DataFrame:
        return self.task.unit.labelled(self.items, score="score")

    @property
    def conditions(self) -> set[tuple[str, Any]]:
        return set(Settings(**self.summary["settings"]).conditions.items())

    @property
    def published(self) -> float | None:
        is_from_the_hub = len(self.summary["revision"]) == _COMMIT_LENGTH
        return published_rho(self.summary["model"], self.summary) if is_from_the_hub else None


@dataclass(frozen=True)
class Group:
    """Runs that differ in their model alone, by label."""

    conditions: dict[str, Any]
    entries: dict[str, Entry]

    @property
    def first(self) -> Entry:
        return next(iter(self.entries.values()))

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        rows = {label: result_row(entry) for label, entry in self.entries.items()}
        return pd.DataFrame.from_dict(rows, orient="index")


def result_row(entry: Entry) -> dict[str, Any]:
    summary = entry.summary
    low, high = summary["ci"] or (None, None)
    figures = {
        "rho": summary["rho"],
        "ci_low": low,
        "ci_high": high,
        "published_rho": entry.published,
    }
    figures |= {key: summary.get(key) for key in _figure_keys()}
    return {
        **{name: summary[name] for name in ("task", "model")},
        "family": entry.family,
        **{name: summary[name] for name in ("parameters", "source", "quick", "n_items")},
        **{name: math.nan if value is None else round(value, 6) for name, value in figures.items()},
        "why_undefined": summary["why_undefined"] or "",
        "signature": summary["signature"],
        "folder": Path(summary["folder"]).name,
    }


@functools.cache
def _figure_keys() -> list[str]:
    """Every task's, so that results.csv has the same columns whatever was run."""
    tasks = map(find_task, known_tasks())
    return list(dict.fromkeys(figure.key for task in tasks for figure in task.all_figures))


def find_entries(folder: Path) -> list[Entry]:
    found = [load_summary(path.parent) for path in sorted(folder.glob(f"[!.]*/{SUMMARY}"))]
    edited = [summary for summary in found if edited_files(Path(summary["folder"]))]
    sound = {summary["signature"] for summary in found if summary not in edited}
    entries = []
    for summary in found:
        if summary not in edited or summary["signature"] not in sound:  # or it has been run again
            note_edits(Path(summary["folder"]))
            entries.append(_entry(summary))
    if not entries:
        raise InputError(f"{folder} holds no run folders. Give the folder that --out named.")
    return sorted(entries, key=_order)


def _entry(summary: dict[str, Any]) -> Entry:
    items = load_table(summary, "items")
    if "norms" not in summary:  # as release 0.1.0 wrote it
        items.attrs["source"] = summary["source"]
        settings = summary["settings"] | {"version": "0.1.0"}
        settings["separator"] = settings["separator"] or spelled(" ")
        summary = summary | about_norms(recognised(Norms(items, ITEM, summary["reliability"])))
        summary["settings"] = settings
    return Entry(summary, items)


def _order(entry: Entry) -> tuple[Any, ...]:
    summary = entry.summary
    by_size = (summary["parameters"], summary["model"], summary["signature"])
    return (
        list(known_tasks()).index(summary["task"]),
        entry.family == BASELINE,
        entry.family,
        *by_size,
    )


def grouped(entries: list[Entry]) -> list[Group]:
    """A run is in every group that it fits: an n-gram, say, has no dtype to differ in."""
    distinct = list({entry.summary["signature"]: entry for entry in entries}.values())
    kinds = list(dict.fromkeys(frozenset(entry.conditions) for entry in distinct))
    return [
        Group(
            dict(sorted(kind)), _labelled([entry for entry in distinct if entry.conditions <= kind])
        )
        for kind in kinds
        if not any(kind < other for other in kinds)
    ]


def _labelled(entries: list[Entry]) -> dict[str, Entry]:
    """Each by the shortest name that tells it from the others."""
    options = [
        (Path(model).name, model, f"{model} ({revision[:7]})", f"{model} ({Path(folder).name})")
        for model, revision, folder in (
            (entry.summary[key] for key in ("model", "revision", "folder")) for entry in entries
        )
    ]
    uses = collections.Counter(name for names in options for name in set(names))
    labels = [next(name for name in names if name and uses[name] == 1) for names in options]
    return dict(zip(labels, entries, strict=True))


@functools.cache
def _published() -> dict[str, dict[str, Any]]:
    return read_toml(Path(__file__).parents[1] / "data" / "published.toml")


def published_rho(model: str, run: Mapping[str, Any]) -> float | None:
    """On the run's task and norms."""
    models = _published().get(run["norms"], {})
    homes = {f"{row['home']}/{name}": row for name, row in models.items() if "home" in row}
    return (models | homes).get(model, {}).get(run["task"])
