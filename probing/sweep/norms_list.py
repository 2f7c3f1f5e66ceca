"""Several sets of norms in one sweep, each with its own options."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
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
    "members": str,
    "templates": str,
    "categories": list[str],
    "covariates": list[str],
}


def each_norms(shared: StudyOptions, read: Collection[str]) -> Iterator[tuple[str, StudyOptions]]:
    """Each entry of the options in `read`, which are lists here, with the option that it is of."""
    entries = [
        (option, own) for option in dict.fromkeys(read) for own in _listed(getattr(shared, option))
    ]
    has_files = not all(_is_built_in(own, shared) for _, own in entries)
    for option, own in entries:
        if strangers := own.keys() - {"source", *OWN_OPTIONS}:
            raise unknown_name("option", min(strangers), ["source", *OWN_OPTIONS])
        not_its_own = dict.fromkeys(_READING if has_files and _is_built_in(own, shared) else ())
        changes: dict[str, Any] = dict.fromkeys(read) | not_its_own
        changes[option] = own.pop("source", None)
        yield option, dataclasses.replace(shared, **changes | own)


def _listed(norms: NormsList) -> list[dict[str, Any]]:
    listed = norms if isinstance(norms, (list, tuple)) else [norms]
    return [dict(one) if isinstance(one, Mapping) else {"source": one} for one in listed]


def _is_built_in(own: Mapping[str, Any], shared: StudyOptions) -> bool:
    if own.get("source") is None:
        return own.get("stimuli", shared.stimuli) is None
    return isinstance(own["source"], str) and own["source"] in catalogue()
