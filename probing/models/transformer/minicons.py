"""minicons as an independent check. It tokenises, masks and scores by its own code."""

import copy
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from probing.models.abilities import Rule
from probing.models.transformer.cloze_tokens import Encoded
from probing.models.transformer.engine import TransformerEngine
from probing.models.transformer.language_model import LanguageModel
from stimuli import Cloze
from stimuli.errors import ClozeError, missing_extra
from stimuli.spacing import has_unspaced_script

try:
    from minicons import scorer as minicons
except ImportError:
    raise missing_extra("minicons", "minicons") from None

_TOKENS_AT_ONCE = 2048


def minicons_scorer(model: LanguageModel, start_token: str | None) -> Any:
    tokenizer, device = copy.deepcopy(model.tokenizer), str(model.network.device)
    if (
        hasattr(model.network, "hf_device_map")
        and len(set(model.network.hf_device_map.values())) > 1
    ):
        device = "auto"
    tokenizer.batch_encode_plus = tokenizer.__call__  # transformers 5 dropped it
    tokenizer.bos_token = start_token or tokenizer.bos_token
    tokenizer.padding_side = "right"
    if tokenizer.pad_token is None:  # or minicons would add a token and resize the model
        tokenizer.pad_token = tokenizer.eos_token or tokenizer.unk_token
    make = minicons.MaskedLMScorer if model.is_masked else minicons.IncrementalLMScorer
    return make(model.network, device, tokenizer=tokenizer)


class MiniconsEngine(TransformerEngine):
    @functools.cached_property
    def _scorer(self) -> Any:
        return minicons_scorer(self.model, self.facts().start_token)

    def token_logprobs(
        self, clozes: Sequence[Cloze], encoded: list[Encoded], rule: Rule
    ) -> Iterator[dict[int, np.ndarray]]:
        for position, cloze in enumerate(clozes):
            if fault := self._fault(cloze, encoded[position], rule):
                raise ClozeError(position, f"minicons {fault}. Use --engine fast.")
        return self._scored(clozes, encoded, rule)

    def _scored(
        self, clozes: Sequence[Cloze], encoded: list[Encoded], rule: Rule
    ) -> Iterator[dict[int, np.ndarray]]:
        def cost(position: int) -> int:
            ids, start, stop, *_ = encoded[position]
            return len(ids) * (stop - start if rule.pll else 1)

        order = sorted(range(len(clozes)), key=cost)
        while order:
            batch = [order.pop() for _ in order[: max(1, _TOKENS_AT_ONCE // cost(order[-1]))]]
            primed = self._primed([clozes[position] for position in batch], rule)
            if rule.bow_correction:  # after a context, it would leave the first word uncorrected
                whole = primed[0], [0] * len(batch)
                found = self._scorer.compute_stats(whole, return_tensors=True, bow_correction=True)
                scores = [
                    logprobs[offset:] for logprobs, offset in zip(found, primed[1], strict=True)
                ]
            else:
                scores = self._scorer.compute_stats(primed, return_tensors=True)
            for position, logprobs in zip(batch, scores, strict=True):
                if len(logprobs) != encoded[position].stop - encoded[position].start:
                    raise ClozeError(position, "minicons takes a token of the text for padding")
            yield dict(zip(batch, (found.cpu().double().numpy() for found in scores), strict=True))

    def _primed(self, clozes: Sequence[Cloze], rule: Rule) -> Any:
        # minicons would put its separator before punctuation and after an empty context too.
        passages = [cloze.joined(rule.separator) for cloze in clozes]
        contexts = [text[:start] for text, start, _ in passages]
        targets = [text[start:end] for text, start, end in passages]
        if rule.pll is None:
            add_start = bool(self.tokenizer.opening) and not self._scorer.tokenizer("")["input_ids"]
            return self._scorer.prime_text(contexts, targets, "", bos_token=add_start)
        suffixes = [text[end:] for text, _, end in passages]
        metric = "original" if rule.pll == "original" else "within_word_l2r"
        return self._scorer.prime_text(contexts, targets, suffixes, "", PLL_metric=metric)

    def _fault(self, cloze: Cloze, encoded: Encoded, rule: Rule) -> str | None:
        if rule.chat:
            return "is not used with chat templates"
        if rule.bow_correction and not self._scorer.is_bow_tokenizer:
            return "finds no tokens that begin with a space, and would correct nothing"
        if rule.pll == "target-l2r" and not all(encoded.joins[1:]):
            return f"has no target-l2r rule, which {cloze.target!r} needs as it is several words"
        if rule.pll == "word-l2r" and has_unspaced_script(cloze.target):
            return f"would mask {cloze.target!r} as one word, in a script without spaces"
        if rule.pll is None:
            tokens, (before,) = self._primed([cloze], rule)
            ids = tokens["input_ids"][0].tolist()
            places = list(range(before + 1, len(ids)))
        else:
            ((rows, _, targets, found),) = self._primed([cloze], rule)
            places = found.tolist()
            ids = rows[0].index_put((found,), targets).tolist() if places else []
        if ids != encoded.ids.tolist() or places != list(range(encoded.start, encoded.stop)):
            return f"would not score the tokens of {cloze.target!r} as they stand in the text"
        return None
