"""One model on one task: stimuli → clozes → scores → items → summary."""

import contextlib
import dataclasses
import importlib.metadata
import math
import os
import platform
import warnings
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from probing import controls
from probing.runs import FORMAT, Run, describe_tables, load_run, save_run
from probing.scoring.engine import Rule
from probing.scoring.opening import load_scorer
from probing.scoring.scorer import Scorer
from probing.signature import folder_name, signature, stimuli_hash, table_hash
from probing.tasks.task import Findings, Task, find_task
from probing.version import VERSION
from stimuli import InputError, make_stimuli
from stimuli.design import Design
from stimuli.errors import ClozeError, row_error, source_of
from stimuli.making import language_of, text_columns
from stimuli.norms import ITEM
from stimuli.tables import with_columns

_LIBRARIES = ("torch", "transformers", "tokenizers", "numpy", "pandas", "statsmodels", "wordfreq")


def run(
    model: Any,
    task: str,
    *,
    out: str | os.PathLike[str] | None = None,
    pll: str | None = None,
    **options: Any,
) -> Run:
    """Run a task on a model, or on a scorer. A run folder is written only under `out`.

    The other keywords are the command's options: those of `make_stimuli` and `load_scorer`.
    """
    design, model_options = split_options(options)
    study = Study(task, design, pll)
    if isinstance(model, Scorer) and model_options:
        raise InputError(f"the scorer is already made, so give {min(model_options)} to load_scorer")
    scorer = model if isinstance(model, Scorer) else load_scorer(model, **model_options)
    result = study.run(scorer, out)
    for note in result.summary["notes"]:
        warnings.warn(note, stacklevel=2)
    return result


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that decide the stimuli, and the rest."""
    names = {field.name for field in dataclasses.fields(Design)}
    design = {name: value for name, value in options.items() if name in names}
    return design, {name: value for name, value in options.items() if name not in names}


class Study:
    """A task with its stimuli, ready for any model."""

    def __init__(self, task: str, design: dict[str, Any], pll: str | None = None) -> None:
        self.name, self.task, self.design = task, find_task(task), Design(**design)
        self.pll = pll or self.task.pll
        self.stimuli = make_stimuli(task, **design)
        self._hash, self._whole_hash = stimuli_hash(task, self.stimuli), table_hash(self.stimuli)

    def run(self, scorer: Scorer, out: str | os.PathLike[str] | None) -> Run:
        if out is not None:
            out = Path(out).expanduser()
            _check_writable(out)
        rule = scorer.rule(self.pll, self.design.separator)
        settings = self._settings(scorer, rule)
        folder = None
        if out is not None:
            others = (settings, self._whole_hash, self.stimuli.attrs.get("reliability"), VERSION)
            folder = out / folder_name(self.name, scorer.name, *others)
            if scorer.cache:
                with contextlib.suppress(InputError):  # not there yet, or damaged
                    return load_run(folder)
        findings = self._findings(scorer, rule)
        tables = {name: table.reset_index(drop=True) for name, table in findings.tables.items()}
        summary = {
            "format": FORMAT,
            "folder": folder and str(folder),
            "task": self.name,
            "model": scorer.name,
            "revision": scorer.identity["revision"],
            **scorer.facts._asdict(),
            "source": PurePath(source_of(self.stimuli)).name,
            "quick": self.design.quick,
            "rescaled": self.task.rescaled,
            **findings.figures,
            **_ceiling(self.stimuli.attrs.get("reliability")),
            "notes": findings.notes,
            "settings": settings,
            "signature": signature(settings),
            "versions": _versions(),
            "tables": describe_tables(tables),
        }
        result = Run(summary, tables)
        if folder:
            save_run(result, folder)
        return result

    def _settings(self, scorer: Scorer, rule: Rule) -> dict[str, Any]:
        identity = dict(scorer.identity)
        return {
            "task": self.name,
            "model": scorer.name,
            "revision": identity.pop("revision")[:12],
            "stimuli": self._hash,
            "language": language_of(self.stimuli),
            "pll": rule.pll,
            "separator": None if rule.separator == " " else repr(rule.separator),
            **identity,
            "seed": self.design.seed,
        }

    def _findings(self, scorer: Scorer, rule: Rule) -> Findings:
        findings = self.task.analyse(
            _scores(self.task, self.stimuli, scorer, rule), self.design.seed
        )
        controls.add_frequency(findings, self.task.rescaled)
        controls.add_spelling(findings, scorer)
        if "nonce" in text_columns(self.name):
            controls.add_nonce_words(findings, scorer)
        findings.tables["items"] = self._with_users_columns(findings.tables["items"])
        return findings

    def _with_users_columns(self, items: pd.DataFrame) -> pd.DataFrame:
        others = self.stimuli.drop(
            columns=["rating", "typicality", *text_columns(self.name)], errors="ignore"
        )
        n_values = others.astype(str).groupby(ITEM).nunique(dropna=False).max()
        constant = others.drop_duplicates(ITEM)[n_values.index[n_values == 1]].set_axis(items.index)
        joined = with_columns(constant, dict(items.items()))
        return joined[[*items.columns, *joined.columns.drop(items.columns)]]


def _scores(task: Task, stimuli: pd.DataFrame, scorer: Scorer, rule: Rule) -> pd.DataFrame:
    positions, columns, clozes = zip(*task.requests(stimuli), strict=True)
    try:
        scored = scorer.score(clozes, rule.pll, separator=rule.separator, advice=task.advice)
    except ClozeError as error:
        raise row_error(stimuli, stimuli.index[positions[error.position]], error.cause) from None
    scored = scored.assign(position=positions, column=columns)
    means = scored.groupby(["column", "position"])["logprob"].mean()
    new = {column: means[column].to_numpy() for column in dict.fromkeys(columns)}
    new["n_unknown"] = scored.groupby("position")["n_unknown"].max().to_numpy()
    return with_columns(stimuli, new)


def _check_writable(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    if not os.access(out, os.W_OK):
        raise InputError(f"{out}: run folders cannot be written there")


def _ceiling(reliability: float | None) -> dict[str, float | None]:
    """A perfect measure correlates with noisy means by the root of their reliability."""
    ceiling = None if reliability is None else math.sqrt(reliability)
    return {"reliability": reliability, "rho_ceiling": ceiling}


def _versions() -> dict[str, str]:
    libraries = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {"typicality-probing": VERSION, "python": platform.python_version(), **libraries}
