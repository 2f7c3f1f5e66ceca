"""The one loader of transformers checkpoints."""

import contextlib
import copy
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import accelerate
import huggingface_hub
import torch
import transformers
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from probing.models.checkpoint import Checkpoint
from probing.models.model import ModelOptions
from probing.models.transformer.adapters import with_adapter
from probing.models.transformer.devices import overflows_a_gpu, pick_device
from probing.models.transformer.families import is_known
from probing.models.transformer.memory import LARGE_BYTES, check_room, unmapped
from probing.models.transformer.precision import in_precision
from stimuli import InputError


class Pretrained:
    """A checkpoint's config and tokenizer, and its weights when they are asked for."""

    def __init__(self, checkpoint: Checkpoint, options: ModelOptions) -> None:
        self._checkpoint, self.name = checkpoint, checkpoint.location
        self._device, self._folder = pick_device(options.device), checkpoint.location
        self._sizes: dict[torch.dtype, int] = {}
        self._trusted = options.trust_remote_code
        self._source: dict[str, Any] = {"revision": checkpoint.commit}
        self._gguf = None
        if (path := Path(self.name)).is_file():
            from probing.models.transformer.gguf_file import GgufFile  # which needs an extra

            self._gguf, self._folder = GgufFile(path), str(path.parent)
            self._source = {"gguf_file": path.name}
        with loading(self.name), _hub_mode(self._checkpoint):
            # transformers would apply an adapter or not, by whether peft happens to be installed.
            if transformers.utils.find_adapter_config_file(
                self._folder, revision=checkpoint.commit
            ):
                raise InputError(
                    f"{self.name} holds both a model and an adapter, so it could mean either. Move "
                    "adapter_config.json out to use the model alone, or save the two merged."
                )
            self.config = self._load(transformers.AutoConfig)

    def _load(self, auto_class: Any, **options: Any) -> Any:
        with self._gguf.read_once() if self._gguf else contextlib.nullcontext():
            return auto_class.from_pretrained(
                self._folder, trust_remote_code=self._trusted, **self._source, **options
            )

    def tokenizer(self) -> PreTrainedTokenizerBase:
        """An adapter's own, if it has one, since tuning often brings a chat template."""
        adapter = self._checkpoint.adapter
        with loading(self.name), _hub_mode(self._checkpoint):
            if adapter and file_in(adapter, "tokenizer_config.json"):
                tokenizer = transformers.AutoTokenizer.from_pretrained(
                    adapter.location,
                    config=self.config,
                    revision=adapter.commit,
                    trust_remote_code=self._trusted,
                )
            else:
                tokenizer = self._load(transformers.AutoTokenizer, config=self.config)
        return checked_tokenizer(self.name, tokenizer)

    def network(
        self, auto_class: Any, dtype: torch.dtype, may_spread: bool
    ) -> tuple[PreTrainedModel, list[str]]:
        """With the names of the weights that the checkpoint lacks, which are random."""
        # What is to stay in float32 must not be rounded on the way in.
        mixed, device = dtype != torch.float32 and is_known(self.config), self._device
        with loading(self.name), _hub_mode(self._checkpoint):
            size = self._size(auto_class, dtype)
            # A numbered GPU is the user's choice, so only plain `cuda` may spill onto others.
            spread = (
                may_spread and str(device) == "cuda" and (size is None or overflows_a_gpu(size))
            )
            if size and not spread and not getattr(self.config, "quantization_config", None):
                check_room(self.name, device, dtype, lambda one: self._size(auto_class, one) or 0)
            placement = None if mixed or device.type == "cpu" else "auto" if spread else device
            is_wider = getattr(self.config.dtype, "itemsize", 4) > dtype.itemsize
            with (
                unmapped()
                if (size or 0) > LARGE_BYTES and not is_wider
                else contextlib.nullcontext()
            ):
                network, report = self._load(
                    auto_class,
                    config=self.config,
                    dtype="auto" if mixed else dtype,
                    device_map=placement,
                    use_kernels=False,  # they are fetched at any revision, and round their own way
                    output_loading_info=True,
                    **self._gguf.unpacking() if self._gguf else {},
                )
            if self._gguf:
                self._gguf.restore_positions(network)
            if self._checkpoint.adapter:
                network = with_adapter(network, self._checkpoint.adapter)
            if mixed:  # rounded before it is placed, so that free memory never changes a score
                in_precision(network, dtype)
                network = _spread(network) if spread else network.to(device)
        self._checkpoint.check_unchanged()
        return network.eval(), sorted(report["missing_keys"])

    def _size(self, auto_class: Any, dtype: torch.dtype) -> int | None:
        """The weights' bytes, from an outline, unless that would run the model's latest code."""
        if auto_class.__name__ in getattr(self.config, "auto_map", {}):
            return None
        if dtype not in self._sizes:
            with torch.device("meta"):
                outline = in_precision(auto_class.from_config(copy.deepcopy(self.config)), dtype)
            self._sizes[dtype] = sum(weight.nbytes for weight in outline.parameters())
        return self._sizes[dtype]


def file_in(checkpoint: Checkpoint, name: str) -> str | None:
    with _hub_mode(checkpoint):
        found: str | None = transformers.utils.cached_file(
            checkpoint.location,
            name,
            revision=checkpoint.commit,
            _raise_exceptions_for_missing_entries=False,
        )
    return found


def _hub_mode(checkpoint: Checkpoint) -> contextlib.AbstractContextManager[object]:
    """With no network, each file that a model might have would be retried for 23 s.

    `local_files_only` is not enough: transformers and peft drop it on the way to some files.
    """
    if checkpoint.is_offline:
        return mock.patch.object(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    return contextlib.nullcontext()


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
