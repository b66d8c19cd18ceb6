"""What is measured or chosen on proteins that the network has not been trained on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ecannotate import ec
from ecannotate.evaluation.metrics import Estimate, Scores, score
from ecannotate.formats import table
from ecannotate.formats.output import Outputs
from ecannotate.formats.references import References
from ecannotate.inference.compute import chunked
from ecannotate.inference.decision import decide
from ecannotate.inference.judge import Verdict, judge_for
from ecannotate.inference.motifs import PEAK_OVER_MEAN, motifs_in
from ecannotate.inference.reading import Reading
from ecannotate.network.classifiers import Network
from ecannotate.network.tree import ClassTree
from ecannotate.records import LabelledProtein
from ecannotate.training.run import Run

_MOTIF_COVERAGE = 0.10
_MOTIF_PROTEINS = 500
_THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
_RESAMPLES = 200


def motif_proteins(validation: Sequence[LabelledProtein]) -> list[str]:
    """Enzymes to choose the motif cut-off on, those with known sites first."""
    enzymes = [p for p in validation if p.numbers and p.origin in ("corpus", "sites")]
    return [p.sequence for p in sorted(enzymes, key=lambda p: not p.sites)[:_MOTIF_PROTEINS]]


def motif_cutoff(readings: Sequence[Reading], scales: tuple[int, ...]) -> float:
    """The lowest cut-off at which motifs cover a tenth of the residues or less."""
    allowed = _MOTIF_COVERAGE * sum(len(reading.sequence) for reading in readings)
    for cutoff in (PEAK_OVER_MEAN * 1.1 ** np.arange(60)).round(2).tolist():
        motifs = (m for r in readings for m in motifs_in(r.attention, r.sequence, scales, cutoff))
        if sum(len(motif.sequence) for motif in motifs) <= allowed:
            break
    return float(cutoff)


def scores_on_test(
    network: Network,
    references: References | None,
    proteins: Sequence[LabelledProtein],
    readings: Sequence[Reading],
    run: Run,
) -> dict[str, Any]:
    """Scores for whole proteins and for halves, by the network alone and with the references.

    The whole proteins' rows are written beside the model, for scoring by other protocols.
    """
    judges = {"network alone": judge_for(network, None)}
    if references:
        judges["with homology"] = judge_for(network, references)
    report: dict[str, Any] = {}
    for origin, name in (("corpus", "whole proteins"), ("fragment", "random halves")):
        cases = [(p, r) for p, r in zip(proteins, readings, strict=True) if p.origin == origin]
        if not cases:
            continue
        chosen, own_readings = zip(*cases, strict=True)
        labels = [protein.numbers for protein in chosen]
        report[name] = {
            "accuracy given the parent": _given_parent(network.tree, labels, own_readings)
        }
        for method, judge in judges.items():
            chunks = run.compute.map(judge.weigh, chunked(own_readings, lambda _: 1, 32))
            verdicts = [verdict for chunk in chunks for verdict in chunk]
            report[name][method] = _scores(labels, verdicts, run.preset.min_confidence)
            if origin == "corpus":
                _write_rows(f"test-{method.replace(' ', '-')}.tsv", chosen, verdicts, run)
    return report


def _write_rows(
    name: str, proteins: Sequence[LabelledProtein], verdicts: list[Verdict], run: Run
) -> None:
    with Outputs() as outputs:
        out = outputs.text(run.folder / name)
        table.write_row(out, table.COLUMNS)
        for protein, verdict in zip(proteins, verdicts, strict=True):
            row = decide(verdict.probabilities, len(protein.sequence), run.preset.min_confidence)
            table.write_row(out, table.to_cells(replace(row, id=protein.id)))


def _scores(
    labels: Sequence[tuple[str, ...]], verdicts: list[Verdict], min_confidence: float
) -> dict[str, Any]:
    def scores_at(threshold: float, resamples: int) -> Scores:
        predictions = [decide(verdict.probabilities, 0, threshold) for verdict in verdicts]
        return score(labels, predictions, resamples)

    by_threshold = {
        str(threshold): {
            group: {
                name: estimate.value
                for name in ("precision", "recall")
                if isinstance(estimate := values[name], Estimate)
            }
            for group, values in scores_at(threshold, 1).items()
            if group.startswith("level")
        }
        for threshold in _THRESHOLDS
    }
    return {
        **scores_at(min_confidence, _RESAMPLES),
        "by minimum confidence": by_threshold,
    }


def _given_parent(
    tree: ClassTree, labels: Sequence[tuple[str, ...]], readings: Sequence[Reading]
) -> dict[str, float]:
    """The paper's protocol: each node's classifier is scored on the proteins under that node.

    Level 2 is then the mean over the main classes.
    """
    right: dict[str, list[bool]] = defaultdict(list)
    children = cache(tree.children)
    for numbers, reading in zip(labels, readings, strict=True):
        truth = ec.closure(numbers)
        for parent in {ec.parent(number) for number in truth if ec.depth(number) in (1, 2)}:
            nodes = children(parent) if parent in tree.index else []
            best = max(nodes, key=reading.scores[0].__getitem__, default=None)
            right[parent].append(best is not None and tree.numbers[best] in truth)
    accuracy = {parent: float(np.mean(hits)) for parent, hits in right.items()}
    levels = {
        "level 1": [accuracy.pop(ec.ENZYME)] if accuracy else [],
        "level 2": [*accuracy.values()],
    }
    return {level: round(float(np.mean(values)), 4) for level, values in levels.items() if values}
