"""The sentence encoder whose cosines some tasks add to a language model's scores."""

from probing.models.abilities import Embeddings
from probing.models.kinds import open_beside
from probing.models.model import Model
from probing.tasks.task import StudyOptions

ENCODER = "sentence-transformers/all-MiniLM-L12-v2"


def encoder_beside(model: Model, options: StudyOptions) -> Model:
    return open_beside(model, options.encoder or ENCODER)


def encoder_setting(model: Model, options: StudyOptions) -> str:
    settings = encoder_beside(model, options).settings(Embeddings)
    return f"{settings.model}@{str(settings.revision)[:12]}"
