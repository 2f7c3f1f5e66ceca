"""A PEFT adapter, merged into its base model, which is then like any other."""

import sys
import warnings
from typing import Any

import torch
from transformers import PreTrainedModel

from probing.models.abilities import Unfit
from probing.models.checkpoint import Checkpoint
from probing.models.transformer.device_check import trial_inputs
from probing.models.transformer.precision import coarsest_dtype
from stimuli.errors import missing_extra

_LANGUAGE_TASKS = (None, "CAUSAL_LM", "FEATURE_EXTRACTION", "SEQ_2_SEQ_LM")
_FLOAT32_ERROR, _HALF_ERROR = 1e-3, 0.1  # as a share of the outputs' spread


def is_adapted(model: object) -> bool:
    peft = sys.modules.get("peft")
    return peft is not None and isinstance(model, peft.PeftModel)


def with_adapter(network: PreTrainedModel, adapter: Checkpoint) -> PreTrainedModel:
    try:
        import peft
    except ImportError:
        raise missing_extra("peft", "adapters") from None
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Found missing adapter keys")  # they would do nothing
        adapted = peft.PeftModel.from_pretrained(network, adapter.location, revision=adapter.commit)
    adapter.check_unchanged()
    return merged(adapter.name, adapted)


@torch.no_grad()
def merged(name: str, adapted: Any) -> PreTrainedModel:
    config = adapted.eval().active_peft_config
    if config.task_type not in _LANGUAGE_TASKS or not hasattr(adapted, "merge_and_unload"):
        raise Unfit(f"{name} is not a language model's adapter of a kind that merges, as LoRA does")
    ids = torch.arange(10, 26, device=adapted.device).view(2, -1)
    inputs = trial_inputs(adapted, ids)
    expected = adapted(**inputs)[0].float()
    network = adapted.merge_and_unload()
    error = (network(**inputs)[0] - expected).std() / expected.std()
    if not error < (_FLOAT32_ERROR if coarsest_dtype(network) == torch.float32 else _HALF_ERROR):
        raise Unfit(f"merging {name} into its base changes its outputs, as with tied embeddings")
    return network
