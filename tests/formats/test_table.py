import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecannotate.errors import InputError
from ecannotate.formats import table
from ecannotate.records import Match, Prediction, Scored
from tests.support import called

words = st.text(st.sampled_from("=+-@'\"|;,%<é#a1"), min_size=1, max_size=6)
probabilities = st.integers(0, 1000).map(lambda n: n / 1000)
percents = st.integers(0, 1000).map(lambda n: n / 10)
numbers = st.sampled_from(["1.1.1.1", "2.7.-.-", "3.6.5.n1"])
scored = st.lists(st.builds(Scored, numbers, probabilities), max_size=3).map(tuple)
rows = st.builds(
    Prediction,
    id=words,
    length=st.integers(0, 10**6),
    numbers=scored,
    enzyme_probability=st.none() | probabilities,
    candidates=scored,
    match=st.none() | st.builds(Match, words, percents, percents),
    source=words,
    levels=scored,
)


def text_of(predictions):
    lines = [table.COLUMNS, *map(table.to_cells, predictions)]
    return "".join("\t".join(cells) + "\n" for cells in lines)


@given(st.lists(rows, max_size=4))
def test_round_trip_with_no_formula(tmp_path_factory, predictions):
    path = tmp_path_factory.mktemp("table") / "out.tsv"
    path.write_text(text_of(predictions), "utf-8")
    assert list(table.read_predictions(path)) == predictions
    assert not [c for p in predictions for c in table.to_cells(p) if c.startswith(tuple("=+-@"))]


def test_only_formulas_change():
    assert [table.escape(text) for text in ("=1+1", "a=1", "'a", "a/b")] == [
        "'=1+1",
        "a=1",
        "'a",
        "a/b",
    ]


def test_a_table_saved_again_with_quotes(tmp_path):
    row = called("a", "1.1.1.1", "2.7.-.-")
    quoted = '"' + text_of([row]).rstrip("\n").replace("\t", '"\t"').replace("\n", '"\r\n"') + '"'
    (tmp_path / "out.tsv").write_text(quoted)
    assert list(table.read_predictions(tmp_path / "out.tsv")) == [row]


def test_tables_joined_with_cat(tmp_path):
    (tmp_path / "out.tsv").write_text(text_of([called("a")]) + text_of([called("b")]))
    assert [row.id for row in table.read_predictions(tmp_path / "out.tsv")] == ["a", "b"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-8], "line 2: .* cells"),
        (lambda text: text.replace("0.900", "0,900"), "line 2"),
        (lambda text: text.replace("\t", ","), "not a tab-separated table"),
    ],
)
def test_bad_tables(tmp_path, change, cause):
    (tmp_path / "out.tsv").write_text(change(text_of([called("a", "1.1.1.1")])))
    with pytest.raises(InputError, match=cause):
        list(table.read_predictions(tmp_path / "out.tsv"))
