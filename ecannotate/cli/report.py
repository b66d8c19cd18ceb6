"""`ecannotate report`"""

from pathlib import Path

import click

from ecannotate.cli import options


@click.command("report")
@click.argument("table", type=options.PATH)
@click.option(
    "--attention",
    type=options.PATH,
    metavar="FILE.h5",
    help="The same run's attention, for tracks and motifs.",
)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    required=True,
    metavar="FILE.html",
    help="The page to write.",
)
@options.source
def command(table: Path, attention: Path | None, output: Path, source: str | None) -> None:
    """Make one self-contained HTML page from a 'predict' table."""
    from ecannotate.formats.attention import read_attention
    from ecannotate.formats.output import Outputs, protect_inputs
    from ecannotate.formats.table import from_source, read_predictions
    from ecannotate.report.page import write_report

    protect_inputs([output], [table, attention])
    matrices = from_source(read_attention(attention), source) if attention else None
    with Outputs() as outputs:
        predictions = from_source(read_predictions(table), source)
        write_report(outputs.text(output), source or table.name, predictions, matrices)
