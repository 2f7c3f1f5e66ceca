"""Typicality in language models."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from probing.classifier.comparing import compare_classifiers as compare_classifiers
    from probing.classifier.trained import Classifier as Classifier
    from probing.classifier.training import score_out_of_fold as score_out_of_fold
    from probing.classifier.training import train_classifier as train_classifier
    from probing.report.building import write_report as write_report
    from probing.running import run as run
    from probing.runs import load_run as load_run
    from probing.scoring.opening import load_scorer as load_scorer
    from probing.sweep.sweeping import run_sweep as run_sweep

# Imported on first use, so that `probe --help` waits for nothing.
_HOMES = {
    "Classifier": "classifier.trained",
    "compare_classifiers": "classifier.comparing",
    "load_run": "runs",
    "load_scorer": "scoring.opening",
    "run": "running",
    "run_sweep": "sweep.sweeping",
    "score_out_of_fold": "classifier.training",
    "train_classifier": "classifier.training",
    "write_report": "report.building",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'probing' has no attribute {name!r}")
    return pkgutil.resolve_name(f"probing.{_HOMES[name]}:{name}")
