"""The leading-space correction of Pimentel and Meister (2024), and Oh and Schuler (2024).

Where a word's first token holds the space before it, the word's own tokens do not say that it has
ended: those of "pea" also begin "peacock". So the probability that a space comes next is moved from
each word to the one before it.
"""

from array import array

import numpy as np
from transformers import PreTrainedTokenizerBase

from probing.models.transformer.cloze_tokens import Encoded


class WordEnds:
    def __init__(self, tokenizer: PreTrainedTokenizerBase, n_opening: int) -> None:
        self._n_opening = n_opening
        mark = tokenizer.tokenize("a b")[len(tokenizer.tokenize("a"))][0]
        # Other tokenizers mark a word's end or its later pieces, and need no correction.
        vocabulary = tokenizer.get_vocab() if mark != "b" else {}
        self.spaced = {number for token, number in vocabulary.items() if token.startswith(mark)}

    def asked_of(self, cloze: Encoded) -> Encoded:
        """With the places where a space is looked for. One more token lets the last be fed."""
        if not self.spaced:
            return cloze
        inner = range(max(cloze.start, self._n_opening + 1), cloze.stop)
        spaces = (*(place for place in inner if cloze.ids[place] in self.spaced), cloze.stop)
        return cloze._replace(ids=cloze.ids + array("i", [0]), spaces=spaces)


def corrected(cloze: Encoded, found: np.ndarray) -> np.ndarray:
    """`found` is the log-probability of each of the target's tokens, and then of each space."""
    if not cloze.spaces:
        return found
    length = cloze.stop - cloze.start
    of_spaces = np.zeros(length + 1)
    of_spaces[np.subtract(cloze.spaces, cloze.start)] = found[length:]
    return found[:length] + np.diff(of_spaces)
