import json
import math
import re
from typing import Any

import click

from probing.cli import options
from probing.tasks import known_tasks

_SLURM = {
    "partition": "partition",
    "gpus": "gpus_per_node",
    "time": "time",
    "cpus": "cpus_per_task",
    "mem": "mem",
    "account": "account",
}


def _minutes(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    """From Slurm's own forms: minutes, h:m:s or d-h:m:s."""
    if text is None:
        return None
    found = re.fullmatch(r"(?:(?:(\d+)-)?(\d+):(?=\d+:))?(\d+)(?::(\d+))?", text)
    if not found or (":" in text and not found[2]):
        raise click.BadParameter("write minutes, H:MM:SS or D-HH:MM:SS")
    days, hours, minutes, seconds = (int(part or 0) for part in found.groups())
    return (days * 24 + hours) * 60 + minutes + math.ceil(seconds / 60)


@click.command("sweep", cls=options.Command)
@click.option("--model", "models", multiple=True, help="Repeat it for each. NAME@REVISION works.")
@click.option("--suite", help="misra2021, gpt2, pythia, or a file with a model on each line.")
@click.option(
    "--task",
    "tasks",
    multiple=True,
    type=click.Choice(list(known_tasks())),
    help=f"Repeat it for each. {options.TASK_HELP}",
)
@click.option("--norms", multiple=True, metavar="rosch1975|FILE", help="Repeat it for each.")
@click.option("--arguments", multiple=True, metavar="han2024|FILE", help="Repeat it for each.")
@click.option("--study", metavar="FILE", help="A TOML file of these options. Those given here win.")
@options.design_but_norms
@options.fine_tune
@options.encoder
@options.covariates
@options.scoring
@options.out_folder
@options.as_json
@click.option("--slurm", is_flag=True, help="Submit a job for each model, and wait for them.")
@click.option("--partition", help="For Slurm.")
@click.option("--gpus", type=click.IntRange(0), help="For each Slurm job.  [default: 0]")
@click.option("--time", callback=_minutes, help="For each Slurm job.  [default: 4:00:00]")
@click.option("--cpus", type=click.IntRange(1), help="For each Slurm job.")
@click.option("--mem", help="For each Slurm job, as in 32G.")
@click.option("--account", help="For Slurm.")
def command(as_json: bool, slurm: bool, study: str | None, **settings: Any) -> None:
    """Run many models on several tasks, then write the report."""
    from probing.cli.printing import print_outcomes
    from probing.sweep.study_file import read_study
    from probing.sweep.sweep import run_sweep

    if study:
        source = click.get_current_context().get_parameter_source
        usual = click.core.ParameterSource.DEFAULT
        settings |= {key: value for key, value in read_study(study).items() if source(key) == usual}
    if not settings["tasks"]:
        raise click.UsageError("a sweep needs a --task")
    resources = {keyword: settings.pop(option) for option, keyword in _SLURM.items()}
    if not slurm and any(value is not None for value in resources.values()):
        raise click.UsageError(f"--{', --'.join(_SLURM)} go with --slurm")
    outcomes = run_sweep(slurm=resources if slurm else None, **settings)
    if as_json:
        click.echo(json.dumps([outcome._asdict() for outcome in outcomes], indent=2))
    else:
        print_outcomes(outcomes)
    if any(outcome.summary for outcome in outcomes):
        from probing.report.write import write_report

        click.echo(f"Wrote {write_report(settings['out'])}", err=True)
    if failed := dict.fromkeys(outcome.model for outcome in outcomes if outcome.failure):
        raise click.ClickException(f"these models failed, as told above: {', '.join(failed)}")
