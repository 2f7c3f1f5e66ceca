import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from probing import load_run, load_scorer, run
from probing.models import cache, checkpoint, scorer
from probing.models.abilities import Clozes
from probing.models.transformer.fast.engine import FastEngine
from stimuli import Cloze, InputError
from tests.tiny import save_tiny

CLOZES = [Cloze(f"Number {number} is a", "jabberwock", ".") for number in range(6)]


@pytest.fixture
def scored(monkeypatch):
    """The clozes that reach the engine."""
    seen, score = [], FastEngine.score

    def watched(self, clozes, rule):
        seen.extend(clozes)
        return score(self, clozes, rule)

    monkeypatch.setattr(FastEngine, "score", watched)
    return seen


def pieces():
    files = cache.scores_folder().glob("*/[!.]*")
    return [file for file in files if not file.read_bytes().startswith(b'["')]


def test_only_what_is_missing_is_scored(tiny_causal, scored):
    first = load_scorer(tiny_causal).score(CLOZES[:4] * 2)
    assert len(scored) == 4
    again = load_scorer(tiny_causal)
    # A causal model sees neither the suffix nor the rule for masks.
    same = again.score([cloze._replace(suffix="!") for cloze in CLOZES[:4]], "original")
    assert same.equals(first[:4])
    assert not any(isinstance(made, FastEngine) for made in again.model._made.values())
    again.score(CLOZES)
    assert len(scored) == 6


def test_other_settings_never_get_old_scores(tiny_masked, scored, monkeypatch):
    one = [Cloze("A:", "bird", ".")]
    load_scorer(tiny_masked).score(one)
    load_scorer(tiny_masked).score(one, "original")
    load_scorer(tiny_masked).score(one, separator="")
    load_scorer(tiny_masked).score([Cloze("A:", "bird", "!")])
    load_scorer(tiny_masked, dtype="bfloat16").score(one)
    load_scorer(tiny_masked, cache=False).score(one)
    monkeypatch.setattr("importlib.metadata.version", lambda _name: "99")
    load_scorer(tiny_masked).score(one)
    assert len(scored) == 7


def test_another_commit_never_gets_old_scores(monkeypatch):
    monkeypatch.setattr(checkpoint, "hub_snapshot", lambda _name, revision: Path(revision))
    for snapshot in map(Path, ("one", "two")):
        snapshot.mkdir()
        (snapshot / "config.json").touch()
    one, same, other = (
        load_scorer(name, revision=revision).model.settings(Clozes).cache_key("")
        for name, revision in (("a/b@one", None), ("a/b", "one"), ("a/b@two", None))
    )
    assert one == same != other


@pytest.mark.parametrize("rehash_below", [0, 10**9])
def test_a_changed_checkpoint_never_gets_old_scores(rehash_below, monkeypatch):
    monkeypatch.setattr(checkpoint, "_REHASH_BELOW_BYTES", rehash_below)
    weights = Path(save_tiny("gpt2", "model")) / "model.safetensors"
    before, status = load_scorer("model").score(CLOZES), weights.stat()
    save_tiny("gpt2", "model", seed=1)
    os.utime(weights, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = load_scorer("model").score(CLOZES)
    assert after.equals(load_scorer("model", cache=False).score(CLOZES))
    assert not after.equals(before)


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-7], lambda data: b"", lambda data: data[:20] + b"xy" + data[22:]]
)
def test_a_damaged_piece_is_scored_again(tiny_causal, scored, damage):
    expected = load_scorer(tiny_causal).score(CLOZES)
    for piece in cache.scores_folder().glob("*/*"):
        piece.write_bytes(damage(piece.read_bytes()))
    assert load_scorer(tiny_causal).score(CLOZES).equals(expected)
    assert load_scorer(tiny_causal).score(CLOZES).equals(expected)
    assert len(scored) == 2 * len(CLOZES)


def test_a_checkpoint_saved_over_between_opening_and_loading_is_refused():
    opened = load_scorer(save_tiny("gpt2", "model"))
    save_tiny("gpt2", "model", seed=1)
    with pytest.raises(InputError, match="has changed since it was opened"):
        opened.score(CLOZES)


