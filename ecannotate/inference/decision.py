"""From the probabilities of nodes to a call."""

from collections.abc import Mapping

from ecannotate import ec
from ecannotate.records import Prediction, Scored

_CANDIDATES = 5
_MORE_LIKELY_THAN_NOT = 0.5


def decide(probabilities: Mapping[str, float], length: int, min_confidence: float) -> Prediction:
    """The row for a protein, still without its ID. No node may exceed its parent."""
    ranked = [
        Scored(number, round(probability, 3))
        for number, probability in sorted(probabilities.items(), key=lambda item: -item[1])
        if probability > 0
    ]
    by_level = {level: [s for s in ranked if ec.depth(s.number) == level] for level in ec.LEVELS}
    enzyme_probability = round(probabilities[ec.ENZYME], 3)
    is_enzyme = enzyme_probability >= _MORE_LIKELY_THAN_NOT
    return Prediction(
        id="",
        length=length,
        call="enzyme" if is_enzyme else "non-enzyme",
        numbers=_activities(ranked, min_confidence) if is_enzyme else (),
        enzyme_probability=enzyme_probability,
        candidates=tuple(by_level[4][:_CANDIDATES]),
        levels=tuple(level[0] for level in by_level.values() if level),
    )


def _activities(ranked: list[Scored], min_confidence: float) -> tuple[Scored, ...]:
    """Walks down from "enzyme". Rivals cannot both be more likely than not, so a child
    that is must be a further activity; below that, only the best child is followed.
    """
    confident = [s for s in ranked if s.confidence >= min_confidence and s.number != ec.ENZYME]
    followed: dict[str, list[str]] = {ec.ENZYME: []}
    for number, confidence in sorted(confident, key=lambda scored: ec.depth(scored.number)):
        siblings = followed.get(ec.parent(number))
        if siblings is not None and (not siblings or confidence > _MORE_LIKELY_THAN_NOT):
            siblings.append(number)
            followed[number] = []
    return tuple(scored for scored in confident if followed.get(scored.number) == [])
