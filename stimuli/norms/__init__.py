"""People's judgements: built in, or the user's."""

from stimuli.norms.catalogue import DATA
from stimuli.norms.names import FORM_COLUMNS
from stimuli.norms.norms import Norms
from stimuli.norms.reading import load_norms, read_norms
from stimuli.norms.unit import ITEM, Unit

__all__ = ["DATA", "FORM_COLUMNS", "ITEM", "Norms", "Unit", "load_norms", "read_norms"]
