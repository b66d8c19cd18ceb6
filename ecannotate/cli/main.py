"""The `ecannotate` command, and the one place where errors become messages and exit codes.

Commands import the library inside their bodies, so that `--help` does not wait for torch.
"""

import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from types import FrameType
from typing import NoReturn

import click

from ecannotate import __version__
from ecannotate.cli import (
    download,
    evaluate,
    export,
    index,
    merge,
    motifs,
    plot,
    predict,
    pretrain,
    report,
    train,
)
from ecannotate.cli.console import StderrHandler
from ecannotate.errors import EcannotateError

_FAILED, _INTERRUPTED, _BROKEN_PIPE, _TERMINATED = 1, 130, 141, 143


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="ecannotate %(version)s")
@click.option("--debug", is_flag=True, help="Show tracebacks.")
def cli(debug: bool) -> None:
    """EC numbers for proteins, with calibrated confidence and the residues behind each call.

    Start with: ecannotate predict proteins.faa -o proteins.tsv
    """


for module in (
    predict,
    motifs,
    plot,
    report,
    export,
    merge,
    evaluate,
    index,
    train,
    pretrain,
    download,
):
    cli.add_command(module.command)


def main(arguments: Sequence[str]) -> int:
    logger = logging.getLogger("ecannotate")
    logger.handlers = [StderrHandler()]
    logger.setLevel(logging.INFO)
    try:
        with cli.make_context("ecannotate", list(arguments)) as context:
            cli.invoke(context)
        return 0
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _BROKEN_PIPE
    except Exception as error:
        if "--debug" in arguments[:1]:
            raise
        logger.error(_describe(error))
        return _FAILED


def run() -> NoReturn:
    # Our own threads share out the work; numpy's would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and tables make many objects and few cycles, so frequent collections only cost time.
    gc.set_threshold(50_000)
    signal.signal(signal.SIGTERM, _terminate)
    try:
        code = main(sys.argv[1:])
    except SystemExit:
        code = _TERMINATED
    # Outputs are closed by now. Skipping teardown saves half a second, and waits for no worker.
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)


def _terminate(number: int, frame: FrameType | None) -> NoReturn:
    raise SystemExit(_TERMINATED)


def _describe(error: Exception) -> str:
    if isinstance(error, EcannotateError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    cause = str(error).partition("\n")[0]
    return f"{type(error).__name__}: {cause} ('ecannotate --debug ...' shows where)"