def test_small_pieces_are_merged_without_loss(tiny_causal, scored, monkeypatch):
    monkeypatch.setattr(cache, "_MERGE_ABOVE_PIECES", 2)
    one_by_one = load_scorer(tiny_causal)
    expected = [one_by_one.score([cloze])["logprob"][0] for cloze in CLOZES]
    assert load_scorer(tiny_causal).score(CLOZES)["logprob"].tolist() == expected
    assert len(scored) == len(CLOZES)
    assert len(pieces()) <= 3


def test_ctrl_c_keeps_what_was_scored(tiny_causal, scored, monkeypatch):
    def interrupt(_progress, _work):
        raise KeyboardInterrupt

    clozes = [Cloze(f"{number} is a", "jabberwock or a bird") for number in range(1000)]
    with monkeypatch.context() as user:
        user.setattr(scorer.Progress, "advance", interrupt)
        with pytest.raises(KeyboardInterrupt):
            load_scorer(tiny_causal).score(clozes)
    scored.clear()
    resumed = load_scorer(tiny_causal).score(clozes)
    assert 0 < len(scored) < len(clozes)
    whole = load_scorer(tiny_causal, cache=False).score(clozes)
    assert (resumed - whole).abs().max(axis=None) < 1e-4


def test_a_full_disk_stops_the_run_and_keeps_earlier_scores(tiny_causal, scored, monkeypatch):
    load_scorer(tiny_causal).score(CLOZES[:2])

    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as disk:
        disk.setattr(Path, "write_bytes", full)
        with pytest.raises(InputError, match="No space left"):
            load_scorer(tiny_causal).score(CLOZES)
    scored.clear()
    load_scorer(tiny_causal).score(CLOZES)
    assert len(scored) == 4


def command(*words):
    return [sys.executable, "-m", "probing", *words]


@pytest.mark.filterwarnings("ignore:.*nonce")
def test_a_killed_run_carries_on(tiny_causal, scored):
    words = ["run", "--model", tiny_causal, "--task", "cbi", "--categories", "sport,fruit"]
    with subprocess.Popen(command(*words)) as process:
        while not pieces():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not list(Path("results").iterdir())
    saved = sum(piece.stat().st_size for piece in pieces()) // cache.RECORD.itemsize
    resumed = run(tiny_causal, "cbi", categories="sport,fruit").scores
    n_resumed = len(scored)
    unbroken = run(tiny_causal, "cbi", categories="sport,fruit", cache=False).scores
    assert 0 < n_resumed == (len(scored) - n_resumed) - saved
    for column in ("score", "control_score", "shuffled_score"):
        assert np.abs(resumed[column] - unbroken[column]).max() < 1e-4


def test_two_processes_share_a_cache_and_a_repeat_needs_no_torch(tiny_causal):
    words = ["run", "--model", tiny_causal, "--task", "tsv", "--json"]
    twins = [subprocess.Popen(command(*words), stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (json.loads(twin.communicate()[0]) for twin in twins)
    assert first["rho"] == second["rho"] == load_run(first["folder"]).summary["rho"]
    assert len(list(Path("results").iterdir())) == 1
    for more in ([], ["--categories", "bird"]):
        timed = [sys.executable, "-X", "importtime", *command(*words, *more)[1:]]
        repeat = subprocess.run(timed, capture_output=True, text=True, check=True)
        assert json.loads(repeat.stdout)["by_category"]["bird"] == first["by_category"]["bird"]
        assert "| pandas" in repeat.stderr.replace("  ", "").replace("|pandas", "| pandas")
        assert " torch" not in repeat.stderr


def test_the_cache_command(probe, tiny_causal):
    load_scorer(tiny_causal).score([Cloze("A", str(number)) for number in range(1000)])
    keep = cache.cache_root() / "not-ours.txt"
    keep.touch()
    assert probe("cache").stdout.startswith("0.03 MB")
    probe("cache", "--clear")
    assert probe("cache").stdout.startswith("0.00 MB")
    assert keep.exists()
