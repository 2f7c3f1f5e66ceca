"""Ask an instruction-tuned model for a rating, and weigh the scale's answers by probability."""

import numpy as np
import pandas as pd

from probing.models.abilities import Chat
from probing.tasks.findings import Figure, Findings
from probing.tasks.participant import Participant, Request, n_unknown
from probing.tasks.task import ItemTask, StudyOptions, Task
from stimuli import Cloze
from stimuli.generators.rate import GENERATOR, answers_of
from stimuli.tables import with_columns

_LITTLE_ON_THE_SCALE = 0.5


def little_mass_note(mass: float, answers: str) -> str | None:
    if mass < _LITTLE_ON_THE_SCALE:
        return (
            f"Only {mass:.1%} of the model's probability fell on {answers}, "
            "so it mostly meant to say something else."
        )
    return None


class OnAScale(Task):
    """Its stimuli have a `prompt` and a `scale`."""

    needs = Chat
    options = []
    figures = [Figure("scale_mass", "probability on the scale's answers", "On the scale")]

    def score(
        self, stimuli: pd.DataFrame, participant: Participant, options: StudyOptions
    ) -> pd.DataFrame:
        """A prompt's answers all follow the same text, so one forward pass gives them all."""
        requests = (
            Request(position, "score", Cloze(prompt, answer))
            for position, (prompt, scale) in enumerate(stimuli[["prompt", "scale"]].to_numpy())
            for answer in answers_of(scale)
        )
        scored = participant.logprobs(stimuli, requests)
        # An answer that a server never showed has no tokens, and no weight.
        seen = scored["logprob"].where(scored["n_tokens"] > 0)
        logprobs = seen.groupby(scored["position"])
        weights = np.exp(seen - logprobs.transform("max"))
        total, weighted = (
            values.groupby(scored["position"]).sum(min_count=1).to_numpy()
            for values in (weights, weights * (logprobs.cumcount() + 1))
        )
        mass = np.nan_to_num(total * np.exp(logprobs.max().to_numpy()))
        new = {"score": weighted / total, "scale_mass": mass}
        if seen.isna().any():
            new["n_unseen"] = seen.isna().groupby(scored["position"]).sum().to_numpy()
        return with_columns(stimuli, new | {"n_unknown": n_unknown(scored)})

    def analyse(self, scores: pd.DataFrame, seed: int) -> Findings:
        findings = super().analyse(scores, seed)
        mass = findings.figures["scale_mass"] = float(scores["scale_mass"].mean())
        if note := little_mass_note(mass, "the scale's answers"):
            findings.notes.append(note)
        if "n_unseen" in scores:
            findings.notes.append(
                f"For {(scores['n_unseen'] > 0).sum():,} prompts, the server never showed some of "
                "the scale's answers, which then count for nothing (see n_unseen)."
            )
        if n_unanswered := int(scores["score"].isna().sum()):
            findings.notes.append(
                f"{n_unanswered:,} of {len(scores):,} prompts got no answer on the scale, so they "
                "have no score."
            )
        return findings


class Rating(OnAScale, ItemTask):
    generator = GENERATOR
    title = "Asked for a rating"
    description = (
        "A chat model is asked how typical the item is, as a person would be. The score is the "
        "mean of the scale's answers, weighted by their probabilities."
    )
