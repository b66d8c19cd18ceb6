import ctypes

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


@pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="needs glibc")
def test_aligning_leaks_no_memory():
    class HeapInfo(ctypes.Structure):
        _fields_ = (("counts", ctypes.c_size_t * 10),)

    libc = ctypes.CDLL(None)
    libc.mallinfo2.restype = HeapInfo
    query = random_protein(1000)

    def bytes_in_use_after(rounds):
        for _ in range(rounds):
            align(query, [query[:100]])
            identity_and_coverage(query, query[-100:], 999, 99)
        return libc.mallinfo2().counts[7]

    before = bytes_in_use_after(5)
    assert bytes_in_use_after(200) - before < 2_000_000
