"""Served models, against a mock. Real servers are in test_real_servers.py."""

import itertools
import math
import socket
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import pandas as pd
import pytest

from probing import load_scorer, run
from probing.models.abilities import Unfit
from probing.models.served import client, replies
from probing.models.served.alignment import check_spelling, first_token
from probing.models.served.answers import from_samples
from probing.sweep.sweep import run_sweep
from stimuli import Cloze, InputError
from tests.cluster import free_port, wait_for
from tests.mock_server import BOS, logprob, mock_server, tokens_of
from tests.tiny import save_tiny, tiny, tokenizer_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
KEY = "sk-0f1e2d3c4b5a"
ROBIN = [Cloze("A robin is a", "small bird", ".")]
RATINGS = [Cloze("Rate a robin.", answer) for answer in "147"]
NORMS = pd.DataFrame(
    {"item": ["robin", "bluejay", "emu", "bat"], "category": "bird", "rating": [7, 6, 3, 1]}
)


@pytest.fixture
def mock(monkeypatch):
    for variable in ("PROBE_API_KEY", "OPENAI_API_KEY"):
        monkeypatch.delenv(variable, raising=False)
    with mock_server() as server:
        yield server


def served(mock, name="toy", **options):
    return load_scorer(name, server=mock.url, **options)


def rate(mock):
    return run("toy", "rate", server=mock.url, norms=NORMS, most_typical="high")


def expected(context, target, opening=(BOS,)):
    tokens = [*opening, *tokens_of(context + target)]
    first = len(opening) + len(tokens_of(context))
    return [logprob(tokens[:at], tokens[at]) for at in range(first, len(tokens))]


def echoed(change, word=""):
    """An edit of the lists of tokens and numbers, in the echoes of texts that hold the word."""

    def edit(body, reply):
        if body["echo"] and word in body["prompt"]:
            lists = reply["choices"][0]["logprobs"]
            lists["tokens"], lists["token_logprobs"] = change(*lists.values())

    return edit


def everything_written():
    return b"".join(file.read_bytes() for file in Path().rglob("*") if file.is_file())


@pytest.mark.parametrize("shows_start", [True, False])
def test_clozes_are_scored_by_the_local_rules(mock, shows_start):
    if not shows_start:
        mock.edit = echoed(lambda tokens, numbers: (tokens[1:], numbers[1:]))
    clozes = [*ROBIN, Cloze("", "Birds fly"), Cloze("The robin ", "'s nest"), Cloze("A:\n", "b")]
    parts = [("A robin is a", " small bird"), ("", "Birds fly"), ("The robin", "'s nest")]
    own = [expected(*part) for part in [*parts, ("A:", "\nb")]]
    scored = served(mock).score(clozes)
    assert scored["logprob"].tolist() == pytest.approx(list(map(sum, own)))
    assert scored["n_tokens"].tolist() == list(map(len, own))
    words = served(mock).score_tokens(ROBIN, per="word")
    assert words["word"].tolist() == ["small", "bird"]
    assert words["logprob"].tolist() == pytest.approx([sum(own[0][:2]), own[0][2]])
    assert len(mock.prompts("robin is")) == 1


