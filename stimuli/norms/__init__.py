"""People's judgements: built in, or the user's."""

from stimuli.norms.norms import Norms
from stimuli.norms.reading import load_norms, read_norms
from stimuli.norms.unit import ARGUMENT, ITEM, Unit

__all__ = ["ARGUMENT", "ITEM", "Norms", "Unit", "load_norms", "read_norms"]
