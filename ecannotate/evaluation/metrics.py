"""Scores predictions against labels, with bootstrap intervals over proteins.

A label that is partial says nothing about deeper levels, so there the protein is left out.
A label that was transferred is matched by any of its successors.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from ecannotate import ec
from ecannotate.records import Prediction

Weights = NDArray[np.float64]
Statistic = Callable[[Weights], float]
"""A score, given how many times each protein is counted."""

_BINS = 10


class Estimate(Struct, frozen=True):
    """A score and its 95% interval."""

    value: float
    low: float
    high: float


class _Group(NamedTuple):
    """`proteins` have a label here; `rows` also counts non-enzymes, which can get false calls."""

    proteins: int
    rows: int
    statistics: dict[str, Statistic]


Scores = dict[str, dict[str, Estimate | int | None]]


def score(
    labels: Sequence[tuple[str, ...]], predictions: Sequence[Prediction], resamples: int = 1000
) -> Scores:
    """One group of scores for enzyme-or-not, and one for each level that has labels."""
    groups = {"enzyme-or-not": _enzyme_statistics(labels, predictions)}
    for level in ec.LEVELS:
        scored = [
            (numbers, prediction)
            for numbers, prediction in zip(labels, predictions, strict=True)
            if truth_at(numbers, level) or not numbers
        ]
        if any(numbers for numbers, _ in scored):
            groups[f"level {level}"] = _level_statistics(scored, level)
    return {name: _estimate(group, resamples) for name, group in groups.items()}


@cache
def truth_at(numbers: tuple[str, ...], level: int) -> tuple[frozenset[str], ...]:
    """For each distinct activity known to this level, the numbers that count as finding it."""
    activities = (frozenset(cut(ec.successors(number), level)) for number in numbers)
    return tuple(filter(None, dict.fromkeys(activities)))


def cut(numbers: Iterable[str], level: int) -> list[str]:
    """The numbers that reach a level, cut down to it."""
    return [nodes[level] for nodes in map(ec.lineage, numbers) if len(nodes) > level]


def care_accuracy(numbers: tuple[str, ...], guesses: Iterable[str], level: int) -> float:
    """The share of a protein's numbers found, to a level, among the given guesses."""
    found = set(cut(guesses, level))
    hits = [bool(found & activity) for number in numbers for activity in truth_at((number,), level)]
    return sum(hits) / len(hits) if hits else np.nan


def top_guesses(prediction: Prediction, count: int) -> list[str]:
    """The best complete numbers; from a model that has none, its deepest guess."""
    ranked = prediction.candidates or prediction.levels[-1:] or prediction.numbers
    return list(ec.current(tuple(scored.number for scored in ranked[:count])))


def calls_at(numbers: tuple[str, ...], prediction: Prediction, level: int) -> set[str]:
    """The calls that reach a level, less those under a partial label, which cannot be judged."""
    labels = ec.current(numbers)
    partial = {number for number in labels if ec.depth(number) < level}
    true = set().union(*truth_at(numbers, level))
    called = cut(ec.current(tuple(scored.number for scored in prediction.numbers)), level)
    return {call for call in called if call in true or partial.isdisjoint(ec.lineage(call))}


def _enzyme_statistics(
    labels: Sequence[tuple[str, ...]], predictions: Sequence[Prediction]
) -> _Group:
    true = np.array([bool(numbers) for numbers in labels])
    called = np.array([prediction.call == "enzyme" for prediction in predictions])
    chance = np.array([prediction.enzyme_probability or 0.0 for prediction in predictions])
    everyone = np.ones(len(true))
    statistics = {
        "accuracy": _ratio(true == called, everyone),
        "accuracy of the commonest label": _ratio(true == (true.mean() >= 0.5), everyone),
        "precision": _ratio(true & called, called),
        "recall": _ratio(true & called, true),
        "F1": _ratio(2.0 * (true & called), 1.0 * true + called),
        "calibration error": _calibration_error(chance, true, everyone),
    }
    return _Group(len(true), len(true), statistics)


