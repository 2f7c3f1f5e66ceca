"""Runs sorted into groups that may be compared."""

import collections
import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from probing.analysis.correlations import compared
from probing.report.entries import Entry
from probing.settings import digest
from probing.tasks import known_tasks
from probing.tasks.findings import OWN
from probing.tasks.task import Task

# Only some models have these settings, so at their defaults they are no part of a group's name.
_USUAL = {
    "separator": "auto",
    "start_token": "auto",
    "bow_correction": False,
    "engine": "fast",
    "dtype": "float32",
    "encoder": "frozen",
}


@dataclass(frozen=True, eq=False)
class Group:
    """Runs that differ in their model alone, by label."""

    conditions: dict[str, Any]
    entries: dict[str, Entry]

    @property
    def first(self) -> Entry:
        return next(iter(self.entries.values()))

    @property
    def task(self) -> Task:
        return self.first.task

    @property
    def source(self) -> str:
        return min(entry.summary["source"] for entry in self.entries.values())

    @property
    def choices(self) -> dict[str, Any]:
        usual = _USUAL | {"pll": self.task.pll or "word-l2r"}
        return {name: value for name, value in self.conditions.items() if usual.get(name) != value}

    @property
    def name(self) -> str:
        """It depends on no other group, so that a file's name never passes to other results."""
        return stable_name(self.task.name, self.source, self.choices)

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame([entry.row for entry in self.entries.values()], list(self.entries))

    @functools.cached_property
    def pairs(self) -> dict[str, pd.DataFrame]:
        """The compared items of each run that has a correlation."""
        return {
            label: compared(entry.labelled, entry.summary["rescaled"])
            for label, entry in self.entries.items()
            if entry.summary["rho"] is not None
        }

    def broken_down(self, key: str) -> pd.DataFrame:
        """A column for each of those whom the models are compared with, then for each model."""
        others: dict[str, Any] = {}
        own = {}
        for label, entry in self.entries.items():
            others |= entry.summary.get(key, {})
            if OWN in others:
                own[label] = others.pop(OWN)
        return pd.concat([pd.DataFrame(some, dtype=float) for some in (others, own)], axis=1)


def stable_name(job: str, source: str, identity: object) -> str:
    short = re.sub(r"[^A-Za-z0-9]+", "-", Path(source).stem).strip("-")[:30]
    return "_".join(filter(None, [job, short, digest(identity)[:6]]))


def grouped(entries: list[Entry]) -> list[Group]:
    """A run is in every group that it fits: an n-gram, say, has no dtype to differ in."""
    distinct = list({entry.summary["signature"]: entry for entry in entries}.values())
    labels = _labels(distinct)
    groups = []
    for kind in _widest(frozenset(entry.conditions.items()) for entry in distinct):
        members = [entry for entry in distinct if entry.conditions.items() <= kind]
        uses = collections.Counter(labels[entry] for entry in members)
        named = {_apart(labels[one], one, uses[labels[one]]): one for one in members}
        groups.append(Group(dict(sorted(kind)), named))
    tasks = list(known_tasks())
    return sorted(
        groups,
        key=lambda one: (
            tasks.index(one.task.name),
            not one.first.summary["norms"],
            one.source,
            len(one.choices),
            one.name,
        ),
    )


def _widest(kinds: Iterable[frozenset[tuple[str, Any]]]) -> list[frozenset[tuple[str, Any]]]:
    """Joins those that agree on the settings that both have, as a masked and a causal model do."""
    found: set[frozenset[tuple[str, Any]]] = set()
    for kind in set(kinds):
        joined = (kind | other for other in found)
        found |= {kind, *(one for one in joined if len(dict(one)) == len(one))}
    return [kind for kind in found if not any(kind < other for other in found)]


def _labels(entries: list[Entry]) -> dict[Entry, str]:
    """Each model by the shortest name that tells it from the others, the same in every group."""
    options = {}
    for model, revision in {(one.summary["model"], one.summary["revision"]) for one in entries}:
        options[model, revision] = Path(model).name, model, f"{model} ({revision[:12]})"
    uses = collections.Counter(name for names in options.values() for name in set(names))
    return {
        entry: next(
            name
            for name in options[entry.summary["model"], entry.summary["revision"]]
            if name and uses[name] == 1
        )
        for entry in entries
    }


def _apart(label: str, entry: Entry, uses: int) -> str:
    return label if uses == 1 else f"{label} ({Path(entry.summary['folder']).name[-10:]})"
