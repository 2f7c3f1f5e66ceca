"""How a classifier is trained."""

from dataclasses import dataclass

from stimuli import InputError


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The fields are the command's options. The training defaults are Le Mens et al.'s."""

    model: str = "bert-base-cased"
    revision: str | None = None
    frozen: bool = False
    epochs: int = 2
    learning_rate: float = 2e-5
    batch_size: int = 64
    max_tokens: int = 512
    validation: float = 0.1
    seed: int = 0
    trust_remote_code: bool = False

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_size, self.max_tokens - 7) < 1 or self.learning_rate <= 0:
            raise InputError(
                "epochs, batch size and learning rate must be positive, and max tokens 8 or more"
            )
        if not 0 < self.validation <= 0.5:
            raise InputError("--validation is a share above 0, and at most 0.5")
