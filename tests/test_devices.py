"""What differs on a GPU, with mocks and forced branches in its place."""

import contextlib
import json
import logging
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from torch._subclasses.fake_tensor import FakeTensorMode

from probing import Classifier, load_scorer
from probing.classifier import fine_tuning
from probing.classifier.fitter import open_encoder
from probing.classifier.linear import Linear
from probing.classifier.recipe import Recipe
from probing.models.abilities import Rule
from probing.models.transformer import device_check, devices, loading
from probing.models.transformer.fast.attention import attend_in_blocks
from probing.models.transformer.fast.forward import Forward
from probing.models.transformer.fast.rows import batches
from stimuli import Cloze, InputError
from tests.tiny import plain_score, save_tiny, tiny

CLOZES = [Cloze("A robin is a", "bird"), Cloze("A robin is", "a jabberwock")]


@pytest.mark.parametrize(
    ("gpus", "mps", "version", "chosen"),
    [
        (2, True, "2.14.0", "cuda"),
        (0, True, "2.14.0", "mps"),
        (0, True, "2.9.1", "cpu"),
        (0, False, "2.14.0", "cpu"),
    ],
)
def test_the_best_sound_device_is_chosen(gpus, mps, version, chosen, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)  # also where the driver is too old
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(gpus))
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(torch, "__version__", torch.torch_version.TorchVersion(version))
    assert str(devices.pick_device(None)) == chosen
    for absent in ("cuda:2", "tpu", "cuda:x"):
        with pytest.raises(InputError, match="there is no device"):
            devices.pick_device(absent)
    if mps and chosen == "cpu":
        with pytest.raises(InputError, match="attention wrongly on MPS"):
            devices.pick_device("mps")


@pytest.fixture
def gpu(monkeypatch):
    """Loading believes in a GPU with the free memory given. Returns the placements asked for."""
    asked, load = [], transformers.AutoModelForCausalLM.from_pretrained

    def load_on_cpu(name, device_map, **options):
        asked.append(str(device_map))
        return load(name, **options)

    def with_free(free):
        monkeypatch.setattr(torch.cuda, "mem_get_info", lambda *_: (free, 10**10))
        return asked

    monkeypatch.setattr(loading, "pick_device", torch.device)
    monkeypatch.setattr(transformers.AutoModelForCausalLM, "from_pretrained", load_on_cpu)
    monkeypatch.setattr(transformers.PreTrainedModel, "to", lambda model, _device: model)
    return with_free


@pytest.mark.parametrize(("free", "placement"), [(10**6, "auto"), (10**9, "cuda")])
def test_only_a_model_too_large_for_one_gpu_is_spread(free, placement, gpu, tiny_causal):
    asked = gpu(free)
    load_scorer(tiny_causal, device="cuda").score(CLOZES)
    assert asked == [placement]


@pytest.mark.parametrize("family", ["gpt_neox", "bloom"])
def test_free_memory_changes_no_score(family, gpu):
    model, scores = save_tiny(family, "model"), []
    for free in (10**9, 10**5):
        gpu(free)
        scorer = load_scorer(model, device="cuda", dtype="bfloat16", cache=False)
        scores.append(scorer.score(CLOZES)["logprob"].tolist())
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_a_models_own_code_is_not_outlined_from_another_revision(gpu, monkeypatch):
    config = Path(save_tiny("gpt2", "model"), "config.json")
    own = {"auto_map": {"AutoModelForCausalLM": "own.Model"}}
    config.write_text(json.dumps(json.loads(config.read_text()) | own))
    Path("model/own.py").write_text(
        "import transformers\nclass Model(transformers.GPT2LMHeadModel): pass\n"
    )
    monkeypatch.setattr(
        "transformers.dynamic_module_utils.HF_MODULES_CACHE", str(Path("code").resolve())
    )
    monkeypatch.setattr(
        transformers.AutoModelForCausalLM, "from_config", None
    )  # it has no revision
    gpu(10**9)
    scorer = load_scorer("model", device="cuda", trust_remote_code=True)
    assert scorer.score(CLOZES)["logprob"].lt(0).all()


