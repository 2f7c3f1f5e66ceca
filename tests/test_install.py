import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
def test_a_wheel_built_from_the_last_commit_runs_the_main_job(tiny_masked):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", f"git+{ROOT.as_uri()}"], check=True)
    [wheel] = Path().glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", "site", wheel], check=True)
    installed = os.environ | {"PYTHONPATH": str(Path("site").resolve())}
    where = [sys.executable, "-c", "import probing; print(probing.__file__)"]
    assert subprocess.check_output(where, env=installed, text=True).startswith(
        installed["PYTHONPATH"]
    )
    sweep = ["site/bin/probe", "sweep", "--model", tiny_masked, "--task", "tsv", "--json"]
    [outcome] = json.loads(subprocess.check_output(sweep, env=installed))
    assert outcome["summary"]["n_items"] == 565
    assert Path("results/report.html").exists()
