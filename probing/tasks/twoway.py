"""Both directions: log P(category | item), and tau as log P(item | category) - log P(item)."""

import pandas as pd

from probing.analysis.correlations import SAME_WITHIN, rho_within
from probing.tasks.controls import in_window
from probing.tasks.findings import Figure, Findings
from probing.tasks.task import ItemTask
from stimuli.generators.twoway import GENERATOR, ROLES

_DIRECTIONS = ("verification", "tau")


class TwoWay(ItemTask):
    generator = GENERATOR
    title = "Both directions"
    description = (
        "How readily does the model go from the item to its category, and from the category to the "
        "item? The score is the sum of the two, each standardised within the category."
    )
    citation = (
        "This toolkit's own. It joins the verification of Misra, Ettinger and Rayz (2021) to the "
        "tau of Le Mens, Kovács, Hannan and Pros (2023)."
    )
    pll = "target-l2r"
    figures = [
        Figure("rho_verification", "within, from item to category alone", "Verification alone"),
        Figure("rho_tau", "within, from category to item alone", "τ alone"),
    ]

    def examples(self, stimuli: pd.DataFrame) -> list[str]:
        return [cloze.joined().marked() for cloze in self.clozes(stimuli.drop_duplicates("role"))]

    def analyse(self, scores: pd.DataFrame, seed: int) -> Findings:
        in_role = {role: in_window(scores).where(scores["role"] == role) for role in ROLES}
        prior = in_role["prior"].groupby([scores[key] for key in self.unit.keys]).transform("mean")
        taus = in_role["generation"] - prior
        items = self.means(scores, verification_score=in_role["verification"], tau_score=taus)
        both = pd.concat([_standardised(items, f"{name}_score") for name in _DIRECTIONS], axis=1)
        # A direction in which a category's items all tie says nothing, and leaves it to the other.
        items.insert(len(self.unit.columns), "score", both.sum(axis=1, min_count=1))
        found = self.findings(scores, items, seed)
        for name in _DIRECTIONS:
            found.figures[f"rho_{name}"] = rho_within(self.pairs(items, f"{name}_score"))
        framed = scores.assign(score=in_role["verification"].fillna(taus))
        found.figures |= self.by_frame(framed.dropna(subset="score"))
        if len(alone := items.loc[items["score"].isna(), "category"].unique()):
            found.notes.append(
                f"The score compares a category's items, so there is none where they tie or there "
                f"is just one: {', '.join(alone)}. Their verification_score and tau_score stand."
            )
        return found


def _standardised(items: pd.DataFrame, column: str) -> pd.Series:
    groups = items.groupby("category")[column]
    spread = groups.transform("std")
    return (items[column] - groups.transform("mean")) / spread.where(spread > SAME_WITHIN)
