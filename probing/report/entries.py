"""The runs in a folder, as the report takes them."""

import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from probing.analysis.covariates import partial_figures
from probing.report.published import published_rho
from probing.runs.folder import SUMMARY, edited_files, load_summary, load_table, note_edits
from probing.runs.upgrade import upgraded
from probing.settings import Settings
from probing.tasks import known_tasks
from probing.tasks.task import Task, find_task
from stimuli import InputError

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
_STEP = re.compile(r"(?i)(.*?)(?:global_)?(?:step|checkpoint|ckpt|iter|epoch)s?[-_=]?(\d+)(k\b)?")


@dataclass(frozen=True, eq=False)
class Entry:
    """A run, without its large table of scores."""

    summary: dict[str, Any]
    items: pd.DataFrame

    @property
    def family(self) -> str:
        if self.summary["kind"] in ("frequency", "ngram"):
            return BASELINE
        family = self.summary["family"] or self.summary["kind"]
        return str(_FAMILIES.get(family, family))

    @functools.cached_property
    def task(self) -> Task:
        return find_task(self.summary["task"])

    @functools.cached_property
    def labelled(self) -> pd.DataFrame:
        return self.task.unit.labelled(self.items, score="score")

    @functools.cached_property
    def conditions(self) -> dict[str, Any]:
        return Settings(**self.summary["settings"]).conditions

    @property
    def checkpoint(self) -> tuple[str, int] | None:
        """The training run and the step, from a name such as pythia-70m@step1000."""
        found = _STEP.match(self.summary["model"])
        return found and (found[1].rstrip("@/-_"), int(found[2]) * (1000 if found[3] else 1))

    @functools.cached_property
    def row(self) -> dict[str, Any]:
        """For results.csv."""
        summary, figures = self.summary, {}
        for key, interval in _figure_keys().items():
            figures[key] = summary.get(key)
            if interval:
                ends = summary.get(interval) or (None, None)
                figures |= dict(zip((f"{interval}_low", f"{interval}_high"), ends, strict=True))
        is_from_the_hub = len(summary["revision"]) == _COMMIT_LENGTH
        figures["published_rho"] = (
            published_rho(summary["model"], summary) if is_from_the_hub else None
        )
        return {
            **{name: summary[name] for name in ("task", "model")},
            "family": self.family,
            **{
                name: summary[name]
                for name in ("parameters", "source", "quick", "n_items", "n_compared")
            },
            **{
                key: math.nan if value is None else round(value, 6)
                for key, value in figures.items()
            },
            "covariates": summary["covariates"],
            "why_undefined": summary["why_undefined"] or "",
            "signature": summary["signature"],
            "folder": Path(summary["folder"]).name,
        }


def find_entries(folder: Path, covariates: Sequence[str] = ()) -> list[Entry]:
    """With `covariates` in place of those that the runs were given."""
    found = [load_summary(path.parent) for path in sorted(folder.glob(f"[!.]*/{SUMMARY}"))]
    edited = [summary for summary in found if edited_files(Path(summary["folder"]))]
    sound = {summary["signature"] for summary in found if summary not in edited}
    entries = []
    for summary in found:
        if summary not in edited or summary["signature"] not in sound:  # or it has been run again
            note_edits(Path(summary["folder"]))
            entries.append(_entry(*upgraded(summary, load_table(summary, "items")), covariates))
    if not entries:
        raise InputError(f"{folder} holds no run folders. Give the folder that --out named.")
    return sorted(entries, key=_order)


def _entry(summary: dict[str, Any], items: pd.DataFrame, covariates: Sequence[str]) -> Entry:
    if not covariates:
        return Entry(summary, items)
    figures, notes = partial_figures(items, find_task(summary["task"]).unit, covariates)
    return Entry(summary | figures | {"notes": [*summary["notes"], *notes]}, items)


@functools.cache
def _figure_keys() -> dict[str, str | None]:
    """Every task's, with their intervals', so that results.csv always has the same columns."""
    tasks = map(find_task, known_tasks())
    return {figure.key: figure.interval for task in tasks for figure in task.all_figures}


def _order(entry: Entry) -> tuple[Any, ...]:
    summary = entry.summary
    by_number = re.sub(r"\d+", lambda digits: digits[0].zfill(20), summary["model"])
    return (
        list(known_tasks()).index(summary["task"]),
        entry.family == BASELINE,
        entry.family,
        summary["parameters"],
        entry.checkpoint or (by_number, 0),
        summary["signature"],
    )
