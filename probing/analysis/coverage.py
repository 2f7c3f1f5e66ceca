"""Osherson's similarity-coverage model, and the similarities that it is run on."""

import numpy as np

# docs/arguments.md says how these were chosen.
OWN_PROBABILITY = 0.75  # the share of a name's mean log-probability that is taken out
COSINE_WEIGHT = 1 / 3
ALPHA = 0.5  # Osherson's weight of similarity against coverage


def similarities(logprobs: np.ndarray, cosines: np.ndarray, n_members: int) -> np.ndarray:
    """From square tables, NaN where not asked, in which the members come first and set the scale.

    `logprobs[a, b]` is that of b after a.
    """
    directed = logprobs - OWN_PROBABILITY * np.nanmean(logprobs[:n_members], axis=0)
    table = _standard(directed + directed.T, n_members)
    table += COSINE_WEIGHT * _standard(cosines, n_members)
    np.fill_diagonal(table, np.nanmax(table[:n_members, :n_members]))
    return table


def _standard(table: np.ndarray, n_members: int) -> np.ndarray:
    among_members = table[:n_members, :n_members][~np.eye(n_members, dtype=bool)]
    spread = among_members.std().round(9)
    return (table - among_members.mean()) / spread if spread else table * 0


def strength(
    table: np.ndarray, premises: list[int], conclusion: int | None, members: list[int]
) -> float:
    """`conclusion` is None for a general argument."""
    nearest = table[premises].max(axis=0)
    coverage = nearest[members].mean()
    if conclusion is None:
        return float(coverage)
    return float(ALPHA * nearest[conclusion] + (1 - ALPHA) * coverage)
