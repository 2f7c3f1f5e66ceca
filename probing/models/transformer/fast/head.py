"""The vocabulary projection and softmax, in float32, at scored positions only."""

import functools
import math
from collections.abc import Callable

import torch
from transformers import PreTrainedModel

from probing.models.transformer.fast.rows import ANY_SPACE
from probing.models.transformer.linears import PackedLinear, can_pack

# On a processor, a block of logits should stay in its cache. On a GPU it should take about as
# much memory as the batch before it did, since one batch's pass of the head cannot be halved.
_CPU_BLOCK_WORDS, _GPU_BLOCK_WORDS = 2048, 4096


class Head:
    def __init__(self, network: PreTrainedModel) -> None:
        layer = network.get_output_embeddings()
        self._weight, self._bias = layer.weight, layer.bias
        self._cap = getattr(network.config.get_text_config(), "final_logit_softcapping", None)
        size = _CPU_BLOCK_WORDS if self._weight.device.type == "cpu" else _GPU_BLOCK_WORDS
        self._size = size
        self._blocks = [
            self._block(slice(first, first + size)) for first in range(0, len(self._weight), size)
        ]

    def _block(self, words: slice) -> Callable[[torch.Tensor], torch.Tensor]:
        weight = self._weight[words].float()
        bias = None if self._bias is None else self._bias[words].float()
        if can_pack(weight):
            return PackedLinear(weight, bias)
        return functools.partial(torch.nn.functional.linear, weight=weight, bias=bias)

    def logprobs(
        self,
        hidden: torch.Tensor,
        rows: torch.Tensor,
        tokens: torch.Tensor,
        spaced: torch.Tensor | None,
    ) -> torch.Tensor:
        """The log-probability of each of `tokens`, given the matching one of `hidden[rows]`.

        ANY_SPACE gets that of all the tokens in `spaced` together.
        """
        hidden = hidden.to(self._weight.device, torch.float32)
        rows, tokens = rows.to(hidden.device), tokens.to(hidden.device)
        blocks, columns = tokens // self._size, tokens % self._size
        chosen = hidden.new_zeros(len(tokens))
        peaks, sums, of_spaces = [], [], []
        is_spaced = hidden.new_zeros(len(self._weight), 1)
        if spaced is not None:
            is_spaced[spaced[spaced < len(is_spaced)]] = 1
        for number, block in enumerate(self._blocks):
            logits = block(hidden)
            if self._cap:
                logits.div_(self._cap).tanh_().mul_(self._cap)
            here = logits[rows, columns.clamp(max=logits.shape[1] - 1)]
            chosen = torch.where(blocks == number, here, chosen)
            peaks.append(logits.amax(1, keepdim=True))
            # As a power of 2, which some processors find several times as fast as one of e.
            sums.append(logits.sub_(peaks[-1]).mul_(math.log2(math.e)).exp2_().sum(1, keepdim=True))
            if spaced is not None:
                of_spaces.append(logits @ is_spaced[number * self._size :][: self._size])
        # Differences from the peak keep their digits where logits are large, as Pythia's are.
        peak = torch.cat(peaks, 1).amax(1, keepdim=True)
        scales = (torch.cat(peaks, 1) - peak).exp()
        chosen -= peak[rows, 0]
        if of_spaces:
            spaces = (torch.cat(of_spaces, 1) * scales).sum(1).log()
            chosen = torch.where(tokens == ANY_SPACE, spaces[rows], chosen)
        return chosen - (torch.cat(sums, 1) * scales).sum(1).log()[rows]
