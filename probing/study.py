"""A task on any model: stimuli → clozes → scores → items → summary."""

import contextlib
import dataclasses
import importlib.metadata
import math
import os
import platform
from pathlib import Path, PurePath
from typing import Any

import pandas as pd

from probing import controls
from probing.folders import writable_folder
from probing.runs import FORMAT, Run, describe_tables, finished_run, save_run
from probing.scoring.engine import Rule
from probing.scoring.frequency import FREQUENCY
from probing.scoring.opening import as_encoder
from probing.scoring.scorer import Scorer
from probing.signature import folder_name, signature, stimuli_hash, table_hash
from probing.tasks.task import Asking, Findings, find_task
from probing.version import VERSION
from stimuli import InputError, make_stimuli
from stimuli.design import Design
from stimuli.errors import source_of
from stimuli.making import language_of, text_columns
from stimuli.norms import ITEM
from stimuli.tables import with_columns

_LIBRARIES = ("torch", "transformers", "tokenizers", "numpy", "pandas", "statsmodels", "wordfreq")


def split_options(options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that make a `Study`, and the rest, which make a scorer."""
    names = {"pll", "fine_tune", *(field.name for field in dataclasses.fields(Design))}
    own = {name: value for name, value in options.items() if name in names}
    return own, {name: value for name, value in options.items() if name not in names}


class Study:
    """A task with its stimuli, ready for any model."""

    def __init__(
        self, task: str, *, pll: str | None = None, fine_tune: bool = False, **design: Any
    ) -> None:
        self.name, self.task, self.design = task, find_task(task), Design(**design)
        self._pll, self._fine_tune = pll or self.task.pll, fine_tune
        self.stimuli = self._asked = make_stimuli(task, **design)
        if self.task.needs == "encoder":  # a classifier learns all categories, whichever are shown
            self._asked = make_stimuli(task, **design | {"categories": None})
        self._hash, self._whole_hash = stimuli_hash(task, self.stimuli), table_hash(self.stimuli)
        if len(self._asked) > len(self.stimuli):
            self._hash += f"-of-{stimuli_hash(task, self._asked)}"

    def finished(self, scorer: Scorer, out: Path) -> Run | None:
        """Found without asking the model its kind, which could mean loading it."""
        for pll in (self._pll, None) if scorer.cache else ():
            rule = Rule(pll, self.design.separator, self.task.needs == "chat")
            with contextlib.suppress(InputError):  # the model does not suit the task
                if stored := finished_run(self._folder(self._suited(scorer), rule, out)):
                    return stored
        return None

    def _suited(self, scorer: Scorer) -> Scorer:
        if self.task.needs == "encoder" and scorer.name != FREQUENCY:
            return as_encoder(scorer, self._fine_tune)
        return scorer

    def run(self, scorer: Scorer, out: str | os.PathLike[str] | None) -> Run:
        if out is not None and (stored := self.finished(scorer, out := writable_folder(out))):
            return stored
        scorer = self._suited(scorer)
        chat = self.task.needs == "chat" and scorer.name != FREQUENCY
        rule = scorer.rule(self._pll, self.design.separator, chat)
        settings = self._settings(scorer, rule)
        folder = None if out is None else self._folder(scorer, rule, Path(out))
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
        return save_run(result, folder) if folder else result

    def _settings(self, scorer: Scorer, rule: Rule) -> dict[str, Any]:
        identity = dict(scorer.identity)
        return {
            "task": self.name,
            "model": scorer.name,
            "revision": identity.pop("revision")[:12],
            "stimuli": self._hash,
            "language": language_of(self.stimuli),
            "pll": rule.pll,
            "separator": None if rule.separator is None else repr(rule.separator),
            **identity,
            "seed": self.design.seed,
        }

    def _folder(self, scorer: Scorer, rule: Rule, out: Path) -> Path:
        others = (self._whole_hash, self.stimuli.attrs.get("reliability"), VERSION)
        return out / folder_name(self.name, scorer.name, self._settings(scorer, rule), *others)

    def _findings(self, scorer: Scorer, rule: Rule) -> Findings:
        if scorer.facts.kind == FREQUENCY:
            findings = controls.frequency_baseline(self.stimuli, self.task, self.design.seed)
        else:
            scores = self.task.score(self._asked, Asking(scorer, rule, self.design.seed))
            scores = scores[scores["category"].isin(self.stimuli["category"])]
            findings = self.task.analyse(scores, self.design.seed)
            controls.add_unknown_tokens(findings)
            if "nonce" in text_columns(self.name):
                controls.add_nonce_words(findings, scorer)
        if scorer.facts.order and self.task.clozes:
            controls.add_ngram_reach(findings, self.task.clozes(self.stimuli), scorer.facts.order)
        controls.add_item_controls(findings, self.task, scorer)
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


def _ceiling(reliability: float | None) -> dict[str, float | None]:
    """A perfect measure correlates with noisy means by the root of their reliability."""
    ceiling = None if reliability is None else math.sqrt(reliability)
    return {"reliability": reliability, "rho_ceiling": ceiling}


def _versions() -> dict[str, str]:
    libraries = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {"typicality-probing": VERSION, "python": platform.python_version(), **libraries}
