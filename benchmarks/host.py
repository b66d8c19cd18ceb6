"""What the host's side of a GPU run costs. It needs no GPU: the network's outputs are replayed."""

import os
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from common import parser, print_table, write_fasta

from ecannotate import Annotator, read_fasta
from ecannotate.formats.inputs import Inputs
from ecannotate.inference import annotator as annotator_module
from ecannotate.inference import compute
from ecannotate.inference.prediction_files import Destinations, predict_files

PROTEINS = 20_000


def main():
    arguments = parser(__doc__).parse_args()
    sequences = [p.sequence for p in read_fasta(arguments.data / "proteomes/ecoli.faa")][::8]
    annotator = Annotator(device="cpu", threads=arguments.threads)
    readings = annotator.compute.map_batches(annotator._reader.read, sequences)
    recorded = {reading.sequence: reading for reading in readings}
    annotator._reader.read = lambda batch: [recorded[sequence] for sequence in batch]
    annotator.compute.batch_residues = compute._GPU_BATCH_RESIDUES
    annotator.compute.chunk_residues = 2 * compute._GPU_BATCH_RESIDUES
    annotator_module._REMEMBERED_RESIDUES = 0
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        records = enumerate(islice(cycle(recorded), PROTEINS))
        fasta = write_fasta(Path(folder) / "in.faa", records)
        for name, in_processes in (("Threads", False), ("Processes", True)):
            annotator.compute.calls_in_processes = in_processes
            started, busy = time.perf_counter(), time.process_time()
            predict_files(Inputs([fasta]), lambda: annotator, Destinations(os.devnull))
            seconds, busy = time.perf_counter() - started, time.process_time() - busy
            rows.append([name, f"{PROTEINS / seconds:.0f}", f"{1000 * busy / PROTEINS:.2f}"])
    print_table(
        ["Search, alignment and ranker in", "Proteins/s", "Main process, ms a protein"], rows
    )


if __name__ == "__main__":
    main()
