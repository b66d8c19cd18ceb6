import pytest
import torch

from ecannotate.errors import DeviceError
from ecannotate.inference.compute import Compute


def test_batches_shrink_when_memory_runs_out():
    def work(batch):
        if sum(map(len, batch)) > 100:
            raise torch.OutOfMemoryError
        return list(map(len, batch))

    compute = Compute("cpu")
    compute.batch_residues = 1000
    assert compute.in_batches(work, ["A" * n for n in (10, 90, 30, 20)]) == [10, 90, 30, 20]
    with pytest.raises(DeviceError, match="out of memory"):
        compute.in_batches(work, ["A" * 101])


@pytest.mark.parametrize("device", ["gpu", "cuda:99"])
def test_unusable_devices(device):
    with pytest.raises(DeviceError):
        Compute(device)
