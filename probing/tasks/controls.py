"""What else could explain a result: frequency, token counts, and words that a model lacks."""

import numpy as np
import pandas as pd

from baselines.frequency import no_frequencies, zipf_frequencies
from baselines.ngram.words import words_of
from probing.tasks.findings import Figure, Findings
from probing.tasks.participant import Participant
from stimuli import Cloze
from stimuli.errors import listed
from stimuli.norms import ITEM, Unit
from stimuli.tables import with_columns

_OUTSIDE = "outside_window"
NGRAM_FIGURES = [
    Figure("unknown_share", "share of words unknown"),
    Figure("outside_window_share", "share of items outside the window, and left out"),
]


def add_item_measures(findings: Findings, participant: Participant) -> None:
    items, language = findings.tables["items"], participant.language
    frequencies = zipf_frequencies(items["item"], language)
    items["frequency"] = pd.Series(frequencies, items.index, dtype=float)
    items["n_tokens"] = participant.spell(items["item"].tolist())["n_tokens"].to_numpy()
    findings.figures["language"] = language
    if frequencies is None:
        findings.notes.append(no_frequencies(language))


def with_window(scores: pd.DataFrame, clozes: list[Cloze], order: int) -> pd.DataFrame:
    """Mark the stimuli whose item is too far before the target for an n-gram to see."""
    rows = scores.reindex(columns=[*ITEM.keys, "frame"], fill_value="").assign(
        window=[" ".join(words_of(cloze.context)[1 - order :]) for cloze in clozes],
        target=[cloze.target for cloze in clozes],
    )
    # An item is out of sight if its name is not in the window, which other items therefore share.
    shared = rows.groupby(["category", "window", "target"])["item"].transform("nunique") > 1
    unnamed = [
        set(words_of(name)[-1:]).isdisjoint(window.split())
        for name, window in zip(rows["item"], rows["window"], strict=True)
    ]
    rows["unseen"] = shared & np.array(unnamed)
    # So is the rest of its category, such as the only plural, whose window differs by its verb.
    mostly = rows.groupby(["category", "frame"], dropna=False)["unseen"].transform("mean") > 0.5
    return with_columns(scores, {_OUTSIDE: (rows["unseen"] | mostly).astype(int)})


def in_window(scores: pd.DataFrame) -> pd.Series:
    """The scores, without those that cannot depend on the item."""
    return scores["score"].mask(scores[_OUTSIDE] == 1) if _OUTSIDE in scores else scores["score"]


def add_ngram_reach(findings: Findings, clozes: list[Cloze], order: int) -> None:
    """How many words an n-gram lacks, and how many items it never sees."""
    scores = findings.tables["scores"]
    n_words = sum(len(words_of(f"{cloze.context} {cloze.target}")) for cloze in clozes)
    findings.figures["unknown_share"] = float(scores["n_unknown"].sum() / n_words)
    if _OUTSIDE not in scores:
        return
    outside = scores.groupby(ITEM.keys, sort=False)[_OUTSIDE].min().to_numpy()
    findings.tables["items"][_OUTSIDE] = outside
    findings.figures["outside_window_share"] = float(outside.mean())
    if len(unseen := scores[scores[_OUTSIDE] == 1]):
        findings.notes.append(
            f"In {len(unseen):,} sentences the item lies outside the {order}-gram's window, so its "
            f"figures leave them out. They are in {listed(unseen['category'].unique().tolist())}."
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