def test_there_is_exactly_one_start_token(mock):
    for named, message in ((BOS, "reads 2 tokens before"), ("", "should be 0")):
        with pytest.raises(InputError, match=message):
            served(mock, start_token=named).score(ROBIN)
    mock.opening = []
    for named, message in ((None, "puts no start token"), ("<no>", "reads 3 tokens")):
        with pytest.raises(InputError, match=message):
            served(mock, start_token=named).score(ROBIN)
    for named in (BOS, ""):
        [score] = served(mock, start_token=named).score(ROBIN)["logprob"]
        own = expected("A robin is a", " small bird", [named] if named else [])
        assert score == pytest.approx(sum(own))
    with pytest.raises(InputError, match="row 1: the server gives no log-probability"):
        served(mock, start_token="").score([Cloze("", "Birds fly")])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tokens, numbers: (tokens[-1:], numbers[-1:]), "ignores `echo`"),
        (lambda tokens, numbers: (tokens, None), "no list of them"),
        (lambda tokens, numbers: (tokens, [*numbers[1:], 0]), "echoes are wrong"),
        (lambda tokens, numbers: ([one.strip() for one in tokens], numbers), "as '.*One,two"),
    ],
)
def test_a_server_without_a_true_echo_is_refused_by_the_trial(mock, change, message):
    mock.edit = echoed(change)
    with pytest.raises(Unfit, match=message):
        served(mock).score(ROBIN)
    assert not mock.prompts("robin")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tokens, numbers: (tokens[2:], numbers[2:]), "dropped or added"),
        (lambda tokens, numbers: ([*tokens[:-2], " fish", "."], numbers), "tokens spell"),
        (lambda tokens, numbers: (tokens, [*numbers[:-2], -9999.0, -1]), "no log-probability"),
    ],
)
def test_a_later_wrong_echo_names_its_row(mock, change, message):
    mock.edit = echoed(change, "robin")
    with pytest.raises(InputError, match=f"row 2: .*{message}"):
        served(mock).score([Cloze("An emu is a", "bird"), *ROBIN])


def test_a_cloze_that_the_rules_refuse_is_refused(mock):
    with pytest.raises(InputError, match="row 1: the token ' bird' lies across"):
        served(mock).score([Cloze("A bir", "d")], separator="")
    with pytest.raises(InputError, match=r"row 2: .* for a special token"):
        served(mock).score([*ROBIN, Cloze("A robin <|im_end|> is", "red")])
    assert not mock.prompts("robin")


@pytest.mark.parametrize(
    ("tokens", "context", "target", "first"),
    [
        ([" A", " bird"], "A", " bird", 1),
        (["Caf", "", "", " ", "", "lan"], "Café", " élan", 3),
        (["Caf", "\ufffd", "\ufffd", " ok"], "Café", " ok", 3),
        (["是", "", "", "鸟"], "是", "鸟", 1),
        (["", "", "鸟"], "是", "鸟", None),
        (["一", "是鸟"], "一是", "鸟", None),
        (["Caf", "é's"], "Café", "'s", None),
    ],
)
def test_characters_that_are_split_between_tokens(tokens, context, target, first):
    check_spelling(tokens, context + target)
    if first is None:
        with pytest.raises(InputError):
            first_token(tokens, context + target, len(context))
    else:
        assert first_token(tokens, context + target, len(context)) == first


def test_a_run_records_the_server_and_counts_its_requests(mock, probe):
    words = ["run", "--model", "toy", "--server", mock.url.removesuffix("/v1"), "--task", "tsv"]
    shown = probe(*words, "--categories", "bird")
    assert f"Sending {len(mock.prompts(' a bird'))} requests" in shown.stderr
    [folder] = Path("results").iterdir()
    settings = pd.read_json(folder / "summary.json", typ="series")["settings"]
    assert (settings["server"], settings["revision"]) == (mock.url, "toy=toy-2025")
    items = pd.read_csv(folder / "items.csv")
    assert items["n_tokens"].tolist() == [len(tokens_of(f" {item}")) for item in items["item"]]
    sent = len(mock.headers)
    script = "import sys, probing.cli as c; c.main(standalone_mode=False); print(*sys.modules)"
    again = [sys.executable, "-c", script, *words, "--categories", "bird", "--out", "again"]
    assert not {"openai", "torch"} & set(subprocess.check_output(again, text=True).split())
    assert len(mock.headers) == sent


