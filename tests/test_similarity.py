from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from probing import load_scorer, run
from probing.models.abilities import Embeddings
from stimuli import InputError, load_norms

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
NORMS = load_norms().query("category == 'fruit'")


def expected_scores(peer, stimuli):
    items, names = (
        peer.encode(stimuli[column].tolist(), normalize_embeddings=True)
        for column in ("item_text", "category_text")
    )
    return (items * names).sum(axis=1), ((items @ items.T).sum(axis=1) - 1) / (len(items) - 1)


def test_a_hub_model_gives_sentence_transformers_cosines():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    result = run(name, "similarity", norms=NORMS)
    with_name, with_members = expected_scores(SentenceTransformer(name), result.scores)
    assert result.items["score"].tolist() == pytest.approx(with_name, abs=1e-4)
    assert result.items["members_score"].tolist() == pytest.approx(with_members, abs=1e-4)
    assert result.summary["rho_members"] == pytest.approx(
        NORMS["typicality"].reset_index(drop=True).corr(pd.Series(with_members), method="spearman"),
        abs=1e-3,
    )


def saved(encoder, pooling, dense=False, **options):
    parts = [modules.Transformer(encoder), modules.Pooling(32, pooling_mode=pooling)]
    peer = SentenceTransformer(modules=parts + [modules.Dense(32, 8)] * dense, **options)
    peer.save("own")
    return peer


@pytest.mark.parametrize(
    ("pooling", "options"),
    [
        ("cls", {"dense": True}),
        ("max", {}),
        ("lasttoken", {"prompts": {"about": "About "}, "default_prompt_name": "about"}),
    ],
)
def test_a_models_own_pooling_is_followed(pooling, options, tiny_masked):
    peer = saved(tiny_masked, pooling, **options)
    scores = run("own", "similarity", norms=NORMS).scores
    assert scores["score"].tolist() == pytest.approx(expected_scores(peer, scores)[0], abs=1e-4)


def test_pooling_is_part_of_a_models_identity_and_an_unknown_one_is_refused(tiny_masked):
    revisions = set()
    for pooling in ("mean", "weightedmean"):
        saved(tiny_masked, pooling)
        revisions.add(load_scorer("own").model.settings(Embeddings).revision)
    assert len(revisions) == 2
    with pytest.raises(InputError, match="Pooling module that cannot be followed"):
        run("own", "similarity", norms=NORMS)


@pytest.mark.parametrize("header", ["", "5 2\n"])
def test_a_file_of_word_vectors(header):
    Path("words.vec").write_text(f"{header}bird 1 0\nrobin 3 4\nblue 0 2\njay 2 0\nemu -1e0 0\n")
    names = ["robin", "blue jay", "emu", "grey jay"]
    result = run("words.vec", "similarity", norms=pd.DataFrame({"item": names, "category": "bird"}))
    np.testing.assert_allclose(result.items["score"], [0.6, 0.5**0.5, -1, np.nan])
    assert result.items["members_score"][2] == pytest.approx(-(0.6 + 0.5**0.5) / 2)
    assert result.items["n_unknown"].tolist() == [0, 0, 0, 1]
    with pytest.raises(InputError, match="gives no scores of clozes"):
        run("words.vec", "tsv")
