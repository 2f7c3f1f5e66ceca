"""How a classifier is trained."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from probing.settings import Signed
from probing.version import VERSION
from stimuli import InputError
from stimuli.design import picked

_FOR_FINE_TUNING = ("epochs", "learning_rate", "batch_size")


@dataclass(frozen=True, kw_only=True)
class ClassifierSettings(Signed):
    """Everything that can change a classifier's numbers, or those of a comparison."""

    model: str
    revision: str
    frozen: bool
    epochs: int | None
    learning_rate: float | None
    batch_size: int | None
    max_tokens: int | None
    validation: float
    seed: int
    texts: str
    rated: str | None = None
    most_typical: str | None = None
    glove: str | None = None
    asked: str | None = None
    version: str = VERSION


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The fields are the command's options. As it stands, it is Le Mens et al.'s."""

    model: str = "bert-base-cased"
    revision: str | None = None
    frozen: bool = False
    epochs: int = 2
    learning_rate: float = 2e-5
    batch_size: int = 64
    max_tokens: int | None = None
    validation: float = 0.1
    seed: int = 0
    trust_remote_code: bool = False

    @classmethod
    def asked(cls, keywords: Mapping[str, Any]) -> Self:
        """Frozen, unless the user says how to fine-tune."""
        given = {name: value for name, value in keywords.items() if value is not None}
        return picked(cls, {"frozen": given.keys().isdisjoint(_FOR_FINE_TUNING)} | given)

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_size, self.learning_rate) <= 0:
            raise InputError("epochs, batch size and learning rate must be positive")
        if self.max_tokens is not None and self.max_tokens < 8:
            raise InputError("--max-tokens is 8 or more")
        if not 0 < self.validation <= 0.5:
            raise InputError("--validation is a share above 0, and at most 0.5")
        for name in _FOR_FINE_TUNING if self.frozen else ():
            if getattr(self, name) != getattr(Recipe, name):
                warnings.warn(
                    f"--{name.replace('_', '-')} does nothing to a frozen encoder.", stacklevel=4
                )

    def settings(self, revision: str, texts: str) -> ClassifierSettings:
        idle = dict.fromkeys(_FOR_FINE_TUNING if self.frozen else ())
        return picked(
            ClassifierSettings, vars(self) | idle | {"revision": revision, "texts": texts[:10]}
        )
