import pytest

from ecannotate import find_motifs
from ecannotate.report.figure import draw_protein


def test_the_figure_names_the_call_and_the_motifs(annotator, proteome, tmp_path):
    annotation = annotator.annotate_sequence(proteome["P47647"], "a$b$<c>")
    motifs = find_motifs(annotation.attention)
    draw_protein(annotation, motifs, tmp_path / "figure.svg")
    drawn = (tmp_path / "figure.svg").read_text("utf-8")
    assert "a$b$&lt;c&gt;" in drawn
    assert "EC 4.2.1.11" in drawn
    assert f">{motifs[0].residue}{motifs[0].peak}<" in drawn


@pytest.mark.parametrize(("name", "magic"), [("a.png", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_plot(cli, small_run, tmp_path, name, magic):
    assert (
        cli("plot", small_run / "in.faa", "--id", "=enolase|1;a", "-o", tmp_path / name).code == 0
    )
    assert (tmp_path / name).read_bytes().startswith(magic)


@pytest.mark.parametrize(
    ("identifier", "name", "cause"),
    [
        ("nobody", "a.png", "not in the input"),
        ("empty", "a.png", "empty sequence"),
        ("x", "a.doc", ".svg"),
    ],
)
def test_plot_refuses(cli, small_run, tmp_path, identifier, name, cause):
    assert cause in cli("plot", small_run / "in.faa", "--id", identifier, "-o", tmp_path / name).err
    assert not list(tmp_path.iterdir())
