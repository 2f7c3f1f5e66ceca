"""The default engine."""

import functools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from probing.scoring.devices import is_out_of_memory
from probing.scoring.encoding import Encoded
from probing.scoring.engine import Rule
from probing.scoring.rows import Row, batches
from probing.scoring.transformer import TransformerEngine
from probing.scoring.tuning import TunedModel
from stimuli import Cloze, InputError

# On a processor, larger batches only spill its cache.
_CPU_TOKENS, _GPU_TOKENS = 512, 16_384
_PLAIN_LOGITS_PER_TOKEN = 32_768  # where all logits are made, a larger vocabulary cuts the budget


class FastEngine(TransformerEngine):
    @functools.cached_property
    def tuned(self) -> TunedModel:
        return TunedModel(self.model)

    @functools.cached_property
    def token_budget(self) -> int:
        budget = _CPU_TOKENS if self.model.network.device.type == "cpu" else _GPU_TOKENS
        if self.tuned.forward.head:
            return budget
        return int(budget * min(1, _PLAIN_LOGITS_PER_TOKEN / len(self.model.tokenizer)))

    def token_logprobs(
        self, clozes: Sequence[Cloze], encoded: list[Encoded], rule: Rule
    ) -> Iterator[tuple[int, np.ndarray]]:
        awaited = np.array([cloze.stop - cloze.start for cloze in encoded], dtype=np.int64)
        bounds = np.concatenate([[0], awaited.cumsum()])
        results = np.full(bounds[-1], np.nan)
        for slots, logprobs in self._run(self.tuned.rows(encoded, bounds.tolist(), rule.pll)):
            results[slots] = logprobs
            touched, counts = np.unique(bounds.searchsorted(slots, "right") - 1, return_counts=True)
            awaited[touched] -= counts
            for position in touched[awaited[touched] == 0].tolist():
                yield position, results[bounds[position] : bounds[position + 1]]

    def _run(self, rows: Iterable[Row]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for batch in batches(rows, self.token_budget):
            yield from self._run_batch(batch)

    def _run_batch(self, batch: list[Row]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """After running out of memory, halve the budget and go on."""
        tokens = len(batch) * len(batch[0].ids)
        if tokens <= self.token_budget or len(batch) == 1:
            try:
                slots, logprobs = self.tuned.forward(batch)
                yield slots, logprobs.cpu().numpy()
                return
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            if len(batch) == 1:
                raise InputError(
                    f"the device has too little memory for one row of {tokens:,} tokens. "
                    "Try --dtype bfloat16 or --device cpu."
                )
            self.token_budget = tokens // 2
        yield from self._run(batch)
