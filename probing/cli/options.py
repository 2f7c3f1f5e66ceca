"""Options that several commands share. Their names are the Python keywords."""

from collections.abc import Callable
from typing import Any

import click

from probing.cli.columns import parse_columns
from probing.models import DTYPES, ENGINES, PLL_RULES
from probing.process import show_log
from probing.tasks import known_tasks

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def together(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


verbose = click.option(
    "--verbose",
    is_flag=True,
    expose_value=False,
    callback=lambda _context, _option, on: show_log() if on else None,
    help="Say what the engine does, and why.",
)


class Command(click.Command):
    """Takes --verbose, and refuses an option given twice, of which click would keep the last."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        verbose(self)

    def parse_args(self, context: click.Context, words: list[str]) -> list[str]:
        given = self.make_parser(context).parse_args(list(words))[2]
        for option in given:
            takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if takes_one and given.count(option) > 1:
                several = option.name in ("model", "task", "norms") and self.name == "run"
                remedy = "For several, use `probe sweep`." if several else "Keep one."
                raise click.UsageError(f"{option.opts[0]} is given more than once. {remedy}")
        return super().parse_args(context, words)


def _joined(_context: click.Context, _option: click.Parameter, texts: list[str]) -> str | None:
    return ",".join(texts) or None


TASK_HELP = " ".join(f"{name}: {what}." for name, (_, what) in known_tasks().items())
fine_tune = click.option("--fine-tune", is_flag=True, help="For bridge: train the encoder too.")
task = click.option("--task", required=True, type=click.Choice(list(known_tasks())), help=TASK_HELP)
model = click.option(
    "--model",
    required=True,
    help="A model or adapter, on huggingface.co or in a folder. Or a file: GGUF, KenLM or word "
    "vectors. Or frequency.",
)
out_file = click.option(
    "--out", required=True, metavar="FILE", help="A .csv, .tsv, .xlsx, .json, .jsonl or .parquet."
)
out_folder = click.option(
    "--out", default="results", show_default=True, metavar="FOLDER", help="Where run folders go."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
device = click.option("--device", help="cpu, mps, cuda or cuda:N.  [default: the best there is]")
trust = click.option(
    "--trust-remote-code", is_flag=True, help="Run code that comes with the model."
)
dtype = click.option(
    "--dtype",
    default="float32",
    show_default=True,
    type=click.Choice(DTYPES),
    help="Half precision is faster, and moves scores.",
)
server = click.option(
    "--server", metavar="URL", help="An OpenAI-compatible server that has the model."
)
start_token = click.option(
    "--start-token",
    metavar="TOKEN",
    help='What a causal model\'s texts begin after, or "" for nothing.  [default: its own]',
)
cache = click.option(
    "--cache/--no-cache", default=True, help="Reuse and save scores.  [default: cache]"
)
encoder = click.option(
    "--encoder", help="For estimate and coverage: the cosine's model.  [default: all-MiniLM-L12-v2]"
)

reading = together(
    click.option(
        "--columns",
        callback=parse_columns,
        multiple=True,
        metavar="NAME=HEADING,…",
        help="Your file's headings, as in item=Word,rating=Mean.",
    ),
    click.option("--encoding", help="Your file's encoding, if it is not Unicode: windows-1252, …"),
)

text = together(
    reading,
    click.option("--separator", help="What precedes every target.  [default: as a writer would]"),
)

loading = together(
    device,
    click.option("--revision", help="The model's branch, tag or commit."),
    trust,
)

norms = click.option(
    "--norms", metavar="rosch1975|FILE", help="Items and ratings.  [default: rosch1975]"
)
arguments = click.option(
    "--arguments",
    metavar="han2024|FILE",
    help="For the tasks on arguments: premises, conclusions and ratings.  [default: han2024]",
)
covariates = click.option(
    "--covariates",
    multiple=True,
    callback=_joined,
    metavar="A,B",
    help="What rho_partial takes out: frequency, length, n_tokens or your own columns.  "
    "[default: frequency]",
)

most_typical = click.option(
    "--most-typical",
    type=click.Choice(["high", "low"]),
    help="Which end of your ratings is typical.",
)
missing = click.option(
    "--missing",
    multiple=True,
    callback=lambda _context, _option, codes: codes or None,
    metavar="CODE",
    help="What stands for no rating in your file, such as 99. Repeat it for each.",
)

design_but_norms = together(
    most_typical,
    click.option("--raters", metavar="'P*'", help="Raters' columns: a pattern, or FIRST:LAST."),
    click.option("--category", help="That of every item, if your file has no such column."),
    missing,
    click.option("--stimuli", metavar="FILE", help="Ready-made stimuli, in place of norms."),
    click.option("--templates", metavar="FILE", help="A TOML file of sentences and nonce words."),
    click.option("--texts", metavar="FILE", help="For bridge: descriptions, as item and text."),
    click.option("--members", metavar="FILE", help="For coverage: members, as item and category."),
    click.option(
        "--categories",
        multiple=True,
        callback=_joined,
        metavar="A,B",
        help="Only these categories.",
    ),
    click.option(
        "--quick",
        is_flag=True,
        help="Only the first frame of each kind. For cbi, one nonce word a frame.",
    ),
    click.option(
        "--seed",
        default=0,
        type=click.IntRange(0),
        show_default=True,
        help="For word orders and intervals.",
    ),
    text,
)

design = together(norms, arguments, design_but_norms)

scoring = together(
    click.option(
        "--pll",
        type=click.Choice(PLL_RULES),
        help="What a masked model has hidden.  [default: the task's rule, else word-l2r]",
    ),
    click.option(
        "--bow-correction",
        is_flag=True,
        help="The leading-space correction, so that pea gets no credit for peacock.",
    ),
    dtype,
    server,
    start_token,
    click.option(
        "--engine",
        default="fast",
        show_default=True,
        type=click.Choice(list(ENGINES)),
        help="minicons is a slower, independent check.",
    ),
    cache,
    loading,
)
