import json
import os
import shutil
import socket
import subprocess

import pytest

from ecannotate import ec
from ecannotate.errors import ModelError
from ecannotate.formats import hub
from ecannotate.formats.encoder_folder import load_encoder
from ecannotate.formats.model_folder import default_model_folder, load_model
from tests.support import EXAMPLE


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(default_model_folder(), tmp_path / "model")


def test_the_shipped_model_is_small_and_has_no_obsolete_number():
    assert sum(path.stat().st_size for path in default_model_folder().iterdir()) < 45_000_000
    model = load_model()
    numbers = {*model.network.tree.numbers, *(n for row in model.references.numbers for n in row)}
    assert {number[0] for number in numbers} == set("-1234567")
    assert all(ec.successors(number) == (number,) for number in numbers)


@pytest.mark.parametrize(
    "name", ["model.safetensors", "labels.json", "references.tsv.gz", "config.json"]
)
def test_damage_is_found(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(ModelError, match=f"{name}: .*damaged"):
        load_model(folder)


def test_a_newer_format(folder):
    (folder / "config.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ModelError, match="newer ecannotate"):
        load_model(folder)


def test_pickled_encoders_are_not_read(tmp_path):
    shutil.copy(hub.fetch_encoder() / "config.json", tmp_path)
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(ModelError, match="pickled"):
        load_encoder(tmp_path, 6)


def test_a_cached_encoder_needs_no_network(monkeypatch):
    folder = hub.fetch_encoder()
    monkeypatch.setattr(socket, "socket", None)
    assert hub.fetch_encoder() == folder


def test_a_local_copy_is_checked(cli, tmp_path):
    assert cli("download", "-o", tmp_path / "esm").out.strip() == str(tmp_path / "esm")
    assert load_model(None, tmp_path / "esm", with_references=False).config.published_encoder
    with (tmp_path / "esm" / "model.safetensors").open("r+b") as weights:
        weights.seek(-8, os.SEEK_END)
        weights.write(b"12345678")
    with pytest.raises(ModelError, match="damaged"):
        load_model(None, tmp_path / "esm")


def test_no_network_and_no_copy(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub_here = {
            "HF_HUB_CACHE": str(tmp_path),
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
        }
        command = ["ecannotate", "predict", EXAMPLE]
        result = subprocess.run(command, env=os.environ | hub_here, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "ecannotate download -o DIR" in result.stderr
