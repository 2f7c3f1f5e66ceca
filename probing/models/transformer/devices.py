"""Where a model runs."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch

from stimuli import InputError

_Work = TypeVar("_Work")
_Result = TypeVar("_Result")
_SHARE_FOR_WEIGHTS = 0.8
# Before it, short texts and half precision: pytorch/pytorch 163597, 170837, 181133 and 195910.
_SOUND_MPS = "2.14"


def pick_device(name: str | None) -> torch.device:
    has_mps, sound_mps = torch.backends.mps.is_available(), torch.__version__ >= _SOUND_MPS
    if has_mps and not sound_mps and str(name).lower().startswith("mps"):
        raise InputError(
            f"PyTorch {torch.__version__} can compute attention wrongly on MPS. "
            f"Upgrade it to {_SOUND_MPS} or later, or use --device cpu."
        )
    counts = {
        # With a driver that is too old, PyTorch counts GPUs that it cannot use.
        "cuda": torch.cuda.device_count() if torch.cuda.is_available() else 0,
        "mps": int(has_mps and sound_mps),
        "cpu": 1,
    }
    present = [kind for kind, count in counts.items() if count]
    kind, _, index = str(name or present[0]).lower().partition(":")
    if not (index or "0").isdigit() or int(index or 0) >= counts.get(kind, 0):
        here = [f"cuda:{number}" for number in range(counts["cuda"])] + present
        raise InputError(f"there is no device {name!r}. This machine has {', '.join(here)}.")
    return torch.device(f"{kind}:{index}" if index and kind == "cuda" else kind)


def on_device(values: np.ndarray, device: torch.device) -> torch.Tensor:
    """From pinned memory, a copy to a GPU does not wait for the batch before it."""
    if device.type == "cuda":
        return torch.as_tensor(values).pin_memory().to(device, non_blocking=True)
    return torch.as_tensor(values, device=device)


def overflows_a_gpu(weight_bytes: int) -> bool:
    return weight_bytes > _SHARE_FOR_WEIGHTS * torch.cuda.mem_get_info()[0]


def fits_in_memory(step: Callable[[], None]) -> bool:
    try:
        step()
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error):  # MPS
            return False
        raise
    return True


def within_memory(
    step: Callable[[_Work], _Result], work: _Work, halves: Callable[[_Work], Sequence[_Work]]
) -> list[_Result]:
    """The step on the work or, after running out of memory, on ever smaller parts of it."""
    results: list[_Result] = []
    if fits_in_memory(lambda: results.append(step(work))):
        return results
    if len(parts := halves(work)) < 2:
        raise InputError(
            "the device has too little memory for one row of tokens. "
            "Try --dtype bfloat16 or --device cpu."
        )
    return [result for part in parts for result in within_memory(step, part, halves)]


def halved(work: Sequence[_Work]) -> list[Sequence[_Work]]:
    return [part for part in (work[: len(work) // 2], work[len(work) // 2 :]) if len(part)]
