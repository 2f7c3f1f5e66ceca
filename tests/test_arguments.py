import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM, AutoTokenizer

from probing import load_run, run, run_sweep, write_report
from probing.analysis.coverage import similarities, strength
from probing.tasks.task import find_task
from stimuli import InputError, make_stimuli, write_table
from stimuli.argument_generator import orders_of
from stimuli.design import Design
from stimuli.norms.arguments import read_arguments

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TASKS = ["coverage", "arguments", "rate-arguments"]
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
OWN = """premises,conclusion,category,rating
Robins,All birds,bird,6
Ostriches,All birds,bird,2
Hawks,All birds,bird,4
Robins; Ostriches,Geese,bird,5
Robins; Sparrows,Geese,bird,3
Hawks; Geese,Sparrows,bird,4
"""


def own(text=OWN):
    Path("own.csv").write_text(text)
    return {"arguments": "own.csv", "most_typical": "high"}


@pytest.mark.parametrize(("column", "published"), [("gpt4_0314", 0.529), ("scm_human_sim", 0.647)])
def test_the_analysis_gives_han_et_als_figures(column, published, reference):
    norms = read_arguments(
        Design(arguments=reference / "han2024/arguments.csv", most_typical="high")
    )
    assert norms.built_in.name == "han2024"
    scores = norms.table.assign(score=norms.table[column].astype(float))
    figures = find_task("coverage").analyse(scores, seed=0).figures
    assert figures["n_categories"] == 12
    assert figures["rho_within"] == pytest.approx(published, abs=5e-4)


def test_the_built_in_arguments_are_in_the_cells_that_a_file_of_them_would_be():
    built_in = read_arguments(Design())
    bare = built_in.table[["premises", "conclusion", "category", "rating"]]
    again = read_arguments(Design(arguments=bare, most_typical="high"))
    assert len(bare) == 1161
    assert again.table.to_numpy().tolist() == built_in.table.to_numpy().tolist()
    assert again.reliability == 0.7


def test_the_english_agrees():
    rows = [
        ("Spinach; pea", "Every vegetable", "vegetables"),
        ("a chair", "All furniture", "furniture"),
    ]
    arguments = pd.DataFrame(rows, columns=["premises", "conclusion", "category"])
    stimuli = make_stimuli("arguments", arguments=arguments).query("frame == 'have feps'")
    assert stimuli["sentence"].tolist() == [
        "Spinach has feps. Peas have feps. Therefore, all vegetables have feps.",
        "Peas have feps. Spinach has feps. Therefore, all vegetables have feps.",
        "Chairs have feps. Therefore, all furniture has feps.",
    ]
    assert stimuli["kind"].eq("general").all()


@given(st.integers(1, 8))
def test_each_premise_takes_each_place_as_often(n):
    orders = orders_of(list(range(n)))
    assert len(orders) == min(2 * n, math.factorial(n))
    assert all(len(set(np.bincount(place, minlength=n))) == 1 for place in np.array(orders).T)


def test_arguments_equals_a_plain_forward_pass():
    name = "distilgpt2"
    tokenizer, network = (
        AutoTokenizer.from_pretrained(name),
        AutoModelForCausalLM.from_pretrained(name),
    )

    def logprob(subjects, predicate):
        context = " ".join(f"{subject} {predicate}." for subject in subjects) + " Therefore,"
        ids = tokenizer(f"{context} geese {predicate}.")["input_ids"]
        with torch.no_grad():
            logprobs = network(torch.tensor([ids])).logits[0].log_softmax(-1)
        first = len(tokenizer(context)["input_ids"])
        return sum(logprobs[at - 1, ids[at]].item() for at in range(first, len(ids)))

    expected = [
        logprob(order, predicate) - logprob(["Some things"] * 2, predicate)
        for predicate in ("can dax", "have feps", "contain blickets")
        for order in itertools.permutations(["Robins", "Ostriches"])
    ]
    items = run(name, "arguments", **own(), start_token="").items.set_index("premises")
    assert items.loc["Robins; Ostriches", "score"] == pytest.approx(np.mean(expected), abs=1e-3)


