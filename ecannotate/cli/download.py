"""`ecannotate download`"""

from pathlib import Path

import click

from ecannotate.cli import options


@click.command("download")
@click.option(
    "-o", "--output", type=options.PATH, metavar="DIR", help="Also copy it here, for --encoder DIR."
)
def command(output: Path | None) -> None:
    """Fetch the encoder ahead of time, and print its folder."""
    from ecannotate.formats.hub import fetch_encoder

    click.echo(fetch_encoder(output))
