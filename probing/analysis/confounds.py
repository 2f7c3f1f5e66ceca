"""Taking two confounds out of induction scores, by regression within each cell."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

MIN_CELL_ITEMS = 8
_NOISE_SHARE = 1e-5  # of the scores' size: some 100 times float32's rounding step
CELL = ["category", "property"]
TOO_FEW, ONLY_NOISE = f"fewer than {MIN_CELL_ITEMS} items", "only rounding noise left by the fit"


def _regressors(scores: pd.DataFrame, levels: bool) -> np.ndarray:
    order = scores["shuffled_score"] if levels else scores["score"] - scores["shuffled_score"]
    return np.column_stack([scores["control_score"], order])


def _fit(strength: np.ndarray, regressors: np.ndarray) -> Any:
    from statsmodels.regression.linear_model import OLS

    centred = regressors - regressors.mean(axis=0)
    centred[:, centred.std(axis=0) < _noise(strength)] = 0  # or the fit would chase that noise
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*rank-deficient")  # the residuals are still unique
        return OLS(
            strength, np.column_stack([np.ones(len(strength)), centred]), hasconst=True
        ).fit()


def _noise(strength: np.ndarray) -> float:
    return _NOISE_SHARE * max(1.0, float(np.abs(strength).mean()))


def adjust(scores: pd.DataFrame, levels: bool = False) -> tuple[np.ndarray, pd.DataFrame]:
    """Each argument's adjusted score (NaN if its cell is left out), and a row a cell.

    With `levels`, the second regressor is `shuffled_score` and not `score - shuffled_score`.
    """
    strength, regressors = scores["score"].to_numpy(), _regressors(scores, levels)
    adjusted = np.full(len(scores), np.nan)
    cells = []
    for names, rows in scores.groupby(CELL, sort=False).indices.items():
        cell = {**dict(zip(CELL, names, strict=True)), "n_items": len(rows), "left_out": TOO_FEW}
        if len(rows) >= MIN_CELL_ITEMS:
            fit = _fit(strength[rows], regressors[rows])
            cell["left_out"] = ONLY_NOISE
            if fit.resid.std() > _noise(strength[rows]):
                adjusted[rows] = fit.params[0] + fit.resid
                cell |= dict(zip(("intercept", "control", "order"), fit.params, strict=True))
                cell |= {"r_squared": fit.rsquared, "left_out": ""}
        cells.append(cell)
    columns = [*CELL, "n_items", "intercept", "control", "order", "r_squared", "left_out"]
    return adjusted, pd.DataFrame(cells, columns=columns)


def pooled_r_squared(scores: pd.DataFrame) -> float | None:
    """Of one fit over all the rows."""
    strength = scores["score"].to_numpy()
    if len(scores) < MIN_CELL_ITEMS or strength.std() < _noise(strength):
        return None
    return float(_fit(strength, _regressors(scores, levels=False)).rsquared)


def share_above(scores: pd.DataFrame, column: str) -> float:
    """A mean of equal scores can differ from them in its last digit, which is not a difference."""
    return float((scores["score"] - scores[column] > 1e-9).mean())