def test_coverage_is_oshersons_formula_on_the_table_that_is_kept(tiny_causal, tiny_masked):
    made = run(tiny_causal, "coverage", **own(), encoder=tiny_masked, out="out")
    pairs = load_run(made.summary["folder"]).tables["similarities"]
    table = pairs.pivot_table("similarity", "item", "other")
    assert list(table) == ["geese", "hawks", "ostriches", "robins", "sparrows"]
    assert np.allclose(table, table.T)
    scores, nearest = (
        made.items.set_index("premises")["score"],
        table.loc[["robins", "ostriches"]].max(),
    )
    assert scores["Hawks"] == pytest.approx(table.loc["hawks"].mean())
    assert scores["Robins; Ostriches"] == pytest.approx((nearest["geese"] + nearest.mean()) / 2)
    assert "phenomena" not in made.summary


@given(st.integers(0, 99), st.integers(5, 9))
def test_another_premise_never_weakens_an_argument(seed, n):
    logprobs, cosines = np.random.default_rng(seed).normal(size=(2, n, n))
    for values in (logprobs, cosines):
        np.fill_diagonal(values, np.nan)
    table, members = similarities(logprobs, cosines + cosines.T, n), list(range(n))
    for conclusion in (None, n - 1):
        assert strength(table, [0, 1], conclusion, members) >= strength(
            table, [0], conclusion, members
        )


def test_listed_members_are_covered_and_a_wider_category_needs_them(tiny_causal, tiny_masked):
    options = own(OWN + "Robins,All animals,bird,1\n") | {"encoder": tiny_masked}
    with pytest.raises(InputError, match=r"row 8.*'All animals' is not about.*--members"):
        run(tiny_causal, "coverage", **options)
    birds = ["owl", "wren", "duck", "robin", "swan"]
    members = pd.DataFrame({"item": [*birds, "dog"], "category": ["Birds"] * 5 + ["animal"]})
    with pytest.raises(InputError, match="lists no member of 'bird'"):
        run(tiny_causal, "coverage", **options, members=members[-1:])
    made = run(tiny_causal, "coverage", **options, members=members)
    table = made.tables["similarities"].pivot_table("similarity", "item", "other")
    scores, covered = (
        made.items.query("premises == 'Robins'")["score"],
        [f"{one}s" for one in birds],
    )
    expected = [table.loc["robins", names].mean() for names in (covered, [*covered, "dogs"])]
    assert scores.tolist() == pytest.approx(expected)


def test_a_category_with_too_few_members_has_no_score(tiny_causal, tiny_masked):
    few = "Cars,Buses,vehicle,3\n"
    made = run(tiny_causal, "coverage", **own(OWN + few), encoder=tiny_masked)
    assert made.items["score"].isna().tolist() == [False] * 6 + [True]
    assert any("about vehicle have no score" in note for note in made.summary["notes"])
    with pytest.raises(InputError, match=r"row 2.*needs 5 members of 'vehicle'"):
        make_stimuli("coverage", **own(OWN.partition("\n")[0] + "\n" + few))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",Geese", "premises is empty"),
        (";,Geese", "has no premise"),
        ("Hawks; a goose,Geese", "among its own premises"),
        ("Hawks; hawk,Geese", "a premise twice"),
        ("Robins; Ostriches,Geese", "twice"),
        ("ostrich;Robins,geese", "argument of an earlier row"),
        ("Hawks and Robins,Geese", "with ;"),
        ('"Hawks, Robins",Geese', "with ;"),
        ("All hawks,Geese", "a whole category"),
    ],
)
def test_a_faulty_argument_is_refused_by_its_row(task, row, cause):
    with pytest.raises(InputError, match=f"row 8.*{cause}"):
        make_stimuli(task, **own(f"{OWN}{row},bird,3\n"))


