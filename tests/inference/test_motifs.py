import numpy as np

from ecannotate.inference.motifs import motifs_in
from tests.support import random_protein


def motifs_for(peaks, cutoff=0, length=200):
    matrix = np.ones((length, 3), np.float32)
    for position, scale, height in peaks:
        matrix[position - 1, scale] = height
    return motifs_in(matrix / matrix.sum(), random_protein(length), (5, 10, 20), cutoff)


def test_motifs_take_their_scale_merge_and_stay_inside():
    peaks = [(1, 0, 20), (50, 0, 90), (56, 1, 40), (120, 2, 30), (160, 0, 3)]
    motifs = motifs_for(peaks)
    found = [(m.rank, m.start, m.end, m.peak, m.scale) for m in motifs]
    assert found == [(1, 48, 61, 50, 5), (2, 111, 130, 120, 20), (3, 1, 3, 1, 5)]
    assert motifs[0].sequence == random_protein(200)[47:61]
    assert len(motifs_for(peaks, cutoff=10)) == 1


def test_at_most_sixteen_motifs_and_none_when_flat():
    assert len(motifs_for([(n, 0, 10 + n / 100) for n in range(5, 200, 8)])) == 16
    assert motifs_for([]) == []
