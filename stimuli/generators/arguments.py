"""Arguments in full: Robins can dax. Ostriches can dax. Therefore, geese can dax."""

import functools
from collections.abc import Iterator

import pandas as pd

from stimuli.argument_generator import Argument, ArgumentGenerator, in_words, orders_of, subject
from stimuli.design import Design
from stimuli.errors import InputError
from stimuli.nouns import Noun
from stimuli.tables import with_columns
from stimuli.templates import Templates, fill, fill_cloze, fill_sentence


class FullArguments(ArgumentGenerator):
    name = "arguments"
    required = ["context", "target", "neutral_context"]
    optional = ["suffix", "frame"]
    options = ["separator"]
    template_keys = {"premise": str, "conclusion": str, "predicates": list[str], "nothing": str}

    def generate(self, norms: pd.DataFrame, templates: Templates, design: Design) -> pd.DataFrame:
        rows, stimuli = [], []
        for row, argument in zip(norms.index, in_words(norms, templates.lexicon), strict=True):
            for predicate in templates.need("predicates"):
                for stimulus in _in_each_order(argument, predicate, templates, design.separator):
                    rows.append(row)
                    stimuli.append(stimulus)
        columns = map(list, zip(*stimuli, strict=True))
        return with_columns(norms.loc[rows], dict(zip(self.columns, columns, strict=True)))

    def quick(self, stimuli: pd.DataFrame) -> pd.DataFrame:
        """The first property, still in every order."""
        if "frame" not in stimuli:
            return stimuli
        first = stimuli.groupby(self.unit.keys)["frame"].transform("first")
        return stimuli[(stimuli["frame"] == first).to_numpy()]


def _in_each_order(
    argument: Argument, predicate: str, templates: Templates, separator: str | None
) -> Iterator[tuple[str, ...]]:
    premise, conclusion = templates.need("premise"), templates.need("conclusion")
    if "{predicate}" not in premise or "{predicate}" not in conclusion:
        raise InputError(f"{templates.source}: the premise and conclusion need a {{predicate}}")
    about = functools.partial(
        fill_sentence, premise.replace("{predicate}", predicate), category=argument.category
    )
    lead, target, suffix = fill_cloze(
        conclusion.replace("{predicate}", predicate),
        separator,
        item=argument.conclusion,
        category=argument.category,
    )

    def context(premises: list[Noun]) -> str:
        return " ".join([*(about(item=noun) for noun in premises), lead]).strip()

    neutral = context([subject(templates.need("nothing"))] * len(argument.premises))
    for order in orders_of(argument.premises):
        yield context(order), target, neutral, suffix, fill(predicate, {}, plural=True)


GENERATOR = FullArguments()
