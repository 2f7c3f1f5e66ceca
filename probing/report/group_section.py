"""What the page says of each group of runs."""

from collections.abc import Iterator

import pandas as pd

from probing.analysis.across_runs import identical, worst_misses
from probing.analysis.covariates import covariate_names, with_covariates
from probing.analysis.mixed_model import mixed_model
from probing.analysis.paired import paired_tests
from probing.report.cells import count, p_value, with_interval
from probing.report.charts import charts_of
from probing.report.drawing import Looks
from probing.report.groups import Group
from probing.report.parts import Section, Table
from stimuli import InputError

_LISTED_MISSES = 10


def group_section(group: Group, norms: str, looks: Looks) -> Section:
    summary, task = group.first.summary, group.task
    section = Section(
        group.name,
        f"{task.title}: {summary['n_items']:,} {task.unit.noun}s of {norms}",
        task.description,
        summary["examples"],
        [
            *(
                f"{what}: {text}"
                for what, text in (("Task", task.citation), ("Norms", summary["citation"]))
                if text
            ),
            " · ".join(f"{key}: {value}" for key, value in group.conditions.items()),
        ],
        [
            f"On {task.name} of {norms}, {' and '.join(some)} give identical scores. "
            "Are they one checkpoint?"
            for some in identical({label: entry.labelled for label, entry in group.entries.items()})
        ],
        [Table("Agreement with people", _results(group), name="results")],
    )
    for key, title, caption, row, *_ in task.breakdowns:
        cells = group.broken_down(key).rename_axis(row.capitalize()).reset_index()
        section.tables.append(Table(title, cells, caption, key))
    notes = list(_notes(group))
    if group.pairs:
        tests = paired_tests(group.pairs, group.conditions["seed"])
        slopes = _slopes(group, notes)
        about = {"task": task.name, "norms": group.source}
        section.rows = {
            "comparisons": tests.rename(columns={"one": "model"}).assign(
                **about, other_task=task.name
            ),
            "mixed_models": slopes.assign(**about),
        }
        section.charts = list(charts_of(group, looks, tests))
        section.tables += [
            _beyond(group, slopes),
            paired_table(tests, "Model", "Other", name="tests" * (len(group.pairs) < 4)),
            _misses(group),
        ]
    signatures = group.table["signature"].rename("Signature").rename_axis("Model").reset_index()
    section.tables += [
        _frames(group),
        Table("Notes", pd.DataFrame(notes, columns=["Model", "Note"])),
        Table("Signatures", signatures),
    ]
    return section


def paired_table(tests: pd.DataFrame, *headings: str, name: str = "") -> Table:
    gaps = map(with_interval, tests["difference"], tests["ci_low"], tests["ci_high"])
    cells = tests.iloc[:, : len(headings)].set_axis(headings, axis=1)
    cells = cells.assign(
        Statistic=tests["statistic"].map({"rho_within": "ρ within", "rho": "ρ over all"}),
        Items=tests["n_items"],
        Difference=list(gaps),
        p=tests["p"].map(p_value),
        Holm=tests["p_holm"].map(p_value),
    )
    caption = (
        "The first less the second, on the items that both score. Holm's p corrects for all pairs."
    )
    return Table("Paired tests", cells, caption, name)


def _notes(group: Group) -> Iterator[tuple[str, str]]:
    for label, entry in group.entries.items():
        summary = entry.summary
        if summary["why_undefined"]:
            yield label, f"ρ is undefined: {summary['why_undefined']}."
        yield from ((label, f"Left out, {key}: {why}.") for key, why in summary["left_out"].items())
        yield from ((label, note) for note in summary["notes"])


def _results(group: Group) -> pd.DataFrame:
    table = group.table
    shown = {"Parameters": table["parameters"].map(lambda size: count(size) if size else None)}
    if table["n_compared"].nunique() > 1:
        shown["Items"] = table["n_compared"]
    for key, _, heading, interval in group.task.all_figures:
        if heading:
            ends = table.reindex(columns=[key, f"{interval}_low", f"{interval}_high"])
            shown[heading] = ends.apply(lambda row: with_interval(*row), axis=1)
        if key == "rho":
            shown["Published"] = table["published_rho"]
    return pd.DataFrame(shown).dropna(axis=1, how="all").rename_axis("Model").reset_index()


def _slopes(group: Group, notes: list[tuple[str, str]]) -> pd.DataFrame:
    fits = {}
    for label in group.pairs:
        entry = group.entries[label]
        names = covariate_names(entry.summary["covariates"])
        pairs, columns, _ = with_covariates(
            entry.items, group.task.unit, entry.summary["covariates_named"]
        )
        try:
            fits[label] = mixed_model(pairs, {name: columns[name] for name in names})
        except InputError as error:
            notes.append((label, f"Left out, the mixed model: {error}."))
    return pd.concat(fits, names=["model"]).reset_index("model") if fits else pd.DataFrame()


def _beyond(group: Group, slopes: pd.DataFrame) -> Table:
    rows: dict[str, dict[str, str | None]] = {label: {} for label in group.pairs}
    for label, row in rows.items():
        summary = group.entries[label].summary
        together = {
            summary["covariates"]: {"rho": summary["rho_partial"], "ci": summary["ci_partial"]}
        }
        for names, found in (together | summary["by_covariate"]).items():
            row[f"Given {names}"] = with_interval(found["rho"], *found["ci"] or (None, None))
    for fit in slopes.itertuples():
        if fit.term == "score":
            rows[fit.model]["Slope"] = with_interval(fit.slope, fit.ci_low, fit.ci_high)
            rows[fit.model]["p"] = p_value(fit.p)
    cells = (
        pd.DataFrame(list(rows.values()), list(rows)).dropna(axis=1, how="all").dropna(how="all")
    )
    given = group.first.summary["covariates"] or "nothing else"
    caption = (
        "ρ within categories, with each covariate's ranks partialled out. The slope is that of "
        f"typicality on the score, in standard deviations, in a mixed model with {given}. Each "
        "category has its own intercept and slope there, so its interval allows for other "
        "categories too."
    )
    return Table(
        "Is it more than the covariates?",
        cells.rename_axis("Model").reset_index(),
        caption,
        "covariates",
    )


def _frames(group: Group) -> Table:
    rows = []
    for label, entry in group.entries.items():
        frames = entry.summary.get("by_frame", {})
        rhos = pd.DataFrame(frames, index=["rho_within", "rho"], dtype=float).T
        rows += [(label, *row) for row in rhos.itertuples()]
        if frames:
            rows.append(
                (label, "Spread, from the lowest to the highest", *(rhos.max() - rhos.min()))
            )
    return Table(
        "Each frame", pd.DataFrame(rows, columns=["Model", "Frame", "ρ within", "ρ over all"])
    )


def _misses(group: Group) -> Table:
    rows = []
    for label, entry in group.entries.items():
        misses = worst_misses(entry.labelled, _LISTED_MISSES)
        names = misses["name"] + " (" + misses["group"] + ")"
        rows.append((label, *(", ".join(names[side * misses["miss"] > 0]) for side in (1, -1))))
    headings = ["Model", "More typical than for people", "Less typical than for people"]
    return Table("The worst misses", pd.DataFrame(rows, columns=headings))
