"""Typicality on a model's score and the covariates, with categories as groups."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
from statsmodels.regression.mixed_linear_model import MixedLM

from probing.analysis.within import MIN_CATEGORIES, MIN_ITEMS, Estimate
from stimuli import InputError


def mixed_model(pairs: pd.DataFrame, covariates: Mapping[str, str]) -> pd.DataFrame:
    """A row a predictor. `covariates` gives each one's column.

    Each category has its own intercept and its own slope on the score. Predictors are centred
    within categories, and everything is scaled to unit variance.
    """
    columns = ["score", *covariates.values()]
    rows = pairs.dropna(subset=columns)
    rows = rows[rows.groupby("group")["score"].transform("size") >= MIN_ITEMS]
    if (n_groups := rows["group"].nunique()) < MIN_CATEGORIES:
        raise InputError(f"it needs {MIN_CATEGORIES} categories of {MIN_ITEMS} items or more")
    centred = rows[columns] - rows.groupby("group")[columns].transform("mean")
    predictors = np.column_stack([np.ones(len(rows)), (centred / centred.std()).fillna(0)])
    if np.linalg.matrix_rank(predictors, 1e-6) < predictors.shape[1]:
        raise InputError("the covariates explain the score, or one another")
    typicality = (rows["typicality"] / rows["typicality"].std()).to_numpy()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the fit itself says whether it converged
        try:
            model = MixedLM(typicality, predictors, rows["group"].to_numpy(), predictors[:, :2])
            fit = model.fit(method=["bfgs", "powell"])
            errors = fit.bse_fe if fit.converged else [np.nan]
        except (np.linalg.LinAlgError, ValueError):
            errors = [np.nan]
    if not np.isfinite(errors).all():
        raise InputError("it did not converge")
    # The score's slope is a mean over categories, so they are its sample.
    freedoms = [n_groups - 1] + [len(rows) - 2 * n_groups - len(covariates)] * len(covariates)
    estimates = map(Estimate, fit.fe_params[1:], errors[1:], freedoms)
    table = [(one.value, one.error, *(one.interval() or [np.nan] * 2), one.p) for one in estimates]
    names = pd.Index(["score", *covariates], name="term")
    slopes = pd.DataFrame(table, names, ["slope", "error", "ci_low", "ci_high", "p"])
    return slopes.reset_index().assign(n_items=len(rows), n_categories=n_groups)
