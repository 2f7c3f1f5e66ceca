"""The check of a name on the hub, against a hub on loopback."""

import hashlib
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, hf_api, hf_hub_download

from probing import load_scorer, run
from probing.models.hub import hub_snapshot
from stimuli import Cloze, InputError
from tests.cluster import free_port
from tests.mock_server import QuietHandler, listening
from tests.tiny import adapted, save_tiny

NAME, OLD, NEW = "some/model", "a" * 40, "b" * 40
INDEX = b'{"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}'


@pytest.fixture
def point_at(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(Path("hub").resolve()))
    files = "/{repo_id}/resolve/{revision}/{filename}"

    def point(address):
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + files)

    return point


@pytest.fixture
def hub(point_at):
    state = SimpleNamespace(main=OLD)

    class Handler(QuietHandler):
        def do_GET(self):
            *_, revision, file = self.path.split("/")
            commit = state.main if revision == "main" else revision
            content = INDEX if "index" in file else f"{commit} {file}".encode()
            etag = hashlib.sha256(content).hexdigest()
            self.send(200, content, {"X-Repo-Commit": commit, "ETag": etag})

        do_HEAD = do_GET

    with listening(Handler) as state.address:
        point_at(state.address)
        yield state


def test_offline_a_name_means_the_newest_snapshot_that_has_its_weights(hub, point_at):
    def online_and_offline():
        point_at(hub.address)
        online = hub_snapshot(NAME, None).name
        point_at(f"http://127.0.0.1:{free_port()}")
        offline = hub_snapshot(NAME, None).name
        point_at(hub.address)
        return online, offline

    assert online_and_offline() == (OLD, OLD)
    hf_hub_download(NAME, "model.safetensors", revision=OLD)
    hub.main = NEW
    for file in ("model.safetensors.index.json", "1.safetensors", "2.safetensors"):
        assert online_and_offline() == (NEW, OLD)
        hf_hub_download(NAME, file, revision=NEW)
    assert online_and_offline() == (NEW, NEW)


def test_with_no_network_an_absent_model_is_not_waited_for(point_at, monkeypatch):
    point_at(f"http://127.0.0.1:{free_port()}")
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    with pytest.raises(InputError, match="has not been downloaded"):
        hub_snapshot(NAME, None)
    assert not pauses


@pytest.mark.parametrize(
    ("name", "task"),
    [("distilgpt2", "tsv"), ("sentence-transformers/all-MiniLM-L6-v2", "similarity")],
)
def test_with_no_network_a_downloaded_model_is_not_waited_for(name, task, request, monkeypatch):
    def scores():
        return run(name, task, categories=["bird"], cache=False).items["score"].tolist()

    expected, downloads = scores(), constants.HF_HUB_CACHE
    request.getfixturevalue("point_at")(f"http://127.0.0.1:{free_port()}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", downloads)
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    assert scores() == pytest.approx(expected, abs=1e-4)
    assert not pauses


def test_an_adapter_on_the_hub_scores_as_its_folder_does(point_at, monkeypatch):
    adapted(save_tiny("llama", Path("base").resolve())).save_pretrained("adapter")

    class Handler(QuietHandler):
        def do_GET(self):
            file, headers = Path("adapter", self.path.rpartition("/")[2]), {"X-Repo-Commit": OLD}
            if not file.is_file():
                return self.send(404, b"", headers | {"X-Error-Code": "EntryNotFound"})
            etag = hashlib.sha256(content := file.read_bytes()).hexdigest()
            return self.send(200, content, headers | {"ETag": etag})

        do_HEAD = do_GET

    def score(model):
        return load_scorer(model).score([Cloze("A robin is a", "bird")])["logprob"].item()

    with listening(Handler) as address:
        point_at(address)
        assert score(NAME) == score(f"{NAME}@{OLD}") == pytest.approx(score("adapter"))
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    point_at(f"http://127.0.0.1:{free_port()}")
    offline = load_scorer(NAME, cache=False).score([Cloze("A robin is a", "bird")])
    assert offline["logprob"].item() == pytest.approx(score("adapter"))
    assert not pauses
    assert score("adapter") != pytest.approx(score("base"))
