"""Adapters, GGUF files, encoder-decoders, and models that are large for the machine."""

import json
from pathlib import Path

import peft
import pytest
import torch
import transformers

from probing import load_scorer, run, train_classifier
from probing.models.abilities import Clozes
from probing.models.transformer import encoder, loading, memory
from probing.models.transformer.fast.head import Head
from probing.models.transformer.linears import PackedLinear, can_pack, count_parameters
from stimuli import Cloze, InputError, load_norms, make_stimuli
from tests.books import books
from tests.servers import BASE, write_gguf
from tests.tiny import adapted, plain_score, save_tiny, tiny

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CLOZES = [
    Cloze("A robin is a", "bird", "."),
    Cloze("A cello is a", "musical instrument", "to play."),
]


@pytest.mark.parametrize("options", [{}, {"use_dora": True, "task_type": "CAUSAL_LM"}])
def test_an_adapter_scores_as_it_does_unmerged_and_merged(options):
    model, tokenizer = adapted(save_tiny("llama", "base"), **options).eval(), tiny("llama")[1]
    model.save_pretrained("adapter")
    expected = [plain_score(model, tokenizer, cloze) for cloze in CLOZES]
    for given in ("adapter", model):
        assert load_scorer(given).score(CLOZES)["logprob"].tolist() == pytest.approx(
            expected, abs=1e-3
        )
    assert [
        plain_score(model, tokenizer, cloze) for cloze in CLOZES
    ] == expected  # it is left alone
    assert load_scorer(model.merge_and_unload()).score(CLOZES)["logprob"].tolist() == pytest.approx(
        expected, abs=1e-3
    )
    assert load_scorer("base").score(CLOZES)["logprob"].tolist() != pytest.approx(
        expected, abs=0.05
    )


def test_both_base_and_adapter_are_in_the_identity():
    revisions = set()
    for base_seed, seed in ((0, 0), (0, 1), (1, 1)):
        adapted(save_tiny("llama", "base", seed=base_seed), seed).save_pretrained("adapter")
        revisions.add(load_scorer("adapter").model.settings(Clozes).revision)
    assert len(revisions) == 3


def test_an_adapter_that_cannot_be_applied_truly_is_refused():
    base = save_tiny("llama", "base", tie_word_embeddings=True)
    adapted(base, target_modules=["embed_tokens"]).save_pretrained("tied")
    prompt = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    peft.get_peft_model(
        transformers.AutoModelForCausalLM.from_pretrained(base), prompt
    ).save_pretrained("prompt")
    for name, change in (
        ("short", {"target_modules": ["k_proj"]}),
        ("lost", {"base_model_name_or_path": "./gone"}),
    ):
        adapted(base).save_pretrained(name)
        config = Path(name, "adapter_config.json")
        config.write_text(json.dumps(json.loads(config.read_text()) | change))
    causes = {
        "tied": "changes its outputs",
        "prompt": "kind that merges",
        "short": "missing adapter keys",
        "lost": "base is not found",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            load_scorer(name).score(CLOZES)


@pytest.mark.parametrize("name", ["google/flan-t5-small", "google-t5/t5-small"])
def test_t5_scores_many_texts_on_packed_layers_as_it_scores_a_few(name):
    stimuli = make_stimuli("tsv")[::9][["context", "target", "suffix"]]
    clozes, scorer = list(map(Cloze._make, stimuli.to_numpy())), load_scorer(name, cache=False)
    plain, size = scorer.score(clozes[::5])["logprob"], scorer.facts.parameters
    tuned = scorer.score(clozes)["logprob"][::5]
    assert tuned.tolist() == pytest.approx(plain.tolist(), abs=2e-4)
    network = scorer.engine.model.network
    layer = network.encoder.block[0].layer[1].DenseReluDense
    assert isinstance(layer.wo, PackedLinear) == can_pack(network.shared.weight)
    assert count_parameters(network) == size


@torch.no_grad()
def test_t5_fills_the_blank_and_answers_as_in_a_plain_pass():
    name = "google/flan-t5-small"
    model, tokenizer = (
        transformers.AutoModelForSeq2SeqLM.from_pretrained(name),
        transformers.AutoTokenizer.from_pretrained(name),
    )

    def logprobs(text, answer):
        labels = tokenizer(answer, return_tensors="pt")["input_ids"][:, :-1]
        logits = model(**tokenizer(text, return_tensors="pt"), labels=labels).logits
        return logits[0].log_softmax(-1)[range(labels.shape[1]), labels[0]]

    scorer, clozes = load_scorer(name), [*CLOZES, CLOZES[0]._replace(suffix="that sings.")]
    written = [
        f"{context} <extra_id_0> {suffix}".replace(" .", ".") for context, _, suffix in clozes
    ]
    expected = [
        logprobs(text, f"<extra_id_0> {cloze.target}")[1:].sum().item()
        for text, cloze in zip(written, clozes, strict=True)
    ]
    assert scorer.score(clozes)["logprob"].tolist()[1:] == pytest.approx(expected[1:], abs=1e-3)
    assert scorer.score(clozes)["logprob"][0] != pytest.approx(expected[2], abs=0.01)
    [row] = run(scorer, "rate", norms=load_norms()[:1]).scores.itertuples()
    chances = torch.stack([logprobs(row.prompt, answer).sum().exp() for answer in "1234567"])
    assert row.score == pytest.approx(
        (chances @ torch.arange(1.0, 8) / chances.sum()).item(), abs=1e-3
    )


def test_an_encoder_decoder_with_no_blank_is_refused():
    tokenizer = tiny("roberta")[1]
    sizes = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "vocab_size": len(tokenizer)}
    bart = transformers.BartForConditionalGeneration(transformers.BartConfig(**sizes))
    with pytest.raises(InputError, match="no blank to fill"):
        load_scorer(bart, tokenizer=tokenizer)


