"""Where a server is, and the key that may go there."""

import os
import re
from urllib.parse import urlsplit

from stimuli import InputError

_PLAIN_URL = re.compile(r"https?://(\[[\da-f:.]+\]|[\w.-]+)(:\d{1,5})?(/[\w.~%:/@+-]*)?", re.I)
_OPENAI = ("https", "api.openai.com")


def server_address(url: str) -> str:
    """The address is saved with every run, so one that could hold a key is refused, unquoted."""
    if not _PLAIN_URL.fullmatch(url) or api_key(url) in filter(None, url.split("/")[3:]):
        raise InputError(
            "--server is an address such as http://localhost:8000/v1, with no user name, key or "
            "query in it. A key goes in the variable PROBE_API_KEY."
        )
    address = url.rstrip("/")
    return address if urlsplit(address).path else f"{address}/v1"


def is_openai(address: str) -> bool:
    parts = urlsplit(address)
    return (parts.scheme, parts.hostname) == _OPENAI


def api_key(address: str) -> str:
    """Empty if there is none."""
    for variable in ("PROBE_API_KEY", "OPENAI_API_KEY")[: 1 + is_openai(address)]:
        if key := os.environ.get(variable, "").strip():
            if not re.fullmatch(r"[!-~]+", key):  # the client's own error would quote it
                raise InputError(f"{variable} holds a character that no key has")
            return key
    return ""
