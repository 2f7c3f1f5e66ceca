"""A masked or causal model, and the refusal of one that cannot give true scores."""

import copy
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import torch
import transformers
from transformers import PretrainedConfig, PreTrainedModel, PreTrainedTokenizerBase
from transformers.models.auto import modeling_auto

from probing.models.abilities import Unfit
from probing.models.checkpoint import Checkpoint
from probing.models.model import ModelOptions
from probing.models.transformer.adapters import is_adapted, merged
from probing.models.transformer.device_check import check_device
from probing.models.transformer.devices import pick_device
from probing.models.transformer.linears import count_parameters
from probing.models.transformer.loading import Pretrained, checked_tokenizer, loading
from probing.models.transformer.precision import coarsest_dtype, in_precision
from stimuli import InputError

_MASKED, _CAUSAL = transformers.AutoModelForMaskedLM, transformers.AutoModelForCausalLM
_FILLING = transformers.AutoModelForSeq2SeqLM
BLANK = "<extra_id_0>"
_FAMILIES = {
    _MASKED: modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
    _CAUSAL: modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
}
_OTHER_HEAD = re.compile(r"Classification|QuestionAnswering|MultipleChoice|NextSentence|Reward")
_NO_HEAD = "has no trained language-model head, so it cannot give probabilities of words"


@dataclass(eq=False)
class LanguageModel:
    """Its weights are loaded on first use."""

    name: str
    config: PretrainedConfig
    tokenizer: PreTrainedTokenizerBase
    is_masked: bool  # or fills a blank: either way, it reads the whole text
    options: ModelOptions
    _load: Callable[[], PreTrainedModel]

    def __post_init__(self) -> None:
        if self.fills_blanks and BLANK not in self.tokenizer.get_vocab():
            raise Unfit(f"{self.name} is an encoder-decoder with no blank to fill, as T5 has")
        if self.is_masked and not self.fills_blanks and self.tokenizer.mask_token_id is None:
            raise InputError(f"{self.name} is a masked model, but its tokenizer has no mask token")

    @property
    def fills_blanks(self) -> bool:
        return bool(getattr(self.config, "is_encoder_decoder", False))

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, options: ModelOptions) -> Self:
        stored = Pretrained(checkpoint, options)
        name, auto_class = stored.name, _auto_class(stored.name, stored.config)

        def load() -> PreTrainedModel:
            network, missing = stored.network(auto_class, getattr(torch, options.dtype), True)
            if missing:
                raise Unfit(f"{name} {_NO_HEAD}: weights such as {missing[0]} would be random.")
            return network

        return cls(
            name, stored.config, stored.tokenizer(), auto_class is not _CAUSAL, options, load
        )

    @classmethod
    def from_loaded(cls, model: PreTrainedModel, options: ModelOptions) -> Self:
        # Tuning swaps layers, and training would change the weights.
        copied: Callable = copy.deepcopy
        if is_adapted(model):
            model, copied = merged("this adapter", copy.deepcopy(model)), copy.copy
        if not isinstance(model, PreTrainedModel):
            raise InputError(
                f"a model is a name, a path or a transformers model, not {model!r:.80}"
            )
        name, tokenizer = model.name_or_path or type(model).__name__, options.tokenizer
        is_masked = _auto_class(name, model.config, type(model).__name__) is not _CAUSAL
        if model.get_output_embeddings() is None:
            raise InputError(f"{type(model).__name__} {_NO_HEAD}")
        if tokenizer is None:
            if not model.name_or_path:
                raise InputError("this model has no name to find a tokenizer by: pass tokenizer=")
            with loading(name):
                tokenizer = transformers.AutoTokenizer.from_pretrained(
                    name, trust_remote_code=options.trust_remote_code
                )
        own = in_precision(copied(model).eval(), getattr(torch, options.dtype))
        if "flash" in str(own.config._attn_implementation):  # it takes neither float32 nor trees
            own.set_attn_implementation("sdpa" if own._supports_sdpa else "eager")
        if options.device:
            own.to(pick_device(options.device))
        tokenizer = copy.deepcopy(checked_tokenizer(name, tokenizer))
        return cls(name, own.config, tokenizer, is_masked, options, lambda: own)

    @functools.cached_property
    def network(self) -> PreTrainedModel:
        network = self._load().requires_grad_(False)
        check_device(self.name, network, self.tokenizer, may_move=not self.options.device)
        return network

    @functools.cached_property
    def n_parameters(self) -> int:
        return count_parameters(self.network)

    @functools.cached_property
    def dtype(self) -> torch.dtype:
        return coarsest_dtype(self.network)


def _auto_class(name: str, config: PretrainedConfig, architecture: str | None = None) -> type:
    architecture = architecture or next(iter(config.architectures or []), "")
    if _OTHER_HEAD.search(architecture):
        raise Unfit(f"{name} is a {architecture}. It {_NO_HEAD}.")
    if getattr(config, "is_encoder_decoder", False):
        return _FILLING
    fitting = [
        auto_class
        for auto_class, families in _FAMILIES.items()
        if config.model_type in families or auto_class.__name__ in getattr(config, "auto_map", {})
    ]
    if not fitting:
        raise InputError(f"{name} is a {config.model_type} model, neither masked nor causal")
    decodes = any(getattr(config, key, False) for key in ("is_decoder", "causal"))
    return fitting[-1] if decodes or architecture.endswith("ForCausalLM") else fitting[0]
