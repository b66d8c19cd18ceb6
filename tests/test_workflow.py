import os
import shutil
import subprocess

from tests.support import ROOT


def test_snakemake_recovers_from_a_killed_job(small_run, tmp_path):
    (tmp_path / "bin").mkdir()
    # Stands in front of ecannotate, and kills the second shard's job once it has begun to write.
    (tmp_path / "bin" / "ecannotate").write_text(
        f"""#!/bin/sh
echo "$*" >> calls
case "$*" in *"--shard 2/2"*) [ -e killed ] || {{
  touch killed
  "{shutil.which("ecannotate")}" "$@" &
  until ls results/shards/in/.*.h5 >/dev/null 2>&1; do sleep 0.05; done
  kill -9 $!; wait $!; exit
}};; esac
exec "{shutil.which("ecannotate")}" "$@"
"""
    )
    (tmp_path / "bin" / "ecannotate").chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    command = [
        "snakemake",
        "-s",
        ROOT / "examples/snakemake/Snakefile",
        "--cores",
        "1",
        "--keep-going",
    ]
    command += ["--scheduler", "greedy", "--config", f"proteomes={small_run}", "shards=2"]

    def snakemake():
        return subprocess.run(command, cwd=tmp_path, env=environment).returncode

    assert snakemake() != 0
    assert not (tmp_path / "results/shards/in/2-of-2.tsv").exists()
    assert snakemake() == 0
    assert (tmp_path / "results/proteomes/in.tsv").read_text() == (
        small_run / "out.tsv"
    ).read_text()
    assert "4.2.1.11\t1\n" in (tmp_path / "results/matrix.tsv").read_text()
    assert (tmp_path / "calls").read_text().count("--shard 1/2") == 1
