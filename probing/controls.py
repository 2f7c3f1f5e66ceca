"""What else could explain a result: frequency, token counts, and words that a model lacks."""

import pandas as pd

from baselines.frequency import zipf_frequencies
from baselines.ngram.words import words_of
from probing.analysis.correlations import agreement, compared, partial_rho
from probing.scoring.scorer import Scorer
from probing.tasks.task import Findings, Task, item_means
from stimuli import Cloze, InputError
from stimuli.making import language_of
from stimuli.norms import ITEM
from stimuli.tables import with_columns

_LISTED = 8


def frequency_baseline(stimuli: pd.DataFrame, task: Task, seed: int) -> Findings:
    """Each item's frequency as its score."""
    language = language_of(stimuli)
    frequencies = zipf_frequencies(stimuli["item"], language)
    if frequencies is None:
        raise InputError(_no_frequencies(language))
    scores = with_columns(stimuli, {"score": frequencies})
    items = item_means(scores, score=scores["score"])
    return Findings({"scores": scores, "items": items}, agreement(items, task.rescaled, seed))


def _no_frequencies(language: str) -> str:
    remedy = ' Run: pip install "wordfreq[cjk]"' if language[:2] in ("zh", "ja", "ko") else ""
    return f"There are no word frequencies for the language {language!r}.{remedy}"


def add_item_controls(findings: Findings, task: Task, scorer: Scorer) -> None:
    items, language = findings.tables["items"], language_of(findings.tables["scores"])
    frequencies = zipf_frequencies(items["item"], language)
    items["frequency"] = pd.Series(frequencies, items.index, dtype=float)
    items["n_tokens"] = scorer.spell(items["item"].tolist())["n_tokens"].to_numpy()
    findings.figures["language"] = language
    findings.figures["rho_partial"] = partial_rho(compared(items, task.rescaled), "frequency")
    if frequencies is None:
        findings.notes.append(_no_frequencies(language))


def add_ngram_reach(findings: Findings, clozes: list[Cloze], order: int) -> None:
    """How many words an n-gram lacks, and how many items are too far from the target for it."""
    scores = findings.tables["scores"]
    contexts = [words_of(cloze.context) for cloze in clozes]
    n_words = sum(map(len, contexts)) + sum(len(words_of(cloze.target)) for cloze in clozes)
    seen = scores[ITEM].assign(
        window=[" ".join(words[1 - order :]) for words in contexts],
        target=[cloze.target for cloze in clozes],
    )
    # An item is out of sight if its name is not in the window, which other items therefore share.
    shared = seen.groupby(["category", "window", "target"])["item"].transform("nunique") > 1
    names = scores["subject" if {"subject", "premise"} <= set(scores) else "item"]
    unnamed = [
        set(words_of(name)[-1:]).isdisjoint(window.split())
        for name, window in zip(names, seen["window"], strict=True)
    ]
    outside = (
        seen.assign(outside=shared.to_numpy() & unnamed).groupby(ITEM, sort=False)["outside"].all()
    )
    findings.tables["items"]["outside_window"] = outside.to_numpy(int)
    findings.figures["unknown_share"] = float(scores["n_unknown"].sum() / n_words)
    findings.figures["outside_window_share"] = float(outside.mean())
    if outside.any():
        categories = outside[outside].index.unique("category").tolist()
        findings.notes.append(
            f"{outside.sum()} items lie outside the {order}-gram's window, so it never sees them. "
            f"They are in {_listed(categories)}."
        )


def add_unknown_tokens(findings: Findings) -> None:
    items, scores = findings.tables["items"], findings.tables["scores"]
    if "n_unknown" not in scores:
        return
    items["n_unknown"] = scores.groupby(ITEM, sort=False)["n_unknown"].max().to_numpy()
    affected = items.loc[items["n_unknown"] > 0, "item"].tolist()
    findings.figures["n_items_with_unknown"] = len(affected)
    if affected:
        findings.notes.append(
            f"The sentences of {len(affected)} items hold a token that the model does not know "
            f"(see n_unknown): {_listed(affected)}."
        )


def add_nonce_words(findings: Findings, scorer: Scorer) -> None:
    nonces = findings.tables["scores"]["nonce"].unique().tolist()
    spelled = scorer.spell(nonces).set_axis(nonces)
    unknown = spelled["n_unknown"] > 0
    for key, which, remark in (
        (
            "nonce_whole",
            (spelled["n_tokens"] == 1) & ~unknown,
            "are whole tokens, so may mean something to the model",
        ),
        ("nonce_unknown", unknown, "cannot be spelled by the model, so are all alike to it"),
    ):
        words = findings.figures[key] = spelled.index[which].tolist()
        if words:
            findings.notes.append(f"These nonce words {remark}: {_listed(words)}.")


def _listed(words: list[str]) -> str:
    rest = f" and {len(words) - _LISTED} more" if len(words) > _LISTED else ""
    return ", ".join(words[:_LISTED]) + rest
