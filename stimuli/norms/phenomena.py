"""Han et al.'s pairs of arguments, of which Osherson's theory says that one is stronger."""

import pandas as pd

from stimuli.norms.arguments import names_in, with_cells
from stimuli.norms.catalogue import DATA
from stimuli.norms.unit import ARGUMENT

SIDES = ("stronger", "weaker")


def read_pairs() -> pd.DataFrame:
    """`people` is the share of raters who chose the stronger."""
    return pd.read_csv(DATA / "han2024_pairs.csv")


def gpt4_shares() -> pd.DataFrame:
    """Of a category's 24 pairs, from the authors' sign tests. A tie counts half."""
    return pd.read_csv(DATA / "han2024_gpt4.csv")


def side_of(pairs: pd.DataFrame, side: str) -> pd.DataFrame:
    named = {f"{side}_{name}": name for name in ARGUMENT.names}
    return with_cells(pairs[["category", *named]].rename(columns=named))


def arguments_of(pairs: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([side_of(pairs, side) for side in SIDES]).drop_duplicates(ignore_index=True)
    return both.assign(rating=float("nan"), typicality=float("nan"))


def outsiders(pairs: pd.DataFrame) -> dict[str, set[str]]:
    """By category, the premises from beyond it that nonmonotonicity adds: insects, for birds."""
    found: dict[str, set[str]] = {}
    for pair in pairs[pairs["phenomenon"].str.startswith("Nonmonotonicity")].itertuples():
        fewer, more = (set(names_in(getattr(pair, f"{side}_premises"))) for side in SIDES)
        found.setdefault(str(pair.category), set()).update(more - fewer)
    return found
