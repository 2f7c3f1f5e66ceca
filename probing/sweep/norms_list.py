"""Several sets of norms in one sweep, each with its own options."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from probing.tasks.task import StudyOptions
from stimuli.errors import unknown_name
from stimuli.norms.catalogue import catalogue
from stimuli.tables import Source

NormsList: TypeAlias = Source | Sequence[Source | Mapping[str, Any]] | None

# With their types, for a study file. Built-in norms know how their own file is read.
_READING = {
    "most_typical": str,
    "columns": dict[str, str],
    "raters": str,
    "category": str,
    "missing": list[str | float],
    "encoding": str,
}
OWN_OPTIONS = _READING | {
    "stimuli": str,
    "texts": str,
    "templates": str,
    "categories": list[str],
    "covariates": list[str],
}


def each_norms(norms: NormsList, shared: StudyOptions) -> Iterator[StudyOptions]:
    listed = norms if isinstance(norms, (list, tuple)) else [norms]
    owns = [dict(one) if isinstance(one, Mapping) else {"source": one} for one in listed or [None]]
    has_files = not all(map(_is_built_in, owns))
    for own in owns:
        if strangers := own.keys() - {"source", *OWN_OPTIONS}:
            raise unknown_name("option", min(strangers), ["source", *OWN_OPTIONS])
        not_its_own = dict.fromkeys(_READING if has_files and _is_built_in(own) else ())
        source = own.pop("source", None)
        yield dataclasses.replace(shared, norms=source, **not_its_own | own)


def _is_built_in(own: Mapping[str, Any]) -> bool:
    return isinstance(own.get("source"), str) and own["source"] in catalogue()
