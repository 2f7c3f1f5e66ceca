"""The tuned paths against a plain forward pass."""

import functools
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from probing import load_scorer
from probing.models import DTYPES, PLL_RULES
from probing.models.transformer.families import KNOWN_FAMILIES
from stimuli import Cloze, make_stimuli
from tests.tiny import CAUSAL, MASKED, plain_score, tiny

WORDS = st.sampled_from(["a", "robin", "is", "jabberwock", "birds"])
NO_TREES = {"bloom", "mamba", "mpt", "openai-gpt"}


@st.composite
def branching_clozes(draw):
    """Stretches of a few stems, so that texts repeat, nest and branch."""
    stems = draw(st.lists(st.lists(WORDS, min_size=10, max_size=10), min_size=1, max_size=2))
    return [
        Cloze(
            " ".join(draw(st.sampled_from(stems))[: draw(st.integers(0, 10))]),
            " ".join(draw(st.lists(WORDS, min_size=1, max_size=2))),
            draw(st.sampled_from(["", "."])),
        )
        for _ in range(draw(st.integers(3, 10)))
    ]


@functools.lru_cache(maxsize=2)
def model_and_scorer(family, padding_side="right"):
    model, tokenizer = tiny(family)
    tokenizer.padding_side = padding_side
    return model, tokenizer, load_scorer(model, tokenizer=tokenizer)


@pytest.mark.parametrize("family", [*MASKED, *CAUSAL])
@settings(max_examples=8)
@given(
    clozes=branching_clozes(),
    budget=st.sampled_from([1, 40, 1024]),
    side=st.sampled_from(["left", "right"]),
    pll=st.sampled_from(PLL_RULES),
)
def test_tuned_equals_plain(family, clozes, budget, side, pll):
    model, tokenizer, scorer = model_and_scorer(family, side)
    pll = pll if family in MASKED else None
    scorer.engine.token_budget = budget
    expected = [plain_score(model, tokenizer, cloze, pll) for cloze in clozes]
    assert scorer.score(clozes, pll)["logprob"].tolist() == pytest.approx(expected, abs=3e-4)
    backwards = scorer.score(clozes[::-1], pll)["logprob"].tolist()
    assert backwards == pytest.approx(expected[::-1], abs=3e-4)
    shortcuts = scorer.engine.tuner.shortcuts
    assert ("trees" in shortcuts) == (family in CAUSAL.keys() - NO_TREES)
    if family in KNOWN_FAMILIES:
        assert {"head", "activations", "last block"} <= set(shortcuts)
        assert ("attention" in shortcuts) == (family in CAUSAL.keys() - {"gemma2"})


@pytest.mark.parametrize(("family", "pll"), [("gpt2", None), ("bert", "original")])
def test_a_model_is_tuned_once_enough_has_been_asked(family, pll, monkeypatch):
    monkeypatch.setattr("probing.models.transformer.fast.engine._TOKENS_WORTH_TUNING", 10)
    model, tokenizer = tiny(family)
    scorer, cloze = load_scorer(model, tokenizer=tokenizer), Cloze("A robin is a", "bird")
    expected = plain_score(model, tokenizer, cloze, pll)
    for tuned in (False, True, True):
        assert scorer.score([cloze], pll)["logprob"][0] == pytest.approx(expected, abs=1e-4)
        assert bool(scorer.engine.tuner.shortcuts) == tuned


def test_every_known_family_is_tested():
    assert MASKED.keys() | CAUSAL.keys() >= KNOWN_FAMILIES


@pytest.fixture
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield request.param
    torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("family", "threads", "budget"),
    [
        ("llama", 3, 256),
        ("llama", 2, 16_384),
        ("gpt2", 1, 600),
        ("gpt_neo", 2, 256),
        ("mistral", 2, 64),
        ("bert", 3, 256),
    ],
    indirect=["threads"],
)
def test_many_batches_of_mixed_lengths_on_threads(family, threads, budget):
    model, tokenizer, scorer = model_and_scorer(family)
    scorer.engine.token_budget, pll = budget, "original" if family in MASKED else None
    contexts = ["A robin is a bird. " * repeats + "A" for repeats in (0, 1, 25)]
    clozes = [Cloze(context, f"wug {number} fep") for context in contexts for number in range(30)]
    clozes += [
        Cloze(f"{length} " + "very " * length + "big", "birds") for length in range(0, 200, 9)
    ]
    expected = [plain_score(model, tokenizer, cloze, pll) for cloze in clozes]
    scores = scorer.score(clozes, pll)["logprob"].tolist()
    assert scores == pytest.approx(expected, abs=3e-4)
    assert scorer.score(clozes, pll)["logprob"].tolist() == scores
    with ThreadPoolExecutor(1) as later:
        assert torch.get_num_threads() == later.submit(torch.get_num_threads).result() == threads