def test_scores_never_go_under_another_models_name(mock):
    with pytest.raises(InputError, match=r"has no model 'other'\. It has toy"):
        served(mock, "other").score(ROBIN)
    mock.rejects = {"no-such-model"}
    served(mock, "alias").score(ROBIN)
    served(mock).score(ROBIN)
    assert len(mock.prompts("robin")) == 2
    mock.named = "toy-2026"
    with pytest.raises(InputError, match=r"has changed.*toy-2025.*toy-2026.*--revision"):
        served(mock).score([*ROBIN, Cloze("An emu is a", "bird")])
    (scorer := served(mock, revision="new")).score(ROBIN)
    assert len(mock.prompts("robin")) == 3
    mock.named = "toy-2027"
    with pytest.raises(InputError, match="answered as toy-2026, then as toy-2027"):
        scorer.score([Cloze("An emu is a", "bird")])


def test_a_sweep_skips_what_a_server_lacks_and_goes_on(mock):
    mock.rejects = {"echo"}
    options = {"server": mock.url, "categories": "bird", "device": "cpu"}
    clozes, ratings, *unlisted, baseline, _ = run_sweep(
        ["toy", "other", "frequency"], ["tsv", "rate"], **options
    )
    assert "gives no scores of clozes" in clozes.skipped
    assert ratings.summary["settings"]["backend"] == "served"
    assert ["has no model 'other'" in one.failure for one in unlisted] == [True, True]
    assert baseline.summary["settings"]["backend"] == "frequency"


def test_of_files_only_gguf_is_left_to_the_server(mock):
    for name, backend in (("a.klm", "ngram"), ("a.gguf", "served")):
        Path(name).touch()
        assert served(mock, name).model.backend == backend
    assert not mock.headers


def test_ratings_come_from_top_logprobs(mock):
    result = rate(mock)
    assert "answers:top_logprobs-20|" in result.summary["signature"]
    assert result.scores["n_unseen"].tolist() == [5] * 4
    assert result.scores["score"].tolist() == pytest.approx([(7 * 0.4 + 0.2) / 0.6] * 4)
    assert result.summary["scale_mass"] == pytest.approx(0.6)
    assert len(mock.prompts("Item:")) == 4
    unseen = served(mock).score(RATINGS, chat=True).iloc[1]
    assert (unseen["logprob"], unseen["n_tokens"]) == (pytest.approx(math.log(0.01)), 0)
    with pytest.raises(InputError, match="'Theatre' seems to be several tokens"):
        served(mock).score([Cloze("Where?", "Theatre"), Cloze("Where?", "x")], chat=True)


@pytest.mark.parametrize("rejects", [set(), {"logprobs", "max_tokens", "chat_template_kwargs"}])
def test_ratings_are_sampled_otherwise_and_other_answers_are_counted(mock, rejects, monkeypatch):
    monkeypatch.setenv("PROBE_CONCURRENCY", "1")
    mock.candidates, mock.rejects = None, rejects
    said = itertools.cycle(["7", "**4**\nSince", "10", "It is 1 of a kind", "7."])
    mock.message = lambda body: {"content": "No idea" if "emu" in str(body) else next(said)}
    result = rate(mock)
    assert "answers:10-samples|" in result.summary["signature"]
    assert result.scores["score"].tolist() == pytest.approx([6, 6, math.nan, 6], nan_ok=True)
    assert result.scores["scale_mass"].tolist() == pytest.approx([0.6, 0.6, 0, 0.6])
    assert any("1 of 4 prompts got no answer" in note for note in result.summary["notes"])


def test_a_draw_without_candidates_is_made_again(mock):
    def lose_the_first(_body, reply):
        if len(mock.prompts("robin")) == 1:
            reply["choices"][0]["logprobs"] = {"content": []}

    mock.edit = lose_the_first
    assert served(mock).score(RATINGS, chat=True)["n_tokens"].tolist() == [1, 0, 1]


