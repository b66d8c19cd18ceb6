"""Random access to records of a large plain FASTA file, through a pyfaidx index."""

import hashlib
import io
import logging
from collections.abc import Iterator, Set
from pathlib import Path

from platformdirs import user_cache_path

from ecannotate.formats.fasta import parse_records, read_fasta
from ecannotate.formats.output import staged
from ecannotate.formats.text import PathLike
from ecannotate.records import Protein

log = logging.getLogger(__name__)

# Smaller files are read through faster than they are indexed.
MIN_INDEXED_BYTES = 20_000_000


def read_ids(path: PathLike, ids: Set[str], source: str) -> Iterator[Protein]:
    """The records with these IDs, in file order."""
    offsets = _offsets(Path(path), ids)
    if offsets is None:
        yield from (protein for protein in read_fasta(path, source) if protein.id in ids)
        return
    for offset, identifier in offsets:
        with Path(path).open("rb") as raw:
            raw.seek(offset)
            text = io.TextIOWrapper(raw, "utf-8", "replace")
            yield next(parse_records(text, f">{identifier}", path, source))


def _offsets(path: Path, ids: Set[str]) -> list[tuple[int, str]] | None:
    """None where an index cannot serve: pyfaidx needs plain, evenly wrapped, uniquely named."""
    if not path.is_file() or path.stat().st_size < MIN_INDEXED_BYTES:
        return None
    with path.open("rb") as raw:
        if raw.read(1) != b">":
            return None
    from pyfaidx import Faidx, FastaIndexingError

    state = f"{path.resolve()} {path.stat().st_size} {path.stat().st_mtime_ns}"
    digest = hashlib.sha256(state.encode(errors="replace")).hexdigest()
    index_path = user_cache_path("ecannotate") / f"{digest}.fai"
    try:
        if not index_path.exists():
            index_path.parent.mkdir(parents=True, exist_ok=True)
            with staged(index_path) as partial:
                partial.unlink()
                Faidx(str(path), indexname=str(partial)).close()
        with Faidx(str(path), indexname=str(index_path), rebuild=False) as faidx:
            entries = [(faidx.index[name].offset, name) for name in ids if name in faidx.index]
    except (FastaIndexingError, ValueError, OSError) as error:
        log.debug("%s: reading it through, as it cannot be indexed: %s", path, error)
        return None
    return sorted(entries) if len(entries) == len(ids) else None