def test_another_language_needs_its_templates_and_its_kinds():
    names = "Amseln Eulen Tauben Enten Spatzen Schwalben Möwen Hühner Adler Störche Krähen Gänse"
    arguments = pd.DataFrame(
        {"premises": names.split(), "conclusion": "Alle Vögel", "category": "Vögel"}
    )
    with pytest.raises(InputError, match="look like German"):
        make_stimuli("coverage", arguments=arguments)
    Path("de.toml").write_text(
        'language = "de"\n[coverage]\nframes = ["{item} ähneln [{other}]"]\nphrase = "{item}"'
    )
    with pytest.raises(InputError, match="a column `kind`"):
        make_stimuli("coverage", arguments=arguments, templates="de.toml")
    made = make_stimuli("coverage", arguments=arguments.assign(Kind="General"), templates="de.toml")
    assert set(made["members"][0:1].item().split("; ")) == set(names.split())


def test_a_category_is_chosen_in_the_singular_or_the_plural():
    assert set(make_stimuli("coverage", categories="bird,Vehicles")["category"]) == {
        "Birds",
        "Vehicles",
    }


def test_items_and_arguments_are_not_taken_for_each_other():
    for task, options, cause in [
        ("coverage", {"norms": "rosch1975"}, "--norms is not for coverage"),
        ("coverage", {"arguments": "rosch1975"}, "has ratings of items"),
        ("tsv", {"norms": "han2024"}, "has ratings of arguments"),
    ]:
        with pytest.raises(InputError, match=cause):
            make_stimuli(task, **options)


def test_cbi_refuses_a_cell_whose_conclusions_differ():
    stimuli = make_stimuli("cbi", categories="bird", quick=True)
    stimuli.loc[stimuli.index[-1], "conclusion"] = "Geese love wugs."
    with pytest.raises(InputError, match=r"'Geese love wugs\.'.*--task arguments"):
        make_stimuli("cbi", stimuli=stimuli)


@pytest.mark.parametrize("task", TASKS)
def test_exported_stimuli_give_the_same_run(task, tiny_causal, tiny_masked):
    model = CHAT if task == "rate-arguments" else tiny_causal
    options = {"encoder": tiny_masked} if task == "coverage" else {}
    write_table(make_stimuli(task, **own()), "stimuli.xlsx")
    made, read = (
        run(model, task, **own(), **options),
        run(model, task, stimuli="stimuli.xlsx", **options),
    )
    assert made.summary["signature"] == read.summary["signature"]
    assert made.items["score"].tolist() == pytest.approx(read.items["score"].tolist())
    assert made.items["score"].nunique() == 6


def test_a_sweep_reports_the_phenomena_beside_peoples_and_gpt4s(tiny_causal, tiny_masked):
    outcomes = run_sweep(
        [tiny_causal],
        ["tsv", "coverage", "arguments"],
        quick=True,
        encoder=tiny_masked,
    )
    assert [one.summary["source"] for one in outcomes] == ["rosch1975", "han2024", "han2024"]
    shares = pd.DataFrame(outcomes[1].summary["phenomena"])
    assert len(shares) == 11
    assert shares.loc["Diversity (general)", "people"] == pytest.approx(0.434, abs=1e-3)
    assert shares.loc["Monotonicity (general)", ["GPT-4", "model"]].tolist() == [1, 1]
    pairs = load_run(outcomes[2].summary["folder"]).tables["pairs"]
    assert len(pairs) == 792
    follows = (pairs["stronger_score"] > pairs["weaker_score"]).groupby(pairs["phenomenon"]).mean()
    assert outcomes[2].summary["phenomena"]["model"] == pytest.approx(follows.to_dict(), abs=0.03)
    page = write_report("results").read_text()
    assert page.count(">GPT-4</th>") == 2
    assert len(list(Path("results").rglob("*_phenomena.png"))) == 2
