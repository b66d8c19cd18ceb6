"""`ecannotate export`"""

from pathlib import Path

import click

from ecannotate.cli import options
from ecannotate.cli.console import log

FORMATS = ("pathologic", "minpath", "anvio", "funannotate", "matrix", "gff")


@click.command("export")
@click.argument("tables", nargs=-1, required=True, type=options.PATH)
@click.option("--format", "kind", type=click.Choice(FORMATS), required=True, help="What to write.")
@click.option(
    "--genome",
    type=options.PATH,
    metavar="FILE.gff",
    help="For gff: the genes that the proteins came from.",
)
@options.source
@options.output
def command(
    tables: tuple[Path, ...], kind: str, genome: Path | None, source: str | None, output: Path
) -> None:
    """Convert 'predict' tables for downstream tools."""
    from ecannotate.formats.exports import WRITERS
    from ecannotate.formats.genome_gff import annotate_genome
    from ecannotate.formats.output import Outputs, protect_inputs
    from ecannotate.formats.table import from_source, read_predictions

    if (kind == "gff") != bool(genome):
        raise click.UsageError("--format gff and --genome go together")
    protect_inputs([output], [*tables, genome])
    predictions = from_source((row for table in tables for row in read_predictions(table)), source)
    with Outputs() as outputs:
        out = outputs.text(output)
        if genome:
            log.info(f"{annotate_genome(out, predictions, genome):,} CDS lines gained a number")
        else:
            WRITERS[kind](out, predictions)
