"""Loading a transformers model, and refusing one that cannot give true scores."""

import contextlib
import copy
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, Self

import accelerate
import numpy as np
import torch
import transformers
from transformers.models.auto import modeling_auto

from probing.scoring.checkpoint import Checkpoint
from probing.scoring.device_check import check_device
from probing.scoring.devices import overflows_a_gpu, pick_device
from probing.scoring.engine import Facts, Settings, Unfit
from probing.scoring.families import is_known
from probing.scoring.precision import coarsest_dtype, in_precision
from stimuli import InputError

_AUTO_CLASSES = {"masked": "AutoModelForMaskedLM", "causal": "AutoModelForCausalLM"}
_ARCHITECTURES = {
    "masked": modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES,
    "causal": modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES,
}
_OTHER_HEAD = re.compile(r"Classification|QuestionAnswering|MultipleChoice|NextSentence|Reward")
_NO_HEAD = "has no trained language-model head, so it cannot give probabilities of words"


class LanguageModel:
    """A model's config and tokenizer, with its weights loaded on first use."""

    def __init__(
        self,
        name: str,
        config: Any,
        tokenizer: Any,
        kind: str,
        settings: Settings,
        load: Callable[[], Any],
    ) -> None:
        check_tokenizer(name, tokenizer)
        if kind == "masked" and tokenizer.mask_token_id is None:
            raise InputError(f"{name} is a masked model, but its tokenizer has no mask token")
        self.name, self.config, self.tokenizer, self.kind = name, config, tokenizer, kind
        self.start_token, self._settings, self._load = settings.start_token, settings, load

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, settings: Settings) -> Self:
        name, device = checkpoint.location, pick_device(settings.device)
        options = {"revision": checkpoint.commit, "trust_remote_code": settings.trust_remote_code}
        with loading(name):
            refuse_adapter(name, checkpoint.commit)
            config = transformers.AutoConfig.from_pretrained(name, **options)
            kind = _kind(name, config)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, config=config, **options)

        def load() -> Any:
            network = _load_weights(name, config, kind, device, settings.dtype, options)
            checkpoint.check_unchanged()
            return network

        return cls(name, config, tokenizer, kind, settings, load)

    @classmethod
    def from_loaded(cls, model: Any, tokenizer: Any, settings: Settings) -> Self:
        if not isinstance(model, transformers.PreTrainedModel):
            raise InputError(
                f"a model is a name, a path or a transformers model, not {model!r:.80}"
            )
        name = model.name_or_path or type(model).__name__
        kind = _kind(name, model.config, type(model).__name__)
        if model.get_output_embeddings() is None:
            raise InputError(f"{type(model).__name__} {_NO_HEAD}")
        if tokenizer is None:
            if not model.name_or_path:
                raise InputError("this model has no name to find a tokenizer by: pass tokenizer=")
            with loading(name):
                tokenizer = transformers.AutoTokenizer.from_pretrained(
                    name, trust_remote_code=settings.trust_remote_code
                )
        # Tuning swaps layers, and training would change the weights under it.
        own = in_precision(copy.deepcopy(model).eval(), getattr(torch, settings.dtype))
        if settings.device:
            own.to(pick_device(settings.device))
        return cls(name, own.config, copy.deepcopy(tokenizer), kind, settings, lambda: own)

    @property
    def network(self) -> Any:
        return self._loaded[0]

    @property
    def facts(self) -> Facts:
        return self._loaded[1]

    @functools.cached_property
    def _loaded(self) -> tuple[Any, Facts]:
        network = self._load().requires_grad_(False)
        tokens = random_tokens(network, self.tokenizer, 4, 70)
        check_device(self.name, network, tokens, may_move=not self._settings.device)
        parameters = sum(weight.numel() for weight in network.parameters())
        return network, Facts(self.kind, parameters, self.config.model_type)

    @property
    def window(self) -> int | None:
        return window_of(self.network)

    @functools.cached_property
    def dtype(self) -> torch.dtype:
        return coarsest_dtype(self.network)

    def random_tokens(self, rows: int, width: int) -> np.ndarray:
        return random_tokens(self.network, self.tokenizer, rows, width)


def random_tokens(network: Any, tokenizer: Any, rows: int, width: int) -> np.ndarray:
    """Ordinary ones, for a trial."""
    vocabulary = min(len(tokenizer), network.get_input_embeddings().weight.shape[0], 5000)
    ordinary = np.setdiff1d(np.arange(vocabulary), tokenizer.all_special_ids)
    return np.random.default_rng(0).choice(
        ordinary, (rows, min(width, window_of(network) or width))
    )


