"""Where a model runs."""

import torch

from stimuli import InputError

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
        "cuda": torch.cuda.device_count(),
        "mps": int(has_mps and sound_mps),
        "cpu": 1,
    }
    present = [kind for kind, count in counts.items() if count]
    kind, _, index = str(name or present[0]).lower().partition(":")
    if not (index or "0").isdigit() or int(index or 0) >= counts.get(kind, 0):
        here = [f"cuda:{number}" for number in range(counts["cuda"])] + present
        raise InputError(f"there is no device {name!r}. This machine has {', '.join(here)}.")
    return torch.device(f"{kind}:{index}" if index and kind == "cuda" else kind)


def overflows_a_gpu(weight_bytes: int) -> bool:
    return weight_bytes > _SHARE_FOR_WEIGHTS * torch.cuda.mem_get_info()[0]


def is_out_of_memory(error: RuntimeError) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)  # MPS
