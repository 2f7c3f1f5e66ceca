"""A model as it is opened by name: what it offers, with nothing loaded yet."""

import importlib.metadata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from probing.models import DTYPES, ENGINES
from probing.models.abilities import Ability, Embeddings, Facts, Score, Unfit
from probing.models.cache import ScoreCache, remembered
from probing.settings import Settings
from stimuli import InputError

_Ability = TypeVar("_Ability", bound=Ability)


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """The fields are the keywords of `load_scorer`."""

    device: str | None = None
    dtype: str = "float32"
    revision: str | None = None
    engine: str = "fast"
    cache: bool = True
    trust_remote_code: bool = False
    start_token: str | None = None
    server: str | None = None
    tokenizer: Any = None

    def __post_init__(self) -> None:
        for name, allowed in (("engine", ENGINES), ("dtype", DTYPES)):
            if (given := getattr(self, name)) not in allowed:
                raise InputError(f"--{name} is one of {', '.join(allowed)}, not {given!r}")

    @property
    def given(self) -> set[str]:
        return {name for name, value in vars(self).items() if value != getattr(type(self), name)}


class Offer(NamedTuple):
    start: Callable[[], Ability]  # loads the engine, which waits until a score is missing
    settings: Settings  # `revision` must change whenever the model's answers could


@dataclass(eq=False)
class Model:
    name: str
    offers: Mapping[type[Ability], Offer]
    cache: bool = True
    backend: str | None = None  # its kind's name in the table
    options: ModelOptions = field(default_factory=ModelOptions, repr=False)  # as it was opened
    _made: dict[object, Any] = field(default_factory=dict, repr=False)

    def has(self, ability: type[Ability]) -> bool:
        return any(issubclass(offered, ability) for offered in self.offers)

    def settings(self, ability: type[Ability]) -> Settings:
        return self._offer(ability).settings.but(model=self.name, backend=self.backend)

    def engine(self, ability: type[_Ability]) -> _Ability:
        start = self._offer(ability).start
        return self.once(start, start)

    def facts(self, ability: type[Ability]) -> Facts:
        def ask() -> Facts:
            return self.engine(ability).facts()

        key = self.settings(ability).cache_key(f"{ability.gives}: {Facts._fields}")
        return self.once(key, lambda: Facts(*remembered(key, ask)) if self.cache else ask())

    def score_cache(self, settings: Settings, purpose: str) -> ScoreCache:
        key = settings.cache_key(purpose)
        return self.once(key, lambda: ScoreCache(key if self.cache else None))

    def spell(self, ability: type[Ability], words: Sequence[str]) -> pd.DataFrame:
        """`n_tokens` and `n_unknown` for each word or phrase, as it is in mid-sentence."""

        def compute(missing: np.ndarray) -> Iterator[dict[int, Score]]:
            yield dict(enumerate(self.engine(ability).spell([words[at] for at in missing])))

        cache = self.score_cache(self.settings(ability), "spelling")
        return cache.through(((word,) for word in words), compute).drop(columns="logprob")

    def cosines(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """Kept in the cache as scores are."""

        def compute(missing: np.ndarray) -> Iterator[dict[int, Score]]:
            vectors = self.engine(Embeddings).directions(
                [text for at in missing for text in pairs[at]]
            )
            found = (vectors[::2] * vectors[1::2]).sum(axis=1)
            yield {place: Score(cosine, 0) for place, cosine in enumerate(found)}

        cache = self.score_cache(self.settings(Embeddings), "cosines")
        return cache.through(pairs, compute)["logprob"].to_numpy()

    def _offer(self, ability: type[Ability]) -> Offer:
        for offered, offer in self.offers.items():
            if issubclass(offered, ability):
                return offer
        raise Unfit(f"{self.name} gives no {ability.gives}")

    def once(self, key: object, make: Callable[[], Any]) -> Any:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


def library_versions(*names: str) -> str:
    return ",".join(f"{name}-{importlib.metadata.version(name)}" for name in names)
