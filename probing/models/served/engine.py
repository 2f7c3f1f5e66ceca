"""What the engines for a server share: the trial, and many requests at once, each paid for once."""

import abc
import contextlib
import itertools
import os
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from typing import Any, NamedTuple, TypeVar

from probing.models.abilities import Clozes
from probing.models.model import ModelOptions
from probing.models.served.client import Client, Rejected, ServerError
from probing.models.served.replies import ReplyCache
from probing.models.served.shapes import ChatCompletion, ModelList, Reply
from probing.progress import say
from probing.settings import Settings, digest
from stimuli import Cloze, InputError
from stimuli.errors import ClozeError, listed

LENGTH_LIMITS = ("max_tokens", "max_completion_tokens")  # some servers know only one
_AT_ONCE = "8"
_SPECIAL = re.compile(r"<[|｜][^<>\s]+[|｜]>|</?s>|<(bos|eos|unk|pad|\w+_of_turn)>|\[/?INST\]")
_Reply = TypeVar("_Reply", bound=Reply)
_Request = TypeVar("_Request")


class Prompt(NamedTuple):
    position: int  # of the cloze that an error names
    text: str
    sample: int = 0


class ServedEngine(Clozes):
    """Starting it tries the server. `found` holds the settings that the trial gave."""

    def __init__(self, name: str, options: ModelOptions, declared: Settings) -> None:
        self.name, self.options, self.address = name, options, str(declared.server)
        self._client, self._at_once = Client(self.address), _at_once()
        self._named: str | None = None
        say(f"Trying {name} on {self.address} with a few short requests.")
        self._check_name()
        self.found = self._trial() | {"revision": str(declared.revision)}
        if self._named not in (None, name):
            self.found["revision"] += f"={self._named}"
        key = declared.but(**self.found).cache_key("replies")
        self._replies = ReplyCache(key if options.cache else None)

    @abc.abstractmethod
    def _trial(self) -> dict[str, str]:
        """Find out how to ask, or refuse the server. Returns the settings that this decides."""

    @abc.abstractmethod
    def _read(self, text: str) -> Any:
        """Send one prompt, and check the reply. Returns what is needed of it, as JSON."""

    def _post(self, path: str, shape: type[_Reply], **body: Any) -> _Reply:
        reply = self._client.ask(path, shape, {"model": self.name, **body})
        self._named = self._named or reply.model
        if reply.model not in (None, self._named):
            raise ServerError(f"{self.address} answered as {self._named}, then as {reply.model}")
        return reply

    def _read_all(self, prompts: Sequence[Prompt]) -> Iterator[tuple[Prompt, Any]]:
        saved, missing = self._replies.saved(), []
        for prompt in prompts:
            if _key(prompt) in saved:
                yield prompt, saved[_key(prompt)]
            else:
                missing.append(prompt)
        if missing:
            say(f"Sending {len(missing):,} request{'s' * (len(missing) > 1)} to {self.address}.")
            # In this order, a server can reuse the start that texts share.
            missing.sort(key=lambda prompt: prompt.text)
            yield from _concurrently(self._read_and_save, missing, self._at_once)

    def _read_and_save(self, prompt: Prompt) -> tuple[Prompt, Any]:
        try:
            read = self._read(prompt.text)
        except ServerError:
            raise
        except InputError as error:
            raise ClozeError(prompt.position, str(error)) from None
        self._replies.add(_key(prompt), read)
        return prompt, read

    def _check_name(self) -> None:
        """A server with one model answers to any name, which would then label the wrong scores."""
        try:
            names = [model.id for model in self._client.ask("/models", ModelList).data]
        except Rejected:
            return
        if not names or self.name in names:
            return
        if self._answers_to("no-such-model") or not self._answers_to(self.name):  # else, an alias
            raise InputError(f"{self.address} has no model {self.name!r}. It has {listed(names)}.")

    def _answers_to(self, name: str) -> bool:
        for limit in LENGTH_LIMITS:
            with contextlib.suppress(Rejected):
                body = {"model": name, "messages": [{"role": "user", "content": "Hi"}], limit: 16}
                self._client.ask("/chat/completions", ChatCompletion, body)
                return True
        return False


def refuse_special_tokens(clozes: Sequence[Cloze]) -> None:
    for position, cloze in enumerate(clozes):
        if found := _SPECIAL.search(cloze.context + cloze.target):
            raise ClozeError(position, f"a server could take {found[0]} for a special token")


def _key(prompt: Prompt) -> str:
    return digest(prompt.text, prompt.sample)


def _at_once() -> int:
    given = os.environ.get("PROBE_CONCURRENCY") or _AT_ONCE
    if not (given.isdecimal() and int(given)):
        raise InputError(f"PROBE_CONCURRENCY is a number of requests at once, not {given!r}")
    return int(given)


def _concurrently(
    send: Callable[[_Request], Any], requests: Sequence[_Request], at_once: int
) -> Iterator[Any]:
    """Nothing is queued, so that nothing more is sent once the caller stops."""
    waiting = iter(requests)
    with ThreadPoolExecutor(at_once) as pool:
        running = {pool.submit(send, request) for request in itertools.islice(waiting, at_once)}
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            results = [future.result() for future in done]
            running |= {pool.submit(send, one) for one in itertools.islice(waiting, len(done))}
            yield from results
