"""A task on any model: stimuli → scores → items → summary."""

import dataclasses
import importlib.metadata
import platform
from pathlib import Path

import pandas as pd

from probing.analysis.covariates import DEFAULT, covariate_names, partial_figures
from probing.folders import table_checksum
from probing.models.abilities import Frequencies
from probing.models.model import Model
from probing.runs.folder import FORMAT, Run, about_norms, describe_tables, finished_run, save_run
from probing.settings import Settings
from probing.tasks.findings import Findings
from probing.tasks.frequency_baseline import FrequencyBaseline
from probing.tasks.participant import Participant
from probing.tasks.task import ItemTask, StudyOptions, Task
from probing.version import VERSION
from stimuli.stimulus_set import stimulus_set
from stimuli.tables import with_columns
from stimuli.tables.cells import heading_key

_LIBRARIES = ("torch", "transformers", "tokenizers", "numpy", "pandas", "statsmodels", "wordfreq")


class Study:
    """A task with its stimuli, ready for any model."""

    def __init__(self, task: Task, options: StudyOptions) -> None:
        self.task, self.options = task, options.without_unused(task.all_options)
        self.stimuli = self._asked = stimulus_set(task.generator, self.options)
        if task.asks_every_category and options.categories:
            every = dataclasses.replace(self.options, categories=None)
            self._asked = stimulus_set(task.generator, every)
        checksums = (self._checksum(some.table) for some in (self.stimuli, self._asked))
        self._stimuli_checksum = "-of-".join(dict.fromkeys(checksums))
        self._covariates = covariate_names(options.covariates)
        self._about_norms = about_norms(self.stimuli.norms)
        self.source = self._about_norms["source"]
        self._contents = (table_checksum(self.stimuli.table), self._about_norms, options.quick)

    def finished(self, model: Model, out: Path) -> Run | None:
        """Found without asking whether the model masks, which could mean loading it."""
        task = self._task_for(model)
        for masks in (True, False) if model.cache and model.has(task.needs) else ():
            if stored := finished_run(self.folder(self._settings(task, model, masks), out)):
                return stored
        return None

    def run(self, model: Model, out: Path | None) -> Run:
        if out and (stored := self.finished(model, out)):
            return stored
        task = self._task_for(model)
        facts = model.facts(task.needs)
        settings = self._settings(task, model, facts.masks)
        rule = task.rule(self.options, facts.masks)
        findings = self._findings(task, Participant(model, task.needs, rule, self.stimuli.language))
        tables = {name: table.reset_index(drop=True) for name, table in findings.tables.items()}
        summary = {
            "format": FORMAT,
            "folder": None,
            "task": task.name,
            "model": model.name,
            "revision": settings.revision,
            **facts._asdict(),
            "unit": task.unit.noun,
            "examples": self.task.examples(self.stimuli.table),
            "quick": self.options.quick,
            "rescaled": task.rescaled,
            **findings.figures,
            **self._about_norms,
            "notes": [*self.stimuli.notes, *findings.notes],
            "settings": dataclasses.asdict(settings),
            "signature": settings.signature,
            "versions": _versions(),
            "tables": describe_tables(tables),
        }
        result = Run(summary, tables)
        return save_run(result, self.folder(settings, out)) if out else result

    def folder(self, settings: Settings, out: Path) -> Path:
        return out / settings.folder_name(self.task.name, str(settings.model), *self._contents)

    def _task_for(self, model: Model) -> Task:
        is_baseline = model.has(Frequencies) and not model.has(self.task.needs)
        return (
            FrequencyBaseline(self.task)
            if is_baseline and isinstance(self.task, ItemTask)
            else self.task
        )

    def _settings(self, task: Task, model: Model, masks: bool) -> Settings:
        own = task.settings(model, self.options, task.rule(self.options, masks))
        return own.but(
            task=task.name,
            stimuli=self._stimuli_checksum,
            language=self.stimuli.language,
            covariates=self._covariates_checksum(),
            seed=self.options.seed,
        )

    def _checksum(self, stimuli: pd.DataFrame) -> str:
        """Of what reaches the figures, whatever the file's format, row order or other columns."""
        keys = self.task.unit.keys
        used = [name for name in self.task.generator.columns if name in stimuli]
        return table_checksum(stimuli[[*keys, "typicality", *used]].sort_values([*keys, *used]))[
            :10
        ]

    def _covariates_checksum(self) -> str:
        """Their names, and the values of those that are the user's columns."""
        table, keys = self.stimuli.table, self.task.unit.keys
        names = set(map(heading_key, self._covariates))
        own = [heading for heading in table if heading_key(heading) in names - set(keys)]
        values = table[[*keys, *own]].astype(str).drop_duplicates().sort_values([*keys, *own])
        checksum = [table_checksum(values)[:6]] if own else []
        return "-".join([",".join(self._covariates or DEFAULT), *checksum])

    def _findings(self, task: Task, participant: Participant) -> Findings:
        scores, group = (
            task.score(self._asked.table, participant, self.options),
            task.unit.within[0],
        )
        shown = scores[scores[group].isin(self.stimuli.table[group])]
        findings = task.analyse(shown, self.options.seed)
        task.add_controls(findings, participant)
        task.add_tables(findings, participant, self.options)
        items = findings.tables["items"] = self._with_users_columns(findings.tables["items"])
        partial, notes = partial_figures(items, task.unit, self._covariates)
        findings.figures |= partial | {
            "left_out": findings.figures["left_out"] | partial["left_out"]
        }
        findings.notes += notes
        return findings

    def _with_users_columns(self, items: pd.DataFrame) -> pd.DataFrame:
        keys, ours = self.task.unit.keys, ["rating", "typicality", *self.task.generator.columns]
        others = self.stimuli.table.drop(columns=ours, errors="ignore")
        n_values = others.astype(str).groupby(keys).nunique(dropna=False).max()
        in_order = items[keys].merge(others.drop_duplicates(keys), how="left")
        constant = in_order[n_values.index[n_values == 1]].set_axis(items.index)
        joined = with_columns(constant, dict(items.items()))
        return joined[[*items.columns, *joined.columns.drop(items.columns)]]


def _versions() -> dict[str, str]:
    libraries = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {"typicality-probing": VERSION, "python": platform.python_version(), **libraries}
