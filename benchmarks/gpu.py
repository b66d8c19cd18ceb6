"""Everything to check on a CUDA GPU: the tests, agreement with the CPU, and throughput.

It needs no data beyond the checkout; with no network, name a folder from 'download -o'.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from common import ECANNOTATE, write_fasta

from ecannotate import Annotator, read_fasta
from ecannotate.formats.model_folder import default_model_folder
from ecannotate.formats.references import load_references

ROOT = Path(__file__).parent.parent


def variants(count):
    """Distinct proteins of real lengths, so that no result can be reused."""
    rng = random.Random(0)
    real = [sequence for sequence in load_references(default_model_folder()).sequences if sequence]
    for sequence in islice(cycle(real), count):
        yield "".join(rng.choices("ACDEFGHIKLMNPQRSTVWY", k=6)) + sequence[6:]


def main():
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--proteins", type=int, default=500_000)
    options.add_argument(
        "--seconds", type=int, default=300, help="the timing stops after this long"
    )
    options.add_argument("--device", default="cuda")
    options.add_argument("--encoder", type=Path)
    arguments = options.parse_args()
    tests = subprocess.run([sys.executable, "-m", "pytest", "-q", "tests/inference"], cwd=ROOT)

    example = list(read_fasta(ROOT / "examples/mgenitalium.faa"))
    on_gpu, on_cpu = (
        [row for row, _ in Annotator(device=device, encoder=arguments.encoder).annotate(example)]
        for device in (arguments.device, "cpu")
    )
    same = np.mean(
        [(a.call == b.call, a.ec == b.ec) for a, b in zip(on_gpu, on_cpu, strict=True)], 0
    )
    print(
        f"of {len(example)} proteins, the same call: {same[0]:.1%}; the same numbers: {same[1]:.1%}"
    )

    with tempfile.TemporaryDirectory() as folder:
        fasta = write_fasta(Path(folder) / "in.faa", enumerate(variants(arguments.proteins)))
        command = [*ECANNOTATE, "predict", fasta, "--device", arguments.device]
        command += ["--encoder", arguments.encoder] if arguments.encoder else []
        started, rows = time.perf_counter(), -1
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            for _ in process.stdout:
                rows += 1
                if time.perf_counter() - started > arguments.seconds:
                    break
        print(f"{rows:,} proteins at {rows / (time.perf_counter() - started):,.0f} a second")
    sys.exit(tests.returncode)


if __name__ == "__main__":
    main()
