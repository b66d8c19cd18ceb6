"""Outputs that appear whole or not at all, and never in an input's place."""

import io
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Literal, TextIO

from xopen import xopen

from ecannotate.errors import InputError
from ecannotate.formats.text import PathLike, is_fasta

STDOUT = "-"
_COMPRESSION: dict[str, Literal["gz", "bz2", "xz", "zst"]] = {
    ".gz": "gz",
    ".bz2": "bz2",
    ".xz": "xz",
    ".zst": "zst",
}


def protect_inputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]) -> None:
    """Refuses outputs that collide with each other, with an input or with any FASTA file."""
    targets = [Path(path) for path in outputs if path is not None and not is_stream(path)]
    sources = [Path(path) for path in inputs if path is not None and Path(path).exists()]
    for position, target in enumerate(targets):
        if any(target.resolve() == other.resolve() for other in targets[:position]):
            raise InputError(f"{target}: named for two outputs")
        if not target.is_file():
            continue
        if any(target.samefile(source) for source in sources):
            raise InputError(f"{target}: is an input too; choose another name for the output")
        if is_fasta(target):
            raise InputError(f"{target}: is a FASTA file; choose another name for the output")


def is_stream(path: PathLike) -> bool:
    """Whether the path is written in place: standard output, a descriptor, a pipe, a device."""
    target = Path(path)
    return (
        str(path) == STDOUT
        or str(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
        or (target.exists() and not target.is_file() and not target.is_dir())
    )


@contextmanager
def staged(path: PathLike) -> Iterator[Path]:
    """An empty file beside `path` that takes its name once the block succeeds."""
    target = Path(path).resolve()
    if is_stream(path) or target.is_dir():
        raise InputError(f"{path}: this output must be a regular file")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path}: cannot write here (Permission denied)")
    partial = target.with_name(f".{secrets.token_hex(6)}.part{Path(path).suffix}")
    try:
        partial.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"{path}: cannot write here ({error.strerror})") from error
    try:
        if target.exists():
            shutil.copymode(target, partial)
        yield partial
        with partial.open("ab") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


class Outputs(ExitStack):
    """Several outputs of one run. None takes its final name until all are written and closed."""

    def __init__(self) -> None:
        super().__init__()
        self._renames = self.enter_context(ExitStack())

    def file(self, path: PathLike) -> Path:
        return self._renames.enter_context(staged(path))

    def text(self, path: PathLike) -> TextIO:
        """UTF-8 with no newline translation, compressed if the name says so."""
        if stream := {STDOUT: sys.stdout, "/dev/stdout": sys.stdout, "/dev/stderr": sys.stderr}.get(
            str(path)
        ):
            stream.flush()
            raw = self.enter_context(os.fdopen(stream.fileno(), "wb", closefd=False))
        else:
            target = Path(path) if is_stream(path) else self.file(path)
            raw = self.enter_context(target.open("ab"))
        codec = _COMPRESSION.get(Path(path).suffix)
        binary = xopen(raw, "wb", threads=0, format=codec) if codec else raw
        return self.enter_context(io.TextIOWrapper(binary, "utf-8", "surrogateescape", ""))
