"""Stimuli that ask an instruction-tuned model how strong an argument is."""

import re

import pandas as pd

from stimuli.argument_generator import ArgumentGenerator, in_words, orders_of
from stimuli.design import Design
from stimuli.errors import InputError
from stimuli.generators.rate import refuse_unclear_scales, scale_of
from stimuli.tables import with_columns
from stimuli.templates import Templates, fill_sentence

_SLOT = re.compile(r"\{(premises|conclusion)\}")


class ArgumentPrompts(ArgumentGenerator):
    name = "rate-arguments"
    required = ["prompt", "scale"]
    template_keys = {"prompt": str, "sentence": str, "scale": list[str]}

    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
        prompt, sentence = templates.need("prompt"), templates.need("sentence")
        if len(set(_SLOT.findall(prompt))) < 2:
            raise InputError(
                f"{templates.source}: the prompt needs {{premises}} and {{conclusion}}"
            )
        rows, prompts = [], []
        for row, argument in zip(norms.index, in_words(norms, templates.lexicon), strict=True):
            conclusion = fill_sentence(sentence, item=argument.conclusion)
            for order in orders_of(argument.premises):
                premises = " ".join(fill_sentence(sentence, item=noun) for noun in order)
                rows.append(row)
                prompts.append(_filled(prompt, premises=premises, conclusion=conclusion))
        columns = {"prompt": prompts, "scale": scale_of(templates)}
        return self.complete(with_columns(norms.loc[rows], columns), design)

    def complete(self, stimuli: pd.DataFrame, design: Design) -> pd.DataFrame:
        refuse_unclear_scales(stimuli)
        return super().complete(stimuli, design)


def _filled(prompt: str, **texts: str) -> str:
    return _SLOT.sub(lambda slot: texts[slot[1]], prompt)


GENERATOR = ArgumentPrompts()
