from unittest import mock

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecannotate.errors import InputError
from ecannotate.formats import attention
from ecannotate.records import Attention
from tests.support import random_protein

HEADER = attention.AttentionHeader((5, 10, 20), "model", "checksum", 3.0)


@given(st.lists(st.tuples(st.text("a/.é ", max_size=4), st.integers(0, 50)), max_size=9))
def test_round_trip(tmp_path_factory, records):
    rng = np.random.default_rng(0)
    rows = [
        Attention(
            name,
            random_protein(n),
            "enzyme",
            "1.1.1.1",
            "c",
            "s",
            HEADER.scales,
            rng.random((n, 3), "f"),
            3.0,
        )
        for name, n in records
    ]
    path = tmp_path_factory.mktemp("h5") / "out.h5"
    with mock.patch.object(attention, "_BLOCK_ROWS", 4):
        with attention.write_attention(path, HEADER) as writer:
            for row in rows:
                writer.write(row)
        read = list(attention.read_attention(path))
    assert read == rows
    assert all(np.array_equal(a.matrix, b.matrix) for a, b in zip(read, rows, strict=True))
    assert attention.read_header(path) == HEADER


def test_documented_layout(small_run):
    with h5py.File(small_run / "out.h5") as file:
        assert file.attrs["format_version"] == 1
        assert file.attrs["scales"].tolist() == [5, 10, 20]
        offset, matrix = file["offset"][:], file["attention"]
        assert len(offset) == len(file["id"]) + 1
        assert (matrix.shape, matrix.dtype, matrix.compression) == (
            (offset[-1], 3),
            "float32",
            "gzip",
        )
        assert matrix[offset[0] : offset[1]].sum() == pytest.approx(1, abs=1e-4)
        assert offset[1] == offset[2]


def test_truncated_and_newer_files(small_run, tmp_path):
    path, data = tmp_path / "out.h5", (small_run / "out.h5").read_bytes()
    path.write_bytes(data[:5000])
    with pytest.raises(InputError, match="not a whole attention file"):
        list(attention.read_attention(path))
    path.write_bytes(data)
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(InputError, match="newer ecannotate"):
        list(attention.read_attention(path))
