"""Taxonomic sentence verification: log P(bird | A robin is a _ .)"""

from probing.tasks.task import ItemTask
from stimuli.generators.tsv import GENERATOR

MISRA = (
    "Misra, K., Ettinger, A. and Rayz, J. T. (2021). Do language models learn typicality judgments "
    "from text? Proceedings of the Annual Meeting of the Cognitive Science Society."
)


class Verification(ItemTask):
    generator = GENERATOR
    title = "Sentence verification"
    description = (
        "How readily does the model complete a sentence about an item with its category? The score "
        "is the log-probability of the category's name."
    )
    citation = MISRA
    pll = "target-l2r"
