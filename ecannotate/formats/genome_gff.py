"""Adds EC numbers to the CDS lines of a genome's GFF3, and changes nothing else."""

import re
from collections.abc import Iterable
from typing import TextIO
from urllib.parse import unquote

from ecannotate.errors import InputError
from ecannotate.formats.text import PathLike, open_text, require_text
from ecannotate.records import Prediction

_HAS_NUMBER = re.compile(r"(^|;)\s*(ec_number=|db_?xref=([^;]*,)?EC:)", re.IGNORECASE)
_PRODIGAL_ID = re.compile(r"\d+_(\d+)")
_NCBI_CDS_ID = re.compile(r"lcl\|.+?_prot_(.+)_\d+")


def annotate_genome(out: TextIO, predictions: Iterable[Prediction], genome: PathLike) -> int:
    """Copies the genome's GFF3 to `out`, and returns how many lines gained a number."""
    calls = _calls_by_id(predictions)
    matched = changed = 0
    with open_text(genome, verbatim=True) as lines:
        for line in lines:
            require_text(line, genome)
            body = line.rstrip()
            cells = body.split("\t")
            if len(cells) == 9 and cells[2] == "CDS" and not line.startswith("#"):
                numbers = next((calls[name] for name in _protein_ids(cells) if name in calls), None)
                matched += numbers is not None
                if numbers and not _HAS_NUMBER.search(cells[8]):
                    joint = "" if body.endswith(";") else ";"
                    line = f"{body}{joint}ec_number={numbers}{line[len(body) :]}"
                    changed += 1
            out.write(line)
    if calls and not matched:
        raise InputError(
            f"{genome}: no CDS line matches an ID of the table, such as {next(iter(calls))!r}; "
            "give the GFF3 that came with the proteins"
        )
    return changed


def _calls_by_id(predictions: Iterable[Prediction]) -> dict[str, str]:
    calls: dict[str, str] = {}
    for prediction in predictions:
        numbers = prediction.ec.replace(";", ",")
        if calls.setdefault(prediction.id, numbers) != numbers:
            raise InputError(
                f"{prediction.id}: two rows with this ID have different numbers; "
                "if the table holds several genomes, choose one with --source"
            )
        if ncbi := _NCBI_CDS_ID.fullmatch(prediction.id):
            calls.setdefault(ncbi[1], numbers)
    return calls


def _protein_ids(cells: list[str]) -> list[str]:
    """What the protein of a CDS may be called in the FASTA, most specific first."""
    pairs = (pair.strip().partition("=") for pair in cells[8].split(";"))
    attributes = {key: unquote(value) for key, _, value in pairs}
    names = [
        attributes[key] for key in ("protein_id", "ID", "locus_tag", "Parent") if key in attributes
    ]
    if prodigal := _PRODIGAL_ID.fullmatch(attributes.get("ID", "")):
        names.insert(0, f"{cells[0]}_{prodigal[1]}")
    return names
