"""Which commit a name on the hub means."""

import contextlib
import json
import logging
import os
from pathlib import Path

from stimuli import InputError

CONFIG, ADAPTER_CONFIG = "config.json", "adapter_config.json"
_CONNECT_SECONDS = 3


def hub_snapshot(name: str, revision: str | None) -> Path:
    """The folder, named by its commit, that holds a model's or an adapter's configuration."""
    from huggingface_hub import errors

    retries = logging.getLogger("huggingface_hub.utils._http")  # a dozen lines when offline
    level = retries.level
    retries.setLevel(logging.ERROR)
    try:
        return _of_model_or_adapter(name, revision)
    except errors.GatedRepoError:
        cause = "it is gated. Accept its terms on huggingface.co, then run `hf auth login`."
    except errors.RevisionNotFoundError:
        cause = f"it has no revision {revision!r}"
    except errors.LocalEntryNotFoundError:
        cause = (
            "it has not been downloaded, and huggingface.co is out of reach or would not serve "
            "it. Check the name and the network, or give a folder that holds the model."
        )
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        cause = "no folder here and no model on huggingface.co has that name"
    except errors.EntryNotFoundError:
        cause = "no transformers model on huggingface.co has that name (there is no config.json)"
    except errors.HfHubHTTPError as error:
        cause = f"huggingface.co answered {error.response.status_code}. Check the name."
    finally:
        retries.setLevel(level)
    wanted = f"{name}@{revision}" if revision else name
    raise InputError(f"cannot get the model {wanted!r}: {cause}")


def is_out_of_reach(name: str, commit: str) -> bool:
    try:
        _latest_commit(name, commit, CONFIG)
    except Exception as error:
        return _is_no_connection(error)
    return False


def _is_no_connection(error: Exception) -> bool:
    """By name, since which library raises it depends on huggingface_hub's version."""
    return type(error).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError")


def _of_model_or_adapter(name: str, revision: str | None) -> Path:
    from huggingface_hub import errors, try_to_load_from_cache

    is_cached = {
        config: isinstance(try_to_load_from_cache(name, config, revision=revision), str)
        for config in (CONFIG, ADAPTER_CONFIG)
    }
    if is_cached[CONFIG] or not is_cached[ADAPTER_CONFIG]:
        with contextlib.suppress(errors.RemoteEntryNotFoundError):
            return _snapshot(name, revision, CONFIG)
    return _snapshot(name, revision, ADAPTER_CONFIG)


def _snapshot(name: str, revision: str | None, config: str) -> Path:
    """Offline, a branch means the snapshot in the hub cache's `refs`, so that must stay usable."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    def download(revision: str | None) -> Path:
        """It points `refs` at what it fetches, unless it is given a commit."""
        return Path(hf_hub_download(name, config, revision=revision)).parent

    cached = try_to_load_from_cache(name, config, revision=revision)
    known = Path(cached).parent if isinstance(cached, str) else None
    try:
        commit = _latest_commit(name, revision, config)
    except Exception as error:
        if not known and _is_no_connection(error):
            raise errors.LocalEntryNotFoundError(name) from None  # a download retries for 23 s
        commit = None
    if not known:
        return download(revision)
    if commit in (None, known.name):
        return known
    latest = download(commit)
    return download(revision) if _has_weights(latest) or not _has_weights(known) else latest


def _latest_commit(name: str, revision: str | None, config: str) -> str | None:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    timeout = float(os.environ.get("HF_HUB_ETAG_TIMEOUT") or _CONNECT_SECONDS)
    url = hf_hub_url(name, config, revision=revision)
    return get_hf_file_metadata(url, timeout=timeout).commit_hash


def _has_weights(snapshot: Path) -> bool:
    for whole in ("model.safetensors", "pytorch_model.bin", "adapter_model.safetensors"):
        index = snapshot / f"{whole}.index.json"
        files = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else [whole]
        if all((snapshot / file).exists() for file in files):
            return True
    return False
