import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecannotate.errors import InputError
from ecannotate.formats.labelled import read_labelled, read_sequences
from ecannotate.records import LabelledProtein, Site
from tests.support import PEPTIDE

TABLE = f"Entry\tEC number\tSequence\na\t1.1.1.3; 2.7.-.-\t{PEPTIDE}\nb\t\t{PEPTIDE}\n"
EXPECTED = [
    LabelledProtein("a", PEPTIDE, ("1.1.1.3", "2.7.-.-")),
    LabelledProtein("b", PEPTIDE, ()),
]
SITES = (Site("active", 7, 7), Site("binding", 9, 12))


@pytest.fixture
def read(tmp_path):
    def read(text, pack=bytes):
        (tmp_path / "in").write_bytes(pack(text.encode()))
        return read_labelled(tmp_path / "in")

    return read


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace("\t", ","),
        TABLE.replace("1.1.1.3; 2.7.-.-", '"1.1.1.3; 2.7.-.-"').replace("\t", ";"),
        "\ufeffOur enzymes, 2026\t\t\r\n\r\n" + TABLE.replace("\n", "\r\n\t\t\r\n"),
        TABLE.replace("Entry\tEC number\tSequence", " id \tEC_Number\tSEQUENCE "),
        TABLE.replace("1.1.1.3; 2.7.-.-", "EC:1.1.1.3, ec 2.7.\u2013.\u2013"),
        TABLE.replace("1.1.1.3; 2.7.-.-", '"1.1.1.3\n2.7"'),
        TABLE.replace(PEPTIDE, PEPTIDE.lower() + "*"),
    ],
)
def test_tables_as_spreadsheets_save_them(read, text):
    assert read(text) == EXPECTED


@given(
    st.lists(
        st.tuples(
            st.text('ab,;"é', min_size=1),
            st.sets(st.sampled_from(["1.1.1.1", "3.6.5.n1", "2.-.-.-"])),
        ),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
    st.permutations(range(3)),
)
def test_round_trip(tmp_path_factory, records, delimiter, order):
    text = io.StringIO()
    rows = [("ID", "EC", "Sequence"), *((name, "; ".join(ecs), PEPTIDE) for name, ecs in records)]
    csv.writer(text, delimiter=delimiter).writerows([row[at] for at in order] for row in rows)
    path = tmp_path_factory.mktemp("labelled") / "in.csv"
    path.write_bytes(text.getvalue().encode())
    assert [(protein.id, set(protein.numbers)) for protein in read_labelled(path)] == records


def test_unusable_rows_are_counted_and_named(read, caplog):
    bad = f"c\t1.1.2001\t{PEPTIDE}\nd\t1.1.1.1\t\ne\t1.1.1.1\nf\tNA\t{PEPTIDE}\n"
    assert read(TABLE + bad) == EXPECTED
    assert "could not use 4 of the rows: line 4 (c): '1.1.2001' is not an EC number" in caplog.text


def test_a_stray_quote_swallows_no_rows(read):
    with pytest.raises(InputError, match="line"):
        read(TABLE.replace("a\t", '"a\t'))


def test_missing_columns(read):
    with pytest.raises(InputError, match="'EC number' and 'Sequence'"):
        read(f"Entry\tSequence\na\t{PEPTIDE}\n")


def test_uniprot_export(read):
    features = 'ACT_SITE 7; /note="Proton donor"\tBINDING 9..12; /ligand="ATP"; BINDING P1-2:3'
    text = "Entry\tEC number\tSequence\tActive site\tBinding site\n"
    text += f"a\t1.1.1.1\t{PEPTIDE}\t{features}\n"
    (protein,) = read(f"{text}doubtful\t\t{PEPTIDE}\t{features}\n")
    assert protein.sites == SITES


def flat_entry(accession, description, more=""):
    return (
        f"ID   TEST_ECOLI              Reviewed;          21 AA.\nAC   {accession}; Q00000;\n"
        f"DE   RecName: Full=Test;\n{description}{more}"
        f"SQ   SEQUENCE   21 AA;  2000 MW;  0000000000000000 CRC64;\n"
        f"     {PEPTIDE[:10]} {PEPTIDE[10:]}\n//\n\n"
    )


@pytest.mark.parametrize(
    "features",
    [
        'FT   ACT_SITE        7\nFT                   /note="Nucleophile"\n'
        "FT   BINDING         9..12\n",
        "FT   ACT_SITE      7      7       Nucleophile.\nFT   NP_BIND       9     12       ATP.\n",
    ],
)
def test_flat_file(read, caplog, features):
    numbers = "DE            EC=1.1.1.3 {ECO:0000269|PubMed:1};\nDE   Includes:\n"
    numbers += "DE              EC=2.7.-.-;\n"
    text = flat_entry("a", numbers, features) + flat_entry("b", "", "KW   Protease inhibitor.\n")
    first, second = read(text + flat_entry("c", "", "KW   Hydrolase; Zinc.\n"), gzip.compress)
    assert (first.id, first.numbers, first.sites) == ("a", EXPECTED[0].numbers, SITES)
    assert second == EXPECTED[1]
    assert "left out 1 that look catalytic" in caplog.text


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_xml(read, scheme):
    sequence = f"<sequence>{PEPTIDE}</sequence></entry>"
    text = f"""<?xml version="1.0" encoding="UTF-8"?>
<uniprot xmlns="{scheme}://uniprot.org/uniprot"><entry><accession>a</accession>
<protein><recommendedName><ecNumber>1.1.1.3</ecNumber></recommendedName>
<domain><recommendedName><ecNumber>2.7.-.-</ecNumber></recommendedName></domain></protein>
<feature type="active site"><location><position position="7"/></location></feature>
<feature type="binding site">
<location><begin position="9"/><end position="12"/></location></feature>
{sequence}<entry><accession>b</accession>{sequence}
<entry><accession>c</accession><comment type="catalytic activity"/>{sequence}</uniprot>"""
    first, second = read(text)
    assert (first.numbers, first.sites, second) == (EXPECTED[0].numbers, SITES, EXPECTED[1])
    with pytest.raises(InputError, match="cut short"):
        read(text[:-30])


@pytest.mark.parametrize("text", [TABLE, f">a\n{PEPTIDE}\n>b\n{PEPTIDE}\n"])
def test_sequences_for_pretraining(tmp_path, text):
    (tmp_path / "in").write_text(text)
    assert read_sequences(tmp_path / "in") == [PEPTIDE]
