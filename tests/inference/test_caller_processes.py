import gc
import shutil
import subprocess
import sys

import numpy as np
import pytest

from ecannotate import Annotator
from ecannotate.errors import EcannotateError
from ecannotate.formats.model_folder import default_model_folder
from ecannotate.inference import annotator as annotator_module
from ecannotate.inference.caller_processes import _SentReading
from ecannotate.inference.reading import Reading
from tests.support import PEPTIDE, ROOT, wait_until


def as_on_a_gpu(**settings):
    annotator = Annotator(device="cpu", threads=2, **settings)
    annotator.compute.calls_in_processes = True
    annotator.compute.chunk_residues = 500
    annotator._proteins_read = annotator_module._PROTEINS_BEFORE_PROCESSES
    return annotator


def idle_child(annotator):
    idle = annotator._caller_processes._idle
    idle.put(process := idle.get_nowait())
    return process._child


def test_processes_give_the_same_rows_and_report_their_death(annotator, proteome):
    records = [*list(proteome.items())[:6], ("enolase", proteome["P47647"]), ("r", "GS" * 40)]
    spread = as_on_a_gpu()
    assert list(spread.annotate(records)) == list(annotator.annotate(records))

    killed, other = idle_child(spread), idle_child(spread)
    killed.kill()
    with pytest.raises(EcannotateError, match="worker process ended with status -9"):
        spread.annotate_sequence(PEPTIDE)
    del spread
    wait_until(lambda: gc.collect() >= 0 and other.poll() is not None)


def test_a_per_node_reading_is_sent_though_it_has_no_embedding():
    scores = np.array([[0.5, 0.25]], np.float32)
    received = _SentReading.of(Reading("MK", scores, np.zeros((1, 0), np.int8), None, "")).reading()
    assert (received.scores.tolist(), received.embeddings.shape) == ([[0.5, 0.25]], (1, 0))


def test_a_model_replaced_during_the_run_is_refused(tmp_path):
    config = shutil.copytree(default_model_folder(), tmp_path / "model") / "config.json"
    spread = as_on_a_gpu(model=config.parent, homology=False)
    config.write_text(config.read_text().replace('"default"', '"other"'))
    with pytest.raises(EcannotateError, match="changed during the run"):
        spread.annotate_sequence(PEPTIDE)


def test_processes_end_quietly_with_a_killed_parent():
    script = (
        "from tests.inference.test_caller_processes import *; "
        "spread = as_on_a_gpu(); spread.annotate_sequence(PEPTIDE); "
        "import os; os.kill(os.getpid(), 9)"
    )
    # The child shares the parent's stderr, so this returns only once both have ended.
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (-9, b"")
