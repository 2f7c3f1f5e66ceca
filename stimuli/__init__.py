"""Norms, word forms and stimuli. Nothing here needs a model, or torch."""

from stimuli.cloze import Cloze
from stimuli.errors import InputError
from stimuli.norms import load_norms
from stimuli.stimulus_set import make_stimuli
from stimuli.tables import write_table

__all__ = ["Cloze", "InputError", "load_norms", "make_stimuli", "write_table"]