def test_a_loaded_model_with_flash_attention_is_scored_without_it():
    model, tokenizer = tiny("llama")
    expected = [plain_score(model, tokenizer, cloze) for cloze in CLOZES]
    model.config._attn_implementation = "flash_attention_2"
    found = load_scorer(model, tokenizer=tokenizer).score(CLOZES)["logprob"]
    assert found.tolist() == pytest.approx(expected, abs=3e-4)
    assert model.config._attn_implementation == "flash_attention_2"


def test_grouped_heads_reach_a_gpus_attention_with_a_key_each(monkeypatch):
    model, _ = tiny("llama")
    ids, attend, asked = torch.arange(6)[None], torch.nn.functional.scaled_dot_product_attention, []
    expected = model(ids).logits

    def watched(query, key, *rest, **options):
        asked.append((query.shape[1], key.shape[1], options.get("enable_gqa", False)))
        return attend(query, key, *rest, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", watched)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)
    with contextlib.ExitStack() as undo:
        attend_in_blocks(model, undo)
        torch.testing.assert_close(model(ids).logits, expected)
    assert set(asked) == {(4, 4, False)}


def test_no_weight_is_left_transposed():
    model, tokenizer = tiny("gpt2")
    network = load_scorer(model, tokenizer=tokenizer, dtype="bfloat16").engine.model.network
    assert all(weight.is_contiguous() for weight in network.parameters())


class ScaledLinear(torch.nn.Module):
    """As transformers' FP8 layer: only a weight of one byte is used with its scale."""

    def __init__(self, layer):
        super().__init__()
        self.scale = torch.nn.Parameter(layer.weight.abs().max() / 400)
        self.weight = torch.nn.Parameter((layer.weight / self.scale).to(torch.float8_e4m3fn))

    def forward(self, inputs):
        return inputs @ (self.weight.float() * (self.scale if self.weight.itemsize == 1 else 1)).T


def test_a_loaded_fp8_model_keeps_its_scales():
    model, tokenizer = tiny("llama")
    for block in model.model.layers:
        block.mlp.down_proj = ScaledLinear(block.mlp.down_proj)
    expected = [plain_score(model, tokenizer, cloze) for cloze in CLOZES]
    scores = load_scorer(model, tokenizer=tokenizer).score(CLOZES)["logprob"]
    assert scores.tolist() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "switch_on",
    [
        lambda: torch.set_float32_matmul_precision("medium"),
        lambda: setattr(torch.backends.cuda.matmul, "fp32_precision", "tf32"),
    ],
)
def test_the_callers_tf32_and_autocast_reach_no_score_and_are_left_on(switch_on):
    model, tokenizer = tiny("gpt2")
    expected, seen = [plain_score(model, tokenizer, cloze) for cloze in CLOZES], set()
    switch = torch.backends.cuda.matmul
    model.register_forward_pre_hook(lambda *_: seen.add(switch.fp32_precision))
    try:
        switch_on()
        with torch.autocast("cpu", torch.bfloat16):
            scores = load_scorer(model, tokenizer=tokenizer).score(CLOZES)["logprob"]
        assert (seen, switch.fp32_precision) == ({"ieee"}, "tf32")
    finally:
        torch.set_float32_matmul_precision("highest")
    assert scores.tolist() == pytest.approx(expected, abs=1e-4)


def test_products_that_are_rounded_all_the_same_are_refused(tiny_causal, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "__matmul__", lambda one, other: one.half().float().mm(other))
    with pytest.raises(InputError, match="NVIDIA_TF32_OVERRIDE"):
        load_scorer(tiny_causal).score(CLOZES)


def test_onednn_told_to_round_by_the_environment_reaches_no_score(tiny_causal):
    script = (
        "import sys, probing, stimuli\n"
        "cloze = stimuli.Cloze('A robin is a very ' * 30, 'jabberwock')\n"
        "print(probing.load_scorer(sys.argv[1], cache=False).score([cloze]).logprob[0])"
    )
    rounding = os.environ | {"ONEDNN_DEFAULT_FPMATH_MODE": "BF16"}
    found = subprocess.check_output([sys.executable, "-c", script, tiny_causal], env=rounding)
    expected = load_scorer(tiny_causal).score([Cloze("A robin is a very " * 30, "jabberwock")])
    assert float(found) == pytest.approx(expected["logprob"][0], abs=1e-3)


