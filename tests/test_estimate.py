import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sentence_transformers import SentenceTransformer

from probing import load_scorer, rank, run
from stimuli import Cloze, InputError, load_norms, make_stimuli

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_the_score_is_its_parts_weighted(tiny_masked):
    Path("own.toml").write_text(
        '[estimate]\ngeneration = ["{category.plural} like [{item.plural}].", "See [{item}]."]\n'
        'contrast = ["Not [{item.plural}]."]\nverification = ["{item} is a [{category}]."]\n'
        'question = "Is {item} a {category}?"'
    )
    scorer, norms = load_scorer(CHAT), pd.DataFrame([{"item": "emu", "category": "bird"}])
    [item] = run(
        scorer, "estimate", norms=norms, templates="own.toml", encoder=tiny_masked
    ).items.itertuples()
    texts = [("Birds like", "emus"), ("See", "emu"), ("Not", "emus"), ("Emu is a", "bird")]
    like, see, contrast, verification = scorer.score(Cloze(*text) for text in texts)["logprob"]
    yes, no = scorer.score([Cloze("Is emu a bird?", one) for one in ("Yes", "No")], chat=True)[
        "logprob"
    ]
    name, category = SentenceTransformer(tiny_masked).encode(
        ["emu", "bird"], normalize_embeddings=True
    )
    expected = (
        (like + see) / 2
        - 0.8 * contrast
        + 0.3 * verification
        + 4 * name @ category
        + (yes - no) / 2
    )
    assert item.score == pytest.approx(expected, abs=1e-3)
    assert item.question_score == pytest.approx(yes - no, abs=1e-3)


@pytest.mark.parametrize(
    ("category", "items"),
    [
        ("bird", ["Robin", "blicket", "emu"]),
        ("musical instrument", ["cello", "bagpipes"]),
        ("stuff", ["glass", "sand", "Zorp", "water", "flurb"]),
    ],
)
def test_an_items_score_depends_on_no_other_item(category, items, tiny_causal, tiny_masked):
    options = {"model": tiny_causal, "encoder": tiny_masked, "cache": False}
    together = rank(category, items, **options)
    assert together["score"].is_monotonic_decreasing
    assert "question_score" not in together
    alone = {item: rank(category, [item], **options)["score"].item() for item in items}
    assert together.set_index("item")["score"].to_dict() == pytest.approx(alone, abs=1e-3)


def test_stimuli_come_back_in_any_order_and_the_encoder_is_in_the_signature(
    tiny_causal, tiny_masked
):
    norms = load_norms()[:12].assign(own=list("abcdefghijkl"))
    stimuli = make_stimuli("estimate", norms=norms).sample(frac=1, random_state=0)
    direct, back, other = (
        run(tiny_causal, "estimate", **design, encoder=encoder)
        for design, encoder in (
            ({"norms": norms}, tiny_masked),
            ({"stimuli": stimuli}, tiny_masked),
            ({"norms": norms}, tiny_causal),
        )
    )
    assert direct.summary["signature"] == back.summary["signature"] != other.summary["signature"]
    pd.testing.assert_frame_equal(
        *(one.items.set_index("item").sort_index() for one in (direct, back))
    )
    with pytest.raises(InputError, match="needs rows in the roles yes and no"):
        make_stimuli("estimate", stimuli=stimuli.query("role != 'no'"))


def test_rank_puts_birds_in_order_and_a_repeat_needs_no_torch(probe):
    words = ["rank", "bird", "penguin", "hammer", "robin", "Robin"]
    rows = [line.split() for line in probe(*words).stdout.splitlines() if line.startswith("bird")]
    assert [row[1] for row in rows] == ["robin", "penguin", "hammer"]
    assert len(rows[0][3]) > len(rows[1][3]) > len(rows[2][3])
    timed = [sys.executable, "-X", "importtime", "-m", "probing", *words, "--json"]
    repeat = subprocess.run(timed, capture_output=True, text=True, check=True)
    assert json.loads(repeat.stdout)[0]["score"] == pytest.approx(float(rows[0][2]), abs=1e-3)
    assert " pandas" in repeat.stderr
    assert " torch" not in repeat.stderr
    assert "huggingface_hub" not in repeat.stderr


def test_an_empty_list_gets_a_message(probe):
    assert "no items to rank" in probe("rank", "bird", fails=True).stderr
    with pytest.raises(InputError, match="the items, row 2: the item is empty"):
        rank("bird", ["robin", " "])


def test_the_estimate_is_close_to_people(reference):
    norms = reference / "norms/hyperlex2017.csv"
    summary = run(
        "HuggingFaceTB/SmolLM2-135M", "estimate", norms=norms, most_typical="high"
    ).summary
    assert summary["rho_within"] == pytest.approx(0.61, abs=0.02)


def test_a_rating_can_be_asked_as_yes_or_no():
    templates = Path(__file__).parents[1] / "docs/examples/yes-no.toml"
    scorer = load_scorer(CHAT)
    [row] = run(scorer, "rate", norms=load_norms()[:1], templates=templates).scores.itertuples()
    yes, no = scorer.score([Cloze(row.prompt, one) for one in ("Yes", "No")], chat=True)["logprob"]
    assert row.prompt.endswith("comes to mind a robin?")
    assert row.score - 1 == pytest.approx(1 / (1 + 2.718282 ** (no - yes)), abs=1e-4)
