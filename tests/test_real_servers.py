"""SmolLM2 on llama.cpp's and llama-cpp-python's servers, against the same weights here."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from probing import load_scorer, run
from probing.models.abilities import Unfit
from stimuli import Cloze
from tests.servers import BASE, CHAT, START, echo_server, llama_server

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]
ITEMS = ["robin", "eagle", "owl", "goose", "chicken", "ostrich", "penguin", "bat"]
NORMS = pd.DataFrame({"item": ITEMS, "category": "bird", "rating": range(len(ITEMS))})


@pytest.fixture(scope="module")
def with_echo():
    with echo_server(BASE) as address:
        yield address


@pytest.fixture(scope="module")
def llama():
    with llama_server(CHAT) as address:
        yield address


@pytest.fixture
def documented(probe):
    """Runs the manual's sample of a task, on a few items."""

    def sample(task, address):
        page = (Path(__file__).parents[1] / "docs/served.md").read_text(encoding="utf-8")
        [line] = re.findall(rf"^probe (.* --task {task}.*)", page.replace("\\\n", ""), re.M)
        NORMS.to_csv("norms.csv", index=False)
        own = ["--norms", "norms.csv", "--most-typical", "low", "--json"]
        shown = probe(*shlex.split(re.sub(r"http://\S+", address, line)), *own)
        summary = json.loads(shown.stdout)
        return summary, pd.read_csv(Path(summary["folder"]) / "items.csv")

    return sample


def test_served_clozes_agree_with_local_ones(with_echo, documented):
    summary, items = documented("tsv", with_echo)
    local = run(BASE, "tsv", norms=NORMS, most_typical="low")
    assert items["score"].tolist() == pytest.approx(local.items["score"].tolist(), abs=0.05)
    assert items["n_tokens"].tolist() == local.items["n_tokens"].tolist()
    assert summary["rho_within"] == pytest.approx(local.summary["rho_within"], abs=0.005)
    clozes = [Cloze("鸲 is a", "Möwe 鸲"), Cloze("A robin", "'s nest"), Cloze("Bird:\n", "emu")]
    there = load_scorer(BASE, server=with_echo, start_token=START).score(clozes)
    pd.testing.assert_frame_equal(there, load_scorer(BASE).score(clozes), atol=0.05)


def test_rank_and_score_on_a_server(with_echo, probe):
    served = ["--model", BASE, "--server", with_echo, "--start-token", START]
    ranked = probe("rank", "bird", "penguin", "sparrow", *served).stdout
    assert ranked.index("sparrow") < ranked.index("penguin")
    Path("clozes.csv").write_text("context,target\nA robin is a,bird\nAn emu,'s egg\n")
    probe("score", "clozes.csv", *served, "--out", "there.csv")
    probe("score", "clozes.csv", "--model", BASE, "--out", "here.csv")
    pd.testing.assert_frame_equal(pd.read_csv("there.csv"), pd.read_csv("here.csv"), atol=0.05)


def test_an_echo_that_is_shifted_for_lack_of_a_start_token_is_refused(with_echo):
    with pytest.raises(Unfit, match="--start-token"):
        run(BASE, "tsv", server=with_echo)


def test_served_ratings_agree_with_local_ones(llama, documented):
    summary, items = documented("rate", llama)
    local = run(CHAT, "rate", norms=NORMS, most_typical="low")
    assert "answers:top_logprobs-200" in summary["signature"]
    assert items["score"].tolist() == pytest.approx(local.items["score"].tolist(), abs=0.05)
    assert summary["scale_mass"] == pytest.approx(local.summary["scale_mass"], abs=0.01)


def test_llama_cpp_is_refused_for_clozes(llama):
    with pytest.raises(Unfit, match="gives no scores of clozes on this server"):
        run(CHAT, "tsv", server=llama, start_token=START)
