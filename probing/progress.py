"""Progress on standard error: a bar in a terminal or notebook, a line now and then in a log."""

import contextlib
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from tqdm.auto import tqdm

_ESTIMATE_AFTER_SECONDS = 10
_LONG_SECONDS = 180
_LOG_EVERY_SECONDS = 60
_Thing = TypeVar("_Thing")


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


class Progress:
    def __init__(self, label: str, total: float, advice: str = "") -> None:
        self._label, self._total, self._advice = label, total, advice
        self._done = 0.0
        self._started = time.monotonic()
        self._next_line = float(_ESTIMATE_AFTER_SECONDS)
        self._live = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._bar = tqdm(
            desc=label,
            total=total,
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed} gone, {remaining} left",
            disable=not self._live,
            delay=0.5,
            leave=False,
            smoothing=0,
        )

    def advance(self, work: float) -> None:
        self._done += work
        self._bar.update(work)
        elapsed = time.monotonic() - self._started
        if elapsed < self._next_line or not 0 < self._done < self._total:
            return
        first = self._next_line == _ESTIMATE_AFTER_SECONDS
        self._next_line = elapsed + _LOG_EVERY_SECONDS
        left = elapsed * (self._total / self._done - 1)
        line = f"{self._label}: {self._done / self._total:.0%} done, about {_duration(left)} left."
        if first and left > _LONG_SECONDS:
            say(f"{line} {self._advice}".strip())
        elif not self._live:
            say(line)

    def close(self) -> None:
        self._bar.close()


def tracked(label: str, things: Sequence[_Thing], sizes: Sequence[float]) -> Iterator[_Thing]:
    with contextlib.closing(Progress(label, sum(sizes))) as progress:
        for thing, size in zip(things, sizes, strict=True):
            yield thing
            progress.advance(size)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"
