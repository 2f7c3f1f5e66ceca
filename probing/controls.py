"""What else could explain a result: frequency, token counts, and words that a model lacks."""

import pandas as pd

from baselines.frequency import zipf_frequencies
from probing.analysis.correlations import compared, partial_rho
from probing.scoring.scorer import Scorer
from probing.tasks.task import Findings
from stimuli.making import language_of
from stimuli.norms import ITEM

_LISTED = 8


def add_frequency(findings: Findings, rescaled: bool) -> None:
    items, language = findings.tables["items"], language_of(findings.tables["scores"])
    frequencies = zipf_frequencies(items["item"], language)
    items["frequency"] = pd.Series(frequencies, items.index, dtype=float)
    findings.figures["language"] = language
    findings.figures["rho_partial"] = partial_rho(compared(items, rescaled), "frequency")
    if frequencies is None:
        findings.notes.append(
            f"wordfreq has no frequencies for the language {language!r}, so none are partialled "
            'out. For zh, ja and ko, run: pip install "wordfreq[cjk]"'
        )


def add_spelling(findings: Findings, scorer: Scorer) -> None:
    items, scores = findings.tables["items"], findings.tables["scores"]
    items["n_tokens"] = scorer.spell(items["item"].tolist())["n_tokens"].to_numpy()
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
