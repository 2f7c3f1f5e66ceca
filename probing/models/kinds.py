"""From a name to its model."""

import os
import pkgutil
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias, Union

from probing.models import KINDS
from probing.models.model import Model, ModelOptions
from probing.registry import plugins
from stimuli import InputError

if TYPE_CHECKING:
    from transformers import PreTrainedModel

ModelSource: TypeAlias = Union[str, os.PathLike[str], "PreTrainedModel"]
Opener: TypeAlias = Callable[[str, ModelOptions], Model | None]  # None if the name is not its own


def open_model(source: ModelSource, options: ModelOptions) -> Model:
    if not isinstance(source, (str, os.PathLike)):
        from probing.models.transformer.model import open_loaded

        return open_loaded(source, options)
    if options.tokenizer is not None:
        raise InputError("`tokenizer` goes with a loaded model. A named one brings its own.")
    for backend, home in (*plugins("probing.models").items(), *KINDS.items()):
        opener: Opener = pkgutil.resolve_name(home)
        if model := opener(os.fspath(source), options):
            model.backend, model.cache = backend, model.cache and options.cache
            model.options = options
            return model
    raise InputError(f"{source} is no kind of model")


def open_beside(model: Model, name: str) -> Model:
    """A second model for the same work, opened once and kept as long as the first."""
    given = model.options
    options = ModelOptions(
        device=given.device, cache=given.cache, trust_remote_code=given.trust_remote_code
    )
    return model.once(("beside", name), lambda: open_model(name, options))
