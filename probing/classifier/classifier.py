"""A trained classifier as a folder of safetensors and JSON."""

import contextlib
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from probing.classifier.examples import fingerprints
from probing.classifier.linear import Linear
from probing.classifier.measures import tau
from probing.classifier.omission import omissions
from probing.classifier.sentences import sentences_of
from probing.folders import moved_if_free, numbered, read_versioned, writable_folder, write_json
from probing.models.checkpoint import Checkpoint
from probing.models.model import ModelOptions
from probing.models.transformer.encoder import Texts, TransformerEncoder, in_chunks
from probing.models.transformer.loading import loading
from probing.progress import Progress, tracked
from stimuli import InputError
from stimuli.drafts import scratch_in

FORMAT = 2
_DESCRIPTION, _HEAD, _ENCODER = "classifier.json", "head.safetensors", "encoder"


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is in use, and is never overwritten. Give --out a new folder.")
    writable_folder(folder.parent)


def save_classifier(
    folder: Path, encoder: TransformerEncoder, linear: Linear, seen: Texts, summary: dict[str, Any]
) -> None:
    with scratch_in(folder.resolve().parent) as draft, loading(str(folder)):
        encoder.network.save_pretrained(draft / _ENCODER)
        encoder.tokenizer.save_pretrained(draft / _ENCODER)
        arrays = {**linear._asdict(), "seen": np.unique(fingerprints(seen))}
        save_file(
            {name: np.ascontiguousarray(array) for name, array in arrays.items()}, draft / _HEAD
        )
        write_json(draft / _DESCRIPTION, summary)
        place = next(name for name in numbered(folder.resolve()) if moved_if_free(draft, name))
    if place != folder.resolve():
        raise InputError(f"{folder} was taken during training, so this classifier is in {place}")


def read_summary(folder: str | os.PathLike[str]) -> dict[str, Any]:
    return read_versioned(Path(folder).expanduser() / _DESCRIPTION, FORMAT)


class Classifier:
    """Opens the `folder` that `train_classifier` wrote. `summary` describes it.

    `device` and `trust_remote_code` are as for that call.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        device: str | None = None,
        trust_remote_code: bool = False,
    ) -> None:
        folder = Path(folder).expanduser()
        self.summary = read_summary(folder)
        self._priors: dict[str, float] = self.summary["priors"]
        try:
            arrays = load_file(folder / _HEAD)
        except (OSError, SafetensorError) as error:
            raise InputError(f"{folder / _HEAD} cannot be read: {error}") from None
        self._linear, self._seen = Linear(arrays["weight"], arrays["bias"]), arrays["seen"]
        checkpoint = Checkpoint(str(folder), str(folder / _ENCODER), "")
        options = ModelOptions(device=device, trust_remote_code=trust_remote_code)
        encoder = TransformerEncoder(checkpoint, options, self.summary["max_tokens"])
        self._encoder = encoder.for_inference()

    @property
    def concepts(self) -> list[str]:
        """The classes, less any that is only the absence of another."""
        return list(self._priors)[:: 2 if self.summary["concept"] else 1]

    def score(self, texts: Texts) -> pd.DataFrame:
        """A row a text: `tau_<concept>` for each concept, `in_training` and `was_cut`."""
        texts = _stripped(texts)
        with contextlib.closing(Progress(f"Scoring {len(texts):,} texts", len(texts))) as progress:
            return self.scored(texts, progress)

    def scored(self, texts: list[str], progress: Progress) -> pd.DataFrame:
        """As `score`, for a part of a longer job."""
        taus = [np.empty((0, len(self._priors)))]
        for chunk in in_chunks(texts):
            taus.append(self._taus(self._encoder.embed(self._encoder.tokenize(chunk))))
            progress.advance(len(chunk))
        return tau_table(np.vstack(taus), list(self._priors)).assign(
            in_training=np.isin(fingerprints(texts), self._seen), was_cut=self._encoder.cuts(texts)
        )

    def explain(self, texts: Texts) -> pd.DataFrame:
        """A row a sentence, indexed by its text's position: `number`, `sentence`, `part_<concept>`.

        A sentence's part is how far tau falls when it alone is left out.
        """
        if not (texts := _stripped(texts)):
            raise InputError("there are no texts to explain")
        label = f"Explaining {len(texts):,} texts"
        found = map(self._explained, tracked(label, texts, list(map(len, texts))))
        return pd.concat(found, keys=range(len(texts))).droplevel(1)

    def _explained(self, text: str) -> pd.DataFrame:
        sentences = sentences_of(text)
        whole, without, is_read = omissions(self._encoder, sentences)
        # No text at all says nothing either way.
        parts = self._taus(whole[None]) - np.nan_to_num(self._taus(without))
        parts[~is_read] = np.nan
        table = pd.DataFrame(parts, columns=list(self._priors))[self.concepts].add_prefix("part_")
        numbers = range(1, len(sentences) + 1)
        return pd.DataFrame({"number": numbers, "sentence": sentences}).join(table)

    def _taus(self, vectors: np.ndarray) -> np.ndarray:
        return tau(self._linear.logprobs(vectors), np.array(list(self._priors.values())))


def _stripped(texts: Texts) -> list[str]:
    texts = [texts] if isinstance(texts, str) else list(texts)
    for row, text in enumerate(texts, 1):
        if not (isinstance(text, str) and text.strip()):
            raise InputError(f"row {row}: the text is empty")
    return [text.strip() for text in texts]


def tau_table(taus: np.ndarray, concepts: list[str]) -> pd.DataFrame:
    return pd.DataFrame(taus, columns=[f"tau_{concept}" for concept in concepts])
