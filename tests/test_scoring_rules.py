import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers

from probing import load_scorer, run
from stimuli import Cloze, InputError
from tests.tiny import plain_score, save_tiny, tiny, tokenizer_of

FINE = Cloze("A robin is a", "bird", ".")


def scorer_with(family, tokenizer=None, **changes):
    model, tokenizer = tiny(family, tokenizer and tokenizer_of(tokenizer), **changes)
    return load_scorer(model, tokenizer=tokenizer)


@pytest.mark.parametrize(
    ("family", "tokenizer", "special"),
    [
        ("gpt2", None, "<|endoftext|>"),
        ("bert", None, "[MASK]"),
        ("roberta", None, "<mask>"),
        ("albert", "albert-base-v1", "<pad>"),
    ],
)
def test_text_that_spells_a_special_token_stays_text(family, tokenizer, special):
    tokens = scorer_with(family, tokenizer).score_tokens([Cloze("Type", special)])["token"]
    assert len(tokens) > 2
    assert special.strip("<|>[]").lower() in "".join(tokens).lower()
    assert special not in set(tokens)


@pytest.mark.parametrize("family", ["gpt2", "roberta"])
def test_a_separator_that_is_its_own_token_belongs_to_the_target(family):
    expected = tokenizer_of("distilgpt2").tokenize(" ア")
    assert expected[0] == "Ġ"
    tokens = scorer_with(family).score_tokens([Cloze("It is", "ア", "ア")])["token"]
    assert tokens.tolist() == expected


def test_one_start_token_where_the_tokenizer_adds_its_own():
    model, tokenizer = tiny("gpt2", tokenizer_of("distilroberta-base"))
    score = load_scorer(model, tokenizer=tokenizer).score([FINE])["logprob"][0]
    assert score == pytest.approx(plain_score(model, tokenizer, FINE), abs=1e-4)


def test_a_tokenizer_without_offsets():
    tokenizer = transformers.ByT5Tokenizer(bos_token="<extra_id_0>")
    model, _ = tiny("gpt2", tokenizer)
    cloze = Cloze("Eine Möwe ist", "ein Vögel")
    scored = load_scorer(model, tokenizer=tokenizer).score([cloze])
    assert scored["n_tokens"][0] == len(" ein Vögel".encode())
    assert scored["logprob"][0] == pytest.approx(plain_score(model, tokenizer, cloze), abs=1e-4)


def test_unknown_tokens_are_counted(tiny_masked):
    scored = load_scorer(tiny_masked).score([FINE, Cloze("A 🐦 is a", "bird"), Cloze("A", "🐦 🐦")])
    assert scored["n_unknown"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("fixture", ["tiny_causal", "tiny_masked"])
def test_tokens_and_words_add_up_to_the_target(fixture, request):
    scorer = load_scorer(request.getfixturevalue(fixture))
    clozes = [Cloze("All", "jabberwocks can dax.", ""), FINE, FINE]
    whole = scorer.score(clozes)
    for per in ("token", "word"):
        sums = scorer.score_tokens(clozes, per=per).groupby(level=0)[["logprob", "n_tokens"]].sum()
        assert sums["logprob"].tolist() == pytest.approx(whole["logprob"].tolist(), abs=1e-4)
        assert sums["n_tokens"].tolist() == whole["n_tokens"].tolist()
    words = scorer.score_tokens(clozes, per="word")["word"].tolist()
    assert words == ["jabberwocks", "can", "dax.", "bird", "bird"]


def test_no_clozes_give_an_empty_table(tiny_causal):
    assert load_scorer(tiny_causal).score([]).shape == (0, 3)


@pytest.mark.parametrize(
    ("family", "tokenizer", "cloze", "separator", "cause"),
    [
        ("gpt2", None, Cloze("A", " "), " ", "the target is empty"),
        ("gpt2", None, Cloze("A", float("nan")), " ", "three strings"),
        ("bert", None, Cloze("A", "\u200b"), " ", "no token of the target"),
        ("gpt2", None, Cloze("very " * 300, "long"), " ", "302 tokens, and the model takes 256"),
        ("roberta", None, Cloze("a " * 252, "bird"), " ", "255 tokens, and the model takes 254"),
        ("gpt2", None, Cloze("A bi", "rd"), "", "' bird' lies across the target's edge"),
        ("roberta", None, Cloze("A", "(bird)", "."), " ", r"'\)\.' lies across"),
        ("openai-gpt", "openai-gpt", Cloze("", "Birds"), " ", "no start token"),
    ],
)
def test_a_bad_cloze_is_refused_by_row(family, tokenizer, cloze, separator, cause):
    scorer, fine = scorer_with(family, tokenizer), Cloze("Birds", "!")
    with pytest.raises(InputError, match=f"row 3: .*{cause}"):
        scorer.score([fine, fine, cloze], separator=separator)
    assert "tuner" not in vars(scorer.engine)  # nothing was scored


def test_a_text_that_just_fills_the_window_is_scored():
    assert scorer_with("roberta").score([Cloze("a " * 251, "bird")])["logprob"][0] < 0


@pytest.mark.parametrize(
    ("family", "auto_class"),
    [
        ("electra", "AutoModelForPreTraining"),
        ("bert", "AutoModel"),
        ("bert", "AutoModelForSequenceClassification"),
        ("gpt2", "AutoModelForSequenceClassification"),
    ],
)
def test_a_checkpoint_with_no_trained_head_is_refused(family, auto_class):
    model, tokenizer = tiny(family)
    headless = getattr(transformers, auto_class).from_config(model.config)
    headless.save_pretrained("headless")
    tokenizer.save_pretrained("headless")
    with pytest.raises(InputError, match="no trained language-model head"):
        load_scorer("headless").score([FINE])
    with pytest.raises(InputError, match="no trained language-model head"):
        load_scorer(headless, tokenizer=tokenizer)


def test_nan_is_never_a_score():
    model, tokenizer = tiny("gpt2")
    model.transformer.wpe.weight.data[20] = torch.nan
    with pytest.raises(InputError, match="row 1: the model gave nan"):
        load_scorer(model, tokenizer=tokenizer).score([Cloze("very " * 30, "long")])


def test_a_folder_without_its_tokenizer_is_refused():
    tiny("bert")[0].save_pretrained("bare")
    with pytest.raises(InputError, match="tokenizer"):
        load_scorer("bare").score([FINE])


def test_remote_code_runs_only_when_trusted(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "code")
    )
    folder = tmp_path / "custom"
    save_tiny("gpt2", folder)
    config = folder / "config.json"
    auto_map = '"auto_map": {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}'
    config.write_text(
        config.read_text().replace('"model_type": "gpt2"', f'"model_type": "own", {auto_map}')
    )
    (folder / "own.py").write_text(
        "import transformers\nopen('ran', 'w').close()\n"
        "class Config(transformers.GPT2Config):\n    model_type = 'own'\n"
        "class Model(transformers.GPT2LMHeadModel):\n    config_class = Config\n"
    )
    with pytest.raises(InputError, match="--trust-remote-code"):
        load_scorer(folder).score([FINE])
    assert not (tmp_path / "ran").exists()
    score = load_scorer(folder, trust_remote_code=True).score([FINE])["logprob"][0]
    assert score == pytest.approx(plain_score(*tiny("gpt2"), FINE), abs=1e-4)


