"""Learning curves from a run's metrics log."""

import json
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

from ecannotate.formats.output import staged


def draw_curves(metrics: Path) -> None:
    """Writes `curves.png` beside the log."""
    # A resumed run logs some steps again; the later line wins.
    stages: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for row in map(json.loads, metrics.read_text().splitlines()):
        for name in sorted(row.keys() - {"stage", "step", "epoch"}):
            stages[row["stage"]][name][row["step"]] = row[name]
    figure = Figure(figsize=(9, 2.4 * len(stages)), layout="constrained")
    rows = figure.subplots(len(stages), 2, squeeze=False)
    for panels, (stage, series) in zip(rows, stages.items(), strict=True):
        for axes, kind in zip(panels, ("loss", "accuracy"), strict=True):
            names = [name for name in series if kind in name]
            for name in names:
                steps, values = zip(*sorted(series[name].items()), strict=True)
                marker = "o" if name.startswith("validation") else ""
                axes.plot(steps, values, marker=marker, markersize=3, label=name.replace("_", " "))
            axes.set(title=f"{stage}: {kind}", xlabel="step", visible=bool(names))
            if names:
                axes.legend(fontsize=7, frameon=False)
    with staged(metrics.with_name("curves.png")) as partial:
        figure.savefig(partial, dpi=110)
