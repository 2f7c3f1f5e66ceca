"""Norms, word forms and stimuli. Nothing here needs a model, or torch."""

from stimuli.cloze import Cloze
from stimuli.errors import InputError
from stimuli.experiments.lists import write_lists
from stimuli.export import make_stimuli
from stimuli.norms import load_norms
from stimuli.tables import write_table

__all__ = ["Cloze", "InputError", "load_norms", "make_stimuli", "write_lists", "write_table"]