@pytest.mark.parametrize("task", ["tsv", "bridge"])
def test_a_folder_with_both_weights_and_an_adapter_is_refused(task):
    Path(save_tiny("bert", "both"), "adapter_config.json").write_text("{}")
    with pytest.raises(InputError, match="both a model and an adapter"):
        run("both", task)


@pytest.mark.parametrize(
    ("bos", "template", "expected"),
    [
        ("<|im_start|>", None, "<|endoftext|>"),
        ("<turn>", "{{ bos_token }}{{ messages[0].content }}{{ bos_token }}reply", "<|endoftext|>"),
        ("<begin>", "{{ bos_token }}[INST]{{ messages[0].content }}[/INST]", "<begin>"),
        ("</s>", "{{ messages[0].content }}</s>reply", "</s>"),
    ],
)
@pytest.mark.parametrize("adds_it", [False, True])
def test_the_start_token_is_never_a_turn_marker(bos, template, expected, adds_it):
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        "distilgpt2", bos_token=bos, chat_template=template, add_bos_token=adds_it
    )
    model, _ = tiny("gpt2", tokenizer)
    scorer = load_scorer(model, tokenizer=tokenizer)
    assert scorer.facts.start_token == expected
    tokenizer.bos_token = expected
    assert scorer.score([FINE])["logprob"][0] == pytest.approx(
        plain_score(model, tokenizer, FINE), abs=1e-4
    )


def test_a_chat_models_start_token_is_recorded_and_can_be_set():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    usual, named = (run(name, "tsv", start_token=token).summary for token in (None, "<|im_start|>"))
    assert (usual["start_token"], usual["rho"]) == ("<|endoftext|>", pytest.approx(0.410, abs=1e-3))
    assert (named["start_token"], named["rho"]) == ("<|im_start|>", pytest.approx(0.343, abs=1e-3))
    assert usual["signature"] != named["signature"]


def test_no_start_token_or_an_unknown_one(tiny_causal):
    with pytest.raises(InputError, match="no start token, so the context cannot be empty"):
        load_scorer(tiny_causal, start_token="").score([Cloze("", "Birds")])
    with pytest.raises(InputError, match="not one of the model's tokens"):
        load_scorer(tiny_causal, start_token="<go>").score([FINE])


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_long_masked_target_takes_little_memory():
    save_tiny("bert", "long", max_position_embeddings=512)
    script = (
        "import probing, stimuli\n"
        "cloze = stimuli.Cloze('', 'a bird ' * 200)\n"
        "print(probing.load_scorer('long').score([cloze]).n_tokens[0])\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    n_tokens, kilobytes = map(int, subprocess.check_output([sys.executable, "-c", script]).split())
    assert n_tokens == 400
    assert kilobytes < 1_500_000  # all logits at once would take 20 GB
