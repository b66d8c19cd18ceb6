"""`ecannotate index`"""

from pathlib import Path
from typing import Any

import click

from ecannotate.cli import options
from ecannotate.cli.console import log, progress_display


@click.command("index")
@click.argument("labelled", type=options.PATH)
@options.folder
@click.option(
    "--replace", is_flag=True, help="Use only these enzymes, not the model's references as well."
)
@options.overwrite
@options.model
def command(
    labelled: Path,
    output: Path,
    replace: bool,
    model: Path | None,
    encoder: Path | None,
    **settings: Any,
) -> None:
    """Make a model that knows your own reference enzymes.

    LABELLED is UniProt's flat file, XML or TSV, or a table with ID, EC and sequence columns.
    """
    from ecannotate.formats.labelled import read_labelled
    from ecannotate.training.index import build_index
    from ecannotate.training.run import RunOptions

    proteins = read_labelled(labelled)
    with progress_display() as progress:
        run = RunOptions(progress=progress, **settings)
        count = build_index(
            proteins, output, run, model=model, encoder=encoder, replace_references=replace
        )
    log.info(f"{count:,} enzymes indexed; use them with --model {output}")
