"""Answers in a chat: from the candidates for a reply's first token, or else from samples."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from probing.models.abilities import Chat, Facts, Rule, Score, Unfit
from probing.models.served.answers import Candidates, from_candidates, from_samples
from probing.models.served.client import Rejected
from probing.models.served.engine import LENGTH_LIMITS, Prompt, ServedEngine, refuse_special_tokens
from probing.models.served.shapes import ChatCompletion
from probing.models.served.thinking import after_thoughts, has_thoughts, is_thinking
from stimuli import Cloze, InputError
from stimuli.errors import ClozeError

_SAMPLES, _DRAWS = 10, 3
_ANSWER_TOKENS, _THINKING_TOKENS = 16, 2048
_LEAST_LOGPROB = -700  # below it, a probability is zero
_TRIAL = "What is two plus two? Reply with one digit and nothing else."
# A server may reject any of these. Each list begins with what is preferred.
_CANDIDATES = {200: 21, 20: 2, 5: 2}  # how many to ask for, and how many show that it was heeded
_NO_THINKING: list[dict[str, Any]] = [{"chat_template_kwargs": {"enable_thinking": False}}, {}]
_PLAIN_SAMPLING: list[dict[str, Any]] = [{"temperature": 1, "top_p": 1}, {"temperature": 1}, {}]


class ChatEngine(ServedEngine, Chat):
    _n_candidates: int

    def facts(self) -> Facts:
        return Facts("causal", family="served", chats=True)

    def spell(self, words: Sequence[str]) -> list[Score]:
        """A chat does not show its tokens."""
        return [Score(0.0, 0)] * len(words)

    def score(self, clozes: Sequence[Cloze], rule: Rule) -> Iterator[dict[int, Score]]:
        """The answers to one message share its requests."""
        refuse_special_tokens(clozes)
        positions: dict[str, list[int]] = defaultdict(list)
        for position, cloze in enumerate(clozes):
            positions[cloze.context.strip()].append(position)
        samples = range(_SAMPLES if self._sampled else 1)
        prompts = [Prompt(at[0], text, one) for text, at in positions.items() for one in samples]
        replies = defaultdict(list)
        for (first, text, _), read in self._read_all(prompts):
            replies[text].append(read)
            if len(replies[text]) == len(samples):
                answers = [clozes[position].target for position in positions[text]]
                try:
                    scores = self._scores(answers, replies.pop(text))
                except InputError as error:
                    raise ClozeError(first, str(error)) from None
                yield dict(zip(positions[text], scores, strict=True))

    def _scores(self, answers: list[str], reads: list[Any]) -> list[Score]:
        return from_samples(answers, reads) if self._sampled else from_candidates(answers, reads[0])

    def _read(self, text: str) -> str | Candidates:
        if self._sampled:
            length = _THINKING_TOKENS if self._thinks else _ANSWER_TOKENS
            return _finished_lines(self._ask(text, length), self._thinks)
        reply = self._first_token(text)
        if _shows_thought(reply):
            raise InputError("the model thinks before this answer, though it did not in the trial")
        if not (candidates := _candidates(reply)):
            raise InputError("the server gave no log-probabilities, though it did in the trial")
        return candidates

    def _first_token(self, text: str) -> ChatCompletion:
        """Some servers list nothing if they happen to draw the end token, or part of a letter."""
        for _ in range(_DRAWS):
            reply = self._ask(text, 1, logprobs=True, top_logprobs=self._n_candidates)
            if _candidates(reply):
                break
        return reply

    def _ask(self, text: str, length: int, **more: Any) -> ChatCompletion:
        messages = [{"role": "user", "content": text}]
        body = {"messages": messages, self._limit: length, **self._sampling, **more}
        return self._post("/chat/completions", ChatCompletion, **body)

    def _trial(self) -> dict[str, str]:
        reply = self._first_reply()
        self._thinks = _shows_thought(reply) or self._thinks_unmarked(reply)
        self._sampled = self._thinks or not self._lists_candidates()
        if not self._sampled:
            return {"answers": f"top_logprobs-{self._n_candidates}"}
        return {"answers": f"{_SAMPLES}-samples" + "-after-thinking" * self._thinks}

    def _first_reply(self) -> ChatCompletion:
        """In the first form of request that the server takes."""
        for plain, limit, unthinking in itertools.product(
            _PLAIN_SAMPLING, LENGTH_LIMITS, _NO_THINKING
        ):
            self._limit, self._sampling = limit, plain | unthinking
            try:
                return self._ask(_TRIAL, _ANSWER_TOKENS)
            except Rejected as error:
                cause = str(error)
        raise Unfit(f"{self.name} gives no {Chat.gives}: {cause}")

    def _thinks_unmarked(self, reply: ChatCompletion) -> bool:
        """Where the chat template opens the thoughts, only their end shows."""
        if reply.choices[0].finish_reason != "length":
            return False
        if not reply.choices[0].message.content:
            return True
        for length in (_THINKING_TOKENS, _THINKING_TOKENS // 8):  # its window may be short
            with contextlib.suppress(Rejected):
                return _shows_thought(self._ask(_TRIAL, length))
        return False

    def _lists_candidates(self) -> bool:
        """OpenAI's 20 can miss answers that a small model gives weight to, so more are tried."""
        for asked, least in _CANDIDATES.items():
            self._n_candidates = asked
            with contextlib.suppress(Rejected):
                if len(_candidates(reply := self._first_token(_TRIAL))) >= least:
                    return not _shows_thought(reply)
        return False


def _candidates(reply: ChatCompletion) -> Candidates:
    logprobs = reply.choices[0].logprobs
    listed = logprobs.content[0].top_logprobs if logprobs and logprobs.content else None
    return [
        (one.token, one.logprob)
        for one in listed or ()
        if one.logprob is not None and one.logprob > _LEAST_LOGPROB
    ]


def _shows_thought(reply: ChatCompletion) -> bool:
    message, details = (
        reply.choices[0].message,
        reply.usage and reply.usage.completion_tokens_details,
    )
    likeliest, _ = max(_candidates(reply), key=lambda one: one[1], default=("", 0))
    return bool(
        (message.reasoning or message.reasoning_content or "").strip()
        or (details and details.reasoning_tokens)
        or has_thoughts(message.content or "")
        or has_thoughts(likeliest)
    )


def _finished_lines(reply: ChatCompletion, thinks: bool) -> str:
    """Of the answer itself. A line that was cut at "1" might have gone on to "10"."""
    choice = reply.choices[0]
    text = choice.message.content or ""
    is_cut = choice.finish_reason == "length"
    if is_thinking(text) or (thinks and is_cut):
        return ""
    answer = after_thoughts(text).lstrip()
    return answer.rpartition("\n")[0] if is_cut else answer
