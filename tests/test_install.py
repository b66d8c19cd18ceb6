import os
import subprocess
import sys

from ecannotate import read_predictions
from tests.support import EXAMPLE, ROOT


def test_a_wheel_built_from_the_sdist_runs_the_example(tmp_path):
    def python(*arguments, **options):
        return subprocess.check_output(
            [sys.executable, *arguments], cwd=tmp_path, text=True, **options
        )

    python("-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", "site", wheel)
    installed = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    where = "from ecannotate.formats.model_folder import *; print(default_model_folder())"
    assert python("-c", where, env=installed).startswith(str(tmp_path / "site"))
    python("site/bin/ecannotate", "predict", EXAMPLE, "-o", "out.tsv", env=installed)
    rows = list(read_predictions(tmp_path / "out.tsv"))
    assert len(rows) == 437
    assert 120 < sum(row.depth == 4 for row in rows) < 220
