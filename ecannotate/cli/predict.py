"""`ecannotate predict`"""

import sys
from pathlib import Path
from typing import Any

import click

from ecannotate.cli import options
from ecannotate.cli.console import log, progress_display
from ecannotate.formats.shards import Shard


@click.command("predict")
@options.output
@click.option(
    "--attention",
    type=options.PATH,
    metavar="FILE.h5",
    help="Also write each protein's attention matrix.",
)
@click.option(
    "--summary",
    type=options.PATH,
    metavar="FILE.json",
    help="Also write counts, versions and parameters.",
)
@click.option(
    "--shard",
    type=Shard.parse,
    metavar="I/N",
    help="Only every Nth record, from the Ith; 'merge' joins the shards.",
)
@options.records
@options.annotator
def command(
    fasta: tuple[Path, ...],
    output: Path,
    attention: Path | None,
    summary: Path | None,
    shard: Shard | None,
    ids: Path | None,
    strict: bool,
    **settings: Any,
) -> None:
    """Predict EC numbers for protein FASTA.

    FASTA files may be compressed; '-' or no name reads standard input.
    """
    from ecannotate.formats.inputs import Inputs, read_id_list
    from ecannotate.formats.output import protect_inputs

    protect_inputs([output, attention, summary], [*fasta, ids])
    wanted = read_id_list(ids) if ids else None
    inputs = Inputs(options.files_or_stdin(fasta), ids=wanted, shard=shard, strict=strict)

    from ecannotate.inference.annotator import Annotator
    from ecannotate.inference.prediction_files import Destinations, predict_files

    rows_on_screen = str(output) == "-" and sys.stdout.isatty()
    with progress_display(wanted=not rows_on_screen) as progress:
        destinations = Destinations(output, attention, summary)
        result = predict_files(inputs, lambda: Annotator(**settings), destinations, progress)
    counts, used = result["counts"], result["parameters"]
    log.info(
        f"{counts['records']:,} records in {result['seconds']:.1f} s on {used['device']}: "
        f"{counts['enzyme']:,} enzymes ({counts['enzymes_by_depth'][4]:,} with a complete number), "
        f"{counts['non-enzyme']:,} non-enzymes, {counts['skipped']:,} skipped"
    )
