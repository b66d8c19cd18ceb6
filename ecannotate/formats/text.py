"""Opens input text: a file or `-`, plain or compressed."""

import io
import lzma
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from xopen import xopen

from ecannotate.errors import InputError

PathLike = str | os.PathLike[str]
STDIN = "-"


def display_name(path: PathLike) -> str:
    return "standard input" if str(path) == STDIN else str(path)


@contextmanager
def open_text(path: PathLike, *, verbatim: bool = False) -> Iterator[TextIO]:
    """Reads UTF-8. With `verbatim`, line ends and stray bytes survive being written back."""
    name = display_name(path)
    is_stdin = str(path) == STDIN
    with open(sys.stdin.fileno() if is_stdin else path, "rb", closefd=not is_stdin) as raw:
        try:
            with xopen(raw, "rb", threads=0) as binary:
                errors, newline = ("surrogateescape", "") if verbatim else ("replace", None)
                yield io.TextIOWrapper(binary, "utf-8-sig", errors, newline)
        except Exception as error:
            if not _is_archive_error(error):
                raise
            raise InputError(
                f"{name}: the compressed file is truncated or damaged ({error}); copy it again"
            ) from error


def is_fasta(path: PathLike) -> bool:
    """Whether a regular file has a `>` line near its top. Pipes cannot be looked into."""
    if Path(path).is_file():
        with suppress(InputError), open_text(path) as text:
            opening = text.read(1 << 14)
            return "\0" not in opening and "\n>" in f"\n{opening}"
    return False


def require_text(line: str, path: PathLike) -> None:
    if "\0" in line:
        raise InputError(
            f"{display_name(path)}: this is binary or UTF-16, not plain text; "
            "save or export it as UTF-8 text"
        )


def _is_archive_error(error: Exception) -> bool:
    # Each codec has its own exception class, and which codec runs depends on the platform.
    return (
        isinstance(error, EOFError | lzma.LZMAError | zlib.error)
        or (isinstance(error, OSError) and error.errno is None)
        or any(codec in type(error).__module__ for codec in ("isal", "igzip", "zlib", "zstd"))
    )