def test_rotary_embeddings_that_change_with_length_stay_on_one_thread():
    factors = {"short_factor": [1.0] * 4, "long_factor": [4.0] * 4}
    rope = {"rope_type": "longrope", "rope_theta": 100.0, **factors}
    model, tokenizer = tiny("phi3", original_max_position_embeddings=16, rope_parameters=rope)
    clozes = [Cloze(f"{length} " + "very " * length + "big", "birds") for length in (2, 5, 30, 40)]
    expected = [plain_score(model, tokenizer, cloze) for cloze in clozes]
    scorer = load_scorer(model, tokenizer=tokenizer)
    assert scorer.score(clozes)["logprob"].tolist() == pytest.approx(expected, abs=3e-4)
    assert not scorer.engine.tuner.thread_safe


@pytest.mark.parametrize(
    ("family", "dtype"),
    [
        *((family, "bfloat16") for family in sorted(KNOWN_FAMILIES)),
        ("bloom", "bfloat16"),
        ("llama", "float16"),
    ],
)
def test_half_precision_is_close_and_skips_unproven_shortcuts(family, dtype):
    model, tokenizer = tiny(family, initializer_range=0.1)
    clozes = [Cloze("A robin is a", "bird"), Cloze("A robin is", "a jabberwock")]
    scorer = load_scorer(model, tokenizer=tokenizer, dtype=dtype)
    pll = "original" if family in MASKED else None
    expected = [plain_score(model, tokenizer, cloze, pll) for cloze in clozes]
    scores = scorer.score(clozes, pll)["logprob"].tolist()
    assert scores == pytest.approx(expected, abs=0.05)
    assert scores != pytest.approx(expected, abs=1e-5)
    assert ("head" in scorer.engine.tuner.shortcuts) == (family != "bloom")
    assert scorer.facts.parameters == model.num_parameters()


# With every weight and state rounded, the mean differences are 0.2 and 2.
@pytest.mark.parametrize("name", ["distilgpt2", "EleutherAI/pythia-70m-deduped"])
def test_bfloat16_barely_moves_a_real_model(name):
    rows = make_stimuli("cbi", categories="bird", quick=True).sample(30, random_state=0)
    clozes = list(map(Cloze, rows["premise"], rows["conclusion"]))
    exact, half = (load_scorer(name, dtype=dtype).score(clozes) for dtype in DTYPES[:2])
    assert 0 < (exact - half)["logprob"].abs().mean() < 0.07


def test_a_loaded_model_is_copied_with_its_hooks_and_left_as_it_was():
    model, tokenizer = tiny("gpt2")
    model.transformer.h[1].mlp.c_fc.register_forward_hook(lambda _layer, _inputs, out: out * 3)
    cloze = Cloze("A robin is a", "bird")
    expected, layout = plain_score(model, tokenizer, cloze), str(model)
    scorer = load_scorer(model.train(), tokenizer=tokenizer)
    torch.nn.init.zeros_(model.lm_head.weight)
    assert scorer.score([cloze])["logprob"][0] == pytest.approx(expected, abs=1e-4)
    assert model.training
    assert str(model) == layout


def test_a_hook_at_a_late_place_sees_each_text_in_its_own_row():
    def ablate(_layer, _inputs, states):
        states[:, 30:31] = 0

    model, tokenizer = tiny("gpt2")
    model.transformer.wte.register_forward_hook(ablate)
    clozes = [Cloze(f"Number {number} is a", "bird or a fish") for number in range(20)]
    expected = [plain_score(model, tokenizer, cloze) for cloze in clozes]
    scores = load_scorer(model, tokenizer=tokenizer).score(clozes)["logprob"]
    assert scores.tolist() == pytest.approx(expected, abs=1e-4)


def test_batches_shrink_after_running_out_of_memory():
    model, tokenizer = tiny("bert")
    clozes = [Cloze(f"Number {number} is a", "bird", ".") for number in range(60)]
    expected = [plain_score(model, tokenizer, cloze, "original") for cloze in clozes]

    def small_device(_layer, inputs):
        if inputs[0].numel() > 100:
            raise torch.OutOfMemoryError

    model.get_input_embeddings().register_forward_pre_hook(small_device)
    scorer = load_scorer(model, tokenizer=tokenizer)
    assert scorer.score(clozes)["logprob"].tolist() == pytest.approx(expected, abs=1e-4)
    assert scorer.engine.token_budget < 200
    with pytest.raises(ValueError, match="too little memory"):
        scorer.score([Cloze("very " * 120, "long")])
