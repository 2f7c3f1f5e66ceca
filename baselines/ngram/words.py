"""What an n-gram counts as a word, the same in training and in scoring."""

import unicodedata

import regex

_LETTER = r"\p{L}\p{M}\p{N}"
_NOT_IN_A_WORD = regex.compile(rf"[^{_LETTER} \n](?<![{_LETTER}]['-](?=[{_LETTER}]))")
# A full stop after an initial or a title does not end a sentence.
SENTENCE_END = regex.compile(
    r"[.!?](?<!\b(?:\p{L}|[Mm]rs?|[Mm]s|[DdJjSs]r|[Ss]t|vs)\.)[\"'”’)\]]*\s|[。！？]"
)


def _spaced(text: str) -> str:
    """Lower-cased, with a space for everything but words and line ends."""
    text = unicodedata.normalize("NFC", text.lower()).replace("’", "'")
    return _NOT_IN_A_WORD.sub(" ", text)


def words_of(text: str) -> list[str]:
    return _spaced(text).split()


def training_lines(text: str) -> str:
    """A sentence a line. A corpus's own <unk> is dropped, as KenLM would drop it."""
    lines = _spaced(SENTENCE_END.sub("\n", text.replace("<unk>", " "))).split("\n")
    return "".join([line + "\n" for line in lines if line and not line.isspace()])
