"""examples/demo, built for real."""

import shutil
import subprocess
from pathlib import Path

import pytest
from job_scripts import states
from programs import ROOT


@pytest.mark.skipif(
    not Path("/usr/include/gtest").exists() or not shutil.which("ninja"), reason="needs GoogleTest and Ninja"
)
def test_the_demo_builds_says_what_it_leaves_out_and_then_compiles_nothing(store, tmp_path):
    daemon = store
    run = daemon.json("run", ROOT / "examples/demo", "-p", "lto=on", timeout=600)
    assert states(run) == dict.fromkeys(["build-vec", "build-novec", "check-vec", "check-novec"], "passed")
    assert any("cuda" in warning and "nvcc" in warning for warning in run["warnings"])
    log = daemon.weft("logs", "last/build-vec").stdout
    assert b"caf\xc0\xc1\xff" in log and b"[       OK ] RegexFullMatch.NonUtf8Pattern" in log
    daemon.weft("artifacts", "last/build-vec", "textscan", "-o", tmp_path)
    assert subprocess.check_output([tmp_path / "textscan"], input=b"a\nb\n") == b"2 lines, 4 bytes\n"
    again = daemon.weft("run", ROOT / "examples/demo", "-p", "lto=on", "--where", "task=build", timeout=600)
    assert b"Fetched 12 of 12 compiles" in again.stdout
