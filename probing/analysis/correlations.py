"""Rank correlations with typicality, in tables of `name`, `group`, `typicality` and `score`."""

import math
from typing import Any

import numpy as np
import pandas as pd

from probing.analysis import within
from probing.analysis.bootstrap import interval, resampled_rhos
from probing.analysis.within import MIN_FOR_AN_INTERVAL, MIN_ITEMS

SAME_WITHIN = 1e-9  # what averaging equal numbers can leave between them


def spearman(first: Any, second: Any) -> float:
    """NaN where it is undefined."""
    ranks = [pd.Series(np.asarray(values)).rank() for values in (first, second)]
    if len(first) < MIN_ITEMS or min(rank.nunique() for rank in ranks) < 2:
        return math.nan
    return float(np.corrcoef(ranks)[0, 1])


def number(value: Any) -> float | None:
    """JSON has no NaN."""
    return None if pd.isna(value) else float(value)


def rescale(items: pd.DataFrame, column: str) -> pd.Series:
    """To 0..1 within each category. A category with no spread gets NaN."""
    groups = items.groupby("group")[column]
    low, spread = groups.transform("min"), groups.transform("max") - groups.transform("min")
    return (items[column] - low) / spread.where(spread > SAME_WITHIN)


def compared(items: pd.DataFrame, rescaled: bool, column: str = "score") -> pd.DataFrame:
    """The items that `rho` is computed on, in an order that no file's row order changes."""
    pairs = items.assign(score=items[column].round(9)).dropna(subset=["score", "typicality"])
    if rescaled:
        pairs = pairs.assign(score=rescale(pairs, "score"), typicality=rescale(pairs, "typicality"))
    pairs = pairs.dropna(subset=["score", "typicality"])
    return pairs.sort_values(["group", "name"], key=lambda names: names.str.lower())


def rho_and_interval(pairs: pd.DataFrame, seed: int) -> tuple[float | None, list[float] | None]:
    rho = number(spearman(pairs["score"], pairs["typicality"]))
    return rho, None if rho is None else interval(resampled_rhos(pairs, ["score"], seed))


def rho_within(pairs: pd.DataFrame) -> float | None:
    return number(within.mean_within(pairs).value)


def by_frame(scores: pd.DataFrame) -> dict[str, dict[str, float | None]]:
    """How much of a result is wording: each frame's figures alone."""
    frames = ((frame, compared(rows, False)) for frame, rows in scores.groupby("frame", sort=False))
    return {
        frame: {
            "rho": number(spearman(pairs["score"], pairs["typicality"])),
            "rho_within": rho_within(pairs),
        }
        for frame, pairs in frames
    }


def agreement(items: pd.DataFrame, rescaled: bool, seed: int) -> dict[str, Any]:
    """The figures that every task reports."""
    pairs = compared(items, rescaled)
    rho, ci = rho_and_interval(pairs, seed)
    found = within.replicates(pairs)
    estimate = within.over_items(found, within.sizes_of(pairs))
    ends, left_out = estimate.interval(is_correlation=True), {}
    if rho is not None and not found:
        left_out["rho_within"] = f"no category has {MIN_ITEMS} items whose scores and ratings vary"
    elif found and not ends:
        left_out["ci_within"] = f"it needs {MIN_FOR_AN_INTERVAL} items, not all in the same order"
    return {
        "n_items": len(items),
        "n_unrated": int(items["typicality"].isna().sum()),
        "n_compared": len(pairs),
        "n_categories": len(found),
        "rho_within": number(estimate.value),
        "ci_within": ends,
        "ci_over_categories": within.over_categories(found).interval(is_correlation=True),
        "rho": rho,
        "ci": ci,
        "why_undefined": None if rho is not None else _why_undefined(items),
        "left_out": left_out,
        "by_category": {
            name: number(found.get(name, [None])[0]) for name in items["group"].unique()
        },
    }


def _why_undefined(items: pd.DataFrame) -> str:
    rated = items.dropna(subset="typicality")
    if rated.empty:
        return "the items have no ratings"
    if len(rated.dropna(subset="score")) < MIN_ITEMS:
        return f"fewer than {MIN_ITEMS} items have both a score and a rating"
    if rescale(rated, "typicality").isna().all():
        return "the items of each category all have the same rating"
    return "the model gives the items of each category the same score"
