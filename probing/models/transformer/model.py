"""What a transformers model offers. A run that is served from the cache never imports torch."""

import functools
import pkgutil
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from probing.models import ENGINES
from probing.models.abilities import Ability, Chat, Embeddings, Vectors, WholeWords
from probing.models.checkpoint import find_checkpoint
from probing.models.model import Model, ModelOptions, Offer, library_versions
from probing.settings import Settings, spelled

if TYPE_CHECKING:
    from probing.models.transformer.engine import TransformerEngine
    from probing.models.transformer.language_model import LanguageModel


_SPANS = "probing.models.transformer.spans:SpanEngine"


def open_gguf(name: str, options: ModelOptions) -> Model | None:
    """transformers turns its quantised weights back into numbers, and the rest is as usual."""
    path = Path(name).expanduser()
    return open_transformer(name, options) if path.suffix.lower() == ".gguf" else None


def open_transformer(name: str, options: ModelOptions) -> Model:
    checkpoint = find_checkpoint(name, options.revision, options.cache)

    def language_model() -> "LanguageModel":
        from probing.models.transformer.language_model import LanguageModel

        return LanguageModel.from_checkpoint(checkpoint, options)

    def vectors() -> Vectors:
        from probing.models.transformer.encoder import TransformerEncoder, TransformerVectors

        return TransformerVectors(TransformerEncoder(checkpoint, options))

    def embeddings() -> Embeddings:
        from probing.models.transformer.encoder import TransformerEncoder
        from probing.models.transformer.pooling import SentenceVectors

        return SentenceVectors(TransformerEncoder(checkpoint, options), checkpoint)

    settings = _settings(checkpoint.identity, options)
    offers = _with_head(language_model, settings, options)
    return Model(
        checkpoint.name,
        offers | {Vectors: Offer(vectors, settings), Embeddings: Offer(embeddings, settings)},
    )


def open_loaded(network: object, options: ModelOptions) -> Model:
    from probing.models.transformer.language_model import LanguageModel

    model = LanguageModel.from_loaded(network, options)
    settings = _settings(f"memory{uuid.uuid4().hex}", options)  # its weights may be anything
    return Model(
        model.name, _with_head(lambda: model, settings, options), False, "transformer", options
    )


def _settings(revision: str, options: ModelOptions) -> Settings:
    return Settings(
        revision=revision,
        code="remote" if options.trust_remote_code else None,
        libraries=library_versions("torch", "transformers", "tokenizers"),
    )


def _with_head(
    load: Callable[[], "LanguageModel"], settings: Settings, options: ModelOptions
) -> dict[type[Ability], Offer]:
    @functools.cache
    def engine() -> "TransformerEngine":
        model = load()
        return pkgutil.resolve_name(_SPANS if model.fills_blanks else ENGINES[options.engine])(
            model
        )

    settings = settings.but(engine=options.engine, dtype=options.dtype)
    return {
        WholeWords: Offer(engine, settings.but(start_token=spelled(options.start_token))),
        Chat: Offer(lambda: engine().for_chat(), settings),
    }
