"""Other people's numbers."""

import numpy as np
import pandas as pd
import pytest

from probing import load_scorer, run
from probing.analysis import bootstrap
from probing.analysis.confounds import pooled_r_squared
from probing.tasks.cbi import Induction
from stimuli import Cloze, load_norms, make_stimuli

pytestmark = pytest.mark.slow
ARGUMENT = ["item", "category", "property"]


@pytest.fixture(scope="module")
def results(reference):
    return pd.read_csv(reference / "misra2021/results.csv", index_col="model")


@pytest.fixture(scope="module")
def cbi_scores(reference):
    norms = load_norms(reference / "norms/rosch1975.csv", most_typical="low")
    return pd.read_csv(reference / "misra2021/cbi_scores.csv.gz").merge(norms)


def test_scoring_cases(reference):
    cases = pd.read_csv(reference / "scoring_cases.csv", keep_default_na=False)
    assert len(cases) == 20
    for name, group in cases.groupby("model"):
        scorer = load_scorer(name)
        for case in group.itertuples():
            scored = scorer.score([Cloze(case.context, case.target, case.suffix)], case.pll or None)
            assert scored["logprob"][0] == pytest.approx(case.logprob, abs=1e-3), case.point


@pytest.mark.parametrize("name", ["bert-base-uncased", "roberta-base", "gpt2"])
def test_verification(name, reference, results):
    result = run(name, "tsv", stimuli=reference / "misra2021/tsv_stimuli.csv")
    both = result.items.merge(pd.read_csv(reference / "misra2021/tsv_scores.csv"))
    assert len(both) == 565
    assert np.abs(both["score"] - both[name]).max() < 1e-3
    assert result.summary["rho"] == pytest.approx(results.tsv_rho[name], abs=0.002)
    assert result.summary["rho_within"] == pytest.approx(results.tsv_rho_within[name], abs=0.002)


def test_the_induction_analysis(cbi_scores, results, monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 10)
    assert cbi_scores["model"].nunique() == 19
    for name, scores in cbi_scores.groupby("model"):
        figures = Induction().analyse(scores, seed=0).figures
        for key in ("rho", "rho_unadjusted", "rho_levels"):
            assert figures[key] == pytest.approx(results[f"cbi_{key}"][name], abs=1e-3), name
        for key in ("ts_positive", "pos_positive"):
            assert figures[key] == pytest.approx(results[key][name], abs=1e-3), name
    assert pooled_r_squared(cbi_scores) == pytest.approx(0.428, abs=5e-4)


@pytest.mark.filterwarnings("ignore:.*(cells|nonce)")
@pytest.mark.parametrize("name", ["bert-base-uncased", "distilgpt2"])
def test_induction_scores(name, reference, cbi_scores):
    sample = pd.read_csv(reference / "misra2021/cbi_stimuli.csv").sample(12, random_state=0)
    both = run(name, "cbi", stimuli=sample).scores.merge(
        cbi_scores[cbi_scores["model"] == name], on=ARGUMENT, suffixes=("", "_published")
    )
    assert len(both) == 12
    for column in ("score", "control_score"):
        assert np.abs(both[column] - both[f"{column}_published"]).max() < 1e-3


def test_the_built_in_ratings_are_roschs(reference):
    published = pd.read_csv(reference / "norms/rosch1975.csv").sort_values(
        "category", kind="stable"
    )
    ours = load_norms()
    assert ours["rating"].tolist() == published["rating"].tolist()
    for own, theirs in zip(ours["item"], published["item"], strict=True):
        assert own[:3].lower() == theirs[:3].lower()


def test_the_design_is_the_published_one(reference):
    published = make_stimuli("cbi", stimuli=reference / "misra2021/cbi_stimuli.csv")
    uninflected = published["property"].replace(
        {r"^is ": "are ", r"^(in\w+|require)s ": r"\1 "}, regex=True
    )
    theirs = published.assign(property=uninflected).value_counts(["category", "property"])
    assert make_stimuli("cbi").value_counts(["category", "property"]).to_dict() == theirs.to_dict()
