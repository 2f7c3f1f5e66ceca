import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from probing.analysis.confounds import adjust
from probing.analysis.correlations import agreement, spearman
from probing.tasks.cbi import Induction


def items_with(n, rho, seed=0, categories=4):
    score, typicality = (
        np.random.default_rng(seed).multivariate_normal([0, 0], [[1, rho], [rho, 1]], n).T
    )
    names = {"item": np.arange(n).astype(str), "category": (np.arange(n) % categories).astype(str)}
    names |= {"name": names["item"], "group": names["category"]}
    return pd.DataFrame(names).assign(score=score, rating=typicality, typicality=typicality)


def cell(n, name="can dax", seed=0):
    control, shuffled = np.random.default_rng(seed).normal(-25, 2, (2, n))
    table = items_with(n, 0.5, seed, categories=1)
    return table.assign(
        property=name, score=table["score"] - 20, control_score=control, shuffled_score=shuffled
    )


@pytest.mark.filterwarnings("ignore::scipy.stats.ConstantInputWarning")
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=3, max_size=20))
def test_spearman_is_scipys(pairs):
    first, second = np.array(pairs).T
    assert spearman(first, second) == pytest.approx(stats.spearmanr(first, second)[0], nan_ok=True)


def test_the_interval_has_the_width_that_theory_gives_and_ignores_row_order():
    items = items_with(600, 0.4)
    figures = agreement(items, False, seed=0)
    margin = 1.96 * np.sqrt(1.06 / 597)  # Fieller's
    expected = np.tanh(np.arctanh(figures["rho"]) + np.array([-margin, margin]))
    assert figures["ci"] == pytest.approx(expected, abs=0.012)
    assert agreement(items[::-1], False, seed=0) == figures
    assert agreement(items, False, seed=1)["ci"] != figures["ci"]


def test_a_handful_of_items_gets_no_interval():
    figures = agreement(items_with(4, 0.99, categories=1), False, 0)
    assert (figures["rho"], figures["ci"], figures["ci_within"]) == (pytest.approx(1), None, None)


def test_differences_between_categories_do_not_count_within():
    items = items_with(400, 0)
    offset = items["category"].astype(int) * 10
    figures = agreement(
        items.assign(score=items.score + offset, typicality=items.typicality + offset), False, 0
    )
    assert figures["rho"] > 0.9
    assert figures["ci_within"][0] < 0 < figures["ci_within"][1]


def test_a_missing_rating_is_left_out_and_counted():
    items = items_with(40, 0.5)
    figures = agreement(items.assign(typicality=items["typicality"][5:]), False, 0)
    assert (figures["n_items"], figures["n_unrated"]) == (40, 5)
    assert figures["rho"] == pytest.approx(
        stats.spearmanr(items.score[5:], items.typicality[5:])[0]
    )


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"typicality": np.nan}, "no ratings"),
        ({"score": -1.0}, "same score"),
        ({"typicality": 1.0}, "same rating"),
    ],
)
def test_an_undefined_correlation_says_why(change, why):
    figures = agreement(items_with(20, 0.5).assign(**change), False, 0)
    assert figures["rho"] is figures["ci"] is figures["rho_within"] is None
    assert why in figures["why_undefined"]


def test_the_adjusted_score_is_free_of_both_confounds_and_keeps_its_mean():
    scores = cell(50)
    adjusted, cells = adjust(scores)
    for confound in (scores.control_score, scores.score - scores.shuffled_score):
        assert np.corrcoef(adjusted, confound)[0, 1] == pytest.approx(0, abs=1e-9)
    assert adjusted.mean() == pytest.approx(scores.score.mean()) == cells["intercept"].item()


def test_cells_that_cannot_be_fitted_are_left_out_and_counted():
    noise = np.random.default_rng(0).normal(0, 1e-6, 30)
    explained = cell(30, "are mimsy").assign(score=lambda table: table.control_score + 3 + noise)
    unfit = pd.concat([cell(7, "can wif"), explained])
    found = Induction().analyse(pd.concat([cell(30), unfit]), 0)
    assert (found.figures["n_cells"], found.figures["n_cells_left_out"]) == (3, 2)
    assert found.figures["rho"] == Induction().analyse(cell(30), 0).figures["rho"]
    none_left = Induction().analyse(unfit, 0).figures
    assert none_left["rho"] is None
    assert "fewer than 8 items" in none_left["why_undefined"]
    assert "rounding noise" in none_left["why_undefined"]
