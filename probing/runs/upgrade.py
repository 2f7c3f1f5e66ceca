"""A run from release 0.1.0, with its statistics worked out as they are now."""

from typing import Any

import pandas as pd

from probing.analysis.correlations import agreement
from probing.analysis.covariates import partial_figures
from probing.runs.folder import about_norms, load_table
from probing.settings import spelled
from probing.tasks.task import find_task
from stimuli.norms import ITEM, Norms
from stimuli.norms.reading import recognised


def upgraded(summary: dict[str, Any], items: pd.DataFrame) -> tuple[dict[str, Any], pd.DataFrame]:
    """In memory only: the folder stays as it is."""
    if "norms" in summary:
        return summary, items
    settings = summary["settings"] | {"version": "0.1.0"}
    settings["separator"] = settings["separator"] or spelled(" ")
    if "outside_window" in items:
        unseen = items.groupby("category")["outside_window"].transform("mean") > 0.5
        items = items.assign(score=items["score"].mask(unseen | (items["outside_window"] == 1)))
    items.attrs["source"] = summary["source"]
    figures = agreement(ITEM.labelled(items, score="score"), summary["rescaled"], settings["seed"])
    anew = {
        **about_norms(recognised(Norms(items, ITEM, summary["reliability"]))),
        **partial_figures(items, ITEM, ())[0],
        **figures,
        "why_undefined": summary["why_undefined"] or figures["why_undefined"],
        "examples": find_task(summary["task"]).examples(load_table(summary, "scores")),
        "settings": settings,
    }
    return summary | anew, items