@pytest.mark.parametrize(
    ("gigabytes", "remedy"),
    [(20, "bfloat16 they take 14.0 GB, which fits"), (8, "about 3.8 billion parameters")],
)
def test_a_model_that_cannot_fit_is_told_so_before_its_weights_are_looked_for(
    gigabytes, remedy, monkeypatch
):
    for part in (transformers.LlamaConfig(), tiny("llama")[1]):
        part.save_pretrained("large")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", str(gigabytes * 1024))
    monkeypatch.setattr(
        memory.psutil, "virtual_memory", lambda: type("memory", (), {"total": 10**12})
    )
    with pytest.raises(InputError, match=f"take 27.0 GB.*{remedy}"):
        load_scorer("large").score(CLOZES)


def test_a_large_checkpoint_is_not_left_mapped(tiny_causal, monkeypatch):
    if not (maps := Path("/proc/self/maps")).exists():
        pytest.skip("it reads /proc")
    monkeypatch.setattr(loading, "LARGE_BYTES", 0)
    scorer = load_scorer(save_tiny("gpt2", "unmapped"), cache=False)
    assert scorer.facts.parameters
    assert str(Path("unmapped").resolve()) not in maps.read_text()
    assert scorer.score(CLOZES).equals(load_scorer(tiny_causal).score(CLOZES))


def test_the_head_goes_on_in_parts_after_running_out_of_memory(tiny_causal, monkeypatch):
    clozes = [Cloze(f"Number {number} is a", "bird or a fish") for number in range(20)]
    expected, logprobs = load_scorer(tiny_causal, cache=False).score(clozes), Head.logprobs

    def small_device(head, hidden, *rest):
        if len(hidden) > 20:
            raise torch.OutOfMemoryError
        return logprobs(head, hidden, *rest)

    monkeypatch.setattr(Head, "logprobs", small_device)
    scorer = load_scorer(tiny_causal, cache=False)
    assert (scorer.score(clozes) - expected).abs().max(axis=None) < 1e-4
    assert "head" in scorer.engine.tuner.shortcuts


def test_a_classifier_goes_on_in_parts_after_running_out_of_memory(monkeypatch):
    table = books(80)[["text", "label"]]
    options = {"model": save_tiny("bert", "steady", hidden_dropout_prob=0.0), "learning_rate": 1e-3}
    expected, vectors = (
        train_classifier(table, "whole", **options),
        encoder.TransformerEncoder.token_vectors,
    )

    def small_device(self, ids, mask):
        if ids.numel() > 70:
            raise torch.OutOfMemoryError
        return vectors(self, ids, mask)

    monkeypatch.setattr(encoder.TransformerEncoder, "token_vectors", small_device)
    assert train_classifier(table, "parts", **options)["losses"] == pytest.approx(
        expected["losses"], abs=2e-3
    )


@pytest.mark.parametrize("is_stretched", [False, True])
def test_a_gguf_file_scores_as_the_model_that_it_was_made_from(is_stretched):
    tokenizer = transformers.AutoTokenizer.from_pretrained(BASE)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "head_dim": 8}
    config = transformers.AutoConfig.from_pretrained(
        BASE, **sizes, num_key_value_heads=2, num_hidden_layers=2, initializer_range=0.5
    )
    torch.manual_seed(0)
    model = transformers.LlamaForCausalLM(config).eval()
    model.save_pretrained("model")
    tokenizer.save_pretrained("model")
    factors = torch.tensor([8.0, 4.0, 1.0, 1.0])  # as Llama 3.1's files have
    write_gguf("model", "model.gguf", factors.numpy() if is_stretched else None)
    if is_stretched:
        model.model.rotary_emb.inv_freq /= factors
    expected = [plain_score(model, tokenizer, cloze) for cloze in CLOZES]
    scores = load_scorer("model.gguf").score(CLOZES)["logprob"]
    assert scores.tolist() == pytest.approx(expected, abs=1e-3)
