import numpy as np
import pytest

from ecannotate.inference.alignment import align, identity_and_coverage
from tests.support import random_protein


@pytest.mark.parametrize("length", [200, 6000])
def test_identity_and_coverage(length):
    domain = random_protein(length)
    mutant = "".join("G" if n % 10 == 5 else residue for n, residue in enumerate(domain))
    expected = 100 * np.mean([a == b for a, b in zip(domain, mutant, strict=True)])
    query = "U" * length + mutant
    _, query_ends, target_ends = align(query, [domain])
    measured = identity_and_coverage(query, domain, query_ends[0], target_ends[0])
    assert measured == pytest.approx((expected, 50), abs=0.5)


def test_no_alignment():
    assert [column.tolist() for column in align("W" * 20, ["P" * 20])] == [[0], [0], [0]]
