"""Classifier training and scoring, beside the paper's recipe and sentence-transformers.

FILE has the columns text and label. The recipe is plain transformers, with every text padded to
512 tokens. Training is one epoch, with loading and validation; scoring leaves loading out.
"""

import statistics
import tempfile
import time
from collections.abc import Callable

import click
import pandas as pd
import torch
import transformers
from sentence_transformers import SentenceTransformer

from probing import Classifier, train_classifier


class PaperRecipe(torch.nn.Module):
    def __init__(self, name: str, n_classes: int, device: str) -> None:
        super().__init__()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.encoder = transformers.AutoModel.from_pretrained(name)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, n_classes)
        self.to(device)

    def forward(self, texts: list[str]) -> torch.Tensor:
        inputs = self.tokenizer(
            texts, padding="max_length", truncation=True, max_length=512, return_tensors="pt"
        ).to(self.encoder.device)
        mask = inputs["attention_mask"][..., None]
        return self.head((self.encoder(**inputs)[0] * mask).sum(1) / mask.sum(1))

    def fit(self, table: pd.DataFrame, size: int) -> None:
        """A step for each 64 texts, which go through `size` at a time to fit in memory."""
        optimizer = torch.optim.Adam(self.train().parameters(), 2e-5)
        classes = torch.tensor(pd.factorize(table["label"])[0], device=self.encoder.device)
        n_training = int(0.9 * len(table))
        for first in range(0, n_training, size):
            rows = slice(first, min(first + size, n_training))
            logits = self(table["text"][rows].tolist())
            torch.nn.functional.cross_entropy(logits, classes[rows]).backward()
            if rows.stop % 64 == 0 or rows.stop == n_training:
                optimizer.step()
                optimizer.zero_grad()
        self.score(table["text"][n_training:].tolist(), size)

    @torch.inference_mode()
    def score(self, texts: list[str], size: int) -> list[torch.Tensor]:
        self.eval()
        return [self(texts[first : first + size]).cpu() for first in range(0, len(texts), size)]


def race(title: str, contenders: dict[str, Callable[[], object]], turns: int) -> None:
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(turns):
        for name, contender in contenders.items():
            started = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - started)
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    for name, median in medians.items():
        click.echo(f"{title}, {name}: {median:.1f} s, probe is {median / medians['probe']:.2f}x")


@click.command(help=__doc__)
@click.argument("file")
@click.option("--model", default="sentence-transformers/all-MiniLM-L6-v2", show_default=True)
@click.option("--texts", "count", default=256, show_default=True)
@click.option("--batch", default=4, show_default=True, help="The peers' texts at a time.")
@click.option("--turns", default=3, show_default=True)
@click.option("--device", default="cpu", show_default=True)
def main(file: str, model: str, count: int, batch: int, turns: int, device: str) -> None:
    table = pd.read_csv(file).sample(count, random_state=0, ignore_index=True)[["text", "label"]]
    texts, n_classes = table["text"].tolist(), table["label"].nunique()
    with tempfile.TemporaryDirectory() as scratch:
        folders: list[str] = []

        def train() -> None:
            folders.append(tempfile.mkdtemp(dir=scratch))
            train_classifier(table, folders[-1], model=model, epochs=1, device=device)

        def train_plainly() -> None:
            PaperRecipe(model, n_classes, device).fit(table, batch)

        race("training", {"probe": train, "the recipe": train_plainly}, turns)
        ours, plain = Classifier(folders[0], device=device), PaperRecipe(model, n_classes, device)
    sentences = SentenceTransformer(model, device=device)
    sentences.max_seq_length = 512
    scorers = {
        "probe": lambda: ours.score(texts),
        "the recipe": lambda: plain.score(texts, batch),
        "sentence-transformers": lambda: sentences.encode(texts, batch_size=batch),
    }
    race("scoring", scorers, turns)


if __name__ == "__main__":
    main()
