"""Typicality with no labels."""

import json
import math
from pathlib import Path

import pandas as pd
import pytest
import torch
import transformers
from scipy.stats import zscore

from probing import rate_texts
from probing.classifier.asking import QUESTION
from stimuli import InputError
from tests.books import books
from tests.mock_server import mock_server
from tests.tiny import tokenizer_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TEXTS = pd.DataFrame({"text": ["A detective finds a body.", "They {fall} in love."], "id": [7, 8]})


@pytest.fixture
def server():
    with mock_server() as mock:
        mock.candidates = {"Yes": 0.6, "No": 0.2, "Maybe": 0.01}
        yield mock


def test_the_odds_are_a_plain_forward_passs(tiny_chat):
    found = rate_texts(TEXTS, ["Mystery novel", "Romance"], tiny_chat)
    assert list(found) == ["text", "id", "asked_Mystery novel", "asked_Romance", "scale_mass"]
    network, tokenizer = (
        transformers.AutoModelForCausalLM.from_pretrained(tiny_chat),
        tokenizer_of(tiny_chat),
    )
    yes, no = tokenizer.convert_tokens_to_ids(["Yes", "No"])
    for concept in ("Mystery novel", "Romance"):
        for text, odds in found[["text", f"asked_{concept}"]].to_numpy():
            message = [{"role": "user", "content": f"{text}\n\n{QUESTION.format(concept=concept)}"}]
            ids = tokenizer.apply_chat_template(message, add_generation_prompt=True)["input_ids"]
            logits = network(torch.tensor([ids])).logits[0, -1]
            assert odds == pytest.approx((logits[yes] - logits[no]).item(), abs=1e-3)


def test_a_server_is_sent_the_whole_of_a_long_text_and_the_windows_are_averaged(server, probe):
    def answer(body):
        is_late = "w2999" in body["messages"][0]["content"]
        server.candidates = {"Ja": 0.1, "Nein": 0.8} if is_late else {"Ja": 0.4, "Nein": 0.2}
        return {"content": "Ja"}

    server.message, words = answer, [f"w{number}" for number in range(3000)]
    pd.DataFrame({"text": [" ".join(words)]}).to_csv("in.csv", index=False)
    asking = ["--question", "Ein {concept}?", "--answers", "Ja", "Nein", "--concept", "Krimi"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PROBE_CONCURRENCY", "1")
        served = ["--model", "toy", "--server", server.url, "--out", "out.csv"]
        probe("classifier", "rate", "in.csv", *asking, *served)
    sent = [prompt.removesuffix("\n\nEin Krimi?") for prompt in server.prompts("Krimi")]
    assert sorted(" ".join(sent).split()) == sorted(words)
    expected = (2 * math.log(0.4 / 0.2) + math.log(0.1 / 0.8)) / 3
    assert pd.read_csv("out.csv")["asked_Krimi"].tolist() == pytest.approx([expected])


@pytest.mark.parametrize(
    ("shown", "odds"),
    [({"Yes": 0.9, "Sure": 0.01}, math.log(90)), ({"A": 0.5, "B": 0.1}, math.nan)],
)
def test_an_answer_that_a_server_never_shows_is_counted(server, shown, odds):
    server.candidates = shown
    with pytest.warns(UserWarning, match="For 2 texts the server never showed"):
        found = rate_texts(TEXTS, "Mystery", "toy", server=server.url)
    assert found["asked_Mystery"].tolist() == pytest.approx([odds] * 2, nan_ok=True)


def test_a_model_that_does_not_chat_and_a_question_without_the_concept(tiny_causal):
    with pytest.raises(InputError, match="no chat template"):
        rate_texts(TEXTS, "Mystery", tiny_causal)
    with pytest.raises(InputError, match=r"needs \{concept\}"):
        rate_texts(TEXTS, "Mystery", tiny_causal, question="Is it?")


def test_compare_sets_the_answers_beside_tau_and_adds_them(tiny_chat, tiny_masked, probe):
    books(80)[["text", "label"]].to_csv("train.csv", index=False)
    books(20, 1)[["text", "label", "rating"]].to_csv("rated.csv", index=False)
    words = ["classifier", "compare", "train.csv", "rated.csv", "--concept", "Mystery", "--json"]
    words += ["--most-typical", "high", "--model", tiny_masked, "--frozen"]
    asking = ["--ask-about", "Mystery novel"]
    assert "add --ask" in probe(*words, *asking, fails=True).stderr
    summary = json.loads(probe(*words, *asking, "--ask", tiny_chat).stdout)
    scores = pd.read_csv(Path(summary["folder"], "scores.csv"))
    alone = rate_texts("rated.csv", "Mystery novel", tiny_chat)
    assert scores["chat model: asked"].tolist() == pytest.approx(
        alone["asked_Mystery novel"].tolist()
    )
    total = zscore(scores[summary["chosen"]]) + zscore(scores["chat model: asked"])
    assert summary["measures"][-1]["r"] == pytest.approx(scores["rating"].corr(pd.Series(total)))
    assert alone.attrs["signature"] in summary["signature"]
