"""What else could explain a result: frequency, token counts, and words that a model lacks."""

import pandas as pd

from baselines.frequency import no_frequencies, zipf_frequencies
from baselines.ngram.words import words_of
from probing.analysis.correlations import compared, partial_rho
from probing.tasks.findings import Figure, Findings
from probing.tasks.participant import Participant
from stimuli import Cloze
from stimuli.errors import listed
from stimuli.norms import ITEM, Unit

ITEM_FIGURES = [
    Figure(
        "rho_partial", "with word frequency ({language}) partialled out", "Frequency partialled"
    ),
    Figure("unknown_share", "share of words unknown"),
    Figure("outside_window_share", "share of items outside the window"),
]


def add_frequency(findings: Findings, participant: Participant, rescaled: bool) -> None:
    items, language = findings.tables["items"], participant.language
    frequencies = zipf_frequencies(items["item"], language)
    items["frequency"] = pd.Series(frequencies, items.index, dtype=float)
    items["n_tokens"] = participant.spell(items["item"].tolist())["n_tokens"].to_numpy()
    pairs = compared(ITEM.labelled(items, score="score", frequency="frequency"), rescaled)
    findings.figures |= {"language": language, "rho_partial": partial_rho(pairs, "frequency")}
    if frequencies is None:
        findings.notes.append(no_frequencies(language))


def add_ngram_reach(findings: Findings, clozes: list[Cloze], order: int) -> None:
    """How many words an n-gram lacks, and how many items are too far from the target for it."""
    scores = findings.tables["scores"]
    contexts = [words_of(cloze.context) for cloze in clozes]
    n_words = sum(map(len, contexts)) + sum(len(words_of(cloze.target)) for cloze in clozes)
    seen = scores[ITEM.keys].assign(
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
        seen.assign(outside=shared.to_numpy() & unnamed)
        .groupby(ITEM.keys, sort=False)["outside"]
        .all()
    )
    findings.tables["items"]["outside_window"] = outside.to_numpy(int)
    findings.figures["unknown_share"] = float(scores["n_unknown"].sum() / n_words)
    findings.figures["outside_window_share"] = float(outside.mean())
    if outside.any():
        categories = outside[outside].index.unique("category").tolist()
        findings.notes.append(
            f"{outside.sum()} items lie outside the {order}-gram's window, so it never sees them. "
            f"They are in {listed(categories)}."
        )


def add_unknown_tokens(findings: Findings, unit: Unit) -> None:
    items, scores = findings.tables["items"], findings.tables["scores"]
    if "n_unknown" not in scores:
        return
    items["n_unknown"] = scores.groupby(unit.keys, sort=False)["n_unknown"].max().to_numpy()
    affected = unit.labelled(items[items["n_unknown"] > 0])["name"].tolist()
    findings.figures["n_items_with_unknown"] = len(affected)
    if affected:
        findings.notes.append(
            f"The texts of {len(affected)} {unit.noun}s hold a token that the model does not know "
            f"(see n_unknown): {listed(affected)}."
        )


def add_nonce_words(findings: Findings, participant: Participant) -> None:
    nonces = findings.tables["scores"]["nonce"].unique().tolist()
    spelled = participant.spell(nonces).set_axis(nonces)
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
            findings.notes.append(f"These nonce words {remark}: {listed(words)}.")
