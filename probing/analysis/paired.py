"""Does one run agree with people better than another? Each test is on the items that both score."""

import itertools
from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.stats.multitest import multipletests

from probing.analysis import within
from probing.analysis.bootstrap import MIN_RESAMPLED, interval, resampled_rhos
from probing.analysis.correlations import spearman

_COLUMNS = ["one", "other", "statistic", "n_items", "difference", "ci_low", "ci_high", "p"]


def paired_tests(runs: Mapping[str, pd.DataFrame], seed: int | None = None) -> pd.DataFrame:
    """Of `rho_within` for every two runs' `compared` items, and given a seed, of `rho` as well."""
    scores = pd.concat(
        {name: pairs.set_index(["group", "name"])["score"] for name, pairs in runs.items()}, axis=1
    ).sort_index()
    people = pd.concat(runs.values()).groupby(["group", "name"])["typicality"].first()
    # Runs that cover the same items share their replicates and resamples.
    couples: dict[Hashable, list[tuple[str, str]]] = {}
    present = {name: scores[name].notna().to_numpy() for name in runs}
    for one, other in itertools.combinations(runs, 2):
        couples.setdefault((present[one] & present[other]).tobytes(), []).append((one, other))
    rows = []
    for some in couples.values():
        shared = scores[list(dict.fromkeys(itertools.chain(*some)))].dropna()
        if len(shared) >= MIN_RESAMPLED:
            items = people[shared.index].reset_index()
            rows += _within(items, shared, some)
            rows += [] if seed is None else _pooled(items, shared, some, seed)
    tests = pd.DataFrame(rows, columns=_COLUMNS).dropna(subset="difference")
    tests = tests.sort_values("statistic", ascending=False, kind="stable", ignore_index=True)
    holm = tests.dropna(subset="p").groupby("statistic")["p"].transform(_holm)
    return tests.assign(p_holm=holm)


def _holm(p_values: pd.Series) -> np.ndarray:
    return multipletests(p_values, method="holm")[1]


def _within(
    items: pd.DataFrame, scores: pd.DataFrame, couples: list[tuple[str, str]]
) -> list[tuple]:
    found = {
        name: within.replicates(items.assign(score=scores[name].to_numpy())) for name in scores
    }
    sizes, rows = within.sizes_of(items), []
    for one, other in couples:
        gap = within.difference(found[one], found[other], sizes)
        ends = gap.interval() or [np.nan] * 2
        rows.append((one, other, "rho_within", len(items), gap.value, *ends, gap.p))
    return rows


def _pooled(
    items: pd.DataFrame, scores: pd.DataFrame, couples: list[tuple[str, str]], seed: int
) -> list[tuple]:
    """The p-value is normal: a count of resamples could not outlast Holm's correction."""
    columns = {f"run {name}": scores[name].to_numpy() for name in scores}
    resampled = resampled_rhos(items.assign(**columns), list(columns), seed)
    draws = dict(zip(scores, resampled.T, strict=True))
    rhos, rows = {name: spearman(scores[name], items["typicality"]) for name in scores}, []
    for one, other in couples:
        gap, gaps = rhos[one] - rhos[other], draws[one] - draws[other]
        if ends := interval(gaps):
            error = np.nanstd(gaps)
            p = 2 * special.ndtr(-abs(gap) / error) if error > 0 else float(gap == 0)
            rows.append((one, other, "rho", len(items), gap, *ends, p))
    return rows
