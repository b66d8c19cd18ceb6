import bz2
import gzip
import itertools
import lzma
import random
import textwrap
import tracemalloc

import pytest
from Bio import bgzf
from hypothesis import given
from hypothesis import strategies as st
from xopen import xopen

from ecannotate.errors import InputError
from ecannotate.formats import fasta_index
from ecannotate.formats.fasta import read_fasta
from ecannotate.formats.inputs import Inputs, read_id_list
from tests.support import PEPTIDE, random_protein, write_fasta

CLEAN = f">a one\n{PEPTIDE}\n{PEPTIDE}\n>b\n{PEPTIDE}\n".encode()
EXPECTED = [("a", PEPTIDE * 2), ("b", PEPTIDE)]
LINE = PEPTIDE.encode()


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "in").write_bytes(data)
        return list(read_fasta(tmp_path / "in"))

    return read


VARIANTS = {
    "lower case": CLEAN.lower(),
    "CRLF": CLEAN.replace(b"\n", b"\r\n"),
    "CR": CLEAN.replace(b"\n", b"\r"),
    "BOM, twice after cat": CLEAN.replace(b">", b"\xef\xbb\xbf>"),
    "no final newline": CLEAN.rstrip(),
    "blank and comment lines": CLEAN.replace(b"\n", b"\n\n; a\n# b\n! c\n"),
    "title": b"My proteins\n" + CLEAN,
    "spaces and numbers": CLEAN.replace(LINE, b"  61 " + LINE[:10] + b" " + LINE[10:] + b"\t80"),
    "stop": CLEAN.replace(b"\n>", b"*\n>").rstrip() + b".",
    "gaps": CLEAN.replace(b"DE", b"D--.E"),
    "Latin-1": CLEAN.replace(b"one", b"caf\xe9"),
    "space before the ID": CLEAN.replace(b">", b"> "),
    "long header": CLEAN.replace(b"one", b"x" * 200_000),
    "gzip": gzip.compress(CLEAN),
    "bzip2": bz2.compress(CLEAN),
    "xz": lzma.compress(CLEAN),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_reads_like_the_clean_file(read, name):
    assert [(p.id, p.sequence) for p in read(VARIANTS[name]) if not p.note] == EXPECTED


@pytest.mark.parametrize(("name", "opener"), [("in.gz", bgzf.BgzfWriter), ("in.zst", xopen)])
def test_bgzip_and_zstd(tmp_path, name, opener):
    with opener(tmp_path / name, "wb") as file:
        file.write(CLEAN)
    assert [(p.id, p.sequence) for p in read_fasta(tmp_path / name)] == EXPECTED


def halved(data):
    return data[: len(data) // 2]


def blotted(data):
    return data[:40] + bytes(60) + data[100:]


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [*itertools.product(["gz", "bz2", "xz"], [halved, blotted]), ("zst", halved)],
)
def test_damaged_archives(tmp_path, suffix, damage):
    path = tmp_path / f"in.{suffix}"
    with xopen(path, "wt", threads=0) as file:
        file.write(f">a\n{random_protein(5000)}\n")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"truncated or damaged|binary"):
        list(read_fasta(path))


@pytest.mark.parametrize(
    ("sequence", "problem"),
    [
        ("", "empty sequence"),
        ("MKV", "fewer than 10"),
        ("X" * 95 + "MKVLA", "nearly all X"),
        (PEPTIDE + "?", "illegal character '?' at residue 22"),
        (PEPTIDE + "\xdf", "illegal character"),
        ("ACGTTGCANNACGT" * 5, "nucleotides"),
        (PEPTIDE * 5000, "over 100,000"),
    ],
    ids=lambda value: value[:12],
)
def test_unusable_records_keep_their_place(read, sequence, problem):
    first, *rest = read(f">bad\n{sequence}\n".encode() + CLEAN)
    assert problem in first.problem
    assert (first.sequence, first.length, len(rest)) == ("", len(sequence), 2)


def test_rare_residues_and_inner_stops(read):
    (protein,) = read(b">a\nMKBJOUXZ*LEDW*\n")
    assert (protein.sequence, protein.note) == ("MKBJOUXZXLEDW", "1 inner stop read as X")


