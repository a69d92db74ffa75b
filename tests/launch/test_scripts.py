import os
import shutil
import subprocess

import pytest

from benchmarks.harness import compare
from tests.launch.launchers import ROOT, needs_linux

# Stands in for the interpreter in .venv, and notes what it is asked to do.
PYTHON = '#!/bin/sh\n[ "$1" = -c ] || echo "$*" >>"$(dirname "$0")/calls"\n'


@needs_linux
def test_quickstart_installs_once_and_overwrites_no_video(tmp_path):
    root = tmp_path / "내 checkout"
    shutil.copytree(ROOT / "launch", root / "launch")
    (binaries := root / ".venv/bin").mkdir(parents=True)
    (binaries / "python").write_text(PYTHON)
    (binaries / "python").chmod(0o755)
    for file in (binaries / "pip", root / "pyproject.toml", root / "constraints.txt"):
        file.touch()

    def calls():
        environment = {**os.environ, "OMNIJARVIS_ENV": ""}
        subprocess.run([root / "launch/quickstart.sh"], env=environment, cwd=tmp_path, check=True)
        made = (binaries / "calls").read_text().splitlines()
        (binaries / "calls").unlink()
        return made

    install, play = calls()
    assert "pip install" in install and play.endswith("quickstart-1.mp4")
    (root / "runs/quickstart-1.mp4").touch()
    assert calls() == [play.replace("quickstart-1", "quickstart-2")]
    (root / "constraints.txt").write_text("torch==3")
    assert calls()[0] == install


@needs_linux
def test_deepspeed_sh_asks_for_a_stage():
    done = subprocess.run([ROOT / "launch/deepspeed.sh", "smoke"], capture_output=True, text=True)
    assert done.returncode == 2 and "tokenizer or vla" in done.stderr


def test_the_harness_alternates_and_leaves_out_the_warm_up():
    now, order = [0.0], []

    def side(name, seconds):
        def call():
            now[0] += seconds if name in order else 100
            order.append(name)

        return call

    row = compare("x", side("a", 1), side("b", 3), rounds=2, clock=lambda: now[0])
    assert "".join(order) == "ababba"
    assert (row["ours"], row["peer"], row["ratio"]) == pytest.approx((1, 3, 3))
