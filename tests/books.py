"""Made-up book descriptions, whose true typicality is known."""

import numpy as np
import pandas as pd

WORDS = {
    "Mystery": ["murder", "detective", "clue", "police"],
    "Romance": ["love", "kiss", "wedding", "heart"],
    "Travel": ["road", "map", "hotel", "train"],
}


def books(n, seed=0):
    """Each text draws its words from the genres in its own proportions."""
    rng, rows = np.random.default_rng(seed), []
    for shares in rng.dirichlet([0.5] * 3, n):
        genres = rng.choice(list(WORDS), rng.integers(8, 30), p=shares)
        label = list(WORDS)[shares.argmax()]
        row = {"text": " ".join(rng.choice(WORDS[genre]) for genre in genres), "label": label}
        rows.append(row | {"genres": f"{label}|Fiction", "rating": shares[0]})
        rows[-1] |= {f"share_{genre}": share for genre, share in zip(WORDS, shares, strict=True)}
    return pd.DataFrame(rows)
