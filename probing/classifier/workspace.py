"""Work in progress, kept in the cache until its command finishes, so that a kill loses little."""

import os
import shutil
import uuid
from collections.abc import Mapping
from types import TracebackType
from typing import Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from probing.scoring.cache import digest, scores_folder
from probing.version import VERSION
from stimuli import InputError


class Workspace:
    """`identity` is whatever decides the work. With none, nothing is kept."""

    def __init__(self, *identity: object) -> None:
        self._folder = (
            scores_folder() / f"training-{digest(VERSION, identity)}" if identity else None
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, failure: type[BaseException] | None, _error: object, _trace: TracebackType | None
    ) -> None:
        if self._folder and not failure:
            shutil.rmtree(self._folder, ignore_errors=True)

    def load(self, key: str) -> dict[str, torch.Tensor] | None:
        try:
            return load_file(self._folder / key) if self._folder else None
        except (OSError, SafetensorError):
            return None

    def save(self, key: str, tensors: Mapping[str, torch.Tensor]) -> None:
        if not self._folder:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        draft = self._folder / f".{uuid.uuid4().hex}"
        try:
            save_file(
                {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()},
                draft,
            )
            with draft.open("rb+") as file:
                os.fsync(file.fileno())  # the format has no checksum to show a torn write
            draft.replace(self._folder / key)
        except SafetensorError as error:
            raise InputError(f"cannot save progress in {self._folder}: {error}") from error
        finally:
            draft.unlink(missing_ok=True)