def test_a_huge_record_is_not_held(tmp_path):
    path = write_fasta(tmp_path / "in.faa", [("huge", PEPTIDE * 1_000_000)])
    tracemalloc.start()
    (protein,) = read_fasta(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert protein.length == 21_000_000
    assert peak < 3_000_000


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b">a\nACGTACGTACGTAAGT\n>b\n\n", "DNA"),
        (b">a\nACGTA\n>b\nCCGCC\n", "DNA"),
        (b"@read\nACGT\n+\n>III\n", "FASTQ"),
        (b"LOCUS       X 5 bp\n", "GenBank"),
        (b"##gff-version 3\n##FASTA\n" + CLEAN, "GFF"),
        (CLEAN.decode().encode("utf-16"), "UTF-16"),
        (bytes(range(256)), "binary"),
        (LINE, "'>name' line"),
    ],
)
def test_other_files_are_named(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_empty_file(read):
    assert read(b"") == read(b"\n\n") == []


names = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=12)


@given(
    st.lists(st.tuples(names, st.integers(10, 300))),
    st.integers(1, 90),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_round_trip(tmp_path_factory, records, width, newline):
    expected = [(name, "EFILPQ" + random_protein(size, size)) for name, size in records]
    lines = [
        line for name, text in expected for line in (f">{name} x", *textwrap.wrap(text, width))
    ]
    path = tmp_path_factory.mktemp("fasta") / "in.faa"
    path.write_bytes(newline.join(lines).encode())
    assert [(protein.id, protein.sequence) for protein in read_fasta(path)] == expected


@given(st.binary(max_size=200))
def test_any_bytes_give_records_or_a_clear_error(tmp_path_factory, data):
    path = tmp_path_factory.mktemp("fasta") / "in.faa"
    path.write_bytes(b">a\n" + data)
    try:
        proteins = list(read_fasta(path))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(
            bool(p.problem) != (p.sequence.isalpha() and p.sequence.isupper()) for p in proteins
        )


@pytest.mark.parametrize(
    ("extra", "indexes"), [("", 1), (">p7\nmkvlawdefh\n", 0), (">odd\nMK\nMKVLA\nM\n", 0)]
)
def test_ids_give_the_same_records_through_an_index(tmp_path, monkeypatch, extra, indexes):
    monkeypatch.setattr(fasta_index, "MIN_INDEXED_BYTES", 0)
    monkeypatch.setattr(fasta_index, "user_cache_path", lambda name: tmp_path / "cache")
    (tmp_path / "data").mkdir()
    path = write_fasta(
        tmp_path / "data" / "in.faa", [(f"p{n} x", random_protein(40, n) + "*") for n in range(20)]
    )
    path.write_text(path.read_text() + extra)
    ids = {f"p{n}" for n in random.Random(0).sample(range(20), 5)} | {"p7"}
    for _ in range(2):
        assert list(Inputs([path], ids=ids)) == [p for p in read_fasta(path) if p.id in ids]
    assert list(path.parent.iterdir()) == [path]
    assert len(list((tmp_path / "cache").iterdir())) == indexes


def test_id_lists(tmp_path):
    (tmp_path / "ids").write_bytes(
        b"\xef\xbb\xbf# wanted\r\na\r\n\r\n>b some protein\r\n'=c\t12\r\n"
    )
    assert read_id_list(tmp_path / "ids") == {"a", "b", "=c"}


def test_files_of_one_name_are_told_apart(tmp_path):
    paths = [tmp_path / genome / "proteins.faa" for genome in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_bytes(CLEAN)
    assert {protein.source for protein in Inputs(paths)} == set(map(str, paths))
    assert {protein.source for protein in Inputs(paths[:1])} == {"proteins.faa"}


def test_repeated_ids_warn_and_strict_stops(tmp_path, caplog):
    path = write_fasta(tmp_path / "in.faa", [("a", PEPTIDE), ("a", PEPTIDE), ("c", "MK")])
    assert len(list(Inputs([path]))) == 3
    assert "repeat an earlier ID, such as a" in caplog.text
    with pytest.raises(InputError, match=r"in\.faa: record c: fewer than"):
        list(Inputs([path], strict=True))
