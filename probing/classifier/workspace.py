"""Work in progress, kept in the cache until its command finishes, so that a kill loses little."""

import os
from collections.abc import Mapping
from types import TracebackType
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from probing.models.cache import clear_folder, workspace_folder
from probing.settings import digest
from probing.version import VERSION
from stimuli import InputError
from stimuli.drafts import drafted


class Workspace:
    """`identity` is whatever decides the work. With none, nothing is kept."""

    def __init__(self, *identity: object) -> None:
        self._folder = workspace_folder(digest(VERSION, identity)) if identity else None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, failure: type[BaseException] | None, _error: object, _trace: TracebackType | None
    ) -> None:
        if self._folder and not failure:
            clear_folder(self._folder)

    def load(self, key: str) -> dict[str, torch.Tensor] | None:
        try:
            return load_file(self._folder / key) if self._folder else None
        except (OSError, SafetensorError):
            return None

    def save(self, key: str, tensors: Mapping[str, torch.Tensor]) -> None:
        if not self._folder:
            return
        on_cpu = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        try:
            with drafted(self._folder / key) as draft:
                save_file(on_cpu, draft)
                with draft.open("rb+") as file:
                    os.fsync(file.fileno())  # the format has no checksum to show a torn write
        except SafetensorError as error:
            raise InputError(f"cannot save progress in {self._folder}: {error}") from error
