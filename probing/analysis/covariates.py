"""Is agreement with people more than frequency, length, or another column would give?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from probing.analysis.correlations import SAME_WITHIN, compared, number
from probing.analysis.within import mean_within
from stimuli import InputError
from stimuli.errors import listed
from stimuli.norms import Unit
from stimuli.tables import numbers
from stimuli.tables.cells import heading_key

USUAL = ("frequency", "length", "n_tokens")
DEFAULT = ("frequency",)


def covariate_names(given: str | Sequence[str] | None) -> list[str]:
    names = given.split(",") if isinstance(given, str) else given or ()
    return list(dict.fromkeys(filter(None, map(str.strip, names))))


def with_covariates(
    items: pd.DataFrame, unit: Unit, named: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, str], dict[str, str]]:
    """The compared items, each usable covariate's column, and why the others are not usable."""
    pairs, columns, unusable = compared(unit.labelled(items, score="score"), False), {}, {}
    items = items.loc[pairs.index]
    if "length" not in items:
        items = items.assign(length=pairs["name"].str.len())
    for name in dict.fromkeys([*named, *(name for name in USUAL if name in items)]):
        try:
            pairs[f"covariate {name}"] = _covariate(items, name, name in named, pairs["group"])
            columns[name] = f"covariate {name}"
        except InputError as error:
            unusable[name] = str(error)
    return pairs, columns, unusable


def partial_figures(
    items: pd.DataFrame, unit: Unit, named: Sequence[str]
) -> tuple[dict[str, Any], list[str]]:
    """`rho_within` given the covariates together, and given each alone. With notes."""
    wanted = named or [name for name in DEFAULT if name in items]
    pairs, columns, unusable = with_covariates(items, unit, named)
    used = [name for name in wanted if name in columns]
    alone = {name: _partial(pairs, [column]) for name, column in columns.items()}
    together = alone[used[0]] if len(used) == 1 else _partial(pairs, [columns[one] for one in used])
    left_out = {f"covariate {name}": why for name, why in unusable.items() if name in wanted}
    if used and together["rho"] is None:
        left_out["rho_partial"] = (
            "the covariates explain the scores, or no category is large enough"
        )
    notes = [
        f"The covariate {name} is left out: {unusable[name]}."
        for name in named
        if name in unusable and len(pairs)
    ]
    if together["rho"] is not None and together["n_items"] < len(pairs):
        lacking = len(pairs) - together["n_items"]
        notes.append(f"{lacking:,} items lack a covariate, so rho_partial is without them.")
    figures = {
        "covariates_named": list(named),
        "covariates": ", ".join(used),
        "rho_partial": together["rho"],
        "ci_partial": together["ci"],
        "by_covariate": alone,
        "left_out": left_out if len(pairs) else {},
    }
    return figures, notes


def _partial(pairs: pd.DataFrame, columns: list[str]) -> dict[str, Any]:
    complete = pairs.dropna(subset=columns) if columns else pairs[:0]
    estimate = mean_within(complete, columns)
    ends = estimate.interval(is_correlation=True)
    return {"rho": number(estimate.value), "ci": ends, "n_items": len(complete)}


def _covariate(items: pd.DataFrame, name: str, is_named: bool, groups: pd.Series) -> pd.Series:
    headings = {heading_key(heading): heading for heading in items}
    # A user who has a column with the name of one of ours, and names it, means their own.
    own = headings.get(heading_key(f"input_{name}")) if is_named else None
    heading = own or headings.get(heading_key(name))
    if heading is None:
        raise InputError(f"the items have no such column. They have {listed(list(items), 30)}")
    try:
        values = numbers(items, heading)
    except InputError as error:
        raise InputError(str(error).partition(": ")[2]) from None  # its row is not the user's
    if not np.any(values.groupby(groups).std() > SAME_WITHIN):
        raise InputError(
            "it has no values" if values.isna().all() else "it is constant within categories"
        )
    return values
