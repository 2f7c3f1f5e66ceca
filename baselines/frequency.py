"""Word frequency: a control, and a baseline that knows nothing of categories."""

from collections.abc import Iterable


def zipf_frequencies(phrases: Iterable[str], language: str) -> list[float] | None:
    """log10 of occurrences in a billion words, or None if `wordfreq` cannot read the language."""
    import wordfreq

    code = language.replace("_", "-").partition("-")[0].lower()
    if code not in wordfreq.available_languages():  # it would fall back on a related language
        return None
    try:
        return [wordfreq.zipf_frequency(phrase, code) for phrase in phrases]
    except ImportError:  # Chinese, Japanese and Korean need wordfreq[cjk]
        return None


def no_frequencies(language: str) -> str:
    remedy = ' Run: pip install "wordfreq[cjk]"' if language[:2] in ("zh", "ja", "ko") else ""
    return f"There are no word frequencies for the language {language!r}.{remedy}"
