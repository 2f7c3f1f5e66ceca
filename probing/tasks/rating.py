"""Ask an instruction-tuned model for a rating, and weigh the scale's answers by probability."""

import numpy as np
import pandas as pd

from probing.tasks import verification
from probing.tasks.task import Asking, Findings, Request, Task, n_unknown
from stimuli import Cloze
from stimuli.rating import answers_of
from stimuli.tables import with_columns

_LITTLE_ON_THE_SCALE = 0.5


def score(stimuli: pd.DataFrame, asking: Asking) -> pd.DataFrame:
    """A prompt's answers all follow the same text, so one forward pass gives them all."""
    requests = (
        Request(position, "score", Cloze(prompt, answer))
        for position, (prompt, scale) in enumerate(
            zip(stimuli["prompt"], stimuli["scale"], strict=True)
        )
        for answer in answers_of(scale)
    )
    scored = asking.logprobs(stimuli, requests)
    logprobs = scored.groupby("position")["logprob"]
    weights = np.exp(scored["logprob"] - logprobs.transform("max"))
    total, weighted = (
        values.groupby(scored["position"]).sum()
        for values in (weights, weights * (logprobs.cumcount() + 1))
    )
    new = {"score": weighted / total, "scale_mass": total * np.exp(logprobs.max())}
    return with_columns(
        stimuli,
        {name: values.to_numpy() for name, values in new.items()}
        | {"n_unknown": n_unknown(scored)},
    )


def analyse(scores: pd.DataFrame, seed: int) -> Findings:
    findings = verification.analyse(scores, seed)
    mass = findings.figures["scale_mass"] = float(scores["scale_mass"].mean())
    if mass < _LITTLE_ON_THE_SCALE:
        findings.notes.append(
            f"Only {mass:.1%} of the model's probability fell on the scale's answers, "
            "so it mostly meant to say something else."
        )
    return findings


TASK = Task(score, analyse, needs="chat")
