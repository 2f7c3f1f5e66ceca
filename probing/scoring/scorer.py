"""The scorer that users hold: it merges duplicates, consults the cache and shows progress."""

import contextlib
import functools
import hashlib
import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from probing.progress import Progress
from probing.scoring.cache import RECORD, Shelf, digest, remembered
from probing.scoring.checkpoint import Checkpoint
from probing.scoring.engine import (
    PLL_RULES,
    RULES_VERSION,
    Engine,
    Facts,
    Rule,
    Score,
    Settings,
    Unfit,
)
from probing.scoring.words import token_table
from stimuli import Cloze, InputError
from stimuli.errors import ClozeError

_FIRST_SAVE_SECONDS, _SAVE_EVERY_SECONDS = 1.0, 20.0
_Result = TypeVar("_Result")


class Scorer:
    """Made by `load_scorer`. The engine, and so the weights, are loaded at the first cache miss."""

    def __init__(
        self,
        name: str,
        identity: dict[str, str],
        start_engine: Callable[[], Engine],
        cache: bool,
        origin: tuple[Checkpoint, Settings] | None = None,
    ) -> None:
        self.origin = origin  # of a transformers model that can be loaded in other ways
        self.name = name
        self.identity = identity | {"rules": str(RULES_VERSION)}
        self.cache = cache
        self._start_engine = start_engine
        self._shelves: dict[object, Shelf] = {}

    def __repr__(self) -> str:
        return f"<Scorer of {self.name}>"

    @functools.cached_property
    def engine(self) -> Engine:
        return self._start_engine()

    @functools.cached_property
    def facts(self) -> Facts:
        if not self.cache:
            return self.engine.facts()
        return Facts(*remembered(digest(self.identity, Facts._fields), lambda: self.engine.facts()))

    def rule(
        self, pll: str | None = None, separator: str | None = None, chat: bool = False
    ) -> Rule:
        if pll not in (None, *PLL_RULES):
            raise InputError(f"--pll is one of {', '.join(PLL_RULES)}, not {pll!r}")
        if chat and self.facts.kind != "causal":
            raise Unfit(f"{self.name} is not an instruction-tuned model with a chat template")
        return Rule((pll or "word-l2r") if self.facts.kind == "masked" else None, separator, chat)

    def score(
        self,
        clozes: Iterable[Cloze],
        pll: str | None = None,
        *,
        separator: str | None = None,
        chat: bool = False,
        advice: str = "",
    ) -> pd.DataFrame:
        """A row a cloze, in order: `logprob` (nats, summed), `n_tokens` and `n_unknown`.

        With `chat`, each context is a user's message in the model's chat template, and its target
        begins the reply. `advice` is shown with the time estimate if the work will be long.
        """
        distinct, places = self._distinct(clozes)
        rule = self.rule(pll, separator, chat)

        def compute(missing: np.ndarray) -> Iterator[dict[int, Score]]:
            todo = [distinct[place] for place in missing]
            with _positions_among(places, missing):
                for part in self._watched(self.engine.score(todo, rule), todo, advice):
                    for position, score in part.items():
                        _check_finite(position, score.logprob)
                    yield part

        records = self._through_cache(rule, distinct, compute)
        return pd.DataFrame({name: records[name][places] for name in Score._fields})

    def score_tokens(
        self,
        clozes: Iterable[Cloze],
        pll: str | None = None,
        *,
        separator: str | None = None,
        per: str = "token",
    ) -> pd.DataFrame:
        """A row for each token or word of each target, indexed by the cloze's position."""
        if per not in ("token", "word"):
            raise InputError(f"--per is token or word, not {per!r}")
        distinct, places = self._distinct(clozes)
        rule = self.rule(pll, separator)
        with _positions_among(places, np.arange(len(distinct))):
            parts = self._watched(self.engine.pieces(distinct, rule), distinct, "")
            pieces = {position: found for part in parts for position, found in part.items()}
            for position, found in pieces.items():
                _check_finite(position, sum(piece.logprob for piece in found))
        scored = ((distinct[place].joined(separator), pieces[place]) for place in places)
        return token_table(scored, per)

    def spell(self, words: Sequence[str]) -> pd.DataFrame:
        """`n_tokens` and `n_unknown` for each word or phrase, as it is in mid-sentence."""

        def compute(missing: np.ndarray) -> Iterator[dict[int, Score]]:
            yield dict(enumerate(self.engine.spell([words[place] for place in missing])))

        records = self._through_cache("spelling", ((word,) for word in words), compute)
        return pd.DataFrame({name: records[name] for name in ("n_tokens", "n_unknown")})

    def _distinct(self, clozes: Iterable[Cloze]) -> tuple[list[Cloze], np.ndarray]:
        """The clozes that differ in what the model sees, and each given one's place among them."""
        given = [_checked(position, cloze) for position, cloze in enumerate(clozes)]
        if self.facts.kind != "masked":
            given = [
                Cloze(cloze.context, cloze.target) if cloze.suffix else cloze for cloze in given
            ]
        seen: dict[Cloze, int] = {}
        places = np.array([seen.setdefault(cloze, len(seen)) for cloze in given], dtype=np.int64)
        return list(seen), places

    def _through_cache(
        self,
        shelf_key: object,
        texts: Iterable[tuple[str, ...]],
        compute: Callable[[np.ndarray], Iterator[dict[int, Score]]],
    ) -> np.ndarray:
        records = np.fromiter(((_key(text), 0, 0, 0) for text in texts), RECORD)
        shelf = None
        if self.cache:
            shelf = self._shelves.setdefault(shelf_key, Shelf(digest(self.identity, shelf_key)))
        missing = np.flatnonzero(~shelf.fill(records)) if shelf else np.arange(len(records))
        unsaved: list[int] = []
        saved_at, pause = time.monotonic(), _FIRST_SAVE_SECONDS
        try:
            for part in compute(missing) if len(missing) else ():
                places = missing[list(part)]
                records[list(Score._fields)][places] = list(part.values())
                unsaved += places.tolist()
                if shelf and time.monotonic() - saved_at > pause:
                    shelf.add(records[unsaved])
                    unsaved.clear()
                    saved_at, pause = time.monotonic(), min(2 * pause, _SAVE_EVERY_SECONDS)
        finally:
            if shelf:
                shelf.add(records[unsaved])
        return records

    def _watched(
        self, results: Iterator[dict[int, _Result]], clozes: Sequence[Cloze], advice: str
    ) -> Iterator[dict[int, _Result]]:
        # A masked model reads the whole text once for each token of the target.
        passes = len if self.facts.kind == "masked" else bool
        work = [sum(map(len, cloze)) * passes(cloze.target) for cloze in clozes]
        if self.cache:
            advice = f"If it stops, the same command carries on. {advice}"
        progress = Progress(f"Scoring {len(clozes):,} clozes", sum(work), advice)
        with contextlib.closing(progress):
            for part in results:
                yield part
                progress.advance(sum(work[position] for position in part))


def _key(texts: tuple[str, ...]) -> bytes:
    return hashlib.blake2b(ascii(tuple(texts)).encode(), digest_size=16).digest()


def _checked(position: int, cloze: Cloze) -> Cloze:
    if not (isinstance(cloze, tuple) and all(isinstance(part, str) for part in cloze)):
        raise ClozeError(position, f"{cloze!r} is not a Cloze of three strings")
    cloze = Cloze(*cloze).tidied()
    if not cloze.target:
        raise ClozeError(position, "the target is empty")
    return cloze


def _check_finite(position: int, logprob: float) -> None:
    if not math.isfinite(logprob):
        raise ClozeError(
            position,
            f"the model gave {logprob}, which is no score. Half precision can overflow, so use "
            "--dtype float32. In float32, the checkpoint is damaged.",
        )


@contextlib.contextmanager
def _positions_among(places: np.ndarray, scored: np.ndarray) -> Iterator[None]:
    """Have an engine's error name the first of the caller's rows that holds the cloze."""
    try:
        yield
    except ClozeError as error:
        raise ClozeError(int((places == scored[error.position]).argmax()), error.cause) from None
