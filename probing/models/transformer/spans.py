"""An encoder-decoder, such as T5, that fills a blank with the text on both sides in view."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from probing.models.abilities import Facts, Rule, Unfit
from probing.models.transformer.cloze_tokens import Encoded
from probing.models.transformer.engine import TransformerEngine
from probing.models.transformer.language_model import BLANK, LanguageModel
from probing.models.transformer.linears import is_hooked, speed_up_linears
from probing.models.transformer.workers import batch_map, batches_to_fill
from stimuli import Cloze

_TOKENS_AT_ONCE, _TEXTS_WORTH_TUNING, _TOLERANCE = 768, 20, 3e-4
_Inputs = tuple[tuple[int, ...], tuple[int, ...]]  # the encoder's and the decoder's


class SpanEngine(TransformerEngine):
    _tuned = False

    def __init__(self, model: LanguageModel) -> None:
        super().__init__(model)
        for name in model.options.given & {"engine", "start_token"}:
            raise Unfit(f"--{name.replace('_', '-')} is not for {model.name}, an encoder-decoder")

    def facts(self) -> Facts:
        model = self.model
        return Facts(
            "encoder-decoder", model.n_parameters, model.config.model_type, reads_suffix=True
        )

    @property
    def _chats(self) -> bool:
        return True  # nothing shows whether it was tuned to, but `scale_mass` then does

    def encode(self, clozes: Sequence[Cloze], rule: Rule) -> list[Encoded]:
        if rule.bow_correction:
            raise Unfit(f"--bow-correction is not for {self.model.name}, an encoder-decoder")
        return super().encode(clozes, Rule(separator=" ") if rule.chat else rule)

    def token_logprobs(
        self, clozes: Sequence[Cloze], encoded: list[Encoded], rule: Rule
    ) -> Iterator[dict[int, np.ndarray]]:
        # In a chat the encoder reads the question alone, and the decoder answers from its start.
        blank = () if rule.chat else (self.model.tokenizer.convert_tokens_to_ids(BLANK),)
        start = self.model.config.decoder_start_token_id
        asking: dict[_Inputs, list[int]] = {}
        for position, (ids, first, stop, *_) in enumerate(encoded):
            inputs = (*ids[:first], *blank, *ids[stop:]), (start, *blank, *ids[first : stop - 1])
            asking.setdefault(inputs, []).append(position)
        if len(asking) > _TEXTS_WORTH_TUNING and not self._tuned:
            self._speed_up(min(asking, key=lambda inputs: len(inputs[0])))

        def scored(batch: list[_Inputs]) -> dict[int, np.ndarray]:
            found = {}
            for inputs, logprobs in zip(batch, self._logprobs(batch)[:, len(blank) :], strict=True):
                for at in asking[inputs]:
                    target = encoded[at].ids[encoded[at].start : encoded[at].stop].tolist()
                    found[at] = logprobs[range(len(target)), target].double().numpy()
            return found

        batches, network = list(_batches(list(asking))), self.model.network
        enough = len(batches) >= batches_to_fill(network.device)
        with batch_map(network.device, enough and self._is_plain_t5) as mapped:
            yield from mapped(scored, batches)

    @property
    def _is_plain_t5(self) -> bool:
        """Which is known to be safe on several threads."""
        hooked = any(map(is_hooked, self.model.network.modules()))
        return self.model.config.model_type == "t5" and not hooked

    def _speed_up(self, trial: _Inputs) -> None:
        self._tuned = True
        speed_up_linears(self.model.network, lambda: self._logprobs([trial]).numpy(), _TOLERANCE)

    @torch.inference_mode()
    def _logprobs(self, batch: list[_Inputs]) -> torch.Tensor:
        network = self.model.network
        read, written = (
            torch.tensor(ids, device=network.device) for ids in zip(*batch, strict=True)
        )
        logits = network(input_ids=read, decoder_input_ids=written, use_cache=False).logits
        return logits.float().log_softmax(-1).cpu()


def _batches(inputs: list[_Inputs]) -> Iterator[list[_Inputs]]:
    """Of one shape each, so that nothing is padded."""

    def shape(both: _Inputs) -> tuple[int, int]:
        return len(both[0]), len(both[1])

    for lengths, alike in itertools.groupby(sorted(inputs, key=shape), shape):
        while batch := list(itertools.islice(alike, max(1, _TOKENS_AT_ONCE // sum(lengths)))):
            yield batch
