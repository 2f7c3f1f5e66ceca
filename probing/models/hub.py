"""Which commit a name on the hub means."""

import logging
from pathlib import Path

from stimuli import InputError


def hub_commit(name: str, revision: str | None) -> str:
    from huggingface_hub import errors, hf_hub_download

    retries = logging.getLogger("huggingface_hub.utils._http")  # a dozen lines when offline
    level = retries.level
    retries.setLevel(logging.ERROR)
    try:
        return Path(hf_hub_download(name, "config.json", revision=revision)).parent.name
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
