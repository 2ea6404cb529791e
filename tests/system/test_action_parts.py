"""The action's script and `weft step` by themselves, the README's lines, and the Azure template with no daemon."""

import hashlib
import json
import re
import subprocess

import pytest
from action_rig import EXAMPLES
from programs import ROOT, clean_environment, weft
from slow_builds import SlowBuild

TEMPLATE = {"azure-no-server.yml": (ROOT / "client/workflows/azure-no-server.yml").read_text()}


def test_the_readme_adds_at_most_15_lines_and_they_are_the_tested_ones():
    diff = re.search(r"```diff\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1].splitlines()
    assert len([line for line in diff if line.startswith("+")]) <= 15
    after = "\n".join(line[1:] for line in diff if not line.startswith("-"))
    assert after in (EXAMPLES / "github/wrap.yml").read_text()


def test_a_release_is_installed_only_if_it_matches_its_digests(release, tmp_path):
    def install(**inputs):
        env = {"RUNNER_TEMP": tmp_path, "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64", "GITHUB_PATH": tmp_path / "path"}
        env |= {"GITHUB_ACTION_PATH": ROOT, "WEFT_URL": "", "INPUT_COMMAND": "install", "INPUT_SHA256": ""}
        env = clean_environment(**env | {"INPUT_RELEASE": release.url} | inputs)
        done = subprocess.run([ROOT / "client/workflows/github-action.sh"], env=env, capture_output=True, text=True)
        assert (tmp_path / "weft-bin/weft").exists() == (done.returncode == 0)
        return done.stdout

    pinned = hashlib.sha256((release.folder / "SHA256SUMS").read_bytes()).hexdigest()
    program = (release.folder / "weft-linux-64").read_bytes()
    assert "cannot get weft-linux-64" in install(INPUT_RELEASE=release.host)
    assert "does not have the digest" in install(INPUT_SHA256="0" * 64)
    (release.folder / "weft-linux-64").write_bytes(program[:-1])
    assert "does not match its digest" in install()
    (release.folder / "weft-linux-64").write_bytes(program)
    assert install(INPUT_SHA256=pinned) == ""


class Runner:
    """Takes one step at a time. What the steps upload, the later ones download."""

    def __init__(self, folder):
        self.folder, self.jobs = folder, 0
        (folder / "uploaded").mkdir()

    def step(self, code=0, same_job=False, env=None, **inputs):
        self.jobs += not same_job
        temp = self.folder / f"job-{self.jobs}"
        env = {"GITHUB_ACTIONS": "true", "GITHUB_OUTPUT": self.folder / "outputs", "GITHUB_SHA": "a" * 40} | (env or {})
        env |= {"GITHUB_STEP_SUMMARY": self.folder / "summary"}
        inputs = {"task": "build", "cache": "false", "base": "main", "spec": "weft.yml"} | inputs
        given = {f"INPUT_{name.upper()}": value for name, value in inputs.items()}
        (self.folder / "outputs").write_text("")
        done = weft("step", "prepare", temp, env=env | given, code=None, cwd=self.folder)
        if done.returncode == 0:
            subprocess.run(["cp", "-a", f"{self.folder}/uploaded/.", temp / "in"], check=True)
            done = weft("step", "perform", temp, env=env, code=None, cwd=self.folder)
            subprocess.run(["cp", "-a", f"{temp}/out/.", self.folder / "uploaded"], check=True)
        said = (done.stdout + done.stderr).decode()
        assert done.returncode == code, said
        outputs = re.findall(r"^(\w+)<<(\w+)\n(.*?)\n\2$", (self.folder / "outputs").read_text(), re.S | re.M)
        self.outputs = {name: value for name, _, value in outputs}
        return said

    def gate(self, code, result="success", **inputs):
        return self.step(code, command="gate", needs=json.dumps({"build": {"result": result}}), **inputs)


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


def test_the_gate_counts_the_rows_of_each_matrix(runner):
    assert "results of 0 jobs" in runner.gate(1)
    runner.step(exec="true", rows=2, matrix='{"os": {"name": "a"}, "debug": true}')
    assert "results of 1 job" in runner.gate(1)
    runner.gate(0, expect=1)
    runner.step(exec="true", rows=2, matrix='{"os": {"name": "b"}, "debug": true}')
    runner.gate(0)
    for result in "failure", "cancelled", "skipped":
        assert f"ended as {result}" in runner.gate(1, result)
    assert "cannot tell what should have run" in runner.step(2, command="gate")
    next(runner.folder.glob("uploaded/*.receipt")).write_text("::error::{")
    assert "is damaged" in runner.gate(2)


@pytest.mark.parametrize(
    ("event", "ref", "writes"),
    [("push", "main", True), ("push", "topic", False), ("pull_request_target", "main", False)],
)
def test_only_a_run_of_the_base_branch_writes_history(runner, event, ref, writes):
    runner.step(exec="true")
    runner.gate(0, env={"GITHUB_EVENT_NAME": event, "GITHUB_REF": f"refs/heads/{ref}"})
    assert (runner.outputs.get("save") == "history") == writes


def test_an_unfinished_build_is_red_unless_a_leg_follows_and_ends_it(runner):
    leg = {"exec": "gcc -c new.c; sleep 600", "until": "5s", "cache": "true"}
    (runner.folder / "new.c").write_text("int one;\n")
    runner.step(**leg, leg=1, env={"GITHUB_EVENT_NAME": "pull_request_target"})
    assert runner.outputs["unfinished"] == "true" and not {"built", "save"} & runner.outputs.keys()
    assert "session-cap" in runner.gate(1)
    runner.step(**leg | {"exec": "true"}, leg=2)
    assert runner.outputs["built"] == "true"
    assert "an earlier leg" in runner.step(**leg, leg=3)
    runner.gate(0, "skipped")
    runner.step(75, **leg | {"exec": "exit 75", "task": "own"}, leg=1)


def test_bad_inputs_are_refused_with_their_fix(runner):
    assert "did you mean '--stall'" in runner.step(2, exec="true", options="--stal 1m")
    assert "needs a value" in runner.step(2, exec="true", options="--stall")
    assert "whole number" in runner.step(2, exec="true", leg="first")
    assert "needs the input url" in runner.step(2, command="agent", run="12")
    assert "no folder" in runner.step(2, exec="true", directory="absent")
    runner.step(124, exec="sleep 600", options="--timeout=100ms --stall 1h", task="slow")
    assert "its own input task" in runner.step(2, same_job=True, exec="true", task="slow")


def test_a_stage_has_at_most_256_rows_and_comes_after_what_it_needs(runner):
    tasks = {"base": {"over": []}, "wide": {"needs": ["base"]}, "last": {"over": [], "needs": ["wide"]}}
    spec = {"matrix": {"name": list(range(300))}, "tasks": {k: v | {"run": "true"} for k, v in tasks.items()}}
    (runner.folder / "weft.yml").write_text(json.dumps(spec))
    runner.step(command="plan")
    stages = [matrix["include"] for matrix in json.loads(runner.outputs["matrices"])]
    assert [len(rows) for rows in stages] == [1, 256, 44, 1]
    assert stages[1][0]["weft_name"] == "wide-" + stages[1][0]["name"]
    assert [json.loads(rows[0]["run"])["needs"] for rows in stages] == [[], [0], [0], None]


def test_a_wrapped_pipeline_on_azure(repo):
    script = '#!/bin/sh\ngcc -c "$2.c"\n'
    files = {"pipeline.yml": (EXAMPLES / "azure/wrap.yml").read_text(), "build.sh": script}
    repo.commit(TEMPLATE | files | {"vec.c": "int vec;\n", "novec.c": "int novec;\n"})
    assert repo.azure("pipeline.yml")[0] == {"build": "Succeeded", "gate": "Succeeded"}
    repo.commit({"novec.c": "int novec;\nint bad = missing;\n"})
    results, build = repo.azure("pipeline.yml", pull_request=True)
    assert results == {"build": "Failed", "gate": "Failed"}
    assert "##vso[task.logissue type=error;sourcepath=novec.c;linenumber=2]" in build.logs["build"]
    page = build.summary("gate")
    assert "1 failed, 1 passed" in page and "with a history" in page and "fetched 1 of" in page


def test_a_planned_pipeline_on_azure(repo):
    wheel = {"run": 'echo "$MATRIX_PYTHON/$PYTHON$RUN$JOBS" > "$WEFT_JOB_DIR/wheel"', "artifacts": ["wheel"]}
    check = {"over": [], "needs": ["wheel"], "run": 'test "$(cat "$WEFT_INPUTS"/*/wheel | xargs)" = "a/ b/"'}
    repo.commit({"weft.yml": json.dumps({"matrix": {"python": ["a", "b"]}, "tasks": {"wheel": wheel, "check": check}})})
    repo.init("--provider", "azure")
    results, build = repo.azure(".azure-pipelines/weft.yml")
    assert results == dict.fromkeys(["plan", "stage1", "stage2", "gate"], "Succeeded")
    assert "3 passed" in build.summary("gate") and build.logs["stage1"].count("##[group]") == 2


def test_legs_on_azure(repo):
    slow = SlowBuild(repo.folder)
    slow.write(repo.source, [0])
    repo.path = f"{slow.path}:{repo.path}"
    script = '#!/bin/sh -e\ngcc -c part0.c\n[ "$SYSTEM_PHASENAME" = leg2 ] || sleep 600\nmake app\n'
    pipeline = (EXAMPLES / "azure/legs.yml").read_text().replace("5h30m", "8s", 1)
    repo.commit(TEMPLATE | {"pipeline.yml": pipeline, "build.sh": script})
    results, build = repo.azure("pipeline.yml")
    assert set(results.values()) == {"Succeeded"} and "an earlier leg" in build.logs["leg3"]
    assert sorted(slow.finished()) == ["main.c", "part0.c"]
