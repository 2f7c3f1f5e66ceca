"""What a model can offer. An engine is a class with one or more of these abilities."""

import abc
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from stimuli import Cloze, InputError

if TYPE_CHECKING:
    from probing.models.transformer.encoder import TransformerEncoder


class Unfit(InputError):
    """A sound model that lacks what is asked of it. A sweep skips the pair, with a note."""


class Facts(NamedTuple):
    """What a summary says of a model."""

    kind: str
    parameters: int = 0
    family: str = ""
    masks: bool = False  # whether it reads on past the target, which it then has to hide
    reads_suffix: bool = False  # though it does not mask
    chats: bool = False  # whether it is meant to be asked questions
    order: int | None = None  # how many words it sees, if it is an n-gram
    start_token: str | None = None  # "" if it could have one and has none


class Rule(NamedTuple):
    pll: str | None = None  # None unless the model masks
    separator: str | None = None
    chat: bool = False  # the context is a user's message, and the target begins the reply
    bow_correction: bool = False


class Score(NamedTuple):
    logprob: float
    n_tokens: int
    n_unknown: int = 0


class Piece(NamedTuple):
    """One token of a target, and where it lies in the cloze's text."""

    token: str
    start: int
    end: int
    logprob: float
    unknown: bool


class Ability(abc.ABC):
    gives: ClassVar[str]  # for a refusal

    @abc.abstractmethod
    def facts(self) -> Facts: ...

    def spell(self, words: Sequence[str]) -> list[Score]:
        """How each word is tokenised in mid-sentence. Nothing is scored."""
        return [Score(0.0, len(word.split())) for word in words]


class Clozes(Ability):
    gives = "scores of clozes"

    @abc.abstractmethod
    def score(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, Score]]:
        """Check every cloze at once, then yield scores by position, in any order, as they come."""


class Pieces(Clozes):
    gives = "scores of tokens"

    @abc.abstractmethod
    def pieces(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, list[Piece]]]:
        """As `score`, token by token."""


class WholeWords(Pieces):
    """It follows `Rule.bow_correction`, or has no need of it."""

    gives = "scores with the leading-space correction"


class Chat(Clozes):
    """It follows `Rule.chat`."""

    gives = "answers in a chat"


class Vectors(Ability):
    gives = "encoder to train"
    encoder: "TransformerEncoder"


class Embeddings(Ability):
    gives = "embeddings of texts"

    @abc.abstractmethod
    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """A row a text, which is NaN if the model has no vector for it."""

    def directions(self, texts: Sequence[str]) -> np.ndarray:
        """The same at length 1, with each distinct text embedded once."""
        distinct, places = np.unique(np.array(texts, object), return_inverse=True)
        vectors = self.embed(distinct.tolist()).astype(float)
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True))[places]


class Frequencies(Ability):
    gives = "frequencies of words"

    @abc.abstractmethod
    def frequencies(self, phrases: Sequence[str], language: str) -> list[float]: ...
