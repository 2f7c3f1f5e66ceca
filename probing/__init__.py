"""Typicality in language models."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from probing.classifier.asking import rate_texts as rate_texts
    from probing.classifier.classifier import Classifier as Classifier
    from probing.classifier.compare import compare_classifiers as compare_classifiers
    from probing.classifier.explain import explain_texts as explain_texts
    from probing.classifier.out_of_fold import score_out_of_fold as score_out_of_fold
    from probing.classifier.train import train_classifier as train_classifier
    from probing.models.scorer import load_scorer as load_scorer
    from probing.report.write import write_report as write_report
    from probing.runs.folder import load_run as load_run
    from probing.runs.rank import rank as rank
    from probing.runs.run import run as run
    from probing.sweep.study_file import read_study as read_study
    from probing.sweep.sweep import run_sweep as run_sweep

# Imported on first use, so that `probe --help` waits for nothing.
_HOMES = {
    "Classifier": "classifier.classifier",
    "compare_classifiers": "classifier.compare",
    "explain_texts": "classifier.explain",
    "load_run": "runs.folder",
    "load_scorer": "models.scorer",
    "rank": "runs.rank",
    "rate_texts": "classifier.asking",
    "read_study": "sweep.study_file",
    "run": "runs.run",
    "run_sweep": "sweep.sweep",
    "score_out_of_fold": "classifier.out_of_fold",
    "train_classifier": "classifier.train",
    "write_report": "report.write",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'probing' has no attribute {name!r}")
    return pkgutil.resolve_name(f"probing.{_HOMES[name]}:{name}")