def _level_statistics(scored: list[tuple[tuple[str, ...], Prediction]], level: int) -> _Group:
    commonest = Counter(n for numbers, _ in scored for n in cut(ec.current(numbers), level))
    baseline = [number for number, _ in commonest.most_common(1)]
    columns = np.zeros((6, len(scored)))
    is_enzyme, accuracy, by_chance, confidence, right, counted = columns
    outcomes: list[tuple[int, str, int]] = []  # Protein, number, and 0 found, 1 missed or 2 wrong.
    for row, (numbers, prediction) in enumerate(scored):
        truth, calls = truth_at(numbers, level), calls_at(numbers, prediction, level)
        true = set().union(*truth)
        outcomes += [(row, min(activity), 0 if activity & calls else 1) for activity in truth]
        outcomes += [(row, call, 2) for call in sorted(calls - true)]
        if numbers:
            is_enzyme[row] = 1
            accuracy[row] = care_accuracy(numbers, top_guesses(prediction, len(numbers)), level)
            by_chance[row] = care_accuracy(numbers, baseline, level)
        for best in prediction.levels[level - 1 : level]:
            # Plain non-enzymes are easy, and would flatter the calibration.
            counted[row] = bool(numbers) or prediction.call == "enzyme"
            confidence[row], right[row] = best.confidence, best.number in true
    rows, names, kinds = (np.array(column) for column in zip(*outcomes, strict=True))
    found, missed, wrong = (np.bincount(rows, kinds == kind, len(scored)) for kind in range(3))
    classes, class_of = np.unique(names, return_inverse=True)
    cells = kinds * len(classes) + class_of

    def macro(missed_weight: float, wrong_weight: float) -> Statistic:
        def statistic(weights: Weights) -> float:
            hit, miss, false = np.bincount(cells, weights[rows], 3 * len(classes)).reshape(3, -1)
            total = hit + missed_weight * miss + wrong_weight * false
            return float(np.mean(hit[total > 0] / total[total > 0])) if total.any() else np.nan

        return statistic

    statistics = {
        "accuracy": _ratio(accuracy, is_enzyme),
        "accuracy of the commonest label": _ratio(by_chance, is_enzyme),
        "precision": _ratio(found, found + wrong),
        "recall": _ratio(found, found + missed),
        "F1": _ratio(2 * found, 2 * found + missed + wrong),
        "macro precision": macro(0, 1),
        "macro recall": macro(1, 0),
        "macro F1": macro(0.5, 0.5),
        "calls per protein": _ratio(found + wrong, np.ones(len(scored))),
        "calibration error": _calibration_error(confidence, right, counted),
    }
    return _Group(int(is_enzyme.sum()), len(scored), statistics)


def _ratio(numerator: NDArray[Any], denominator: NDArray[Any]) -> Statistic:
    terms = np.array([numerator, denominator], np.float64)

    def statistic(weights: Weights) -> float:
        part, total = terms @ weights
        return float(part / total) if total else np.nan

    return statistic


def _calibration_error(confidence: Weights, right: NDArray[Any], counted: Weights) -> Statistic:
    """The mean gap between confidence and accuracy, over ten equal bins."""
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    excess = counted * (confidence - right)

    def statistic(weights: Weights) -> float:
        total = (weights * counted).sum()
        return float(np.abs(np.bincount(bins, weights * excess)).sum() / total) if total else np.nan

    return statistic


def _estimate(group: _Group, resamples: int) -> dict[str, Estimate | int | None]:
    proteins, rows, statistics = group
    rng = np.random.default_rng(0)
    draws = []
    for _ in range(resamples):
        weights = np.bincount(rng.integers(rows, size=rows), minlength=rows).astype(float)
        draws.append([statistic(weights) for statistic in statistics.values()])
    scores: dict[str, Estimate | int | None] = {"proteins": proteins}
    for (name, statistic), drawn in zip(statistics.items(), np.array(draws).T, strict=True):
        value = statistic(np.ones(rows))
        interval = np.nanpercentile([value, *drawn], [2.5, 97.5]) if np.isfinite(value) else None
        scores[name] = (
            None if interval is None else Estimate(*np.round([value, *interval], 4).tolist())
        )
    return scores
