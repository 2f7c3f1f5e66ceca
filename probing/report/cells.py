"""Numbers and tables as a paper prints them."""

import pandas as pd

_IN_LATEX = str.maketrans(
    {"ρ": r"$\rho$", "τ": r"$\tau$", "−": "$-$", "–": "--", "†": r"$\dagger$"}
    | {sign: f"${sign}$" for sign in "<>|"}
    | {"\xa0": "~"}
)


def cell(value: object, digits: int = 3) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:z.{digits}f}".replace("-", "−") if isinstance(value, float) else str(value)


def with_interval(value: float, low: float, high: float, digits: int = 3) -> str | None:
    if pd.isna(value):
        return None
    ends = "" if pd.isna(low) else f" ({cell(low, 2)},\xa0{cell(high, 2)})"
    return cell(value, digits) + ends


def p_value(p: float) -> str:
    return "<\xa00.001" if p < 0.001 else cell(p)


def count(value: float) -> str:
    size, unit = next(
        one for one in ((1e9, "B"), (1e6, "M"), (1e3, "k"), (0, "")) if value >= one[0]
    )
    return f"{value / (size or 1):.3g}{unit}"


def as_latex(table: pd.DataFrame) -> str:
    """A `tabular` that needs only the package booktabs."""
    layout = "l" + "r" * (len(table.columns) - 1)
    text = table.map(cell).to_latex(index=False, escape=True, column_format=layout)
    # After the \\ that ends a row, a bracket or a star would be taken as its argument.
    return text.replace("\n[", "\n{}[").replace("\n*", "\n{}*").translate(_IN_LATEX)
