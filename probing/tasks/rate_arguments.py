"""Ask an instruction-tuned model how strong an argument is."""

from probing.tasks.argument_task import ArgumentTask
from probing.tasks.rate import OnAScale
from stimuli.generators.rate_arguments import GENERATOR


class RatedArguments(OnAScale, ArgumentTask):
    generator = GENERATOR
    title = "Arguments, asked for a rating"
    description = (
        "A chat model is asked how likely the conclusion is, as a person would be. The score is "
        "the mean of the scale's answers, weighted by their probabilities."
    )
