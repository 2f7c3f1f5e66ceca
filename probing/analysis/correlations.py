"""Rank correlations with typicality, in tables of `name`, `group`, `typicality` and `score`."""

import math
from typing import Any

import numpy as np
import pandas as pd

from probing.analysis.bootstrap import MIN_ITEMS, interval, resampled_rhos, resampled_within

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


def _by_category(pairs: pd.DataFrame) -> dict[str, float | None]:
    return {
        category: number(spearman(group["score"], group["typicality"]))
        for category, group in pairs.groupby("group")
    }


def rho_within(pairs: pd.DataFrame) -> float | None:
    return number(pd.Series(_by_category(pairs), dtype=float).mean())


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
    by_category = dict.fromkeys(items["group"]) | _by_category(pairs)
    within = rho_within(pairs)
    return {
        "n_items": len(items),
        "n_unrated": int(items["typicality"].isna().sum()),
        "n_compared": len(pairs),
        "rho": rho,
        "ci": ci,
        "why_undefined": None if rho is not None else _why_undefined(items),
        "rho_within": within,
        "ci_within": None if within is None else interval(resampled_within(pairs, seed)),
        "by_category": by_category,
    }


def partial_rho(pairs: pd.DataFrame, control: str) -> float | None:
    """Spearman's partial correlation of score and typicality, given `control`."""
    both = spearman(pairs["score"], pairs["typicality"])
    first, second = (spearman(pairs[name], pairs[control]) for name in ("score", "typicality"))
    unexplained = (1 - first**2) * (1 - second**2)
    return number((both - first * second) / np.sqrt(unexplained)) if unexplained > 1e-9 else None


def _why_undefined(items: pd.DataFrame) -> str:
    rated = items.dropna(subset="typicality")
    if rated.empty:
        return "the items have no ratings"
    if len(rated.dropna(subset="score")) < MIN_ITEMS:
        return f"fewer than {MIN_ITEMS} items have both a score and a rating"
    if rescale(rated, "typicality").isna().all():
        return "the items of each category all have the same rating"
    return "the model gives the items of each category the same score"
