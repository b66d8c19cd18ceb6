"""`ecannotate motifs`"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ecannotate.cli import options
from ecannotate.cli.console import log, progress_display

if TYPE_CHECKING:
    from ecannotate.records import Attention, Motif


@click.command("motifs")
@options.output
@click.option("--gff", is_flag=True, help="Write GFF3, not TSV.")
@click.option(
    "--from-attention",
    type=options.PATH,
    metavar="FILE.h5",
    help="Reuse a 'predict --attention' run; no FASTA is needed.",
)
@click.option("--all", "everything", is_flag=True, help="Include non-enzymes.")
@options.min_score
@options.records
@options.annotator
def command(
    fasta: tuple[Path, ...],
    output: Path,
    gff: bool,
    from_attention: Path | None,
    everything: bool,
    min_score: float | None,
    ids: Path | None,
    strict: bool,
    **settings: Any,
) -> None:
    """Report the residues that the attention singles out.

    With no FASTA file named, standard input is read.
    """
    from ecannotate.formats.attention import read_attention, read_header
    from ecannotate.formats.inputs import Inputs, read_id_list
    from ecannotate.formats.motif_files import write_motif_gff, write_motif_table
    from ecannotate.formats.output import Outputs, protect_inputs
    from ecannotate.inference.motifs import find_motifs

    if fasta and from_attention:
        raise click.UsageError(
            "give FASTA files or --from-attention, not both; -o names the output"
        )
    protect_inputs([output], [*fasta, from_attention, ids])
    wanted = read_id_list(ids) if ids else None
    counts: Counter[str] = Counter()
    on_screen = str(output) == "-" and sys.stdout.isatty()
    with Outputs() as outputs, progress_display(wanted=not on_screen) as progress:
        out = outputs.text(output)
        matrices: Iterable[Attention]
        if from_attention:
            read_header(from_attention)  # A wrong file fails before any output.
            matrices = (
                m for m in read_attention(from_attention) if wanted is None or m.id in wanted
            )
            expected = 0
        else:
            inputs = Inputs(options.files_or_stdin(fasta), ids=wanted, strict=strict)
            from ecannotate.inference.annotator import Annotator

            matrices = (
                annotation.attention for annotation in Annotator(**settings).annotate(inputs)
            )
            expected = inputs.expected() or 0

        def found() -> Iterator[tuple["Attention", list["Motif"]]]:
            for matrix in matrices:
                motifs = (
                    find_motifs(matrix, min_score) if everything or matrix.call == "enzyme" else []
                )
                counts.update(
                    records=1,
                    motifs=len(motifs),
                    proteins=bool(motifs),
                    skipped=matrix.call == "skipped",
                )
                progress("proteins", counts["records"], expected)
                yield matrix, motifs

        (write_motif_gff if gff else write_motif_table)(out, found())
    log.info(
        f"{counts['motifs']:,} motifs in {counts['proteins']:,} of {counts['records']:,} records, "
        f"{counts['skipped']:,} skipped"
    )
