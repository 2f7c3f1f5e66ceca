import sys

import pytest

from probing import load_scorer
from stimuli import Cloze, InputError

CLOZES = [
    Cloze("A robin is a", "bird", "."),
    Cloze("The traveler lost the", "souvenir", "on the way."),
    Cloze("Dolls can be daxed.", "All toys can be daxed."),
    Cloze("", "A cello is a musical instrument."),
]


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("distilgpt2", [None]),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", [None]),
        ("distilroberta-base", ["original", "word-l2r"]),
        ("albert-base-v1", ["original", "word-l2r"]),
    ],
)
def test_the_engines_agree(name, rules):
    ours, theirs = (load_scorer(name, engine=engine) for engine in ("fast", "minicons"))
    for pll in rules:
        found, expected = ours.score(CLOZES, pll), theirs.score(CLOZES, pll)
        assert found["logprob"].tolist() == pytest.approx(expected["logprob"].tolist(), abs=1e-3)
        assert found["n_tokens"].equals(expected["n_tokens"])
    assert type(theirs.engine).__name__ == "MiniconsEngine"


def test_minicons_says_where_it_cannot_follow_a_rule(tiny_masked):
    ours, theirs = (load_scorer(tiny_masked, engine=engine) for engine in ("fast", "minicons"))
    one_word = [Cloze("It is a", "jabberwock", ".")]
    expected = ours.score(one_word, "target-l2r")["logprob"][0]
    assert theirs.score(one_word, "target-l2r")["logprob"][0] == pytest.approx(expected, abs=1e-4)
    with pytest.raises(InputError, match="row 3: minicons has no target-l2r"):
        theirs.score(CLOZES, "target-l2r")
    with pytest.raises(InputError, match="row 1: minicons would not score"):
        theirs.score([Cloze("Type", "[MASK]")])


def test_a_missing_extra_says_how_to_install_it(tiny_masked, monkeypatch):
    monkeypatch.setitem(sys.modules, "minicons", None)
    monkeypatch.delitem(sys.modules, "probing.models.transformer.minicons", raising=False)
    with pytest.raises(InputError, match=r'pip install "\.\[minicons\]"'):
        load_scorer(tiny_masked, engine="minicons").score(CLOZES)
