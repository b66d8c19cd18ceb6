"""`ecannotate pretrain`"""

from pathlib import Path
from typing import Any

import click

from ecannotate.cli import options
from ecannotate.cli.console import progress_display


@click.command("pretrain", no_args_is_help=True)
@click.argument("sequences", type=options.PATH)
@click.option(
    "--preset",
    type=click.Choice(["paper-6", "paper-3"]),
    default="paper-6",
    help="The encoder and its schedule.",
)
@options.training
def command(
    sequences: Path,
    output: Path,
    preset: str,
    config: Path | None,
    seed: int | None,
    **settings: Any,
) -> None:
    """Pre-train the paper's encoder on masked residues.

    SEQUENCES is FASTA, or any file that 'train' reads. For example:

    \b
        ecannotate pretrain uniprot_sprot.fasta.gz -o encoder
        ecannotate train enzymes.tsv -o my-model --preset paper-6 --encoder encoder
    """
    from ecannotate.formats.labelled import read_sequences
    from ecannotate.report.curves import draw_curves
    from ecannotate.training.pretrain import pretrain
    from ecannotate.training.run import RunOptions
    from ecannotate.training.settings import load_preset

    chosen = load_preset(
        preset, config, {"seed": seed, "pretraining": options.take_schedule(settings)}
    )
    with progress_display() as progress:
        run = RunOptions(progress=progress, on_metrics=draw_curves, **settings)
        scores = pretrain(read_sequences(sequences), output, chosen, run)
    if scores:
        click.echo(
            f"test loss {scores['loss']:.4f}, accuracy {scores['accuracy']:.4f}, "
            f"perplexity {scores['perplexity']:.2f}; amino-acid frequencies alone give "
            f"loss {scores['frequency_loss']:.4f}, accuracy {scores['frequency_accuracy']:.4f}"
        )
