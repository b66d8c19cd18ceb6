import io

import pytest

from ecannotate.errors import InputError
from ecannotate.formats.exports import WRITERS
from ecannotate.formats.genome_gff import annotate_genome
from tests.support import called

ROWS = [
    called("1", "1.1.1.1", "2.7.11.-", source="a.faa"),
    called("2", source="b.faa"),
    called("3", "1.1.-.-", confidence=0.6, source="a.faa"),
]
EXPECTED = {
    "pathologic": "ID\t1\nNAME\t1\nPRODUCT-TYPE\tP\nEC\t1.1.1.1\nEC\t2.7.11.-\n//\n"
    "ID\t3\nNAME\t3\nPRODUCT-TYPE\tP\nEC\t1.1.-.-\n//\n",
    "minpath": "1\t1.1.1.1\n1\t2.7.11.-\n3\t1.1.-.-\n",
    "funannotate": "1\tEC_number\t1.1.1.1\n1\tEC_number\t2.7.11.-\n",
    "matrix": "ec\ta.faa\tb.faa\n1.1.-.-\t1\t0\n1.1.1.1\t1\t0\n2.7.11.-\t1\t0\n",
}


def exported(kind):
    WRITERS[kind](out := io.StringIO(), ROWS)
    return out.getvalue()


@pytest.mark.parametrize("kind", EXPECTED)
def test_formats(kind):
    assert exported(kind) == EXPECTED[kind]


def test_anvio():
    header, first, _, last = exported("anvio").splitlines()
    assert header == "gene_callers_id\tsource\taccession\tfunction\te_value"
    assert first == "1\tecannotate\t1.1.1.1\talcohol dehydrogenase\t0.100"
    assert last.endswith("\t0.400")


def genome_with(tmp_path, attributes, rows):
    line = "contig_7\ttool\t{}\t1\t99\t.\t+\t0\t{}\r\n"
    features = line.format("gene", attributes) + line.format("CDS", attributes)
    text = f"##gff-version 3\r\n{features}##FASTA\n>c\nACGT"
    (tmp_path / "genes.gff").write_bytes(text.encode())
    annotate_genome(out := io.StringIO(newline=""), rows, tmp_path / "genes.gff")
    return text, out.getvalue()


@pytest.mark.parametrize(
    ("identifier", "attributes", "added"),
    [
        ("contig_7_2", "ID=1_2;partial=00;", "ec_number=1.1.1.3,2.7.2.4"),
        ("TAG_01", "ID=TAG_01;product=x", ";ec_number=1.1.1.3,2.7.2.4"),
        ("NP_1.1", "ID=cds-NP_1.1;protein_id=NP_1.1", ";ec_number=1.1.1.3,2.7.2.4"),
        (
            "lcl|NC_9.3_prot_NP_1.1_12",
            "ID=cds-NP_1.1;protein_id=NP_1.1",
            ";ec_number=1.1.1.3,2.7.2.4",
        ),
        ("TAG_01", "ID=TAG_01;eC_number=2.4.1.21", ""),
        ("TAG_01", "ID=TAG_01;Dbxref=COG:1,EC:7.2.4.8", ""),
    ],
)
def test_genome_gff(tmp_path, identifier, attributes, added):
    before, after = genome_with(tmp_path, attributes, [called(identifier, "1.1.1.3", "2.7.2.4")])
    assert after == before.replace("\r\n##FASTA", f"{added}\r\n##FASTA")


def test_the_wrong_genome_and_ambiguous_ids(tmp_path):
    with pytest.raises(InputError, match="no CDS line matches"):
        genome_with(tmp_path, "ID=other", ROWS)
    with pytest.raises(InputError, match="--source"):
        genome_with(tmp_path, "ID=1", [*ROWS, called("1", "3.1.1.1")])
