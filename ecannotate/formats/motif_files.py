"""Motifs as TSV, and as GFF3 in protein coordinates."""

from collections.abc import Iterable
from contextlib import closing
from typing import TextIO
from urllib.parse import quote

from ecannotate.formats.id_counter import IdCounter
from ecannotate.formats.table import escape, write_row
from ecannotate.records import Attention, Motif

COLUMNS = (
    "id",
    "start",
    "end",
    "peak",
    "residue",
    "scale",
    "score",
    "rank",
    "sequence",
    "ec",
    "source",
)
# GFF3 allows these unescaped in a sequence ID. quote() also spares "~", which it does not.
_SEQID_PUNCTUATION = ".:^*$@!+_?-|"

Found = Iterable[tuple[Attention, list[Motif]]]


def write_motif_table(out: TextIO, found: Found) -> None:
    write_row(out, COLUMNS)
    for protein, motifs in found:
        shared = {"id": escape(protein.id), "ec": protein.ec, "source": escape(protein.source)}
        for motif in motifs:
            cells = motif._asdict() | shared | {"score": f"{motif.score:.2f}"}
            write_row(out, (cells[column] for column in COLUMNS))


def write_motif_gff(out: TextIO, found: Found) -> None:
    out.write("##gff-version 3\n")
    with closing(IdCounter()) as seen:
        for protein, motifs in found:
            seqid = _unique_seqid(protein.id, seen)
            if motifs:
                out.write(f"##sequence-region {seqid} 1 {len(protein.sequence)}\n")
            for motif in motifs:
                attributes = {
                    "ID": f"{seqid}_motif{motif.rank}",
                    "peak": motif.peak,
                    "residue": motif.residue,
                    "scale": motif.scale,
                    "rank": motif.rank,
                    "sequence": motif.sequence,
                    "ec_number": protein.ec.replace(";", ","),
                }
                joined = ";".join(f"{key}={value}" for key, value in attributes.items() if value)
                place = [motif.start, motif.end, f"{motif.score:.2f}", ".", "."]
                write_row(out, [seqid, "ecannotate", "polypeptide_motif", *place, joined])


def _unique_seqid(identifier: str, seen: IdCounter) -> str:
    """A GFF3 file has one region for each ID, so an ID's second record becomes `id:2`."""
    while (times := seen.add(identifier)) > 1:
        identifier = f"{identifier}:{times}"
    seqid = quote(identifier, safe=_SEQID_PUNCTUATION).replace("~", "%7E")
    # A lone dot means "no value", and a spreadsheet would run a leading sign.
    return f"%{ord(seqid[0]):02X}{seqid[1:]}" if seqid == "." or seqid[0] in "+-@" else seqid
