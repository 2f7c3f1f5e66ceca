import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file
from scipy.special import log_softmax

from probing import Classifier, train_classifier
from probing.classifier.fine_tuning import Batch, FineTuning
from probing.classifier.fitter import open_encoder
from probing.classifier.linear import Linear
from probing.classifier.recipe import Recipe
from tests.books import books
from tests.tiny import save_tiny

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
WINDOW = 32
NO_DROPOUT = {"hidden_dropout_prob": 0.0}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "encoder"
    return save_tiny(
        "bert", folder, initializer_range=0.05, max_position_embeddings=WINDOW, **NO_DROPOUT
    )


def test_a_long_text_is_the_mean_over_the_tokens_of_equal_windows(encoder):
    summary = train_classifier(books(90), "saved", concept="Mystery", model=encoder, frozen=True)
    words = ["love"] * 35 + ["murder"] * 36
    [found] = Classifier("saved").score([" ".join(words)]).to_dict("records")
    network = transformers.AutoModel.from_pretrained(encoder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    windows = (" ".join(part) for part in (words[:23], words[23:47], words[47:]))
    states = [network(**tokenizer(text, return_tensors="pt"))[0][0] for text in windows]
    head = load_file("saved/head.safetensors")
    logits = head["weight"] @ torch.cat(states).mean(0).detach().numpy() + head["bias"]
    expected = log_softmax(logits)[0] - np.log(summary["priors"]["Mystery"])
    assert found["tau_Mystery"] == pytest.approx(expected, abs=1e-4)
    assert not found["was_cut"]


@pytest.mark.parametrize("frozen", [True, False])
def test_what_comes_after_the_first_window_is_learned(encoder, frozen):
    table = books(100)[["text", "label"]]
    table["text"] = "the " * WINDOW + table["text"]
    options = {"model": encoder, "frozen": frozen, "validation": 0.3}
    assert train_classifier(table, "whole", **options)["accuracy"] > 0.75
    cut = train_classifier(table, "cut", max_tokens=WINDOW, **options)
    assert cut["accuracy"] <= cut["chance_accuracy"]
    assert cut["n_cut"] == len(table)


def test_gradients_through_windows_are_those_of_the_whole_mean(encoder):
    opened = open_encoder(Recipe(model=encoder), "cpu")
    opened.token_budget = WINDOW
    tokens = opened.tokenize(["love kiss " * 50, "murder", "a map " * 20])
    weight = np.random.default_rng(0).normal(size=(2, opened.embed(tokens).shape[1]))
    shares = np.eye(2)[[0, 1, 1]]
    FineTuning(opened, Linear(weight, np.zeros(2)), Recipe())._find_gradients(Batch(tokens, shares))
    layer = opened.network.encoder.layer[0].intermediate.dense.weight
    means = [
        torch.cat([opened.network(torch.tensor(ids)[None])[0][0] for ids in windows]).mean(0)
        for windows in tokens
    ]
    logits = torch.stack(means) @ torch.tensor(weight).float().T
    loss = torch.nn.functional.cross_entropy(logits, torch.tensor([0, 1, 1]))
    torch.testing.assert_close(
        layer.grad, torch.autograd.grad(loss, layer)[0], atol=1e-5, rtol=1e-3
    )
