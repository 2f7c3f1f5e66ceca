"""What a scorer asks of the engine behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from stimuli import Cloze, InputError

PLL_RULES = ("original", "word-l2r", "target-l2r")
DTYPES = ("float32", "bfloat16", "float16")
# Raise this with any change that moves a score: it is in every cache key and signature.
RULES_VERSION = 3


class Unfit(InputError):
    """A sound model that lacks what is asked of it. A sweep skips the pair, with a note."""


@dataclass(frozen=True)
class Settings:
    device: str | None = None
    dtype: str = "float32"
    trust_remote_code: bool = False
    start_token: str | None = None


class Rule(NamedTuple):
    pll: str | None  # None unless the model is masked
    separator: str | None = None
    chat: bool = False  # the context is a user's message, and the target begins the reply


class Facts(NamedTuple):
    """What a summary needs to know of a model."""

    kind: str  # masked, causal, encoder, ngram or frequency
    parameters: int
    family: str
    order: int | None = None  # of an n-gram
    start_token: str | None = None  # of a causal model, and "" if it has none


class Score(NamedTuple):
    logprob: float
    n_tokens: int
    n_unknown: int


class Piece(NamedTuple):
    """One token of a target, and where it lies in the cloze's text."""

    token: str
    start: int
    end: int
    logprob: float
    unknown: bool


class Engine(Protocol):
    def facts(self) -> Facts: ...

    def spell(self, words: Sequence[str]) -> list[Score]:
        """How each word is tokenised in mid-sentence. Nothing is scored."""

    def score(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, Score]]:
        """Check every cloze at once, then yield scores by position, in any order, as they come."""

    def pieces(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, list[Piece]]]:
        """The same, token by token."""
