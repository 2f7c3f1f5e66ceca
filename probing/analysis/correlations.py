"""Rank correlations between item scores and human typicality."""

from typing import Any

import numpy as np
import pandas as pd

RESAMPLES = 2000
MIN_ITEMS = 3
_SAME_WITHIN = 1e-9  # what averaging equal numbers can leave between them
_RESAMPLED_VALUES_AT_ONCE = 2_000_000


def _ranks(values: np.ndarray) -> np.ndarray:
    """Centred and scaled to length 1 along the last axis; NaN where all values tie."""
    ranks = pd.DataFrame(np.atleast_2d(values)).rank(axis=1).to_numpy()
    ranks = ranks - (ranks.shape[1] + 1) / 2
    with np.errstate(invalid="ignore"):
        return (ranks / np.linalg.norm(ranks, axis=1, keepdims=True)).reshape(np.shape(values))


def spearman(first: Any, second: Any) -> Any:
    """Along the last axis. NaN where it is undefined."""
    if np.shape(first)[-1] < MIN_ITEMS:
        return np.full(np.shape(first)[:-1], np.nan)[()]
    return (_ranks(np.asarray(first)) * _ranks(np.asarray(second))).sum(-1).clip(-1, 1)


def number(value: Any) -> float | None:
    """JSON has no NaN."""
    return None if pd.isna(value) else float(value)


def rescale(items: pd.DataFrame, column: str) -> pd.Series:
    """To 0..1 within each category. A category with no spread gets NaN."""
    groups = items.groupby("category")[column]
    low, spread = groups.transform("min"), groups.transform("max") - groups.transform("min")
    return (items[column] - low) / spread.where(spread > _SAME_WITHIN)


def compared(items: pd.DataFrame, rescaled: bool, column: str = "score") -> pd.DataFrame:
    """The items that `rho` is computed on, in an order that no file's row order changes."""
    pairs = items.assign(score=items[column].round(9)).dropna(subset=["score", "typicality"])
    if rescaled:
        pairs = pairs.assign(score=rescale(pairs, "score"), typicality=rescale(pairs, "typicality"))
    pairs = pairs.dropna(subset=["score", "typicality"])
    return pairs.sort_values(["category", "item"], key=lambda names: names.str.lower())


def bootstrap(
    pairs: pd.DataFrame, seed: int, column: str = "score", within: bool = False
) -> np.ndarray:
    """`rho` (or `rho_within`) in each resample of the items, drawn within their categories."""
    scores, typicality = pairs[column].to_numpy(), pairs["typicality"].to_numpy()
    members = list(pairs.groupby("category", sort=False).indices.values())
    rng, found = np.random.default_rng(seed), []
    for count in map(
        len,
        np.array_split(
            range(RESAMPLES),
            min(RESAMPLES, 1 + RESAMPLES * len(pairs) // _RESAMPLED_VALUES_AT_ONCE),
        ),
    ):
        draws = [rng.choice(places, (count, len(places))) for places in members]
        rhos = [
            spearman(scores[at], typicality[at]) for at in (draws if within else [np.hstack(draws)])
        ]
        found.append(pd.DataFrame(rhos).mean().to_numpy())
    return np.concatenate(found)


def interval(resampled: np.ndarray) -> list[float] | None:
    defined = resampled[~np.isnan(resampled)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) else None


def rho_and_interval(pairs: pd.DataFrame, seed: int) -> tuple[float | None, list[float] | None]:
    rho = number(spearman(pairs["score"], pairs["typicality"]))
    # With one item a category, resampling within categories would always draw the same items.
    strata = (
        pairs if pairs["category"].value_counts().min() >= MIN_ITEMS else pairs.assign(category="")
    )
    return rho, None if rho is None else interval(bootstrap(strata, seed))


def agreement(items: pd.DataFrame, rescaled: bool, seed: int) -> dict[str, Any]:
    """The figures that every task reports."""
    pairs = compared(items, rescaled)
    rho, ci = rho_and_interval(pairs, seed)
    by_category = dict.fromkeys(items["category"]) | {
        category: number(spearman(group["score"], group["typicality"]))
        for category, group in pairs.groupby("category")
    }
    within = number(pd.Series(by_category, dtype=float).mean())
    return {
        "n_items": len(items),
        "n_unrated": int(items["typicality"].isna().sum()),
        "n_compared": len(pairs),
        "rho": rho,
        "ci": ci,
        "why_undefined": None if rho is not None else _why_undefined(items),
        "rho_within": within,
        "ci_within": None if within is None else interval(bootstrap(pairs, seed, within=True)),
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
