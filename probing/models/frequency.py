"""The frequency baseline, which knows how common an item is and nothing of its category."""

import importlib.metadata
from collections.abc import Sequence

from baselines.frequency import no_frequencies, zipf_frequencies
from probing.models.abilities import Facts, Frequencies
from probing.models.model import Model, ModelOptions, Offer
from probing.settings import Settings
from stimuli import InputError


def open_frequency(name: str, options: ModelOptions) -> Model | None:
    if name != "frequency":
        return None
    if options.revision:
        raise InputError("only hub models have revisions")
    settings = Settings(revision=importlib.metadata.version("wordfreq"))
    return Model(name, {Frequencies: Offer(WordFrequencies, settings)})


class WordFrequencies(Frequencies):
    def facts(self) -> Facts:
        return Facts("frequency", family="frequency")

    def frequencies(self, phrases: Sequence[str], language: str) -> list[float]:
        if (found := zipf_frequencies(phrases, language)) is None:
            raise InputError(no_frequencies(language))
        return found
