"""What people rate, and what it is compared with."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class Unit:
    """One thing that has a rating, such as an item in a category."""

    noun: str
    names: tuple[str, ...]  # the columns that tell it from the others of its group
    # The columns of its group. --categories picks by the first.
    within: tuple[str, ...] = ("category",)

    @property
    def keys(self) -> list[str]:
        return [*self.names, *self.within]

    @property
    def columns(self) -> list[str]:
        return [*self.keys, "rating", "typicality"]

    @property
    def shown(self) -> str:
        """For a message that `refuse_first` fills in."""
        return " with ".join(f"{{{name}!r}}" for name in self.names)

    def labelled(self, table: pd.DataFrame, **columns: str) -> pd.DataFrame:
        """As statistics take it: `name`, `group`, `typicality`, and `columns` under new names."""
        labels = {"name": _joined(table, self.names), "group": _joined(table, self.within)}
        values = {"typicality": "typicality"} | columns
        return pd.DataFrame(labels | {new: table[old] for new, old in values.items()})


def _joined(table: pd.DataFrame, columns: tuple[str, ...]) -> pd.Series:
    first, *others = (table[column].astype(str) for column in columns)
    return first.str.cat(others, sep=", ") if others else first


ITEM = Unit("item", ("item",))
ARGUMENT = Unit("argument", ("premises", "conclusion"), ("category", "kind", "n_premises"))
