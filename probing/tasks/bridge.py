"""Classifier typicality for the items of a set of norms, which never sees a rating."""

import pandas as pd

from probing.models.abilities import Rule, Vectors
from probing.models.model import Model
from probing.settings import Settings
from probing.tasks.findings import Figure, Findings
from probing.tasks.participant import Participant
from probing.tasks.task import ItemTask, StudyOptions
from stimuli.generators.bridge import GENERATOR
from stimuli.tables import with_columns

LE_MENS = (
    "Le Mens, Kovács, Hannan and Pros (2023). Using machine learning to uncover the semantics of "
    "concepts. Sociological Science, 10, 82–117."
)


class Bridge(ItemTask):
    generator = GENERATOR
    title = "Classifier typicality"
    description = (
        "A classifier is made from the categories' names and the other items. The score is how far "
        "an item that it never saw raises the probability of its own category."
    )
    citation = LE_MENS
    needs = Vectors
    options = ["fine_tune"]
    asks_every_category = True
    figures = [
        Figure("log_loss", "of the classifier, out of fold"),
        Figure("accuracy", "of the classifier, out of fold"),
    ]

    def settings(self, model: Model, options: StudyOptions, rule: Rule) -> Settings:
        return model.settings(Vectors).but(encoder="fine-tuned" if options.fine_tune else "frozen")

    def score(
        self, stimuli: pd.DataFrame, participant: Participant, options: StudyOptions
    ) -> pd.DataFrame:
        from probing.classifier.bridge import held_out_taus  # which needs torch

        model, texts = participant.model, stimuli.filter(["item", "category", *GENERATOR.columns])
        encoder = model.engine(Vectors).encoder
        return with_columns(
            stimuli, held_out_taus(encoder, texts, options.fine_tune, options.seed, model.cache)
        )

    def analyse(self, scores: pd.DataFrame, seed: int) -> Findings:
        findings = super().analyse(scores, seed)
        findings.figures["log_loss"] = float(-scores["logprob"].mean())
        findings.figures["accuracy"] = float(scores["correct"].mean())
        return findings
