"""Word probabilities from an ARPA or binary KenLM file."""

import itertools
import math
from collections.abc import Sequence

from stimuli.errors import InputError, missing_extra


class NgramModel:
    def __init__(self, path: str) -> None:
        try:
            import kenlm
        except ImportError:
            raise missing_extra("kenlm", "ngram") from None
        config = kenlm.Config()
        config.show_progress = False
        config.arpa_complain = kenlm.ARPALoadComplain.NONE
        config.load_method = kenlm.LoadMethod.LAZY  # so that it may be larger than memory
        try:
            self._model = kenlm.Model(path, config)
        except (OSError, UnicodeDecodeError) as error:
            raise InputError(
                f"{path} is not a KenLM model (for a transformers model, give its folder): "
                f"{' '.join(str(error).split())[:300]}"
            ) from None
        self.order: int = self._model.order

    def n_unknown(self, words: Sequence[str]) -> int:
        return sum(word not in self._model for word in words)

    def logprobs(self, context: Sequence[str], target: Sequence[str]) -> list[float]:
        """In nats, with <s> before the words and no </s> after them."""
        scores = self._model.full_scores(" ".join([*context, *target]), bos=True, eos=False)
        return [log10 * math.log(10) for log10, *_ in itertools.islice(scores, len(context), None)]
