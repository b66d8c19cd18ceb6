"""Entries of UniProt's flat file and XML."""

import re
from collections.abc import Iterable, Iterator
from io import StringIO
from typing import Literal
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from Bio import SwissProt
from Bio.SeqFeature import ExactPosition

from ecannotate.errors import InputError
from ecannotate.formats.entries import Entry
from ecannotate.records import Site

SITE_KINDS: dict[str, Literal["active", "binding", "motif"]] = {
    "ACT_SITE": "active",
    "active site": "active",
    "BINDING": "binding",
    "METAL": "binding",
    "NP_BIND": "binding",
    "binding site": "binding",
    "metal ion-binding site": "binding",
    "nucleotide phosphate-binding region": "binding",
    "MOTIF": "motif",
    "short sequence motif": "motif",
}
_NUMBER_IN_DESCRIPTION = re.compile(r"\bEC[= ]([\dn-]+(?:\.[\dn-]+){3})")


def flat_file_entries(lines: Iterable[str]) -> Iterator[Entry]:
    """Parses each entry alone, so that one bad entry or a blank line costs nothing else."""
    block: list[str] = []
    for line_number, line in enumerate(lines, 1):
        # References are a large part of the file, and of no use here.
        if line.strip() and not line.startswith("R"):
            block.append(line)
        if line.startswith("//"):
            yield _flat_file_entry("".join(block), f"entry ending at line {line_number}")
            block = []
    if block:
        yield Entry("last entry", problem="cut short")


def xml_entries(lines: Iterable[str], name: str) -> Iterator[Entry]:
    """Biopython's reader refuses the https namespace and skips the numbers of domains."""
    parser: XMLPullParser[Element] = XMLPullParser(["end"])
    count = 0
    try:
        for line in lines:
            parser.feed(line)
            for *_, element in parser.read_events():
                if isinstance(element, Element) and element.tag.rpartition("}")[2] == "entry":
                    count += 1
                    yield _xml_entry(element, f"entry {count}")
                    element.clear()
        parser.close()
    except ParseError as error:
        raise InputError(f"{name}: the XML is cut short or damaged ({error})") from error


def _flat_file_entry(text: str, place: str) -> Entry:
    try:
        record = SwissProt.read(StringIO(text))
    except (ValueError, AssertionError, IndexError) as error:
        return Entry(place, problem=f"not a UniProt entry ({str(error)[:60]!r})")
    sites = tuple(
        Site(SITE_KINDS[feature.type], int(where.start) + 1, int(where.end))
        for feature in record.features
        if feature.type in SITE_KINDS
        and not (where := feature.location).ref  # A position on another isoform.
        and isinstance(where.start, ExactPosition)
        and isinstance(where.end, ExactPosition)
    )
    functions = [xref[2] for xref in record.cross_references if xref[0] == "GO" and len(xref) > 2]
    topics = [comment.partition(":")[0] for comment in record.comments]
    return Entry(
        place,
        id=record.accessions[0] if record.accessions else record.entry_name,
        sequence=record.sequence,
        numbers=";".join(_NUMBER_IN_DESCRIPTION.findall(record.description)),
        sites=sites,
        annotation="; ".join([*record.keywords, *functions, *topics]),
    )


def _xml_entry(entry: Element, place: str) -> Entry:
    numbers = [element.text for element in entry.iterfind("{*}protein//{*}ecNumber")]
    numbers += [element.get("id") for element in entry.iterfind("{*}dbReference[@type='EC']")]
    terms = entry.iterfind("{*}dbReference[@type='GO']/{*}property[@type='term']")
    annotation = [element.text for element in entry.iterfind("{*}keyword")]
    annotation += [element.get("value") for element in terms]
    annotation += [element.get("type") for element in entry.iterfind("{*}comment")]
    sites = []
    for feature in entry.iterfind("{*}feature"):
        if kind := SITE_KINDS.get(feature.get("type", "")):
            for location in feature.iterfind("{*}location"):
                ends = [end.get("position", "") for end in location]
                if ends and all(map(str.isdigit, ends)) and "sequence" not in location.attrib:
                    sites.append(Site(kind, int(ends[0]), int(ends[-1])))
    return Entry(
        place,
        id=entry.findtext("{*}accession", ""),
        sequence=entry.findtext("{*}sequence", ""),
        numbers=";".join(filter(None, numbers)),
        sites=tuple(sites),
        annotation="; ".join(filter(None, annotation)),
    )
