"""Finding runs, and sorting them into groups that may be compared."""

import collections
import functools
import math
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from probing.runs import SUMMARY, edited_files, load_summary, load_table, note_edits
from stimuli import InputError, load_norms
from stimuli.tables.formats import read_text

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

    @property
    def conditions(self) -> set[tuple[str, Any]]:
        """The settings that apply to it, its model apart."""
        settings = self.summary["settings"] | {
            "version": self.summary["versions"]["typicality-probing"]
        }
        return {
            (name, value)
            for name, value in settings.items()
            if value is not None and name not in ("model", "revision", "code")
        }

    @functools.cached_property
    def is_on_rosch(self) -> bool:
        """Spellings differ between copies of her norms, so they are known by their ratings."""
        return sorted(self.items["rating"].dropna()) == _rosch_ratings()

    @property
    def published(self) -> float | None:
        if self.is_on_rosch and len(self.summary["revision"]) == _COMMIT_LENGTH:
            return published_rho(self.summary["model"], self.summary["task"])
        return None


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


_FIGURES = (
    "rho_within", "rho_partial", "rho_unadjusted", "rho_levels", "r_squared", "ts_positive",
    "pos_positive", "unknown_share", "outside_window_share", "rho_ceiling", "rho_verification",
    "rho_tau", "log_loss", "scale_mass",
)  # fmt: skip


def result_row(entry: Entry) -> dict[str, Any]:
    summary = entry.summary
    low, high = summary["ci"] or (None, None)
    figures = {
        "rho": summary["rho"],
        "ci_low": low,
        "ci_high": high,
        "published_rho": entry.published,
    }
    figures |= {name: summary.get(name) for name in _FIGURES}
    return {
        **{name: summary[name] for name in ("task", "model")},
        "family": entry.family,
        **{name: summary[name] for name in ("parameters", "source", "quick", "n_items")},
        **{name: math.nan if value is None else round(value, 6) for name, value in figures.items()},
        "why_undefined": summary["why_undefined"] or "",
        "signature": summary["signature"],
        "folder": Path(summary["folder"]).name,
    }


def find_entries(folder: Path) -> list[Entry]:
    found = [load_summary(path.parent) for path in sorted(folder.glob(f"[!.]*/{SUMMARY}"))]
    edited = [summary for summary in found if edited_files(Path(summary["folder"]))]
    sound = {summary["signature"] for summary in found if summary not in edited}
    entries = []
    for summary in found:
        if summary not in edited or summary["signature"] not in sound:  # or it has been run again
            note_edits(Path(summary["folder"]))
            entries.append(Entry(summary, load_table(summary, "items")))
    if not entries:
        raise InputError(f"{folder} holds no run folders. Give the folder that --out named.")
    return sorted(entries, key=_order)


def _order(entry: Entry) -> tuple[Any, ...]:
    summary = entry.summary
    by_size = (summary["parameters"], summary["model"], summary["signature"])
    return (
        summary["task"] != "tsv",
        summary["task"],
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
def _rosch_ratings() -> list[float]:
    return sorted(load_norms()["rating"])


@functools.cache
def _published() -> dict[str, dict[str, Any]]:
    models = tomllib.loads(read_text(Path(__file__).parents[1] / "data" / "published.toml"))
    return models | {f"{row['home']}/{name}": row for name, row in models.items() if "home" in row}


def published_rho(model: str, task: str) -> float | None:
    return _published().get(model, {}).get(task)
