"""Scores of clozes, from the log-probabilities of a prompt that the server echoes."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from probing.models.abilities import Facts, Piece, Pieces, Rule, Score, Unfit
from probing.models.served.alignment import check_spelling, first_token
from probing.models.served.client import Rejected
from probing.models.served.engine import Prompt, ServedEngine, refuse_special_tokens
from probing.models.served.shapes import Completion
from stimuli import Cloze, InputError
from stimuli.cloze import Passage
from stimuli.errors import ClozeError

_TRIAL = "One, two, three, four,"
_TRIAL_NATS = 0.5  # more than half precision moves a score, and far less than a shift by a token
_NO_NUMBER = -9999.0  # what the API writes in place of a log-probability that it lacks
_WORDS_A_REQUEST = 20


class Echo(NamedTuple):
    tokens: list[str]
    logprobs: list[float | None]

    def after(self, place: int) -> "Echo":
        return Echo(self.tokens[place:], self.logprobs[place:])


class EchoEngine(ServedEngine, Pieces):
    def facts(self) -> Facts:
        return Facts("causal", family="served", start_token=self._start_token)

    def score(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, Score]]:
        for position, _, tokens, logprobs in self._targets(clozes, rule):
            yield {position: Score(sum(logprobs), len(tokens))}

    def pieces(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, list[Piece]]]:
        for position, (text, start, end), tokens, logprobs in self._targets(clozes, rule):
            if not "".join(tokens).endswith(text[start:]):
                raise ClozeError(position, "the server does not spell all of the target's tokens")
            before = end - sum(map(len, tokens))  # -1 for a space that the tokenizer added
            edges = [max(at, 0) for at in itertools.accumulate(map(len, tokens), initial=before)]
            found = zip(tokens, itertools.pairwise(edges), logprobs, strict=True)
            yield {position: [Piece(token, *span, one, False) for token, span, one in found]}

    def spell(self, words: Sequence[str]) -> list[Score]:
        """A token ends at a space, so many words share a request."""
        groups = {
            first: ["a", *(f" {word}" for word in words[first : first + _WORDS_A_REQUEST])]
            for first in range(0, len(words), _WORDS_A_REQUEST)
        }
        counts: dict[int, int] = {}
        prompts = [Prompt(first, "".join(group)) for first, group in groups.items()]
        for (first, text, _), (tokens, _) in self._read_all(prompts):
            starts = itertools.accumulate(map(len, groups[first][:-1]))
            edges = [*(first_token(tokens, text, start) for start in starts), len(tokens)]
            counts.update(enumerate((b - a for a, b in itertools.pairwise(edges)), first))
        return [Score(0.0, counts[place]) for place in range(len(words))]

    def _targets(
        self, clozes: Sequence[Cloze], rule: Rule
    ) -> Iterator[tuple[int, Passage, list[str], list[float]]]:
        refuse_special_tokens(clozes)
        passages = [cloze.joined(rule.separator, with_suffix=False) for cloze in clozes]
        prompts = [Prompt(position, passage.text) for position, passage in enumerate(passages)]
        for (position, text, _), read in self._read_all(prompts):
            echo, passage = Echo(*read), passages[position]
            try:
                target = echo.after(first_token(echo.tokens, text, passage.start))
                yield position, passage, target.tokens, _numbers(target)
            except InputError as error:
                raise ClozeError(position, f"{error}, in {text!r:.120}") from None

    def _read(self, text: str) -> Echo:
        echo, n_hidden = self._echo(text)
        if n_hidden != self._n_hidden:
            raise InputError("the server has dropped or added tokens")
        check_spelling(echo.tokens[self._n_shown :], text)
        return echo.after(self._n_shown)

    def _complete(self, text: str, echo: bool) -> tuple[Completion, Echo]:
        """One token more is asked for, since to some servers none means no limit."""
        prompt = (self.options.start_token or "") + text
        body = {"prompt": prompt, "max_tokens": 1, "temperature": 0, "logprobs": 1, "echo": echo}
        reply = self._post("/completions", Completion, **body)
        given = reply.choices[0].logprobs
        if not (given and given.tokens and len(given.tokens) == len(given.token_logprobs or ())):
            raise Rejected("its reply has no list of them")
        return reply, Echo(given.tokens, given.token_logprobs or [])

    def _echo(self, text: str) -> tuple[Echo, int]:
        """The prompt's tokens, and how many more the server counts in it than it shows."""
        reply, (tokens, logprobs) = self._complete(text, echo=True)
        usage = reply.usage
        if not (usage and usage.prompt_tokens and usage.completion_tokens is not None):
            raise Rejected("its reply does not count the prompt's tokens")
        if (n_echoed := len(tokens) - usage.completion_tokens) < 1:
            raise Rejected("it ignores `echo`")
        return Echo(tokens[:n_echoed], logprobs[:n_echoed]), usage.prompt_tokens - n_echoed

    def _trial(self) -> dict[str, str]:
        try:
            _, generated = self._complete(_TRIAL, echo=False)
            self._find_start()
            self._check_against(generated)
        except Rejected as error:
            raise Unfit(
                f"{self.name} gives no scores of clozes on this server, since they need the "
                f"prompt's log-probabilities, which ratings do not: {error}"
            ) from None
        return {}

    def _find_start(self) -> None:
        """A server may show a start token, or only count it."""
        (tokens, _), self._n_hidden = self._echo(_TRIAL)
        spelled = ["".join(tokens[place:]) for place in range(len(tokens))]
        places = [place for place, rest in enumerate(spelled) if rest.lstrip(" ") == _TRIAL]
        if not places or self._n_hidden < 0:
            raise Rejected(
                f"it echoes {_TRIAL!r} as {''.join(tokens)!r:.120}. Some servers, such as "
                "llama-cpp-python's, need the model's start token to be named with --start-token"
            )
        self._n_shown, named = places[-1], self.options.start_token
        _check_start(self._n_shown + self._n_hidden, named, self.address)
        own = "".join(tokens[: self._n_shown]) or "the server's own"
        self._start_token = own if named is None else named

    def _check_against(self, generated: Echo) -> None:
        """A server can echo the right tokens, each with its neighbour's number."""
        token, own = generated.tokens[0], generated.logprobs[0]
        echoed = self._read(_TRIAL + token).logprobs[-1]
        if own is None or echoed is None or abs(own - echoed) > _TRIAL_NATS:
            raise Rejected(
                f"those that it echoes are wrong: {token!r} has {own} when generated, "
                f"but {echoed} in a prompt"
            )


def _check_start(count: int, named: str | None, address: str) -> None:
    if named is None and count == 0:
        raise InputError(
            f"{address} puts no start token before a text, and cannot be asked for the model's. "
            "Name it, as in --start-token '<|endoftext|>' for GPT-2, Pythia and SmolLM2, or give "
            "--start-token '' if the model has none."
        )
    if count != (wanted := int(named != "")):
        remedy = "If it adds its own, drop --start-token. Else check the token's spelling."
        raise InputError(
            f"{address} reads {count} tokens before a text, where there should be {wanted}. "
            + ("" if named is None else remedy)
        )


def _numbers(target: Echo) -> list[float]:
    numbers = [one for one in target.logprobs if one is not None and _NO_NUMBER < one <= 0]
    if len(numbers) < len(target.tokens):
        raise InputError(
            "the server gives no log-probability for a token of the target, as for a text's first"
        )
    return numbers
