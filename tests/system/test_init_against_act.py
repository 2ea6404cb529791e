"""Seeded workflows run under act, and as the spec that `weft init` wrote. WORKFLOW_SEEDS=0:500 tries more."""

import collections
import os
import subprocess

import pytest
import yaml
from github_runner import ACT, act_command
from made_workflows import made_workflows
from pool_rigs import commit_files
from programs import clean_environment

SEEDS = range(*map(int, os.environ.get("WORKFLOW_SEEDS", "0:20").split(":")))


def take_lines(trace):
    text = trace.read_text()
    trace.write_text("")
    return sorted(text.replace("weft.yml\n", "").replace("\n", "|").split("|"))


@pytest.mark.skipif(not ACT, reason="act is not installed; see scripts/install-tools")
@pytest.mark.loopback_only
def test_weft_never_passes_where_act_fails_and_agrees_where_it_carried_all_over(start_daemon, tmp_path):
    home = {"HOME": tmp_path / "home"}
    daemon = start_daemon("pools: {local: {kind: local, sessions: 2}}", env=home)
    trace = tmp_path / "trace"
    trace.touch()
    seen = collections.Counter()
    wrong = []
    for seed in SEEDS:
        root = tmp_path / f"seed-{seed}"
        files = {f".github/workflows/{name}": yaml.safe_dump(one) for name, one in made_workflows(seed, trace).items()}
        commit_files(root, files | {"sub/kept": ""})
        command = act_command("pull_request", root / ".github/workflows/ci.yml", ["ubuntu-latest"])
        env = clean_environment(ACT_DISABLE_VERSION_CHECK=1, **home)
        act = subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, timeout=120)
        act_passes = act.returncode == 0
        act_lines = take_lines(trace)

        is_whole = b"until you edit" not in daemon.weft("init", root).stderr
        code = daemon.weft("run", root, code=None).returncode
        lines = take_lines(trace)
        seen[act_passes, is_whole] += 1
        if code not in (0, 1) or (code == 0 and not act_passes):
            wrong.append(f"seed {seed}: weft exits {code}, and act says\n{act.stdout}{act.stderr}")
        elif is_whole and act_passes and (code, lines) != (0, act_lines):
            wrong.append(f"seed {seed}: weft exits {code} with {lines}, and act passes with {act_lines}")
    print(f"by whether act passes, and all was carried over: {dict(seen)}")
    assert not wrong, "\n".join(wrong)
    assert seen[True, True] and seen[False, True]
