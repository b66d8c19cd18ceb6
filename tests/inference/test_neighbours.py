import torch

from ecannotate.inference import neighbours
from tests.support import run_capped_at_avx2


def test_the_search_is_exact_at_the_ends_of_the_range():
    values = torch.tensor([-127, -126, 126, 127], dtype=torch.int8)
    drawn = torch.randint(4, (570, 256), generator=torch.Generator().manual_seed(0))
    table, queries = values[drawn].split(500)
    rows = neighbours.NeighbourSearch(table).nearest(queries, 16)
    products = queries.long() @ table.long().T
    assert torch.equal(products.gather(1, rows), products.topk(16).values)


def test_the_search_is_exact_without_8_bit_kernels(monkeypatch):
    monkeypatch.setattr(neighbours, "has_int8", lambda: False)
    test_the_search_is_exact_at_the_ends_of_the_range()


def test_the_search_is_exact_without_vnni():
    run_capped_at_avx2(
        "from tests.inference.test_neighbours import *; "
        "test_the_search_is_exact_at_the_ends_of_the_range()"
    )
