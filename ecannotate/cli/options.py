"""Options that several commands share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path, readable=False)


def _all_of(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


output = click.option(
    "-o",
    "--output",
    type=PATH,
    default="-",
    metavar="FILE",
    help="Write here, not to standard output; .gz, .bz2, .xz and .zst compress.",
)
source = click.option("--source", metavar="NAME", help="Only the rows of this input file.")
min_score = click.option(
    "--min-score",
    type=click.FloatRange(min=0),
    metavar="X",
    help="Least attention at a motif's peak, as a multiple of the mean. [default: the model's]",
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace what the folder holds.")
folder = click.option(
    "-o", "--output", type=PATH, required=True, metavar="DIR", help="The folder to write."
)

hardware = _all_of(
    click.option(
        "--device",
        default="auto",
        metavar="auto|cpu|cuda[:N]",
        help="Where the network runs. [default: a GPU if there is one]",
    ),
    click.option(
        "--threads",
        type=click.IntRange(min=1),
        metavar="N",
        help="CPU threads. [default: all that are allowed]",
    ),
    click.option(
        "--precision",
        type=click.Choice(["auto", "float32"]),
        default="auto",
        help="auto is the fastest that is safe on this hardware.",
    ),
)
model = _all_of(
    click.option(
        "--model",
        type=PATH,
        metavar="DIR",
        help="A folder from 'train' or 'index'. [default: the shipped model]",
    ),
    click.option(
        "--encoder",
        type=PATH,
        metavar="DIR",
        help="A local copy of the encoder, from 'download -o DIR'.",
    ),
    hardware,
)
# These are exactly the arguments of Annotator.
annotator = _all_of(
    model,
    click.option(
        "--min-confidence",
        type=click.FloatRange(0, 1),
        metavar="P",
        help="Report the deepest number that is at least this probable. [default: the model's]",
    ),
    click.option(
        "--homology/--no-homology",
        default=True,
        help="Weigh alignments to reference enzymes, or use the network alone.",
    ),
)
records = _all_of(
    click.argument("fasta", nargs=-1, type=PATH),
    click.option(
        "--ids", type=PATH, metavar="FILE", help="Only the records listed here, one ID a line."
    ),
    click.option("--strict", is_flag=True, help="Stop at a record that cannot be annotated."),
)
training = _all_of(
    folder,
    click.option(
        "--config", type=PATH, metavar="FILE", help="A TOML file that overrides the preset."
    ),
    click.option("--epochs", type=click.IntRange(min=1), metavar="N", help="Passes over the data."),
    click.option(
        "--max-steps",
        type=click.IntRange(min=1),
        metavar="N",
        help="Stop a stage after this many updates.",
    ),
    click.option(
        "--batch-size",
        type=click.IntRange(min=1),
        metavar="N",
        help="Proteins in an update, over all processes.",
    ),
    click.option(
        "--lr", type=click.FloatRange(0, min_open=True), metavar="X", help="Peak learning rate."
    ),
    click.option(
        "--seed",
        type=click.IntRange(min=0),
        metavar="N",
        help="Seed of the split, the weights and the batches.",
    ),
    click.option("--resume", is_flag=True, help="Continue an unfinished run in the folder."),
    overwrite,
    hardware,
)


def files_or_stdin(paths: tuple[Path, ...]) -> tuple[Path, ...]:
    if not paths and sys.stdin.isatty():
        raise click.UsageError("name a FASTA file, or pipe one in")
    return paths or (Path("-"),)


def take_schedule(options: dict[str, Any]) -> dict[str, Any]:
    """Removes the options that override a preset's schedule, and returns them."""
    return {name: options.pop(name) for name in ("epochs", "max_steps", "batch_size", "lr")}
