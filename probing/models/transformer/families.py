"""What is known of model families, where a trial at load time cannot show it."""

import re
import sys
from typing import Any

from transformers import PretrainedConfig, PreTrainedModel

# Tested with every short cut, on several threads, and with only their products in half precision.
KNOWN_FAMILIES = {
    "bert", "distilbert", "electra", "gemma2", "gemma3_text", "gpt2", "gpt_neox", "llama",
    "mistral", "modernbert", "mpnet", "olmo2", "opt", "phi3", "qwen2", "qwen3", "roberta",
    "smollm3", "xlm-roberta",
}  # fmt: skip
# Past any of these lengths a model treats positions in a way that a short trial would not show.
_SPANS = (
    "attention_chunk_size",
    "attention_window_size",
    "index_topk",
    "keep_window_size",
    "original_max_position_embeddings",
    "sliding_window",
    "sliding_window_size",
    "window_size",
)


def is_known(config: PretrainedConfig) -> bool:
    return config.model_type in KNOWN_FAMILIES and not getattr(config, "quantization_config", None)


def is_thread_safe(config: PretrainedConfig) -> bool:
    """Some rotary embeddings rewrite their frequencies for each batch."""
    return is_known(config) and not re.search("dynamic|longrope", str(_rope_parameters(config)))


def tree_limit(config: PretrainedConfig, window: int | None) -> int:
    """The widest row in which texts can be packed together."""
    settings = config.get_text_config().to_dict() | _rope_parameters(config)
    spans = [window, *(settings.get(name) for name in _SPANS)]
    return min((span for span in spans if isinstance(span, int) and span > 0), default=sys.maxsize)


def _rope_parameters(config: PretrainedConfig) -> dict[str, Any]:
    return getattr(config.get_text_config(), "rope_parameters", None) or {}


def window_of(network: PreTrainedModel) -> int | None:
    """The most tokens that the model can take, if there is a limit."""
    config = network.config.get_text_config()
    limits = (getattr(config, key, None) for key in ("max_position_embeddings", "max_seq_len"))
    limit = next((limit for limit in limits if limit and limit > 0), None)
    # RoBERTa and its kin number positions from just after the padding index.
    embeddings = getattr(network.base_model, "embeddings", None)
    padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    return limit if limit is None or padding is None else limit - padding - 1
