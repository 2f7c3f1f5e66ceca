"""The Python face of `probe run`."""

import os
import warnings
from typing import Any

from probing.runs import Run
from probing.scoring.opening import load_scorer
from probing.scoring.scorer import Scorer
from probing.study import Study, split_options
from stimuli import InputError


def run(
    model: Any,
    task: str,
    *,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Run:
    """Run a task on a model, or on a scorer. A run folder is written only under `out`.

    The other keywords are the command's options: those of `make_stimuli` and `load_scorer`.
    """
    design, model_options = split_options(options)
    study = Study(task, **design)
    if isinstance(model, Scorer) and model_options:
        raise InputError(f"the scorer is already made, so give {min(model_options)} to load_scorer")
    scorer = model if isinstance(model, Scorer) else load_scorer(model, **model_options)
    result = study.run(scorer, out)
    for note in result.summary["notes"]:
        warnings.warn(note, stacklevel=2)
    return result