def test_what_counts_as_an_answer():
    replies = ["Yes, it is.", "yes", "No.", "Nobody knows", "No one knows", "Yes or no?", "", "1"]
    chances = [math.exp(score.logprob) for score in from_samples(["No", "Yes"], replies)]
    assert chances == pytest.approx([1 / 8, 2 / 8])
    assert from_samples(["1"], ["1. Robins fly", "1, 2 or 3", "1.5", "-1"])[0].n_tokens == 0


@pytest.mark.parametrize("message", [{"content": "1"}, {"content": "1\nor", "reasoning": "Hm"}])
def test_a_reply_that_is_cut_at_its_limit_is_no_rating(mock, message):
    mock.candidates, mock.message = None, lambda _body: message
    mock.edit = lambda _body, reply: reply["choices"][0].update(finish_reason="length")
    assert rate(mock).scores["score"].isna().all()


@pytest.mark.parametrize(
    "message",
    [
        {"content": "<think>\n1\n</think>\n\n4"},
        {"content": "1\nor so, I think.</think>4"},
        {"content": "4", "reasoning": "1"},
        {"content": "4", "reasoning_content": "1"},
    ],
)
def test_a_served_model_that_thinks_is_read_after_its_thoughts(mock, message):
    def cut_short(body, reply):
        if body["max_tokens"] < 100:
            start = {key: text[:7] for key, text in message.items()}
            reply["choices"][0].update(message=start, finish_reason="length")

    mock.message, mock.edit = lambda _body: message, cut_short
    result = rate(mock)
    assert "answers:10-samples-after-thinking" in result.summary["signature"]
    assert result.scores["score"].tolist() == [4] * 4


def test_a_model_that_thinks_only_at_times_is_refused(mock):
    mock.message = lambda body: {"content": "<think>" if "robin" in str(body) else "4"}
    with pytest.raises(InputError, match="row 1: the model thinks before this answer"):
        served(mock).score(RATINGS, chat=True)


@pytest.mark.parametrize("closing", ["", "</think>"])
def test_a_local_model_is_not_read_among_its_thoughts(closing):
    tokenizer = tokenizer_of.__wrapped__("distilgpt2")
    tokenizer.chat_template = "{{ messages[0].content }}\nReply: <think>" + closing
    scorer = load_scorer(save_tiny("gpt2", "thinker", tokenizer=tokenizer))
    clozes = [Cloze("Is <think> a tag?", "Yes")]
    if closing:
        assert scorer.score(clozes, chat=True)["n_tokens"].tolist() == [1]
    else:
        with pytest.raises(Unfit, match="thinks before it answers"):
            scorer.score(clozes, chat=True)


def test_a_local_model_that_opens_its_own_thoughts_is_refused():
    tokenizer = tokenizer_of.__wrapped__("distilgpt2")
    tokenizer.add_tokens("<think>")
    tokenizer.chat_template = "{{ messages[0].content }}\nReply:"
    model, _ = tiny("gpt2", tokenizer)
    model.transformer.ln_f.weight.data.zero_()
    model.transformer.ln_f.bias.data = 100 * model.lm_head.weight.data[-1]
    with pytest.raises(Unfit, match="thinks before it answers"):
        load_scorer(model, tokenizer=tokenizer).score(RATINGS, chat=True)


@pytest.mark.parametrize("fault", [429, 500, "drop", "cut"])
def test_a_passing_fault_is_retried(mock, fault):
    mock.fault = lambda _body: fault if len(mock.prompts("robin")) == 1 else None
    [score] = served(mock).score(ROBIN)["logprob"]
    assert score == pytest.approx(sum(expected("A robin is a", " small bird")))
    assert len(mock.prompts("robin")) == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (429, "answered 429"),
        (500, "answered 500"),
        (400, "row 1: .* answered 400"),
        ("drop", "breaks off"),
        ("cut", "breaks off"),
        ("garbled", "is cut"),
    ],
)
def test_a_lasting_fault_gets_a_message_without_the_key(mock, fault, message, monkeypatch):
    monkeypatch.setenv("PROBE_API_KEY", KEY)
    monkeypatch.setattr(client, "_RETRIES", 1)
    mock.fault = lambda body: fault if "robin" in body["prompt"] else None
    with pytest.raises(InputError, match=message) as caught:
        served(mock).score(ROBIN)
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_a_server_that_is_down_gets_a_message(probe, monkeypatch):
    monkeypatch.setattr(client, "_RETRIES_AT_FIRST", 0)
    words = ["--model", "toy", "--server", f"http://127.0.0.1:{free_port()}", "--task", "tsv"]
    assert "/v1 is out of reach" in probe("run", *words, fails=True).stderr


