"""Runs the manual's samples as they are written.

A model's name is a local folder with a tiny model in it, and Rosch's norms are cut to one category.
"""

import gzip
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

from probing.cli import main
from probing.sweep.suites import suite_models
from tests.books import WORDS, books

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LARGE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# What installs and runs these tests, a download of 12 GB, and the benchmarks, which are run below.
NOT_RUN = ("scripts/", "pip install", "hf download wikimedia/wikipedia", "python scripts/benchmark")


def blocks(page, language):
    text = PAGES[page].read_text(encoding="utf-8")
    found = re.findall(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S)
    return [code for named, code in found if named == language]


def commands(page):
    lines = re.split(r"\n| && ", "".join(blocks(page, "sh")).replace("\\\n", ""))
    return [shlex.split(line) for line in lines if line and not line.startswith(NOT_RUN)]


@pytest.fixture
def _models(tiny_causal, tiny_masked, tiny_chat):
    names = [name for suite in ("misra2021", "gpt2", "pythia") for name in suite_models(suite)]
    for name in {*names, "bert-base-cased", "bert-base-multilingual-cased"}:
        Path(name).parent.mkdir(exist_ok=True)
        is_masked = re.search("bert|electra", name)
        Path(name).symlink_to(tiny_masked if is_masked else tiny_causal)
    Path(LARGE).parent.mkdir()
    Path(LARGE).symlink_to(tiny_chat)


def _own_study_files(request):
    Path("my-norms.csv").write_text(blocks("own-study.md", "csv")[0])
    norms = request.getfixturevalue("reference") / "norms/schroeder2012.tsv"
    shutil.copy(norms, ".")
    shutil.copytree(ROOT / "docs/examples", "docs/examples")


def _cloze_file(_request):
    Path("clozes.csv").write_text("context,target\nA robin is a,small bird\n")


def _corpora(request):
    request.getfixturevalue("kenlm_in_cache")
    sample = request.getfixturevalue("reference") / "corpus/wikipedia_sample.txt.gz"
    lines = gzip.decompress(sample.read_bytes()).decode().splitlines()[:8000]
    Path("corpus.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    Path("wikipedia/20231101.en").mkdir(parents=True)
    pd.DataFrame({"text": lines}).to_parquet("wikipedia/20231101.en/train.parquet")


def _book_files(_request):
    for seed, name in enumerate(["books", "new-books", "rated"]):
        books(80, seed)[["text", "label", "rating"]].to_csv(f"{name}.csv", index=False)
    words = [word for genre in WORDS.values() for word in genre]
    vectors = pd.DataFrame(np.random.default_rng(0).normal(size=(len(words), 8)), words)
    vectors.to_csv("glove.txt", sep=" ", header=False)


def _arguments_file(_request):
    Path("my-arguments.csv").write_text(blocks("arguments.md", "csv")[0])


INPUTS = {
    "arguments.md": _arguments_file,
    "classifier.md": _book_files,
    "scoring.md": _cloze_file,
    "ngram.md": _corpora,
    "own-study.md": _own_study_files,
    "sweeps.md": lambda request: request.getfixturevalue("slurm"),
}


@pytest.mark.usefixtures("_models")
@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, marks=[pytest.mark.slow] * (page in ("replication.md", "sweeps.md")))
        for page in PAGES
        if page != "README.md" and commands(page)
    ],
)
def test_commands(page, probe, request):
    if page in INPUTS:
        INPUTS[page](request)
    for program, *words in commands(page):
        assert program == "probe"
        on_rosch = "--task" in words and "--norms" not in words
        probe(*words, *["--categories", "bird"] * on_rosch)
        if "--out" in words:
            assert Path(words[words.index("--out") + 1]).exists()
        elif "--task" in words:
            assert list(Path("results").glob(f"{words[words.index('--task') + 1]}_*/summary.json"))


@pytest.mark.usefixtures("_models")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python(page):
    _book_files(None)
    for code in blocks(page, "python"):
        exec(compile(code, page, "exec"), {"__name__": "__main__"})


def test_the_templates_sample(probe):
    Path("my-norms.csv").write_text(blocks("own-study.md", "csv")[0])
    Path("templates.toml").write_text(blocks("own-study.md", "toml")[0])
    own = ["--norms", "my-norms.csv", "--most-typical", "high", "--templates", "templates.toml"]
    for task, text in (("tsv", "Guitars and other"), ("cbi", "All vegetables have zavs.")):
        probe("stimuli", "--task", task, *own, "--out", "made.csv")
        assert text in Path("made.csv").read_text()


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        pytest.param(command, shown, id=command[1])
        for command, shown in zip(commands("README.md"), blocks("README.md", ""), strict=True)
    ],
)
def test_the_readme_shows_what_its_commands_print(command, shown, probe):
    program, *words = command
    assert program == ".venv/bin/probe"
    output = probe(*words).stdout
    printed = [line.split() for line in output.splitlines()]
    for line in shown.splitlines():
        assert line.split() in printed, output


def _options(command):
    yield from (name for option in command.params for name in option.opts + option.secondary_opts)
    for inner in command.commands.values() if isinstance(command, click.Group) else ():
        yield from _options(inner)


@pytest.mark.parametrize("page", PAGES)
def test_links_and_options_exist(page):
    text = PAGES[page].read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[page].parent / (file or page)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w-]", "", one.lower().replace(" ", "-")) for one in headings
            ]
    assert set(re.findall(r"`(?:probe [^`]*? )?(--[\w-]+)", text)) <= {"--help", *_options(main)}


@pytest.mark.slow
def test_the_benchmarks_run_on_a_case_each(tiny_masked):
    """No timing is judged."""

    def printed(script, *words):
        return subprocess.check_output(
            [sys.executable, ROOT / "scripts" / script, *words], text=True
        )

    scoring = printed("benchmark.py", f"{tiny_masked}:unshared:4", "--turns", "1")
    scoring += printed(
        "benchmark.py", "distilgpt2:unshared:8", "--turns", "1", "--peer", "CTranslate2"
    )
    assert "x minicons" in scoring
    assert "x CTranslate2" in scoring
    assert all(float(found) < 1e-3 for found in re.findall(r"at most (\S+)", scoring))
    assert printed("benchmark_features.py", "lexicon").count("command") == 3
    assert "CTranslate2 takes" in printed("benchmark_features.py", "twoway", "--usual")
