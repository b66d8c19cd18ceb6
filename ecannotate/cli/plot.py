"""`ecannotate plot`"""

from itertools import islice
from pathlib import Path
from typing import Any

import click

from ecannotate.cli import options
from ecannotate.errors import InputError


@click.command("plot")
@click.argument("fasta", type=options.PATH)
@click.option(
    "--id",
    "identifier",
    metavar="ID",
    help="The protein to draw; not needed if the file has only one.",
)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    required=True,
    metavar="FILE",
    help="A .png, .svg or .pdf file.",
)
@options.min_score
@options.annotator
def command(
    fasta: Path, identifier: str | None, output: Path, min_score: float | None, **settings: Any
) -> None:
    """Draw one protein's attention, motifs and call."""
    from ecannotate.formats.inputs import Inputs
    from ecannotate.formats.output import protect_inputs, staged
    from ecannotate.inference.annotator import Annotator
    from ecannotate.inference.motifs import find_motifs
    from ecannotate.report.figure import draw_protein, figure_format

    figure_format(output)
    protect_inputs([output], [fasta])
    with staged(output) as partial:
        proteins = list(
            islice(Inputs([fasta], ids={identifier} if identifier else None, strict=True), 2)
        )
        if len({protein.sequence for protein in proteins}) != 1:
            cause = (
                f"two proteins have the ID {identifier}"
                if identifier
                else "choose one protein with --id"
            )
            raise InputError(f"{fasta}: {cause if proteins else 'holds no proteins'}")
        (annotation,) = Annotator(**settings).annotate(proteins[:1])
        draw_protein(annotation, find_motifs(annotation.attention, min_score), partial)
