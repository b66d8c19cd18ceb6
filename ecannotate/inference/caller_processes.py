"""Runs `Caller` in other processes, since under one interpreter lock it cannot keep up with a GPU.

`multiprocessing`'s pools would pickle, and import the user's script again. These processes
exchange MessagePack over a socket, and end when it closes, however the parent ends.
"""

import os
import subprocess
import sys
import weakref
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple, Self

import numpy as np
import torch
from msgspec import msgpack

from ecannotate.errors import EcannotateError, ModelError
from ecannotate.formats.model_folder import load_model
from ecannotate.inference.caller import Caller
from ecannotate.inference.reading import Reading
from ecannotate.records import Prediction


class ModelSource(NamedTuple):
    """How a process finds the model that its parent loaded."""

    folder: str
    encoder_folder: str | None
    with_references: bool
    checksum: str


class _SentReading(NamedTuple):
    sequence: str
    views: int
    scores: bytearray
    embeddings: bytearray

    @classmethod
    def of(cls, reading: Reading) -> Self:
        arrays = reading.scores, reading.embeddings
        return cls(reading.sequence, len(reading.scores), *(bytearray(a.data) for a in arrays))

    def reading(self) -> Reading:
        """With no attention, which calling does not need."""
        scores = np.frombuffer(self.scores, np.float32).reshape(self.views, -1)
        embeddings = np.frombuffer(self.embeddings, np.int8).reshape(self.views, -1)
        return Reading(self.sequence, scores, embeddings, np.zeros(0, np.float32), "")


class CallerProcesses:
    """Starts a process whenever a thread finds none idle."""

    def __init__(self, source: ModelSource):
        self._source = source
        self._idle: SimpleQueue[_Process] = SimpleQueue()

    def call(self, readings: Sequence[Reading], min_confidence: float) -> list[Prediction]:
        try:
            process = self._idle.get_nowait()
        except Empty:
            process = _Process()
        sent = list(map(_SentReading.of, readings))
        answer = process.ask(msgpack.encode((self._source, sent, float(min_confidence))))
        rows = msgpack.Decoder(list[Prediction] | str).decode(answer)
        if isinstance(rows, str):
            raise EcannotateError(f"in a worker process: {rows}")
        self._idle.put(process)
        return list(rows)


class _Process:
    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
        with theirs:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env=os.environ | settings,
                start_new_session=True,  # Ctrl-C is for the parent to handle.
            )
        weakref.finalize(self, _stop, self._child)

    def ask(self, request: bytes) -> bytes:
        try:
            self._connection.send_bytes(request)
            return self._connection.recv_bytes()
        except (EOFError, ConnectionError) as error:
            raise EcannotateError(
                f"a worker process ended with status {self._child.wait()}; "
                "if memory ran out, use fewer threads"
            ) from error


def _stop(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()


def _load(source: ModelSource) -> Caller:
    encoder = Path(source.encoder_folder) if source.encoder_folder else None
    model = load_model(Path(source.folder), encoder, with_references=source.with_references)
    if model.config.checksum != source.checksum:
        raise ModelError(f"{source.folder}: changed during the run")
    return Caller(model)


def _serve(connection: Connection) -> None:
    requests = msgpack.Decoder(tuple[ModelSource, list[_SentReading], float])
    caller = None
    while True:
        source, sent, min_confidence = requests.decode(connection.recv_bytes())
        answer: list[Prediction] | str
        try:
            caller = caller or _load(source)
            answer = caller.call([each.reading() for each in sent], min_confidence)
        except (EcannotateError, OSError) as error:
            answer = str(error)
        connection.send_bytes(msgpack.encode(answer))


if __name__ == "__main__":
    torch.set_num_threads(1)
    with suppress(EOFError, OSError):
        _serve(Connection(sys.stdin.fileno()))
