"""Stimuli that ask an instruction-tuned model for a rating."""

import itertools

import pandas as pd

from stimuli.design import Design
from stimuli.errors import InputError, refuse_first
from stimuli.generator import Generator
from stimuli.tables import with_columns
from stimuli.templates import Templates, fill_sentence


class Prompts(Generator):
    name = "rate"
    required = ["prompt", "scale"]
    optional = ["frame"]
    template_keys = {"prompts": list[str], "scale": list[str]}

    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
        frames = templates.need("prompts")
        prompts = [
            fill_sentence(frame, item=item, category=category.noun)
            for item, category in templates.lexicon.items(norms)
            for frame in frames
        ]
        columns = {"prompt": prompts, "scale": scale_of(templates), "frame": frames * len(norms)}
        return self.complete(
            with_columns(norms.loc[norms.index.repeat(len(frames))], columns), design
        )

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        """`scale` lists the answers, from the least typical to the most."""
        refuse_unclear_scales(stimuli)
        return super().complete(stimuli, design)


def scale_of(templates: Templates) -> str:
    answers = templates.need("scale")
    between = " " if all(len(answer.split()) == 1 for answer in answers) else " | "
    if answers_of(scale := between.join(answers)) != [answer.strip() for answer in answers]:
        raise InputError(f"{templates.source}: an answer on the scale cannot hold a |")
    return scale


def refuse_unclear_scales(stimuli: pd.DataFrame) -> None:
    refuse_first(
        stimuli,
        ~stimuli["scale"].map(_is_scale),
        "the scale {scale!r} needs two answers or more, and none begins another as 1 does 10",
    )


def answers_of(scale: str) -> list[str]:
    """Spaces part them, or | where an answer has several words."""
    return [answer.strip() for answer in scale.split("|" if "|" in scale else None)]


def _is_scale(scale: str) -> bool:
    answers = sorted(answers_of(scale))
    return len(answers) > 1 and not any(
        later.startswith(earlier) for earlier, later in itertools.pairwise(answers)
    )


GENERATOR = Prompts()
