"""The default engine."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch

from probing.models.abilities import Rule
from probing.models.transformer.cloze_tokens import Encoded
from probing.models.transformer.devices import halved, within_memory
from probing.models.transformer.engine import TransformerEngine
from probing.models.transformer.fast.forward import Pending, halved_reads
from probing.models.transformer.fast.rows import Row, batches
from probing.models.transformer.fast.tuner import Tuner
from probing.models.transformer.word_ends import WordEnds, corrected
from probing.models.transformer.workers import batch_map, batches_to_fill
from stimuli import Cloze

# On a processor, larger batches only spill its cache.
_CPU_TOKENS, _GPU_TOKENS = 768, 16_384
_PLAIN_LOGITS_PER_TOKEN = 32_768  # where all logits are made, a larger vocabulary cuts the budget
_TOKENS_WORTH_TUNING = 100  # a sentence or two is scored before the model could be tuned
_MOST_PENDING_BATCHES = 8  # so that progress shows, and is saved
_flatten = itertools.chain.from_iterable


class FastEngine(TransformerEngine):
    _tokens_asked = 0

    @functools.cached_property
    def tuner(self) -> Tuner:
        return Tuner(self.model)

    @functools.cached_property
    def token_budget(self) -> int:
        return _CPU_TOKENS if self.model.network.device.type == "cpu" else _GPU_TOKENS

    @functools.cached_property
    def _n_words(self) -> int:
        return len(self.model.tokenizer)

    @functools.cached_property
    def _word_ends(self) -> WordEnds:
        found = WordEnds(self.model.tokenizer, len(self.tokenizer.opening))
        self.tuner.forward.spaced = torch.tensor(sorted(found.spaced))
        return found

    def _batch_tokens(self) -> int:
        plain = min(1, _PLAIN_LOGITS_PER_TOKEN / self._n_words)
        return int(self.token_budget * (1 if self.tuner.forward.head else plain))

    def token_logprobs(
        self, clozes: Sequence[Cloze], encoded: list[Encoded], rule: Rule
    ) -> Iterator[dict[int, np.ndarray]]:
        if rule.bow_correction:
            encoded = list(map(self._word_ends.asked_of, encoded))
        awaited = np.array(
            [cloze.stop - cloze.start + len(cloze.spaces) for cloze in encoded], dtype=np.int64
        )
        passes = awaited if self.model.is_masked else 1
        self._tokens_asked += int(np.sum(passes * np.array([len(cloze.ids) for cloze in encoded])))
        if self._tokens_asked > _TOKENS_WORTH_TUNING:
            self.tuner.speed_up()
        bounds = np.concatenate([[0], awaited.cumsum()])
        results = np.full(bounds[-1], np.nan)
        for slots, logprobs in self._run(self.tuner.rows(encoded, bounds.tolist(), rule.pll)):
            results[slots] = logprobs
            touched, counts = np.unique(bounds.searchsorted(slots, "right") - 1, return_counts=True)
            awaited[touched] -= counts
            finished = touched[awaited[touched] == 0].tolist()
            yield {
                at: corrected(encoded[at], results[bounds[at] : bounds[at + 1]]) for at in finished
            }

    def _run(self, rows: Iterable[Row]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        todo = batches(rows, self._batch_tokens)
        device = self.model.network.device
        first = list(itertools.islice(todo, enough := batches_to_fill(device)))
        with batch_map(device, self.tuner.thread_safe and len(first) == enough) as mapped:
            forward = self.tuner.forward
            start = functools.partial(within_memory, forward.start, halves=self._halved_batch)
            finish = functools.partial(within_memory, forward.finish, halves=halved_reads)
            pending = _flatten(mapped(start, itertools.chain(first, todo)))
            yield from _flatten(mapped(finish, self._pooled(pending)))

    def _pooled(self, pending: Iterable[Pending]) -> Iterator[list[Pending]]:
        """The head's weights are large, so they are read once for many positions."""
        pool: list[Pending] = []
        for waiting in pending:
            pool.append(waiting)
            n_states = sum(len(one.states) for one in pool)
            if n_states > self.token_budget / 4 or len(pool) == _MOST_PENDING_BATCHES:
                yield pool
                pool = []
        if pool:
            yield pool

    def _halved_batch(self, batch: Sequence[Row]) -> list[Sequence[Row]]:
        """Later batches are then smaller too."""
        self.token_budget = min(self.token_budget, max(1, len(batch) * len(batch[0].ids) // 2))
        return halved(batch)
