import itertools
import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from probing.cli import options

if TYPE_CHECKING:
    from stimuli.tables.writing import Pieces

_recipe = options.together(
    click.option("--model", default="bert-base-cased", show_default=True, help="Any encoder."),
    click.option(
        "--frozen/--fine-tune",
        default=None,
        help="Fit only the last layer, or the encoder too, as in the paper. The next three "
        "options also mean --fine-tune.  [default: frozen]",
    ),
    click.option("--epochs", type=int, help="Of fine-tuning, at most.  [default: 2]"),
    click.option("--learning-rate", type=float, help="For fine-tuning.  [default: 2e-5]"),
    click.option("--batch-size", type=int, help="For fine-tuning.  [default: 64]"),
    click.option(
        "--max-tokens", type=int, help="Cut longer texts, and count them.  [default: read whole]"
    ),
    click.option(
        "--validation", default=0.1, show_default=True, help="The share held out to stop on."
    ),
    click.option("--seed", default=0, type=click.IntRange(0), show_default=True),
    options.reading,
    options.loading,
)
_concept = click.option(
    "--concept", multiple=True, help="Set against its own absence. Repeat it for several."
)


def _check_out(out: str, file: str, settings: dict[str, Any]) -> None:
    """Before the long work. A long text does not fit a cell of a workbook."""
    from probing.classifier.examples import OPTIONAL
    from stimuli.tables.reading import read_pieces
    from stimuli.tables.writing import check_fits, check_writable

    if (path := check_writable(out, file)).suffix.lower() == ".xlsx":
        reading = {name: settings[name] for name in ("columns", "encoding")}
        with read_pieces(file, ["text"], OPTIONAL, **reading) as pieces:
            check_fits(pieces, path)


def _write(pieces: "Pieces", out: str, more: str = "") -> None:
    from stimuli.tables.writing import write_pieces

    write_pieces(pieces, out)
    click.echo(f"Wrote {sum(map(len, pieces)):,} rows to {out}.{more}", err=True)


@click.group("classifier")
def command() -> None:
    """Measure the typicality of texts with a classifier, or by asking a chat model."""


@command.command(cls=options.Command)
@click.argument("file")
@click.option("--out", required=True, metavar="FOLDER", help="A new folder, for the classifier.")
@_concept
@_recipe
@options.as_json
def train(file: str, out: str, as_json: bool, **settings: Any) -> None:
    """Train a classifier.

    FILE has a column text, and either label or a column share_<concept> for each concept. Texts
    with the same group, such as an author's, stay on one side of every split.
    """
    from probing.classifier.train import train_classifier
    from probing.cli.classifier_printing import print_classifier

    summary = train_classifier(file, out, **settings)
    if as_json:
        click.echo(json.dumps(summary, indent=2))
    else:
        print_classifier(summary, out)


@command.command(cls=options.Command)
@click.argument("paths", nargs=-1, required=True, metavar="[FOLDER] FILE")
@options.out_file
@click.option("--folds", type=click.IntRange(2), help="Score FILE by training on the rest of it.")
@_concept
@_recipe
def score(paths: list[str], out: str, folds: int | None, **settings: Any) -> None:
    """Add tau in each concept to a table of texts.

    FOLDER holds a trained classifier. With --folds there need be none: each text is scored by a
    classifier trained on FILE's other folds, with FOLDER's recipe or else by the options below.
    """
    from probing.classifier.classifier import read_summary
    from probing.classifier.out_of_fold import score_out_of_fold
    from probing.classifier.score_file import score_in_pieces
    from probing.cli.classifier_printing import against_chance, cut_count

    *folder, file = paths
    if len(folder) > 1 or not (folder or folds):
        raise click.UsageError("give a classifier's FOLDER and a FILE, or a FILE and --folds")
    _check_out(out, file, settings)
    own = {
        name: settings.pop(name) for name in ("columns", "encoding", "device", "trust_remote_code")
    }
    if folder:
        source = click.get_current_context().get_parameter_source
        if given := [
            name for name in settings if source(name) != click.core.ParameterSource.DEFAULT
        ]:
            raise click.UsageError(
                f"{folder[0]} settles --{given[0].replace('_', '-')}: leave it out"
            )
        summary = read_summary(folder[0])
        settings = summary["recipe"] | {"concept": summary["concept"]}
    if folds:
        table = score_out_of_fold(file, folds, **settings | own)
        _write([table], out, f"{cut_count([table])} Out of fold,{against_chance(table.attrs)}")
    else:
        with score_in_pieces(folder[0], file, **own) as pieces:
            _write(pieces, out, cut_count(pieces))


