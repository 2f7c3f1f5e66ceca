"""The one loader of transformers checkpoints."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import accelerate
import torch
import transformers
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from probing.models.checkpoint import Checkpoint
from probing.models.model import ModelOptions
from probing.models.transformer.devices import overflows_a_gpu, pick_device
from probing.models.transformer.families import is_known
from probing.models.transformer.precision import in_precision
from stimuli import InputError


class Pretrained:
    """A checkpoint's config and tokenizer, and its weights when they are asked for."""

    def __init__(self, checkpoint: Checkpoint, options: ModelOptions) -> None:
        self._checkpoint, self.name = checkpoint, checkpoint.location
        self._device = pick_device(options.device)
        self._source = {
            "revision": checkpoint.commit,
            "trust_remote_code": options.trust_remote_code,
        }
        with loading(self.name):
            # transformers would apply an adapter or not, by whether peft happens to be installed.
            if transformers.utils.find_adapter_config_file(self.name, revision=checkpoint.commit):
                raise InputError(
                    f"{self.name} holds both a model and an adapter, so it could mean either. Move "
                    "adapter_config.json out to use the model alone, or save the two merged."
                )
            self.config = transformers.AutoConfig.from_pretrained(self.name, **self._source)

    def tokenizer(self) -> PreTrainedTokenizerBase:
        with loading(self.name):
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.name, config=self.config, **self._source
            )
        return checked_tokenizer(self.name, tokenizer)

    def network(
        self, auto_class: Any, dtype: torch.dtype, may_spread: bool
    ) -> tuple[PreTrainedModel, list[str]]:
        """With the names of the weights that the checkpoint lacks, which are random."""
        # What is to stay in float32 must not be rounded on the way in.
        mixed, device = dtype != torch.float32 and is_known(self.config), self._device
        with loading(self.name):
            # A numbered GPU is the user's choice, so only plain `cuda` may spill onto others.
            spread = may_spread and str(device) == "cuda" and self._may_overflow(auto_class, dtype)
            placement = None if mixed or device.type == "cpu" else "auto" if spread else device
            network, report = auto_class.from_pretrained(
                self.name,
                config=self.config,
                dtype="auto" if mixed else dtype,
                device_map=placement,
                use_kernels=False,  # they are fetched at any revision, and round their own way
                output_loading_info=True,
                **self._source,
            )
            if mixed:  # rounded before it is placed, so that free memory never changes a score
                in_precision(network, dtype)
                network = _spread(network) if spread else network.to(device)
        self._checkpoint.check_unchanged()
        return network.eval(), sorted(report["missing_keys"])

    def _may_overflow(self, auto_class: Any, dtype: torch.dtype) -> bool:
        if auto_class.__name__ in getattr(self.config, "auto_map", {}):
            return True  # an outline would run the model's own code from its latest revision
        with torch.device("meta"):
            outline = in_precision(auto_class.from_config(copy.deepcopy(self.config)), dtype)
        return overflows_a_gpu(sum(weight.nbytes for weight in outline.parameters()))


def checked_tokenizer(name: str, tokenizer: PreTrainedTokenizerBase) -> PreTrainedTokenizerBase:
    """Without its files, transformers makes one that knows only the special tokens."""
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise InputError(f"{name} has no tokenizer files. Save the tokenizer with the model.")
    return tokenizer


def _spread(network: PreTrainedModel) -> PreTrainedModel:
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