@pytest.fixture
def faulty_attention(monkeypatch):
    """Wrong for texts of the lengths given, except where it is told that it is on the CPU."""
    attend = torch.nn.functional.scaled_dot_product_attention

    def plant(lengths):
        def faulty(query, *rest, **options):
            wrong = query.shape[2] in lengths and not torch._C._len_torch_function_stack()
            return attend(query.flip(2) if wrong else query, *rest, **options)

        monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", faulty)

    monkeypatch.setattr(device_check, "needs_check", lambda _network: True)
    return plant


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("fixture", ["tiny_causal", "tiny_masked"])
def test_a_device_is_checked_against_the_cpu(fixture, dtype, faulty_attention, request, caplog):
    model = request.getfixturevalue(fixture)
    with caplog.at_level(logging.INFO, "probing"):
        load_scorer(model, device="cpu", dtype=dtype, cache=False).score(CLOZES)
    assert "differs from the CPU by" in caplog.text
    for lengths in (range(9), range(9, 999)):
        faulty_attention(lengths)
        with pytest.raises(InputError, match="differ from the CPU's"):
            load_scorer(model, device="cpu", dtype=dtype, cache=False).score(CLOZES)
        with pytest.warns(UserWarning, match="so it runs on the CPU"):
            assert load_scorer(model, dtype=dtype, cache=False).facts.parameters


def test_a_classifiers_device_is_checked_too(faulty_attention):
    faulty_attention(range(9))
    folder = Path(__file__).with_name("stored") / "classifier-format-1"
    with pytest.raises(InputError, match="differ from the CPU's"):
        Classifier(folder, device="cpu")


@pytest.fixture
def on_meta(monkeypatch):
    """Tensors with a device and no values. Mixing one with a CPU tensor is an error."""
    embed = torch.nn.functional.embedding

    def strictly(ids, weight, *rest):
        return embed(ids + weight.new_zeros(1).long(), weight, *rest)  # as on a GPU

    monkeypatch.setattr(torch.nn.functional, "embedding", strictly)
    monkeypatch.setattr(torch.Tensor, "cpu", lambda tensor: tensor)
    return FakeTensorMode(allow_non_fake_inputs=True)


@pytest.mark.parametrize("tuned", [False, True])
@pytest.mark.parametrize("family", ["bert", "gpt2", "llama"])
def test_scoring_keeps_its_tensors_on_the_device(family, tuned, on_meta, monkeypatch):
    model, tokenizer = tiny(family)
    engine = load_scorer(model, tokenizer=tokenizer).engine
    encoded = engine.tokenizer.encode(CLOZES, Rule())
    if tuned:
        engine.tuner.speed_up()
    rows = list(engine.tuner.rows(encoded, [0, 1], "original"))
    monkeypatch.setattr(torch.Tensor, "numpy", lambda tensor: tensor)
    with on_meta, contextlib.ExitStack() as undo:
        forward = Forward(model.to("meta"))
        if tuned:
            forward.project_scored_only(undo)
            forward.trim_last_block(undo)
            if family != "bert":
                forward.split_attention(undo)
        pending = [forward.start(batch) for batch in batches(rows, lambda: 999)]
        slots, logprobs = forward.finish(pending)
        assert (logprobs.device.type, logprobs.shape) == ("meta", slots.shape)
        monkeypatch.setattr(Forward, "_tensor", lambda _self, values: torch.as_tensor(values))
        with pytest.raises(RuntimeError, match="device"):
            forward.start(rows[:1])


def test_a_training_step_keeps_its_tensors_on_the_device(tiny_masked, on_meta, monkeypatch):
    recipe, start = Recipe(model=tiny_masked), Linear(np.ones((2, 32)), np.ones(2))
    encoder = open_encoder(recipe, "cpu")
    batch = fine_tuning.Batch(encoder.tokenize(["a robin", "a very big bird"]), np.eye(2))
    monkeypatch.setattr(torch.Tensor, "isfinite", lambda _tensor: True)
    with on_meta:
        tuning = fine_tuning.FineTuning(encoder.to("meta"), start, recipe)
        tuning._train(batch, 10)
        moments = [state["exp_avg"] for state in tuning._optimizer.state.values()]
        assert {moment.device.type for moment in moments} == {"meta"}
        monkeypatch.setattr(tuning, "_device", torch.device("cpu"))
        with pytest.raises(RuntimeError, match="device"):
            tuning._train(batch, 10)
