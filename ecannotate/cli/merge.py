"""`ecannotate merge`"""

from pathlib import Path

import click

from ecannotate.cli import options


@click.command("merge")
@click.argument("shards", nargs=-1, required=True, type=options.PATH)
@options.output
@click.option(
    "--attention",
    type=options.PATH,
    metavar="FILE.h5",
    help="Write the shards' HDF5 files here as one.",
)
def command(shards: tuple[Path, ...], output: Path, attention: Path | None) -> None:
    """Join the outputs of 'predict --shard'.

    SHARDS are the tables and any HDF5 files, in any order.
    """
    from ecannotate.formats.merge import merge

    merge(shards, output, attention)
