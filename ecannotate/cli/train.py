"""`ecannotate train`"""

import os
from pathlib import Path
from typing import Any

import click

from ecannotate.cli import options
from ecannotate.cli.console import log, progress_display


@click.command("train", no_args_is_help=True)
@click.argument("labelled", type=options.PATH)
@click.option(
    "--preset",
    type=click.Choice(["default", "paper-6", "paper-3"]),
    default="default",
    help="The model and its schedule.",
)
@click.option(
    "--encoder",
    type=options.PATH,
    metavar="DIR",
    help="An encoder from 'pretrain', or an ESM-2 checkpoint.",
)
@click.option(
    "--freeze/--no-freeze",
    default=None,
    help="Keep the encoder as it is, or tune it. [default: the preset's]",
)
@click.option(
    "--sites",
    type=options.PATH,
    metavar="FILE",
    help="More enzymes, with active sites that teach the attention.",
)
@click.option(
    "--folds",
    type=click.IntRange(min=2),
    metavar="K",
    help="Cross-validate, with a model for each fold.",
)
@click.option(
    "--cache",
    type=options.PATH,
    metavar="DIR",
    help="Where a frozen encoder's features go. [default: your cache folder]",
)
@options.training
def command(
    labelled: Path,
    output: Path,
    preset: str,
    config: Path | None,
    encoder: Path | None,
    freeze: bool | None,
    sites: Path | None,
    folds: int | None,
    seed: int | None,
    **settings: Any,
) -> None:
    """Train a model on labelled proteins.

    LABELLED is UniProt's flat file, XML or TSV, or a table with ID, EC and sequence columns,
    where an empty EC cell marks a non-enzyme. For example:

    \b
        ecannotate train enzymes.tsv -o my-model
        ecannotate predict proteins.faa --model my-model
    """
    from ecannotate.evaluation.presentation import held_out_table
    from ecannotate.formats.labelled import read_labelled
    from ecannotate.report.curves import draw_curves
    from ecannotate.training.run import RunOptions
    from ecannotate.training.settings import load_preset
    from ecannotate.training.train import train

    overrides = {"seed": seed, "frozen": freeze, "training": options.take_schedule(settings)}
    chosen = load_preset(preset, config, overrides)
    proteins, with_sites = read_labelled(labelled), read_labelled(sites) if sites else []
    with progress_display() as progress:
        run = RunOptions(progress=progress, on_metrics=draw_curves, **settings)
        scores = train(
            proteins, output, chosen, run, sites=with_sites, encoder=encoder, folds=folds
        )
    if scores:
        click.echo(held_out_table(scores))
    if os.environ.get("RANK", "0") == "0":  # Under torchrun, the others stop before the end.
        log.info(f"finished {output}")
