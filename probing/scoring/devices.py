"""Where a model runs."""

import torch

from stimuli import InputError

_SHARE_FOR_WEIGHTS = 0.8


def pick_device(name: str | None) -> torch.device:
    counts = {
        "cuda": torch.cuda.device_count(),
        "mps": int(torch.backends.mps.is_available()),
        "cpu": 1,
    }
    present = [kind for kind, count in counts.items() if count]
    kind, _, index = (name or present[0]).lower().partition(":")
    if not (index or "0").isdigit() or int(index or 0) >= counts.get(kind, 0):
        here = [f"cuda:{number}" for number in range(counts["cuda"])] + present
        raise InputError(f"there is no device {name!r}. This machine has {', '.join(here)}.")
    return torch.device(f"{kind}:{index}" if index and kind == "cuda" else kind)


def must_spread(device: torch.device, weight_bytes: int) -> bool:
    """A numbered GPU is the user's choice, so only plain `cuda` may spill onto others."""
    if device.type != "cuda" or device.index is not None:
        return False
    return weight_bytes > _SHARE_FOR_WEIGHTS * torch.cuda.mem_get_info()[0]


def is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)  # MPS
