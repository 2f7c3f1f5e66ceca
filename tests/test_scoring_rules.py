import subprocess
import sys

import pytest
import torch
import transformers

from probing import load_scorer
from probing.scoring import devices, loading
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
    assert "tuned" not in vars(scorer.engine)  # nothing was scored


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


def test_a_model_that_sees_the_future_is_not_scored_as_causal():
    model, tokenizer = tiny("bert")
    peeking = transformers.RobertaForCausalLM(
        transformers.RobertaConfig(**model.config.to_diff_dict())
    )
    with pytest.raises(InputError, match="later words"):
        load_scorer(peeking, tokenizer=tokenizer).score([FINE])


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


@pytest.mark.parametrize(
    ("gpus", "mps", "chosen"), [(2, True, "cuda"), (0, True, "mps"), (0, False, "cpu")]
)
def test_the_best_device_is_chosen(gpus, mps, chosen, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert str(devices.pick_device(None)) == chosen
    for absent in ("cuda:2", "tpu", "cuda:x"):
        with pytest.raises(InputError, match="there is no device"):
            devices.pick_device(absent)


@pytest.mark.parametrize(
    ("free", "dtype", "placement"),
    # The embeddings take 6 MB, and stay in float32.
    [(10**6, "float32", "auto"), (10**9, "float32", "cuda"), (6 * 10**6, "bfloat16", "auto")],
)
def test_only_a_model_too_large_for_one_gpu_is_spread(
    free, dtype, placement, tiny_causal, monkeypatch
):
    asked, load = [], transformers.AutoModelForCausalLM.from_pretrained

    def load_on_cpu(name, device_map, **options):
        asked.append(str(device_map))
        return load(name, **options)

    monkeypatch.setattr(loading, "pick_device", torch.device)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free, free))
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", load_on_cpu)
    load_scorer(tiny_causal, device="cuda", dtype=dtype).score([FINE])
    assert asked == [placement]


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
