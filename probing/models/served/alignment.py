"""Where a server's tokens lie in the text that it was sent.

Servers spell each token alone, so a character that is split between tokens comes back as nothing,
as U+FFFD, or whole in the last of them. ASCII is never split, and is what can always be matched.
"""

from collections.abc import Sequence

from stimuli import InputError


def check_spelling(tokens: Sequence[str], text: str) -> None:
    """SentencePiece puts a space before a text."""
    spelled, ends_in_ascii = _ascii("".join(tokens)), text[-1].isascii()
    if spelled not in (_ascii(text), " " + _ascii(text)) or (ends_in_ascii and not tokens[-1]):
        raise InputError(f"the server's tokens spell {''.join(tokens)!r:.120}, not {text!r:.120}")


def first_token(tokens: Sequence[str], text: str, start: int) -> int:
    """The place of the token that begins at `text[start]`, among tokens that spell `text`."""
    if start == 0:
        return 0
    if text[start].isascii():
        place = _last_tokens([_ascii(token) for token in tokens], _ascii(text[start:]))
    elif "".join(tokens).endswith(text):
        place = _last_tokens(tokens, text[start:])
        while place and not tokens[place - 1]:  # the first bytes of that character
            place -= 1
    else:
        raise InputError("the server's tokens do not show where the target begins")
    if not "".join(tokens[place:]).startswith(text[start]) or place == 0:
        raise InputError(_across(tokens[place]))
    return place


def _last_tokens(tokens: Sequence[str], ending: str) -> int:
    """The last place from which the tokens spell the whole of `ending`."""
    place, length = len(tokens), 0
    while length < len(ending):
        place -= 1
        length += len(tokens[place])
    if length > len(ending):
        raise InputError(_across(tokens[place]))
    return place


def _across(token: str) -> str:
    return f"the token {token!r} lies across the target's edge"


def _ascii(text: str) -> str:
    return text.encode("ascii", "ignore").decode()
