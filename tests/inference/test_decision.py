import pytest

from ecannotate.inference.decision import decide

TREE = {
    "-.-.-.-": 0.99,
    "2.-.-.-": 0.95, "2.7.-.-": 0.9, "2.7.2.-": 0.85, "2.7.2.4": 0.45, "2.7.2.8": 0.35,
    "1.-.-.-": 0.8, "1.1.-.-": 0.8, "1.1.1.-": 0.75, "1.1.1.3": 0.7,
}  # fmt: skip


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [(0.5, "2.7.2.-;1.1.1.3"), (0.1, "1.1.1.3;2.7.2.4"), (0.88, "2.7.-.-"), (0.98, "")],
)
def test_second_activities_are_called_and_rivals_are_not(threshold, expected):
    prediction = decide(TREE, 100, threshold)
    assert (prediction.call, prediction.ec) == ("enzyme", expected)
    assert [number for number, _ in prediction.candidates] == ["1.1.1.3", "2.7.2.4", "2.7.2.8"]


def test_a_non_enzyme_has_candidates_but_no_number():
    prediction = decide({number: chance / 3 for number, chance in TREE.items()}, 100, 0.1)
    assert (prediction.call, prediction.ec, len(prediction.candidates)) == ("non-enzyme", "", 3)
