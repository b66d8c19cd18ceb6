"""One protein's attention as a figure: the track, the matrix by scale, and the motifs."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure

from ecannotate import ec
from ecannotate.errors import InputError
from ecannotate.inference.motifs import over_mean
from ecannotate.records import Annotation, Floats, Motif, Prediction
from ecannotate.report.tracks import binned_maximum

_FORMATS = ("png", "svg", "pdf")
_BLUE, _ORANGE = "#1f4e79", "#d95f02"
_MAX_COLUMNS = 500
_LETTERED_LENGTH = 130
_LABEL_RESIDUES = 24
_CHARACTERS_ACROSS = 150
# One peak can hold most of the attention, and a linear axis would hide the others.
_LOG_ABOVE_MEAN: dict[str, Any] = {"linthresh": 1.0, "linscale": 0.5}


def figure_format(path: Path) -> str:
    kind = path.suffix.lower().lstrip(".")
    if kind not in _FORMATS:
        raise InputError(f"{path}: the name must end in .png, .svg or .pdf")
    return kind


def draw_protein(annotation: Annotation, motifs: Sequence[Motif], path: Path) -> None:
    prediction, attention = annotation
    length = len(attention.sequence)
    # Text stays text in vector output, and a "$" in an ID is not mathematics.
    with matplotlib.rc_context(
        {"svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False, "font.size": 9}
    ):
        lanes = _lanes(motifs, length)
        heights = [0.05 + 0.33 * (max(lanes, default=-1) + 1), 1.9, 0.8]
        figure = Figure(figsize=(10, sum(heights) + 1.2), layout="constrained")
        labels, track, heat = figure.subplots(3, 1, sharex=True, height_ratios=heights)
        labels.set_title(_title(prediction), loc="left", fontsize=10)
        _draw_labels(labels, motifs, lanes, length)
        _draw_track(track, over_mean(attention.matrix), motifs)
        image = heat.imshow(
            binned_maximum(attention.matrix * length, _MAX_COLUMNS).T,
            aspect="auto",
            cmap="Blues",
            norm=SymLogNorm(**_LOG_ABOVE_MEAN, vmin=0),
            interpolation="nearest",
            extent=(0.5, length + 0.5, len(attention.scales) - 0.5, -0.5),
        )
        heat.set_yticks(range(len(attention.scales)), map(str, attention.scales))
        heat.set(xlabel="Residue", ylabel="Scale", xlim=(0.5, length + 0.5))
        figure.colorbar(image, ax=heat, label="W / mean v", pad=0.01, aspect=7, format="%g")
        if length <= _LETTERED_LENGTH:
            track.set_xticks(range(1, length + 1), attention.sequence, minor=True)
            track.xaxis.remove_overlapping_locs = False
            track.tick_params(axis="x", which="both", length=0, labelsize=6)
            track.tick_params(axis="x", which="minor", labelbottom=True)
            heat.tick_params(axis="x", which="minor", labelbottom=False)
        figure.savefig(path, format=figure_format(path), dpi=200)


def _title(prediction: Prediction) -> str:
    calls = [f"EC {n} {ec.name(n)} (confidence {p:.2f})" for n, p in prediction.numbers]
    calls = calls or [f"{prediction.call} (enzyme probability {prediction.enzyme_probability:.2f})"]
    lines = [f"{prediction.id}, {prediction.length:,} residues", *calls]
    return "\n".join(textwrap.fill(line, 115) for line in lines)


def _draw_track(axes: Axes, scores: Floats, motifs: Sequence[Motif]) -> None:
    axes.stairs(
        scores,
        np.arange(len(scores) + 1) + 0.5,
        fill=True,
        color=_BLUE,
        linewidth=0.5,
        edgecolor=_BLUE,
    )
    for motif in motifs:
        axes.axvspan(
            motif.start - 0.5, motif.end + 0.5, color=_ORANGE, alpha=0.18, linewidth=0, zorder=0
        )
        axes.plot(motif.peak, motif.score, "o", color=_ORANGE, markersize=3)
    axes.set_yscale("symlog", **_LOG_ABOVE_MEAN, subs=range(2, 10))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set(ylabel="Attention v / mean", ylim=(0, 1.3 * scores.max()))
    axes.spines[["top", "right"]].set_visible(False)


def _label(motif: Motif) -> str:
    residues = motif.sequence
    if len(residues) > _LABEL_RESIDUES:
        residues = f"{residues[: _LABEL_RESIDUES // 2]}\u2026{residues[-_LABEL_RESIDUES // 2 :]}"
    return f"{motif.residue}{motif.peak}\n{residues}"


def _label_span(motif: Motif, length: int) -> tuple[float, float]:
    """Where a label lies, in residues: centred on its peak, but inside the axes."""
    width = (max(map(len, _label(motif).splitlines())) + 2) * length / _CHARACTERS_ACROSS
    left = min(max(0.0, motif.peak - width / 2), length - width)
    return left, left + width


def _lanes(motifs: Sequence[Motif], length: int) -> list[int]:
    """For each motif, best first, the lowest row in which its label touches no other."""
    placed: list[tuple[int, float, float]] = []
    for motif in motifs:
        left, right = _label_span(motif, length)
        taken = {lane for lane, start, stop in placed if start < right and left < stop}
        placed.append((min(set(range(len(motifs))) - taken), left, right))
    return [lane for lane, _, _ in placed]


def _draw_labels(axes: Axes, motifs: Sequence[Motif], lanes: list[int], length: int) -> None:
    axes.set(ylim=(0, max(lanes, default=0) + 1.2))
    axes.set_axis_off()
    paper = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
    for motif, lane in zip(motifs, lanes, strict=True):
        middle = sum(_label_span(motif, length)) / 2
        axes.plot([motif.peak, middle], [0, lane + 0.25], color=_ORANGE, linewidth=0.6)
        axes.text(
            middle,
            lane + 0.25,
            _label(motif),
            ha="center",
            va="bottom",
            family="monospace",
            size=6.5,
            bbox=paper,
        )
