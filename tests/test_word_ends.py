"""The leading-space correction, whole sentences, and tokens as they are read."""

from pathlib import Path

import pandas as pd
import pytest
from minicons import scorer as minicons

from probing import load_scorer, run
from stimuli import Cloze
from tests.tiny import tiny, tokenizer_of

CLOZES = [
    Cloze("A common vegetable is the", "pea"),
    Cloze("A common vegetable is the", "jabberwock or a pea."),
    Cloze("The farmer slept", ", and then"),
    Cloze("", "Robins can dax"),
]


@pytest.mark.parametrize("tokenizer", ["distilgpt2", "xlm-roberta-base"])  # BPE, SentencePiece
@pytest.mark.parametrize("family", ["gpt2", "bloom", "cohere"])  # with trees, without, and no head
def test_the_correction_is_minicons(family, tokenizer):
    model, tokenizer = tiny(family, tokenizer_of(tokenizer), hidden_size=16, head_dim=4)
    if tokenizer.mask_token:
        tokenizer.backend_tokenizer.post_processor = None  # or it would add an end token
    scorer = load_scorer(model, tokenizer=tokenizer)
    tokens = scorer.score_tokens(CLOZES, bow_correction=True)["logprob"]
    whole = scorer.score(CLOZES, bow_correction=True)["logprob"]
    tokenizer.pad_token, tokenizer.batch_encode_plus = tokenizer.eos_token, tokenizer.__call__
    peer = minicons.IncrementalLMScorer(model, "cpu", tokenizer=tokenizer)
    if not peer.is_bow_tokenizer:  # it looks for the mark in " ", which this tokenizer drops
        peer.is_bow_tokenizer, vocabulary = True, tokenizer.get_vocab()
        peer.bow_subwords = {number: token[0] == "▁" for token, number in vocabulary.items()}
        peer.bow_subword_idx = [number for number, on in peer.bow_subwords.items() if on]
    for position, cloze in enumerate(CLOZES):
        [scored] = peer.token_score([cloze.joined().text], bos_token=True, bow_correction=True)
        expected = [logprob for _, logprob in scored[-len(tokens[[position]]) :]]
        assert tokens[[position]].tolist() == pytest.approx(expected, abs=1e-3)
        assert whole[position] == pytest.approx(sum(expected), abs=1e-3)


def test_a_real_model_under_both_engines_and_the_chain_rule():
    fast, peer = (load_scorer("distilgpt2", engine=engine) for engine in ("fast", "minicons"))
    plain, corrected = (fast.score(CLOZES, bow_correction=on)["logprob"] for on in (False, True))
    assert corrected.tolist() == pytest.approx(
        peer.score(CLOZES, bow_correction=True)["logprob"].tolist(), abs=1e-3
    )
    assert corrected[0] < plain[0] - 0.3  # peacock and peanut
    steps = [Cloze("It is", "a"), Cloze("It is a", "pea"), Cloze("It is", "a pea")]
    first, second, both = fast.score(steps, bow_correction=True)["logprob"]
    assert first + second == pytest.approx(both, abs=1e-3)


def test_a_run_records_it_and_a_masked_model_needs_none(tiny_causal, tiny_masked):
    plain, corrected = (
        run(tiny_causal, "tsv", categories="bird", bow_correction=on) for on in (False, True)
    )
    assert "bow_correction:True" in corrected.summary["signature"]
    assert (plain.items["score"] - corrected.items["score"]).abs().max() > 0.01
    with pytest.warns(UserWarning, match="--bow-correction does nothing"):
        run(tiny_masked, "tsv", categories="bird", bow_correction=True)


def test_whole_sentences_need_no_context_and_tokens_can_be_read(probe):
    Path("in.csv").write_text(
        "target\nA wren sang at dawn.\nWe met at the café\n", encoding="utf-8"
    )
    probe("score", "--model", "distilgpt2", "in.csv", "--out", "out.csv")
    assert pd.read_csv("out.csv")["logprob"][0] == pytest.approx(-45.963, abs=1e-3)
    probe("score", "--model", "distilgpt2", "in.csv", "--per", "token", "--out", "out.csv")
    assert pd.read_csv("out.csv").iloc[-1][["token", "token_text"]].tolist() == ["ĠcafÃ©", "café"]


def test_a_context_under_another_heading_is_not_dropped(probe):
    Path("in.csv").write_text("Prefix,target\nA robin is a,bird\n")
    shown = probe("score", "--model", "distilgpt2", "in.csv", "--out", "out.csv", fails=True)
    assert "--columns context=Prefix" in shown.stderr
