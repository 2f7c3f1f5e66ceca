"""The scorer that users hold: it merges duplicates, consults the cache and shows progress."""

import contextlib
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from probing.models import PLL_RULES
from probing.models.abilities import Chat, Clozes, Facts, Pieces, Rule, Score, WholeWords
from probing.models.kinds import ModelSource, open_model
from probing.models.model import Model, ModelOptions
from probing.models.token_table import token_table
from probing.progress import Progress
from probing.settings import Settings, spelled
from stimuli import Cloze, InputError
from stimuli.design import picked
from stimuli.errors import ClozeError

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_Result = TypeVar("_Result")


def load_scorer(
    name: ModelSource,
    *,
    device: str | None = None,
    dtype: str = "float32",
    revision: str | None = None,
    engine: str = "fast",
    cache: bool = True,
    trust_remote_code: bool = False,
    start_token: str | None = None,
    server: str | None = None,
    tokenizer: "PreTrainedTokenizerBase | None" = None,
) -> "Scorer":
    """A scorer, which loads the model's weights when a score is missing from the cache.

    Args:
        name: A hub name (or `name@revision`), a folder, a GGUF or KenLM file, or a loaded model.
            A loaded model is copied as it stands now, and its scores are not cached.
        device: cpu, mps, cuda or cuda:N. By default, the best there is.
        dtype: float32, or bfloat16 or float16, which are faster and move scores.
        revision: A hub model's branch, tag or commit.
        engine: fast, or minicons as an independent check.
        cache: Whether to reuse and save scores.
        trust_remote_code: Whether code that comes with the model may run.
        start_token: What a causal model's texts begin after, or "" for nothing.
        server: The address of an OpenAI-compatible server that has the model.
        tokenizer: A loaded model's, unless it is found under the name that the model has.
    """
    return Scorer(open_model(name, picked(ModelOptions, locals())))


class Scorer:
    """Made by `load_scorer`."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def __repr__(self) -> str:
        return f"<Scorer of {self.model.name}>"

    @property
    def facts(self) -> Facts:
        return self.model.facts(Clozes)

    @property
    def engine(self) -> Clozes:
        return self.model.engine(Clozes)

    def score(
        self,
        clozes: Iterable[Cloze],
        pll: str | None = None,
        *,
        separator: str | None = None,
        bow_correction: bool = False,
        chat: bool = False,
        advice: str = "",
    ) -> pd.DataFrame:
        """A row a cloze, in order: `logprob` (nats, summed), `n_tokens` and `n_unknown`.

        Args:
            clozes: Each a context, a target and a suffix.
            pll: What a masked model has hidden: original, word-l2r (the default) or target-l2r.
            separator: What precedes every target. By default, what a writer would put there.
            bow_correction: The leading-space correction, which scores the end of the last word.
            chat: Each context is a user's message, and its target begins the model's reply.
            advice: Shown with the time estimate, if the work will be long.
        """
        ability = Chat if chat else WholeWords if bow_correction else Clozes
        rule = cloze_rule(
            self.model.facts(ability).masks, Rule(pll, separator, chat, bow_correction)
        )
        distinct, places = _distinct(clozes, self.model.facts(ability))

        def compute(missing: np.ndarray) -> Iterator[dict[int, Score]]:
            todo = [distinct[place] for place in missing]
            with _positions_among(places, missing):
                scores = self.model.engine(ability).score(todo, rule)
                for part in self._watched(scores, todo, rule, advice):
                    for position, score in part.items():
                        _check_finite(position, score.logprob)
                    yield part

        cache = self.model.score_cache(
            under_rule(self.model.settings(ability), rule), Clozes.gives + " in a chat" * chat
        )
        return cache.through(distinct, compute).iloc[places].reset_index(drop=True)

    def score_tokens(
        self,
        clozes: Iterable[Cloze],
        pll: str | None = None,
        *,
        separator: str | None = None,
        bow_correction: bool = False,
        per: str = "token",
    ) -> pd.DataFrame:
        """A row for each token of each target, indexed by the cloze's position.

        With `per="word"`, a row a word. The other keywords are as for `score`.
        """
        if per not in ("token", "word"):
            raise InputError(f"--per is token or word, not {per!r}")
        engine = self.model.engine(WholeWords if bow_correction else Pieces)
        rule = cloze_rule(self.facts.masks, Rule(pll, separator, False, bow_correction))
        distinct, places = _distinct(clozes, self.facts)
        with _positions_among(places, np.arange(len(distinct))):
            parts = self._watched(engine.pieces(distinct, rule), distinct, rule, "")
            pieces = {position: found for part in parts for position, found in part.items()}
            for position, found in pieces.items():
                _check_finite(position, sum(piece.logprob for piece in found))
        scored = ((distinct[place].joined(separator), pieces[place]) for place in places)
        return token_table(scored, per)

    def _watched(
        self,
        results: Iterator[dict[int, _Result]],
        clozes: Sequence[Cloze],
        rule: Rule,
        advice: str,
    ) -> Iterator[dict[int, _Result]]:
        # A masked model reads the whole text once for each token of the target.
        passes = len if rule.pll else bool
        work = [sum(map(len, cloze)) * passes(cloze.target) for cloze in clozes]
        if self.model.cache:
            advice = f"If it stops, the same command carries on. {advice}"
        progress = Progress(f"Scoring {len(clozes):,} clozes", sum(work), advice)
        with contextlib.closing(progress):
            for part in results:
                yield part
                progress.advance(sum(work[position] for position in part))


def cloze_rule(masks: bool, asked: Rule) -> Rule:
    """A model that masks sees what follows a word, so it needs no correction."""
    if asked.pll not in (None, *PLL_RULES):
        raise InputError(f"--pll is one of {', '.join(PLL_RULES)}, not {asked.pll!r}")
    if masks:
        return asked._replace(pll=asked.pll or "word-l2r", bow_correction=False)
    return asked._replace(pll=None)


def under_rule(settings: Settings, rule: Rule) -> Settings:
    start_token = None if rule.pll else settings.start_token
    separator = None if rule.chat else spelled(rule.separator)
    bow_correction = None if rule.pll or rule.chat else rule.bow_correction
    return settings.but(
        pll=rule.pll, separator=separator, start_token=start_token, bow_correction=bow_correction
    )


def note_idle_options(options: ModelOptions, asked: Rule, used: Settings) -> None:
    """Not a refusal, since one script may give the same options to every kind of model."""
    for name in sorted(
        options.given | {name for name in ("pll", "bow_correction") if getattr(asked, name)}
    ):
        if getattr(used, name, "") is None:
            warnings.warn(
                f"--{name.replace('_', '-')} does nothing to {used.model} here.", stacklevel=3
            )


def _distinct(clozes: Iterable[Cloze], facts: Facts) -> tuple[list[Cloze], np.ndarray]:
    """The clozes that differ in what the model sees, and each given one's place among them."""
    given = [_checked(position, cloze) for position, cloze in enumerate(clozes)]
    if not (facts.masks or facts.reads_suffix):
        given = [Cloze(cloze.context, cloze.target) if cloze.suffix else cloze for cloze in given]
    seen: dict[Cloze, int] = {}
    places = np.array([seen.setdefault(cloze, len(seen)) for cloze in given], dtype=np.int64)
    return list(seen), places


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
