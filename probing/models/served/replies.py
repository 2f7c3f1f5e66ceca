"""What was read from each reply, saved the moment that it arrives, since it may be paid for."""

import json
import threading
from typing import Any

from probing.models.cache import scores_folder, sound_pieces, write_piece

_MERGE_AT_PIECES = 200


class ReplyCache:
    """With no key, nothing is read or saved."""

    def __init__(self, key: str | None) -> None:
        self._folder = None if key is None else scores_folder() / key
        self._lock = threading.Lock()
        self._unmerged: dict[str, dict[str, Any]] = {}  # by the name of their piece

    def saved(self) -> dict[str, Any]:
        pieces = sound_pieces(self._folder, set()) if self._folder else ()
        return {key: read for _, piece in pieces for key, read in json.loads(piece).items()}

    def add(self, key: str, read: Any) -> None:
        if not self._folder:
            return
        with self._lock:
            self._unmerged[write_piece(self._folder, _encoded({key: read}))] = {key: read}
            if len(self._unmerged) >= _MERGE_AT_PIECES:
                merged = {
                    key: one for piece in self._unmerged.values() for key, one in piece.items()
                }
                write_piece(self._folder, _encoded(merged))
                for name in self._unmerged:
                    (self._folder / name).unlink(missing_ok=True)
                self._unmerged.clear()


def _encoded(replies: dict[str, Any]) -> bytes:
    return json.dumps(replies).encode()
