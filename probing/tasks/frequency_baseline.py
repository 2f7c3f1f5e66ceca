"""What stands in for any task on items, where the model knows only how common they are."""

import pandas as pd

from probing.models.abilities import Frequencies
from probing.tasks.participant import Participant
from probing.tasks.task import ItemTask, StudyOptions
from stimuli.tables import with_columns


class FrequencyBaseline(ItemTask):
    needs = Frequencies

    def __init__(self, task: ItemTask) -> None:
        self.generator, self.rescaled = task.generator, task.rescaled

    def score(
        self, stimuli: pd.DataFrame, participant: Participant, options: StudyOptions
    ) -> pd.DataFrame:
        engine, items = participant.model.engine(Frequencies), stimuli["item"].tolist()
        return with_columns(stimuli, {"score": engine.frequencies(items, participant.language)})

    def by_frame(self, scores: pd.DataFrame) -> dict[str, object]:
        return {}  # it reads none
