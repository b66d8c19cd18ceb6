import io
import subprocess
from urllib.parse import unquote

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from ecannotate.formats.motif_files import write_motif_gff
from ecannotate.records import Attention, Motif
from tests.support import PEPTIDE

MOTIFS = [
    Motif(1, 17, 21, 19, "K", 5, 9.5, PEPTIDE[16:]),
    Motif(2, 1, 3, 1, "M", 5, 4.0, PEPTIDE[:3]),
]


@given(st.lists(st.text("a2:|;=,%é>#~.&-", min_size=1, max_size=4), max_size=6))
@example(["a", "a", "a:2", "a"])
def test_gff_is_valid_for_any_ids(program, ids):
    proteins = [
        Attention(
            name,
            PEPTIDE + "A" * n,
            "enzyme",
            "1.1.1.3;2.7.2.4" * (n % 2),
            "",
            "",
            (5,),
            np.zeros(0),
            2.0,
        )
        for n, name in enumerate(ids)
    ]
    write_motif_gff(out := io.StringIO(), [(protein, MOTIFS) for protein in proteins])
    command = (
        [program("gt"), "gff3validator", "-typecheck", "so"]
        if len(ids) == 4
        else [program("gt"), "gff3validator"]
    )
    result = subprocess.run(command, input=out.getvalue(), capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    regions = [
        unquote(line.split()[1]) for line in out.getvalue().splitlines() if line.startswith("##seq")
    ]
    assert len(set(regions)) == len(ids)
    assert all(map(str.startswith, regions, ids))
