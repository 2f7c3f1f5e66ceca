"""The Python face of `probe run`."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from probing.folders import writable_folder
from probing.models.abilities import Rule
from probing.models.kinds import ModelSource, open_model
from probing.models.model import ModelOptions
from probing.models.scorer import Scorer, note_idle_options
from probing.runs.folder import Run
from probing.runs.study import Study
from probing.settings import Settings
from probing.tasks.task import StudyOptions, find_task
from stimuli import InputError
from stimuli.design import picked
from stimuli.tables import Source

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def run(
    model: ModelSource | Scorer,
    task: str,
    *,
    out: str | os.PathLike[str] | None = None,
    norms: Source | None = None,
    arguments: Source | None = None,
    members: Source | None = None,
    stimuli: Source | None = None,
    texts: Source | None = None,
    most_typical: str | None = None,
    columns: Mapping[str, str] | None = None,
    raters: str | None = None,
    category: str | None = None,
    missing: str | Sequence[str | float] | None = None,
    encoding: str | None = None,
    templates: str | os.PathLike[str] | None = None,
    categories: str | Sequence[str] | None = None,
    quick: bool = False,
    separator: str | None = None,
    seed: int = 0,
    pll: str | None = None,
    bow_correction: bool = False,
    fine_tune: bool = False,
    encoder: str | None = None,
    covariates: str | Sequence[str] | None = None,
    device: str | None = None,
    dtype: str = "float32",
    revision: str | None = None,
    engine: str = "fast",
    cache: bool = True,
    trust_remote_code: bool = False,
    start_token: str | None = None,
    server: str | None = None,
    tokenizer: "PreTrainedTokenizerBase | None" = None,
) -> Run:
    """Run a task on a model, and compare it with people. Notes are warnings.

    Args:
        model: A hub name (or `name@revision`), a folder, a file (GGUF, KenLM or word vectors),
            "frequency", a loaded model or a scorer.
        task: Its name, such as "tsv".
        out: Where the run folder goes. Without it, none is written.
        norms: The name of built-in norms, a file or a DataFrame. By default, rosch1975.
        arguments: In place of `norms`, for the tasks on arguments. By default, han2024.
        members: For coverage, each category's members, with the columns `item` and `category`.
        stimuli: Ready-made stimuli, in place of `norms`.
        texts: For bridge, descriptions, with the columns `item` and `text`.
        most_typical: "high" or "low": which end of your ratings is typical.
        columns: Your headings by our names, as in `{"item": "Word"}`.
        raters: If your norms have a column for each rater, their headings, as in "P*".
        category: That of every item, if your file has no such column.
        missing: The codes that stand for no rating in your file, such as 99.
        encoding: Your file's, if it is not Unicode.
        templates: A TOML file of sentences and nonce words.
        categories: Only these.
        quick: One frame, or for cbi one nonce word a frame.
        separator: What precedes every target. By default, what a writer would put there.
        seed: For word orders, folds and intervals.
        pll: What a masked model has hidden: original, word-l2r or target-l2r.
        bow_correction: The leading-space correction, which scores the end of the last word.
        fine_tune: For bridge, whether the encoder is trained too.
        encoder: For estimate and coverage, what gives the cosine. By default all-MiniLM-L12-v2.
        covariates: What `rho_partial` takes out: frequency (the default), length, n_tokens, or
            columns of your norms.
        device: cpu, mps, cuda or cuda:N. By default, the best there is.
        dtype: float32, or bfloat16 or float16, which are faster and move scores.
        revision: A hub model's branch, tag or commit.
        engine: fast, or minicons as an independent check.
        cache: Whether to reuse and save scores.
        trust_remote_code: Whether code that comes with the model may run.
        start_token: What a causal model's texts begin after, or "" for nothing.
        server: The address of an OpenAI-compatible server that has the model.
        tokenizer: A loaded model's, unless it is found under the name that the model has.
    """
    options, model_options = picked(StudyOptions, locals()), picked(ModelOptions, locals())
    chosen = find_task(task)
    options.refuse_unused(chosen.all_options, task)
    study = Study(chosen, options)
    if isinstance(model, Scorer) and model_options.given:
        raise InputError(f"the scorer is made, so give {min(model_options.given)} to load_scorer")
    opened = model.model if isinstance(model, Scorer) else open_model(model, model_options)
    result = study.run(opened, None if out is None else writable_folder(out))
    note_idle_options(
        model_options,
        Rule(pll, bow_correction=bow_correction),
        Settings(**result.summary["settings"]),
    )
    for note in result.summary["notes"]:
        warnings.warn(note, stacklevel=2)
    return result