def _rows(_context: click.Context, _option: click.Parameter, texts: list[str]) -> Iterator[int]:
    ranges = []
    for part in ",".join(texts).split(",") if texts else ():
        found = re.fullmatch(r"\s*(\d+)(?:-(\d+))?\s*", part)
        if not (found and (rows := range(int(found[1]), int(found[2] or found[1]) + 1))):
            raise click.BadParameter(f"{part!r} is not a row number, or a range such as 2-10")
        ranges.append(rows)
    return itertools.chain(*ranges)


@command.command(cls=options.Command)
@click.argument("folder")
@click.argument("file")
@click.option(
    "--rows",
    multiple=True,
    callback=_rows,
    metavar="2,7-9",
    help="The texts to explain, by their rows in a spreadsheet.",
)
@click.option(
    "--extremes",
    type=click.IntRange(0),
    help="How many of each concept's most typical texts, and of its least.  "
    "[default: 5, unless you give --rows]",
)
@options.out_folder
@options.reading
@options.device
@options.trust
def explain(folder: str, file: str, out: str, **settings: Any) -> None:
    """Show each sentence's part in a text's tau.

    FOLDER holds a trained classifier, and FILE has a column text.
    """
    from probing.classifier.explain import explain_texts
    from probing.cli.classifier_printing import print_explanation
    from probing.folders import writable_folder
    from probing.report.explanation import PAGE, save_explanation

    parent = writable_folder(out)
    explanation = explain_texts(folder, file, **settings)
    print_explanation(explanation, save_explanation(explanation, parent) / PAGE)


@command.command(cls=options.Command)
@click.argument("file")
@click.option(
    "--concept",
    required=True,
    multiple=True,
    help='Its name, such as "Mystery novel". Repeat it for several.',
)
@click.option("--model", required=True, help="A chat model.")
@options.out_file
@click.option("--question", help="Your own, with {concept} in it. It follows each text.")
@click.option("--answers", nargs=2, metavar="YES NO", help="The words that answer your question.")
@options.dtype
@options.server
@options.cache
@options.reading
@options.loading
def rate(file: str, out: str, **settings: Any) -> None:
    """Ask a chat model how typical each text is, with no labels.

    FILE has a column text. It gains asked_<concept>, the log-odds of Yes against No.
    """
    from probing.classifier.asking import rate_texts

    _check_out(out, file, settings)
    table = rate_texts(file, **{name: one for name, one in settings.items() if one is not None})
    _write([table], out, f"\n{table.attrs['signature']}")


@command.command(cls=options.Command)
@click.argument("train")
@click.argument("rated")
@click.option("--concept", required=True, help="The one that the ratings are of.")
@options.most_typical
@options.missing
@click.option("--glove", metavar="FILE", help="Word vectors, in GloVe's text format.")
@click.option("--ask", metavar="MODEL", help="A chat model, to be asked as by `rate`.")
@click.option("--ask-about", metavar="WORDS", help='The concept for it, as in "Mystery novel".')
@options.dtype
@options.server
@options.out_folder
@_recipe
@options.as_json
def compare(train: str, rated: str, out: str, as_json: bool, **settings: Any) -> None:
    """Compare every measure with human ratings.

    TRAIN is as for `train`. RATED has the columns text, rating and, if you have it, label.
    """
    from probing.classifier.compare import compare_classifiers
    from probing.cli.classifier_printing import print_comparison
    from probing.folders import writable_folder
    from probing.report.classifier_measures import save_comparison

    parent = writable_folder(out)
    comparison = compare_classifiers(train, rated, **settings)
    folder = save_comparison(comparison, parent)
    if as_json:
        click.echo((folder / "comparison.json").read_text(encoding="utf-8"))
    else:
        print_comparison(comparison, folder)
