"""From a model's name to its scorer."""

import functools
import importlib.metadata
import os
import pkgutil
import uuid
from pathlib import Path
from typing import Any

from probing.scoring.checkpoint import Checkpoint, find_checkpoint
from probing.scoring.engine import DTYPES, Engine, Settings, Unfit
from probing.scoring.frequency import FREQUENCY, FrequencyEngine
from probing.scoring.ngram import NgramEngine
from probing.scoring.scorer import Scorer
from stimuli import InputError

# Named and not imported, so that a run served from the cache never loads torch.
ENGINES = {
    "fast": "probing.scoring.fast:FastEngine",
    "minicons": "probing.scoring.minicons_engine:MiniconsEngine",
}


def load_scorer(
    name: Any,
    *,
    device: str | None = None,
    dtype: str = "float32",
    revision: str | None = None,
    engine: str = "fast",
    cache: bool = True,
    trust_remote_code: bool = False,
    start_token: str | None = None,
    tokenizer: Any = None,
) -> Scorer:
    """A scorer for a hub name (or `name@revision`), a folder, a KenLM file or a loaded model.

    A loaded model is copied as it stands now, and its scores are not cached. It needs its
    `tokenizer`, unless that can be found under the name that the model was loaded by.
    """
    if engine not in ENGINES:
        raise InputError(f"--engine is {' or '.join(ENGINES)}, not {engine!r}")
    if dtype not in DTYPES:
        raise InputError(f"--dtype is one of {', '.join(DTYPES)}, not {dtype!r}")
    settings = Settings(device and str(device), dtype, trust_remote_code, start_token)
    identity = {"engine": engine, "dtype": dtype} | (
        {"code": "remote"} if trust_remote_code else {}
    )
    if start_token is not None:
        identity["start"] = repr(start_token)
    if not isinstance(name, (str, os.PathLike)):
        from probing.scoring.loading import LanguageModel

        model = LanguageModel.from_loaded(name, tokenizer, settings)
        identity["revision"] = f"memory{uuid.uuid4().hex}"  # its weights may be anything
        return Scorer(model.name, identity, lambda: _engine_class(engine)(model), cache=False)
    if tokenizer is not None:
        raise InputError("`tokenizer` goes with a loaded model. A named one brings its own.")
    name, revision = split_revision(os.fspath(name), revision)
    if name == FREQUENCY:
        return Scorer(
            name, {"revision": importlib.metadata.version("wordfreq")}, FrequencyEngine, cache
        )
    checkpoint = find_checkpoint(name, revision, cache)
    if Path(checkpoint.location).is_file():
        start = functools.partial(NgramEngine, checkpoint)
        return Scorer(name, {"revision": checkpoint.identity}, start, cache)
    identity["revision"] = checkpoint.identity
    label = f"{name}@{revision}" if revision else name
    start_engine = functools.partial(_start, engine, checkpoint, settings)
    return Scorer(label, identity, start_engine, cache, (checkpoint, settings))


def as_encoder(scorer: Scorer, fine_tune: bool) -> Scorer:
    """The same checkpoint without its head, which it need not have, and always in float32."""
    if not scorer.origin:
        raise Unfit(f"{scorer.name} is not a transformers model given by its name or folder")
    identity = {
        "revision": scorer.identity["revision"],
        "encoder": "fine-tuned" if fine_tune else "frozen",
    }
    origin = scorer.origin

    def start() -> Engine:
        return pkgutil.resolve_name("probing.classifier.bridging:BridgeEngine")(
            *origin, fine_tune, scorer.cache
        )

    return Scorer(scorer.name, identity, start, scorer.cache)


def split_revision(name: str, revision: str | None) -> tuple[str, str | None]:
    if "@" not in name or Path(name).expanduser().exists():
        return name, revision
    name, _, named = name.partition("@")
    if revision not in (None, named):
        raise InputError(f"{name} is given two revisions, {named} and {revision}")
    return name, named


def _engine_class(engine: str) -> Any:
    return pkgutil.resolve_name(ENGINES[engine])


def _start(engine: str, checkpoint: Checkpoint, settings: Settings) -> Engine:
    from probing.scoring.loading import LanguageModel

    return _engine_class(engine)(LanguageModel.from_checkpoint(checkpoint, settings))
