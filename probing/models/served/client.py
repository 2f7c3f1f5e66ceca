"""One request, through OpenAI's client, which retries. No failure's message holds the key."""

from typing import Any, TypeVar

from pydantic import BaseModel

from probing.models.served.address import api_key, is_openai
from stimuli.errors import InputError, missing_extra

try:
    import openai
except ImportError:
    raise missing_extra("openai", "served") from None

_RETRIES = 8  # with pauses that grow to 8 seconds, unless the server names its own
_RETRIES_AT_FIRST = 2  # a mistyped address should not take a minute to show
_PASSING = (408, 409, 429)
_Shape = TypeVar("_Shape", bound=BaseModel)


class ServerError(InputError):
    """A fault of the server, or of the way to it, whatever was asked."""


class Rejected(InputError):
    """The server works, and will not do this."""


class Client:
    def __init__(self, address: str) -> None:
        self.address, self._key = address, api_key(address)
        # Left to itself, the client sends any server what it finds in OpenAI's variables.
        key = self._key or "none"
        headers: dict[str, Any] = {"Authorization": f"Bearer {key}"}
        if not is_openai(address):
            headers |= dict.fromkeys(["OpenAI-Organization", "OpenAI-Project"], openai.Omit())
        self._client = openai.OpenAI(
            base_url=address, api_key=key, default_headers=headers, max_retries=_RETRIES_AT_FIRST
        )

    def ask(self, path: str, shape: type[_Shape], body: dict[str, Any] | None = None) -> _Shape:
        try:
            if body is None:
                return shape.model_validate(self._client.get(path, cast_to=object))
            reply = self._client.post(
                path, cast_to=object, body=body, options={"max_retries": _RETRIES}
            )
            return shape.model_validate(reply)
        except openai.APIStatusError as error:
            failure = self._failure(error.status_code, error.response.text)
        except openai.APIConnectionError:
            failure = ServerError(f"{self.address} is out of reach, or breaks off its replies")
        except ValueError:
            failure = Rejected(
                f"the reply of {self.address}{path} is cut, or not in the API's form"
            )
        raise failure  # out here, so that no traceback shows the client's own exception

    def _failure(self, status: int, text: str) -> InputError:
        if status == 401:  # its text may quote part of the key
            fault = "does not accept the key" if self._key else "wants a key"
            return ServerError(f"{self.address} {fault}. Set PROBE_API_KEY.")
        said = " ".join((text.replace(self._key, "…") if self._key else text).split())[:300]
        is_faulty = status in _PASSING or (status >= 500 and status != 501)
        return (ServerError if is_faulty else Rejected)(f"{self.address} answered {status}: {said}")
