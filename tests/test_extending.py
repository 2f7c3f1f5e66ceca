"""The manual's own task and kind of model, installed as a user would."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from probing import load_run
from tests.test_docs import blocks

WORDS = ["salt", "pepper", "bread", "butter", "knife", "fork", "cup", "saucer", "tea", "milk"]


def test_a_task_and_a_model_from_outside_reach_the_report(tiny_causal):
    Path("plugin").mkdir()
    Path("plugin/word_pairs.py").write_text(blocks("extending.md", "py")[0])
    Path("plugin/pyproject.toml").write_text(blocks("extending.md", "toml")[0])
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", "site", "./plugin"]
    subprocess.run([sys.executable, *install], check=True)
    rows = [
        (first, second, topic, len(set(second) - set(f"{first} and")))
        for topic, some in (("food", WORDS[:5]), ("table", WORDS[5:]))
        for first in some
        for second in some
    ]
    pairs = pd.DataFrame(rows, columns=["first", "second", "topic", "unshared"])
    pairs.assign(rating=-pairs["unshared"]).to_csv("pairs.csv", index=False)
    Path("gpt2").symlink_to(tiny_causal)

    def probe(*words):
        installed = os.environ | {"PYTHONPATH": os.pathsep.join(["site", *sys.path])}
        return subprocess.check_output(
            [sys.executable, "-m", "probing", *words], env=installed, text=True
        )

    words = blocks("extending.md", "console")[0].split()[1:]
    letters, gpt2, frequency = json.loads(probe(*words, "--model", "frequency", "--json"))
    assert letters["summary"]["by_category"] == pytest.approx({"food": 1, "table": 1})
    assert gpt2["summary"]["n_items"] == 50
    assert "gives no scores of clozes" in frequency["skipped"]
    surprisal = pairs["unshared"].mean()
    results = pd.read_csv("results/results.csv", index_col="model")
    assert results["surprisal"]["letters"] == pytest.approx(surprisal)
    page = Path("results/report.html").read_text()
    for text in ("Word pairs: 50 pairs of pairs.csv", "Surprisal", f"{surprisal:.3f}", "Surprise"):
        assert text in page
    assert list(load_run(letters["summary"]["folder"]).items)[:3] == ["first", "second", "topic"]
    assert "mean, in nats" in probe("run", *words[1:-2], "--categories", "food")