def test_a_killed_run_asks_again_only_for_what_is_missing(mock, probe):
    arrivals, killed = itertools.count(), threading.Event()

    def hold(body):
        if " a bird" in body["prompt"] and next(arrivals) >= 20:
            killed.wait()

    mock.fault = hold
    words = ["run", "--model", "toy", "--server", mock.url, "--task", "tsv", "--categories", "bird"]
    with subprocess.Popen([sys.executable, "-m", "probing", *words]) as first:
        try:
            wait_for(lambda: len(mock.prompts(" a bird")) == 20 + 8)  # all eight are kept waiting
        finally:
            first.kill()
    killed.set()
    mock.bodies.clear()
    assert "Sending 34 requests" in probe(*words).stderr
    assert len(mock.prompts(" a bird")) == 54 - 20


def test_replies_are_merged_into_few_files(monkeypatch):
    monkeypatch.setattr(replies, "_MERGE_AT_PIECES", 10)
    cache = replies.ReplyCache("0" * 32)
    for number in range(21):
        cache.add(str(number), number)
    assert replies.ReplyCache("0" * 32).saved() == {str(number): number for number in range(21)}
    assert len(list(Path("cache").glob("*/*/*"))) == 3


def test_the_key_is_sent_and_goes_nowhere_else(mock, probe, monkeypatch):
    mock.key = KEY
    words = ["run", "--model", "toy", "--server", mock.url, "--task", "rate", "--verbose"]
    assert "wants a key" in probe(*words, fails=True).stderr
    for wrong, message in ((f"{KEY}x", "does not accept the key"), (f"{KEY}é", "no key has")):
        monkeypatch.setenv("PROBE_API_KEY", wrong)
        shown = probe(*words, fails=True).output
        assert message in shown
        assert KEY not in shown
    monkeypatch.setenv("PROBE_API_KEY", KEY)
    assert KEY not in probe(*words, "--categories", "bird").output
    assert KEY.encode() not in everything_written()


@pytest.mark.parametrize("form", ["http://me:{}@{}/v1", "http://{1}/v1?key={0}", "http://{1}/{0}"])
@pytest.mark.parametrize("command", ["run", "sweep"])
def test_an_address_that_holds_a_key_is_refused(mock, probe, form, command, monkeypatch):
    monkeypatch.setenv("PROBE_API_KEY", KEY)
    url = form.format(KEY, mock.url.split("/")[2])
    shown = probe(command, "--model", "frequency", "--server", url, "--task", "tsv", fails=True)
    assert "A key goes in the variable PROBE_API_KEY" in shown.stderr
    assert KEY not in shown.output
    assert KEY.encode() not in everything_written()


def test_openais_variables_reach_no_other_server(mock, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    served(mock).score(ROBIN)
    assert not any(KEY in str(headers) for headers in mock.headers)


@pytest.mark.parametrize(
    ("address", "is_given"),
    [
        ("https://api.openai.com/v1", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://host.example/api.openai.com", False),
    ],
)
def test_openais_key_is_for_its_own_host(address, is_given, monkeypatch):
    """A client is made, and asked nothing."""
    monkeypatch.delattr(socket, "getaddrinfo")
    monkeypatch.delenv("PROBE_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert (KEY in str(client.Client(address)._client.default_headers)) == is_given
