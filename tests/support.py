"""Small data for the tests."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

from ecannotate.records import Prediction, Scored

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "mgenitalium.faa"
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
PEPTIDE = "MKVLAWDEFHIPQRSTYMKLE"


def random_protein(length, seed=0):
    return "".join(random.Random(seed).choices(AMINO_ACIDS, k=length))


def write_fasta(path, records):
    path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in records))
    return path


def called(identifier, *numbers, confidence=0.9, source=""):
    """A table row that calls these numbers, or a non-enzyme if there are none."""
    scored = tuple(Scored(number, confidence) for number in numbers)
    call, probability = ("enzyme", 0.99) if numbers else ("non-enzyme", 0.01)
    return Prediction(identifier, 100, call, scored, probability, scored, source=source)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def run_capped_at_avx2(script):
    """Runs Python code as on a CPU with neither VNNI nor bfloat16."""
    capped = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    subprocess.run([sys.executable, "-c", script], env=capped, cwd=ROOT, check=True)
