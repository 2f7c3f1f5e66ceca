"""Corpus → `lmplz` → `build_binary`, in one pipeline, so that no ARPA file lands on disk."""

import contextlib
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

from baselines.ngram.programs import find_program
from baselines.ngram.words import training_lines
from stimuli import InputError
from stimuli.drafts import drafted, scratch_in

_MEGABYTES = {"M": 1, "G": 1024}
_LEAST_MEGABYTES = 256


def train(
    blocks: Iterable[str],
    out: Path,
    programs: Path,
    *,
    order: int = 5,
    memory: str = "2G",
    prune: Sequence[int] = (),
    discount_fallback: bool = False,
) -> None:
    """`programs` is the folder that `build_programs` filled. Scratch files go beside `out`."""
    lmplz, build_binary = (find_program(name, programs) for name in ("lmplz", "build_binary"))
    each = f"{_megabytes(memory) // 2}M"
    if out.is_dir():
        raise InputError(f"{out} is a folder, and --out names a file")
    with drafted(out) as draft, scratch_in(out.parent) as scratch:
        log = scratch / "log"
        limits = ["-S", each, "-T", f"{scratch}/"]
        estimate = [lmplz, "-o", str(order), *limits, *["--discount_fallback"] * discount_fallback]
        estimate += ["--prune", *map(str, prune)] if prune else []
        with log.open("ab") as messages:
            if out.suffix == ".arpa":
                stages = [[*estimate, "--arpa", str(draft)]]
            else:
                stages = [
                    estimate,
                    [build_binary, *limits, "-w", "mmap", "trie", "/dev/stdin", str(draft)],
                ]
            succeeded = _pipe(blocks, stages, messages)
        if not succeeded:
            raise InputError(_cause(log.read_text(errors="replace")))


def _megabytes(memory: str) -> int:
    size = re.fullmatch(r"(\d+(?:\.\d+)?) ?([MG])B?", memory.upper())
    if not size or (megabytes := int(float(size[1]) * _MEGABYTES[size[2]])) < _LEAST_MEGABYTES:
        raise InputError(
            f"--memory is a size from {_LEAST_MEGABYTES}M up, such as 4G, not {memory!r}"
        )
    return megabytes


def _pipe(blocks: Iterable[str], stages: list[list[str]], messages: IO[bytes]) -> bool:
    processes: list[subprocess.Popen[bytes]] = []
    try:
        for words in stages:
            source = processes[-1].stdout if processes else None
            processes.append(
                subprocess.Popen(
                    words, stdin=source or subprocess.PIPE, stdout=subprocess.PIPE, stderr=messages
                )
            )
            if source:
                source.close()  # or the writer would not notice its reader's end
        feed = processes[0].stdin
        assert feed
        with contextlib.suppress(BrokenPipeError):  # the log says why
            if not sum(feed.write(training_lines(block).encode()) for block in blocks):
                raise InputError("the corpus has no words")
            feed.close()
        processes[-1].stdout.read()  # type: ignore[union-attr]
        return not any(process.wait() for process in processes)
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _cause(log: str) -> str:
    if "BadDiscountException" in log:
        return (
            "the corpus is too small or too repetitive to estimate Kneser-Ney discounts from. "
            "Use more text or a lower --order, or accept fixed ones with --discount-fallback."
        )
    lines = [line for line in log.splitlines() if line.strip("-*0123456789 ")]
    return "KenLM failed:\n" + "\n".join(lines[-6:])
