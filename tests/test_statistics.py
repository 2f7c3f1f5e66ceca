"""Intervals, tests and partial correlations, against simulation and other calculations."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from probing import run
from probing.analysis import mixed_model, within
from probing.analysis.correlations import agreement
from probing.analysis.covariates import partial_figures
from probing.analysis.paired import paired_tests
from scripts.intervals import simulate
from stimuli import InputError, load_norms
from stimuli.norms import ITEM
from tests.test_analysis import items_with

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize(
    ("sizes", "correlation"), [([50], 0.3), ([10] * 40, 0.85), ([5, 6, 9, 14, 30, 150], 0.5)]
)
def test_the_interval_covers_and_the_test_holds_its_level(sizes, correlation):
    covered, rejected = simulate(sizes, correlation, studies=200)
    assert 0.91 <= covered <= 0.985
    assert 0.005 <= rejected <= 0.085


def test_many_small_categories_have_an_interval_around_their_estimate():
    figures = agreement(items_with(3000, 0.88, categories=300)[:-1], False, 0)
    low, high = figures["ci_within"]
    assert figures["rho_within"] == pytest.approx((low + high) / 2, abs=0.001)
    by_category = list(figures["by_category"].values())
    expected = stats.ttest_1samp(by_category, 0).confidence_interval()
    assert figures["ci_over_categories"] == pytest.approx(expected, abs=0.001)
    assert (low, high) == pytest.approx(expected, abs=0.003)


@pytest.mark.filterwarnings("ignore::scipy.stats.ConstantInputWarning")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=4, max_size=12))
def test_each_replicate_is_spearmans_without_its_item(rows):
    pairs = pd.DataFrame(rows, columns=["score", "typicality"]).assign(group="a")
    parts = [pairs, *(pairs.drop(row) for row in pairs.index)]
    expected = [stats.spearmanr(part["score"], part["typicality"])[0] for part in parts]
    found = within.replicates(pairs)
    assert ("a" in found) != np.isnan(expected[0])
    if found:
        assert found["a"][: len(parts)] == pytest.approx(np.nan_to_num(expected))


def with_columns(n=240, categories=6):
    items, noise = items_with(n, 0.5, categories=categories), np.random.default_rng(1).normal
    slopes = items["category"].astype(int) / 4
    return items.assign(
        typicality=items.typicality + slopes * items.score + slopes**2,
        frequency=items.score + items.typicality + noise(size=n),
        Age=(items.typicality + noise(size=n)).round().astype(str),
    )


def test_partial_rho_is_the_mean_of_each_categorys_from_the_inverse_correlation_matrix():
    items = with_columns()
    figures, notes = partial_figures(items, ITEM, ["frequency", "age"])

    def expected(*covariates):
        values = items[["score", "typicality", *covariates]].astype(float)
        inverses = [np.linalg.inv(some.corr("spearman")) for _, some in values.groupby(items.group)]
        return np.mean([-one[0, 1] / np.sqrt(one[0, 0] * one[1, 1]) for one in inverses])

    assert figures["rho_partial"] == pytest.approx(expected("frequency", "Age"))
    assert figures["by_covariate"]["age"]["rho"] == pytest.approx(expected("Age"))
    assert partial_figures(items, ITEM, [])[0]["rho_partial"] == pytest.approx(
        expected("frequency")
    )
    assert figures["ci_partial"][0] < figures["rho_partial"] < figures["ci_partial"][1]
    assert not notes


def test_the_mixed_model_is_restricted_maximum_likelihood():
    items = with_columns()
    columns = items[["score", "frequency"]]
    centred = columns - columns.groupby(items.group).transform("mean")
    inputs = np.column_stack([np.ones(len(items)), centred / centred.std()])
    outcome = (items.typicality / items.typicality.std()).to_numpy()
    together = items.group.to_numpy()[:, None] == items.group.to_numpy()

    def fitted(guess):
        factor = inputs[:, :2] @ [[guess[0], 0], guess[1:3]]
        covariance = factor @ factor.T * together + np.exp(guess[3]) * np.eye(len(items))
        weights = np.linalg.inv(covariance)
        information = inputs.T @ weights @ inputs
        slopes = np.linalg.solve(information, inputs.T @ weights @ outcome)
        left = outcome - inputs @ slopes
        sizes = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(information)[1]
        return sizes + left @ weights @ left, slopes, np.diag(np.linalg.inv(information)) ** 0.5

    _, slopes, errors = fitted(
        optimize.minimize(lambda guess: fitted(guess)[0], [0.3, 0, 0.3, -1]).x
    )
    found = mixed_model.mixed_model(items, {"frequency": "frequency"})
    assert found["slope"].tolist() == pytest.approx(slopes[1:], abs=1e-3)
    assert found["error"].tolist() == pytest.approx(errors[1:], rel=0.02)
    assert found["p"][0] == pytest.approx(2 * stats.t.sf(slopes[1] / errors[1], 5), rel=0.1)


def test_a_mixed_model_that_cannot_be_fitted_says_why(monkeypatch):
    with pytest.raises(InputError, match="needs 5 categories"):
        mixed_model.mixed_model(with_columns(categories=4), {})
    with pytest.raises(InputError, match="covariates explain the score"):
        mixed_model.mixed_model(with_columns().eval("twice = 2 * score"), {"twice": "twice"})
    fit = mixed_model.MixedLM.fit
    monkeypatch.setattr(
        mixed_model.MixedLM, "fit", lambda model, **how: fit(model, maxiter=0, **how)
    )
    with pytest.raises(InputError, match="did not converge"):
        mixed_model.mixed_model(with_columns(), {})


@pytest.mark.parametrize(
    ("column", "why"),
    [
        ("absent", "no such column"),
        ("same", "constant"),
        ("word", "'x' is not a number"),
        ("blank", "no values"),
    ],
)
def test_an_unusable_covariate_is_left_out_and_the_rest_stand(column, why, tiny_causal):
    norms = load_norms()[:40].assign(same=1, word="x", blank="")
    usual = run(tiny_causal, "tsv", norms=norms).summary
    summary = run(tiny_causal, "tsv", norms=norms, covariates=["frequency", column]).summary
    assert why in summary["left_out"][f"covariate {column}"]
    assert why in summary["notes"][0]
    assert (summary["covariates"], summary["rho_partial"]) == ("frequency", usual["rho_partial"])


def test_a_covariates_values_are_in_the_signature_and_its_gaps_are_counted(tiny_causal):
    norms = load_norms()[:40]
    one, other = (
        run(tiny_causal, "tsv", norms=norms.assign(age=[None, *ages]), covariates="age").summary
        for ages in (range(39), range(39, 0, -1))
    )
    assert one["signature"] != other["signature"]
    assert one["by_covariate"]["age"]["n_items"] == 39
    assert "1 items lack a covariate" in one["notes"][0]


def test_paired_tests_use_the_pairing():
    weak = items_with(300, 0.4)
    better = weak.assign(score=weak.score + 0.1 * weak.typicality)
    both = paired_tests({"better": better, "weak": weak, "twin": weak[::-1]}, 0)
    for _, tests in both.groupby("statistic"):
        first, _, twins = tests.itertuples()
        assert 0.05 < first.ci_low < first.difference < 0.11  # far inside either's own interval
        assert first.p_holm == pytest.approx(3 * first.p)
        assert first.p_holm < 0.001
        assert twins.p == 1


def test_a_shift_between_categories_is_no_difference_within_them():
    items = items_with(300, 0.4)
    shift = items["category"].astype(int)
    items["typicality"] += shift
    tests = paired_tests({"shifted": items.assign(score=items.score + shift), "plain": items}, 0)
    assert tests.set_index("statistic")["p"].to_dict() == {
        "rho_within": 1,
        "rho": pytest.approx(0, abs=1e-3),
    }


def test_a_test_is_on_the_items_that_both_runs_score():
    one, other = items_with(300, 0.4), items_with(300, 0.4).eval("score = typicality")
    seen = one["category"] != "0"
    tests = paired_tests({"one": one[seen], "other": other, "third": one})
    assert tests.set_index(["one", "other"])["n_items"].to_dict() == {
        ("one", "other"): 225,
        ("one", "third"): 225,
        ("other", "third"): 300,
    }
    assert tests["difference"][0] == pytest.approx(within.mean_within(one[seen]).value - 1)


def test_paired_intervals_agree_with_scipys_bootstrap():
    one = items_with(200, 0.5, categories=1)
    other = one.assign(score=one.score + np.random.default_rng(1).normal(size=200))

    def difference(first, second, human):
        return stats.spearmanr(first, human)[0] - stats.spearmanr(second, human)[0]

    data = (one.score, other.score, one.typicality)
    expected = stats.bootstrap(
        data, difference, paired=True, n_resamples=1000, method="percentile", rng=0
    )
    for found in paired_tests({"one": one, "other": other}, 0).itertuples():
        assert (found.ci_low, found.ci_high) == pytest.approx(
            expected.confidence_interval, abs=0.02
        )