def refuse_adapter(name: str, commit: str | None) -> None:
    """transformers would apply it or not, by whether peft happens to be installed."""
    if transformers.utils.find_adapter_config_file(name, revision=commit):
        raise InputError(
            f"{name} holds both a model and an adapter, so it could mean either. Move "
            "adapter_config.json out to use the model alone, or save the two merged."
        )


def check_tokenizer(name: str, tokenizer: Any) -> None:
    """Without its files, transformers makes one that knows only the special tokens."""
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError(f"{name} has no tokenizer files. Save the tokenizer with the model.")


def window_of(network: Any) -> int | None:
    """The most tokens that the model can take, if there is a limit."""
    config = network.config.get_text_config()
    limits = (getattr(config, key, None) for key in ("max_position_embeddings", "max_seq_len"))
    limit = next((limit for limit in limits if limit and limit > 0), None)
    # RoBERTa and its kin number positions from just after the padding index.
    embeddings = getattr(network.base_model, "embeddings", None)
    padding = getattr(getattr(embeddings, "position_embeddings", None), "padding_idx", None)
    return limit if limit is None or padding is None else limit - padding - 1


def _kind(name: str, config: Any, architecture: str | None = None) -> str:
    architecture = architecture or next(iter(config.architectures or []), "")
    if _OTHER_HEAD.search(architecture):
        raise Unfit(f"{name} is a {architecture}. It {_NO_HEAD}.")
    if getattr(config, "is_encoder_decoder", False):
        raise InputError(f"{name} is an encoder-decoder. Only masked and causal models are scored.")
    remote = getattr(config, "auto_map", {})
    kinds = [
        kind
        for kind, auto_class in _AUTO_CLASSES.items()
        if config.model_type in _ARCHITECTURES[kind] or auto_class in remote
    ]
    if not kinds:
        raise InputError(f"{name} is a {config.model_type} model, neither masked nor causal")
    decodes = any(getattr(config, key, False) for key in ("is_decoder", "causal"))
    return kinds[-1] if decodes or architecture.endswith("ForCausalLM") else kinds[0]


def _load_weights(
    name: str, config: Any, kind: str, device: torch.device, dtype: str, options: dict[str, Any]
) -> Any:
    auto_class, precision = getattr(transformers, _AUTO_CLASSES[kind]), getattr(torch, dtype)
    # What is to stay in float32 must not be rounded on the way in.
    mixed = precision != torch.float32 and is_known(config)
    with loading(name):
        # A numbered GPU is the user's choice, so only plain `cuda` may spill onto others.
        spread = device == torch.device("cuda") and _may_overflow(auto_class, config, precision)
        placement = None if mixed or device.type == "cpu" else "auto" if spread else device
        model, report = auto_class.from_pretrained(
            name,
            dtype="auto" if mixed else precision,
            device_map=placement,
            use_kernels=False,  # they come from the hub at any revision, and round their own way
            output_loading_info=True,
            **options,
        )
        if mixed:  # rounded before it is placed, so that free memory never changes a score
            in_precision(model, precision)
            model = _spread(model) if spread else model.to(device)
    if missing := sorted(report["missing_keys"]):
        raise Unfit(f"{name} {_NO_HEAD}: weights such as {missing[0]} would be random.")
    return model.eval()


def _may_overflow(auto_class: Any, config: Any, precision: torch.dtype) -> bool:
    if auto_class.__name__ in getattr(config, "auto_map", {}):
        return True  # an outline would run the model's own code from its latest revision
    with torch.device("meta"):
        outline = in_precision(auto_class.from_config(config), precision)
    return overflows_a_gpu(sum(weight.nbytes for weight in outline.parameters()))


def _spread(network: Any) -> Any:
    whole = {"no_split_module_classes": list(network._no_split_modules)}
    memory = accelerate.utils.get_balanced_memory(network, **whole)
    return accelerate.dispatch_model(
        network, accelerate.infer_auto_device_map(network, memory, **whole)
    )


@contextlib.contextmanager
def loading(name: str) -> Iterator[None]:
    """Silence reports on unused weights, and give a failure as one message."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **options | {"disable": True})
    )
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # transformers, safetensors and the hub each raise their own
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{name} brings its own code, which would run on this machine. "
                "If you trust it, add --trust-remote-code."
            ) from None
        raise InputError(f"cannot load {name}: {' '.join(str(error).split())[:400]}") from error
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)
