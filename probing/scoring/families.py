"""What is known of model families, where a trial at load time cannot show it."""

import re
import sys
from typing import Any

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


def is_known(config: Any) -> bool:
    return config.model_type in KNOWN_FAMILIES and not getattr(config, "quantization_config", None)


def is_thread_safe(config: Any) -> bool:
    """Some rotary embeddings rewrite their frequencies for each batch."""
    return is_known(config) and not re.search("dynamic|longrope", str(_rope_parameters(config)))


def tree_limit(config: Any, window: int | None) -> int:
    """The widest row in which texts can be packed together."""
    settings = config.get_text_config().to_dict() | _rope_parameters(config)
    spans = [window, *(settings.get(name) for name in _SPANS)]
    return min((span for span in spans if isinstance(span, int) and span > 0), default=sys.maxsize)


def _rope_parameters(config: Any) -> dict[str, Any]:
    return getattr(config.get_text_config(), "rope_parameters", None) or {}
