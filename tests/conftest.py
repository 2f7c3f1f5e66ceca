import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from baselines.ngram.programs import are_built
from probing.cli import main
from probing.models.cache import kenlm_folder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    """An archive's bytes hold the time, and parallel workers must name each test alike."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("PROBE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _always_tuned(monkeypatch):
    """Or the tests' short texts would never reach the short cuts."""
    monkeypatch.setattr("probing.models.transformer.fast.engine._TOKENS_WORTH_TUNING", 0)


_REFERENCE = (
    os.environ.get("PROBE_REFERENCE_DATA") and Path(os.environ["PROBE_REFERENCE_DATA"]).resolve()
)


@pytest.fixture(scope="session")
def reference():
    if not _REFERENCE:
        pytest.skip("PROBE_REFERENCE_DATA does not name the folder of reference data")
    return _REFERENCE


_KENLM = kenlm_folder()  # the user's own, found before each test is given an empty cache


@pytest.fixture(scope="session")
def built():
    if not (are_built(_KENLM) or shutil.which("lmplz")):
        pytest.skip("KenLM's programs are not built: run `probe ngram setup`")
    return _KENLM


@pytest.fixture
def kenlm_in_cache(built):
    kenlm_folder().parent.mkdir(exist_ok=True)
    kenlm_folder().symlink_to(built)


@pytest.fixture(scope="session")
def slurm():
    from tests.cluster import running_slurm

    with running_slurm():
        yield


@pytest.fixture(scope="session")
def tiny_causal(tmp_path_factory):
    from tests.tiny import save_tiny

    return save_tiny("gpt2", tmp_path_factory.mktemp("models") / "tiny-gpt2")


@pytest.fixture(scope="session")
def tiny_masked(tmp_path_factory):
    from tests.tiny import save_tiny

    return save_tiny("bert", tmp_path_factory.mktemp("models") / "tiny-bert")


@pytest.fixture(scope="session")
def tiny_chat(tmp_path_factory):
    from tests.tiny import save_tiny, tokenizer_of

    tokenizer = tokenizer_of("HuggingFaceTB/SmolLM2-135M-Instruct")
    return save_tiny("llama", tmp_path_factory.mktemp("models") / "tiny-chat", tokenizer=tokenizer)


@pytest.fixture
def probe():
    """Runs the command, and checks that it ends as expected and never with a traceback."""

    def invoke(*words, fails=False):
        result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result

    return invoke
