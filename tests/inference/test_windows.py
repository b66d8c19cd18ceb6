from hypothesis import given
from hypothesis import strategies as st

from ecannotate.inference.windows import padding_for, windows


@given(st.integers(1, 100_000), st.sampled_from([512, 1022]))
def test_windows_keep_every_residue_once_and_in_context(length, limit):
    parts = windows(length, limit)
    assert [w.keep_start for w in parts] + [length] == [0] + [w.keep_end for w in parts]
    for window in parts:
        assert 0 <= window.start < window.end <= min(length, window.start + limit)
        assert window.keep_start == 0 or window.keep_start - window.start >= 40
        assert window.keep_end == length or window.end - window.keep_end >= 40


def test_padding_leads_to_few_lengths_and_wastes_little():
    padded = {n: n + padding_for(n, least_step=16, per_doubling=16) for n in range(1, 1025)}
    assert len(set(padded.values())) == 48
    assert all(n <= total <= min(1024, n + max(15, n / 16)) for n, total in padded.items())
