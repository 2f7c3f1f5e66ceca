"""An explanation of texts' typicality, as a folder with its tables and its page."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from probing.folders import keep, table_checksum
from probing.report.pages import render
from probing.settings import digest
from stimuli import write_table
from stimuli.drafts import scratch_in

if TYPE_CHECKING:
    from probing.classifier.explain import Explanation

PAGE = "explanation.html"


def save_explanation(explanation: "Explanation", out: Path) -> Path:
    texts, sentences = explanation.texts, explanation.sentences
    name = f"explain_{digest(explanation.signature, table_checksum(texts))[:10]}"
    by_row = dict(list(sentences.groupby("row")))
    shown = [
        text | _shaded(by_row[text["row"]], text["concept"]) for text in texts.to_dict("records")
    ]
    with scratch_in(out) as draft:
        write_table(texts, draft / "texts.csv")
        write_table(sentences, draft / "sentences.csv")
        page = render(PAGE, texts=shown, signature=explanation.signature)
        (draft / PAGE).write_text(page, encoding="utf-8")
        record = {"format": 1, "signature": explanation.signature}
        return Path(keep(draft, out / name, "explanation.json", record)["folder"])


def _shaded(sentences: pd.DataFrame, concept: str) -> dict[str, Any]:
    """By the text's own largest part, since the parts of a sure member are all small."""
    parts = sentences[f"part_{concept}"]
    depths = (parts.abs() / parts.abs().max()).fillna(0)
    return {"sentences": list(zip(sentences["sentence"], parts, depths, strict=True))}
