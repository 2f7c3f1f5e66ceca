"""Keeping a large model within a small machine."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import psutil
import torch
from transformers import modeling_utils

from stimuli import InputError

LARGE_BYTES = 1_000_000_000
_BESIDES_WEIGHTS = 1_000_000_000


def check_room(
    name: str, device: torch.device, dtype: torch.dtype, size: Callable[[torch.dtype], int]
) -> None:
    """`size` gives the bytes of the weights in a dtype."""
    room = _memory_of(device) - _BESIDES_WEIGHTS
    if (needed := size(dtype)) <= room:
        return
    half = size(torch.bfloat16)
    remedy = f"With --dtype bfloat16 they take {half / 1e9:.1f} GB, which fits."
    if half > room:
        remedy = (
            f"Up to about {max(room, 0) / 2e9:.1f} billion parameters fit, with --dtype bfloat16. "
            "A larger model can be asked through --server."
        )
    raise InputError(
        f"{name}'s weights take {needed / 1e9:.1f} GB, and {device} has room for "
        f"{max(room, 0) / 1e9:.1f} GB. {remedy}"
    )


def _memory_of(device: torch.device) -> int:
    if device.type == "cuda":
        return int(torch.cuda.mem_get_info(device)[1])
    limits = [psutil.virtual_memory().total]
    with contextlib.suppress(OSError, ValueError):  # a container's
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if megabytes := int(os.environ.get("SLURM_MEM_PER_NODE") or 0):
        limits.append(megabytes * 2**20)
    return min(limits)


@contextlib.contextmanager
def unmapped() -> Iterator[None]:
    """Read a checkpoint a weight at a time. Mapped, all of it stays in memory beside its copies.

    transformers reads this way on Windows and MPS, but has no option for it.
    """
    usual = modeling_utils.safe_open

    def safe_open(*arguments: Any, **options: Any) -> Any:
        return usual(*arguments, **options | {"backend": "pread"})

    # And on this thread, since memory that another thread took would not be reused here.
    with (
        mock.patch.object(modeling_utils, "safe_open", safe_open),
        mock.patch.dict(os.environ, HF_DEACTIVATE_ASYNC_LOAD="1"),
    ):
        yield
