"""A GPU against the CPU. The models are tiny, so only their tokenizers need downloading."""

import pytest
import torch

from probing import Classifier, load_scorer, train_classifier
from stimuli import Cloze
from tests.books import books
from tests.tiny import save_tiny

pytestmark = pytest.mark.skipif(not torch.accelerator.is_available(), reason="there is no GPU")
# Enough for several batches, so that the worker thread and the shared head are used.
CLOZES = [
    Cloze(f"Number {number} is {'very ' * (number % 40)}big.", "All birds can dax.")
    for number in range(2000)
]


@pytest.mark.parametrize("family", ["bert", "bloom", "gpt2", "llama", "roberta"])
@pytest.mark.parametrize(("dtype", "within"), [("float32", 1e-3), ("bfloat16", 0.3)])
def test_scores(family, dtype, within):
    model = save_tiny(family, "model", initializer_range=0.1)
    cpu = load_scorer(model, device="cpu", cache=False)
    gpu = load_scorer(model, dtype=dtype, cache=False)
    assert (gpu.score(CLOZES) - cpu.score(CLOZES))["logprob"].abs().max() < within
    assert gpu.engine.model.network.device.type != "cpu"
    if dtype == "float32":
        assert gpu.engine.tuner.shortcuts == cpu.engine.tuner.shortcuts


def test_a_classifier_trains_and_scores(tiny_masked):
    table = books(150)[["text", "label"]]
    options = {"model": tiny_masked, "learning_rate": 3e-3, "batch_size": 16}
    losses = train_classifier(table, "trained", **options)["losses"]
    on_cpu = train_classifier(table, "on-cpu", device="cpu", **options)["losses"]
    assert losses[0] == pytest.approx(on_cpu[0], abs=0.01)  # later ones differ by their dropout
    assert losses[0] != losses[1] < 2 * on_cpu[1]
    cpu, gpu = (Classifier("trained", device=name).score(table["text"]) for name in ("cpu", None))
    assert (gpu.filter(like="tau") - cpu.filter(like="tau")).abs().max(axis=None) < 1e-3
