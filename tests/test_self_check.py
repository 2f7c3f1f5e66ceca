"""The trial must be able to fail, for every short cut and in every precision."""

import math

import pytest
import torch
import transformers

from probing import load_scorer
from probing.models.transformer import linears
from probing.models.transformer.fast import attention, causal, forward, head
from stimuli import Cloze, InputError
from tests.tiny import plain_score, tiny

CLOZES = [
    Cloze("A robin is a", "bird"),
    Cloze("A robin is", "a jabberwock"),
    Cloze("Robins can dax. " * 6, "All birds can dax."),
]


def _products_lose_their_bias(patch):
    product = linears.product
    patch.setattr(
        linears, "product", lambda inputs, weight, _, *rest: product(inputs, weight, None, *rest)
    )


def _onednn_is_gone(patch):
    patch.setattr(linears, "product", lambda *_: torch.ops.mkldnn.no_such_operator)


def _tokens_see_everything(patch):
    mask_for = forward.mask_for
    patch.setattr(
        forward, "mask_for", lambda blocks, ends, dtype: mask_for(blocks, ends + 99, dtype)
    )


def _blocks_lose_their_ancestors(patch):
    def alone(depths, ends):
        queries = attention.short_stretches(depths, ends).queries
        return attention.Blocks(queries, queries)

    patch.setattr(forward, "short_stretches", alone)


def _keys_are_trimmed_too(patch):
    names = {"self_attn.k_proj", "attention.self.key"}
    patch.setattr(forward, "_POSITIONWISE", forward._POSITIONWISE | names)


FAULTS = [
    ("oneDNN", _products_lose_their_bias),
    ("oneDNN", _onednn_is_gone),
    (
        "head",
        lambda patch: patch.setattr(head, "math", type("math", (), {"e": 2, "log2": math.log2})),
    ),
    (
        "activations",
        lambda patch: patch.setattr(
            linears, "_ACTIVATIONS", dict.fromkeys(linears._ACTIVATIONS, ("relu", ""))
        ),
    ),
    ("last block", _keys_are_trimmed_too),
    ("trees", _tokens_see_everything),
    ("trees", lambda patch: patch.setattr(causal, "_shared_length", lambda one, _: len(one) // 2)),
    ("attention", _blocks_lose_their_ancestors),
]


@pytest.mark.parametrize(("dtype", "within"), [("float32", 3e-4), ("bfloat16", 0.1)])
@pytest.mark.parametrize(
    ("family", "shortcut", "plant"),
    [("llama", *fault) for fault in FAULTS] + [("bert", *fault) for fault in FAULTS[:5]],
)
def test_a_planted_fault_drops_its_short_cut(family, shortcut, plant, dtype, within, monkeypatch):
    model, tokenizer = tiny(family, initializer_range=0.1, attention_bias=True)
    if shortcut in ("oneDNN", "activations") and not linears.can_pack(
        torch.ones(1).to(getattr(torch, dtype))
    ):
        pytest.skip("this processor has no oneDNN for that dtype")
    pll = "original" if family == "bert" else None
    expected = [plain_score(model, tokenizer, cloze.tidied(), pll) for cloze in CLOZES]
    plant(monkeypatch)
    scorer = load_scorer(model, tokenizer=tokenizer, dtype=dtype)
    assert scorer.score(CLOZES, pll)["logprob"].tolist() == pytest.approx(expected, abs=within)
    assert shortcut not in scorer.engine.tuner.shortcuts
    assert scorer.engine.tuner.shortcuts


def test_a_recurrent_model_keeps_its_whole_last_block():
    _, tokenizer = tiny("gpt2")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "vocab_size": len(tokenizer)}
    model = transformers.RwkvForCausalLM(transformers.RwkvConfig(**sizes)).eval()
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.3)
    expected = [plain_score(model, tokenizer, cloze.tidied()) for cloze in CLOZES]
    scores = load_scorer(model, tokenizer=tokenizer).score(CLOZES)["logprob"]
    assert scores.tolist() == pytest.approx(expected, abs=3e-4)


def roberta_for_causal_use(is_decoder):
    model, tokenizer = tiny("roberta", is_decoder=is_decoder)
    return transformers.RobertaForCausalLM(model.config).eval(), tokenizer


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_roberta_as_a_decoder_in_half_precision(dtype):
    model, tokenizer = roberta_for_causal_use(True)
    expected = [plain_score(model, tokenizer, cloze.tidied()) for cloze in CLOZES]
    scores = load_scorer(model, tokenizer=tokenizer, dtype=dtype).score(CLOZES)["logprob"]
    assert scores.tolist() == pytest.approx(expected, abs=0.25)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16"])
@pytest.mark.parametrize(
    "build",
    [
        lambda: roberta_for_causal_use(False),
        lambda: tiny("gemma3_text", use_bidirectional_attention=True),
        lambda: tiny("cohere", is_causal=False, logit_scale=1.0),
    ],
)
def test_a_model_that_sees_the_future_is_not_scored_as_causal(build, dtype):
    model, tokenizer = build()
    with pytest.raises(InputError, match="later words"):
        load_scorer(model, tokenizer=tokenizer, dtype=dtype).score(CLOZES)
