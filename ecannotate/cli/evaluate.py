"""`ecannotate evaluate`"""

from pathlib import Path
from typing import Any

import click

from ecannotate.cli import options
from ecannotate.cli.console import progress_display


@click.command("evaluate")
@click.argument("labelled", type=options.PATH)
@click.option(
    "--predictions",
    type=options.PATH,
    metavar="TSV",
    help="Score this 'predict' table and run no model.",
)
@click.option(
    "--split", metavar="NAME", help="Only the rows with this value in their Split column."
)
@click.option(
    "--json",
    "json_path",
    type=options.PATH,
    metavar="FILE",
    help="Also write the scores as JSON; '-' prints only that.",
)
@options.annotator
def command(
    labelled: Path,
    predictions: Path | None,
    split: str | None,
    json_path: Path | None,
    **settings: Any,
) -> None:
    """Score a model or a table against known EC numbers."""
    from ecannotate.evaluation.matching import in_split, match_by_id
    from ecannotate.evaluation.metrics import score
    from ecannotate.evaluation.presentation import as_json, as_table
    from ecannotate.formats.labelled import read_labelled
    from ecannotate.formats.output import Outputs, protect_inputs
    from ecannotate.formats.table import read_predictions

    if predictions and (settings["model"] or settings["min_confidence"] is not None):
        raise click.UsageError(
            "--predictions scores a table as it is, with no --model or --min-confidence"
        )
    protect_inputs([json_path], [labelled, predictions])
    with Outputs() as outputs:
        json_out = outputs.text(json_path) if json_path else None
        proteins = in_split(read_labelled(labelled), split)
        if predictions:
            rows = match_by_id(proteins, read_predictions(predictions))
        else:
            from ecannotate.inference.annotator import Annotator

            rows = []
            with progress_display() as progress:
                for row, _ in Annotator(**settings).annotate((p.id, p.sequence) for p in proteins):
                    rows.append(row)
                    progress("proteins", len(rows), len(proteins))
        scores = score([protein.numbers for protein in proteins], rows)
        if json_out:
            json_out.write(as_json(scores))
    if str(json_path) != "-":
        click.echo(as_table(scores))
