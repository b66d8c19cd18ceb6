"""Everything after the network: from its readings to the table's rows."""

from collections.abc import Sequence
from dataclasses import replace

from ecannotate import ec
from ecannotate.formats.model_folder import Model
from ecannotate.inference.decision import decide
from ecannotate.inference.judge import judge_for
from ecannotate.inference.reading import Reading
from ecannotate.records import Prediction


class Caller:
    def __init__(self, model: Model):
        self._judge = judge_for(model.network, model.references)

    def call(self, readings: Sequence[Reading], min_confidence: float) -> list[Prediction]:
        """The rows, still without their IDs."""
        rows = []
        for reading, verdict in zip(readings, self._judge.weigh(readings), strict=True):
            row = decide(verdict.probabilities, len(reading.sequence), min_confidence)
            called = row.numbers[0].number if row.numbers else ec.ENZYME
            match = verdict.match_for(called) if row.call == "enzyme" else None
            rows.append(replace(row, match=match, note=verdict.note))
        return rows
