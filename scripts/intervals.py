"""How often `ci_within` holds the expected `rho_within`, and a test rejects a true null."""

import click
import numpy as np
import pandas as pd

from probing.analysis import within

DESIGNS = {
    "1x50": [50],
    "4x40": [40] * 4,
    "10x50": [50] * 10,
    "30x10": [10] * 30,
    "300x10": [10] * 300,
    "mixed": [5, 5, 6, 8, 10, 12, 15, 20, 30, 45, 60],
}
CORRELATIONS = (0.1, 0.5, 0.9)


def expected_rho(size: int, correlation: float) -> float:
    """Moran's (1948) mean of Spearman's rho in a bivariate normal sample."""
    angles = np.arcsin(correlation) + (size - 2) * np.arcsin(correlation / 2)
    return 6 / (np.pi * (size + 1)) * angles


def simulate(
    sizes: list[int], correlation: float, studies: int, seed: int = 0
) -> tuple[float, float]:
    """The two shares. The two models are equally good, and share some of their errors."""
    rng, groups = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    expected = np.mean([expected_rho(size, correlation) for size in sizes])
    covered = rejected = 0
    for _ in range(studies):
        typicality, shared, *own = rng.normal(size=(4, len(groups)))
        pairs = pd.DataFrame({"group": groups, "typicality": typicality})
        scores = correlation * typicality + np.sqrt((1 - correlation**2) / 2) * (shared + own)
        one, other = (within.replicates(pairs.assign(score=score)) for score in scores)
        low, high = within.over_items(one, dict(enumerate(sizes))).interval(is_correlation=True)
        covered += low <= expected <= high
        rejected += within.difference(one, other, dict(enumerate(sizes))).p < 0.05
    return covered / studies, rejected / studies


@click.command(help=__doc__)
@click.option("--studies", default=500, show_default=True)
def main(studies: int) -> None:
    for name, sizes in DESIGNS.items():
        for seed, correlation in enumerate(CORRELATIONS):
            covered, rejected = simulate(sizes, correlation, studies, seed)
            click.echo(f"{name}, r {correlation}: covers {covered:.1%}, rejects {rejected:.1%}")


if __name__ == "__main__":
    main()
