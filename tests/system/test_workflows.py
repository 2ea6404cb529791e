"""The shipped workers, action, template and examples. GitHub's run under act; Azure has no such program."""

import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import yaml
from azure_runner import bind_parameters, expand, run_steps
from fake_github import REPOSITORY, REPOSITORY_ID
from fake_runner import Machine
from github_runner import ACT, act_command
from pool_rigs import RIGS, commit_files, serve, submit, wait_for_no_runners
from programs import ROOT, WEFT, clean_environment, wait_until, weft

RELEASE = ROOT / ".github/workflows/release.yml"
ACTIONLINT = shutil.which("actionlint", path=f"{os.environ.get('WEFT_TOOLS', '')}/bin:{os.environ['PATH']}")
EXAMPLES = ROOT / "examples" / "workflows"
ACTION_FILES = ["action.yml", "client/workflows/github-action.sh"]
needs_act = pytest.mark.skipif(not ACT, reason="act is not installed; see scripts/install-tools")


def spec_with(script):
    task = {"pool": "p", "share": "${{ matrix.simd }}", "run": f"cat version; {script}"}
    matrix = {"simd": ["vec", "novec"], "python": ["3.10", "3.11"]}
    return json.dumps({"name": "ci", "params": {"lto": {"default": "off"}}, "matrix": matrix, "tasks": {"wheel": task}})


ONE_FAILS = spec_with('[ "$MATRIX_SIMD$MATRIX_PYTHON" != novec3.10 ]')


@pytest.mark.skipif(not ACTIONLINT, reason="actionlint is not installed; see scripts/install-tools")
def test_every_workflow_passes_actionlint(tmp_path):
    # With the action beside them, actionlint checks their inputs and outputs against it.
    files = {f"weft/{name}": (ROOT / name).read_text() for name in ACTION_FILES}
    for path in [*EXAMPLES.glob("github/*.yml"), *ROOT.glob("client/workers/github/*.yml"), RELEASE]:
        files[f".github/workflows/{path.name}"] = path.read_text().replace("OWNER/weft@main", "./weft")
    # actionlint does not read an action's own steps, so those go in as a workflow's.
    inner = yaml.safe_load((ROOT / "client/workflows/no-server.yml").read_text())
    call = {"workflow_call": {"inputs": {name: {"type": "string"} for name in inner["inputs"]}}}
    job = {"runs-on": "ubuntu-latest", "steps": inner["runs"]["steps"]}
    files[".github/workflows/no-server.yml"] = yaml.dump({"on": call, "jobs": {"steps": job}})
    build = {"resume": 2, "secrets": ["KEY"], "run": "make"}
    staged = {"matrix": {"os": ["macos-15"], "run": [1]}, "tasks": {"a": build, "b": {"needs": ["a"], "run": "make"}}}
    for name, spec in {"plain": spec_with("true"), "staged": json.dumps(staged)}.items():
        (tmp_path / "weft.yml").write_text(spec)
        written = weft("init", "--workflow", "--print", cwd=tmp_path).stdout.decode()
        files[f".github/workflows/{name}.yml"] = written.replace("OWNER/weft@main", "./weft")
    assert len(files) == 14
    commit_files(tmp_path, files)
    done = subprocess.run([ACTIONLINT], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@needs_act
@pytest.mark.loopback_only
def test_the_workers_run_under_act(request, github, start_daemon):
    rig = RIGS["namespace"](request)
    github.use_act = True
    commit = commit_files(github.folder / "git" / REPOSITORY, {"version": "one "})
    daemon = start_daemon({"pools": {"p": rig.pool(), "bare": rig.pool(agentless=True)}})
    rig.connect(daemon)
    script = r"cat version; printf '\377\376\0\303(\r\n'"
    run = daemon.wait(submit(daemon, {"job": {"run": script}}, {"repository": REPOSITORY, "commit": commit}))
    assert run["state"] == "passed"
    assert daemon.log(run, "job") == b"one \xff\xfe\0\xc3(\r\n"
    wait_for_no_runners(daemon, run, rig)
    assert github.runs[0].machine.outcome == "success"

    run = submit(daemon, {"job": {"pool": "bare", "run": "cat version; echo $((6 * 7))"}}, run["source"])
    assert daemon.wait(run)["state"] == "passed"
    assert b"one 42" in daemon.log(run, "job")


class Repository:
    """A checkout on which act runs an example, as a push."""

    def __init__(self, github, daemon, example):
        self.github, self.daemon = github, daemon
        self.workflow = EXAMPLES / "github" / example
        self.folder, self.action = github.folder / "git" / REPOSITORY, github.folder / "action"
        commit_files(self.action, {name: (ROOT / name).read_text() for name in ACTION_FILES})
        self.token = daemon.post(
            "/tokens", {"name": "ci", "scope": "submit", "repositories": [REPOSITORY], "pools": ["p"]}
        )
        self.pushes = 0

    def push(self, spec, meanwhile=lambda machine: None):
        """Whether each of the workflow's jobs passed, by name, and the weft run."""
        self.pushes += 1
        commit_files(self.folder, {"weft.yml": spec, "version": "one"})
        env = self.github.issuer.variables(self.github.claims("build.yml", event_name="push"))
        env |= {"GITHUB_REPOSITORY": REPOSITORY, "GITHUB_RUN_ID": str(self.pushes)}
        lists = {"env": env, "var": {"WEFT_URL": self.daemon.url}, "secret": {"WEFT_TOKEN": self.token["token"]}}
        command = act_command("push", self.workflow, ["ubuntu-latest"], **lists)
        command += ["--json", f"--local-repository=OWNER/weft@main={self.action}"]
        machine = Machine(self.github.folder / f"push-{self.pushes}")
        machine.boot(
            lambda: machine.run_step("act", command, {"ACT_DISABLE_VERSION_CHECK": "1"}, self.folder).code == 0
        )
        meanwhile(machine)
        machine.thread.join(240)
        lines = [json.loads(line) for line in machine.output().splitlines() if line.startswith(b"{")]
        machine.close()
        print(*(line["msg"] for line in lines), sep="\n")
        # act gives one row's failure to every row that ends after it, so a job is judged by its own steps.
        failed = {line["job"] for line in lines if line.get("stepResult") == "failure"}
        ran = {(line["jobID"], line["job"]) for line in lines if "stepResult" in line}
        results = sorted((job, "failure" if name in failed else "success") for job, name in ran)
        return results, self.daemon.get(f"/runs/{self.pushes}")


def admitting_workflows(github):
    return {"github": {"oidc-issuer": github.issuer.url, "repositories": {REPOSITORY: {"id": REPOSITORY_ID}}}}


@needs_act
@pytest.mark.parametrize("example", ["submit.yml", "submit-curl.yml"])
@pytest.mark.loopback_only
def test_a_workflow_submits_waits_and_fails_with_the_run(request, github, start_daemon, example):
    daemon = serve(start_daemon, RIGS["github"](request), admitting_workflows(github))
    repository = Repository(github, daemon, example)

    results, run = repository.push(spec_with('echo " $PARAM_LTO"'))
    assert (results, run["state"], run["author"]) == ([("build", "success")], "passed", "me")
    assert daemon.log(run, "wheel-vec-3.10") == b"one on\n"
    results, run = repository.push(ONE_FAILS)
    assert (results, run["counts"]["failed"]) == ([("build", "failure")], 1)


@needs_act
@pytest.mark.parametrize("example", ["submit.yml", "submit-curl.yml"])
@pytest.mark.loopback_only
def test_cancelling_the_workflow_cancels_the_run(request, github, start_daemon, example, tmp_path):
    daemon = serve(start_daemon, RIGS["github"](request), admitting_workflows(github))
    repository = Repository(github, daemon, example)
    # act kills a composite action with no signal and none of its later steps, unless the caller says always().
    text = repository.workflow.read_text().replace("- uses: OWNER", "- if: always()\n        uses: OWNER")
    repository.workflow = tmp_path / example
    repository.workflow.write_text(text)

    def cancel(machine):
        log = machine.folder / "step-0.log"
        waits = rb"Run Main (Wait for the gate|[^,]*status --wait)"
        wait_until(lambda: log.exists() and re.search(waits, log.read_bytes()), what="the step that waits")
        machine.process.send_signal(signal.SIGINT)

    _, run = repository.push(spec_with("sleep 600"), cancel)
    assert (run["reason"] or "").startswith("cancelled by")
    assert daemon.wait(run)["state"] == "cancelled"


@needs_act
@pytest.mark.parametrize("example", ["matrix.yml", "matrix-curl.yml"])
@pytest.mark.loopback_only
def test_a_workflow_keeps_its_own_matrix(github, start_daemon, example):
    daemon = start_daemon({"pools": {"p": {"kind": "external"}}} | admitting_workflows(github))
    repository = Repository(github, daemon, example)
    plan = [("plan", "success")]

    results, run = repository.push(spec_with(r"printf '\377'"))
    assert results == [("build", "success"), ("build", "success"), ("gate", "success"), *plan]
    assert [daemon.log(run, job["name"]) for job in run["jobs"]] == [b"one\xff"] * 4
    results, run = repository.push(ONE_FAILS)
    assert results == [("build", "failure"), ("build", "success"), ("gate", "failure"), *plan]
    nothing = {"name": "ci", "allow-empty": "true", "tasks": {"job": {"pool": "p", "if": "false", "run": "true"}}}
    results, run = repository.push(json.dumps(nothing))
    assert results == [("gate", "success"), *plan]


@needs_act
@pytest.mark.parametrize("example", ["matrix.yml", "matrix-curl.yml"])
@pytest.mark.loopback_only
def test_the_cancel_job_cancels_rows_that_never_began(github, start_daemon, example, tmp_path):
    daemon = start_daemon({"pools": {"p": {"kind": "external"}}} | admitting_workflows(github))
    repository = Repository(github, daemon, example)
    text = repository.workflow.read_text().replace("if: cancelled()", "if: always()")
    repository.workflow = tmp_path / example
    repository.workflow.write_text(text.replace("    needs: plan\n    if: ", "    needs: plan\n    if: false && "))

    results, run = repository.push(spec_with("true"))
    assert results == [("cancel", "success"), ("gate", "failure"), ("plan", "success")]
    assert (run["state"], run["counts"]["cancelled"]) == ("cancelled", 4)


@pytest.mark.parametrize(
    ("inputs", "code", "words"),
    [
        ({"WEFT_URL": ""}, 3, "fork's pull request"),
        ({"INPUT_COMMAND": "gate"}, 1, "did not pass"),
        ({"INPUT_COMMAND": "gates"}, 2, "must be run, plan"),
    ],
)
def test_the_action_fails_where_it_cannot_ask(github, tmp_path, inputs, code, words):
    env = {"WEFT_URL": github.blobs.url, "INPUT_COMMAND": "run", "INPUT_RUN": "", "RUNNER_TEMP": str(tmp_path)}
    done = subprocess.run([ROOT / ACTION_FILES[1]], env=os.environ | env | inputs, capture_output=True, text=True)
    assert done.returncode == code and words in done.stdout


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_actions_waiting_step_cancels_the_run(start_daemon, tmp_path, sent):
    daemon = start_daemon({"pools": {"p": {"kind": "external"}}})
    run = daemon.post("/runs", {"spec": spec_with("true")})
    (tmp_path / "weft-bin").symlink_to(WEFT.parent)
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][1]["run"]
    env = clean_environment(**daemon.env, RUN=str(run["id"]), RUNNER_TEMP=tmp_path)
    step = subprocess.Popen(["bash", "-eo", "pipefail", "-c", script], env=env)

    def has_set_its_trap():
        caught = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{step.pid}/status").read_text())[1]
        return int(caught, 16) >> (signal.SIGTERM - 1) & 1

    wait_until(has_set_its_trap)
    step.send_signal(sent)
    assert step.wait(60) == 130
    assert daemon.wait(run)["state"] == "cancelled"


def run_azure_example(example, daemon, folder, spec, left_out="cancel"):
    """Whether each job passed, in order. Of Azure's runtime expressions it knows those that name the plan's outputs."""
    commit = commit_files(folder / "git" / REPOSITORY, {"weft.yml": spec, "version": "one"})
    template = yaml.safe_load((ROOT / "client/workflows/azure-steps.yml").read_text())
    grant = {"name": commit, "scope": "submit", "repositories": [REPOSITORY], "pools": ["p"]}
    secrets = {"WEFT_TOKEN": daemon.post("/tokens", grant)["token"]}
    build = {"Build.Repository.Provider": "GitHub", "Build.Repository.Name": REPOSITORY, "Build.SourceVersion": commit}
    results, outputs = [], {}

    def output(expression):
        return outputs[re.fullmatch(r"\$\[ dependencies\.plan\.outputs\['weft\.(\w+)'\] \]", expression)[1]]

    for job in yaml.safe_load((EXAMPLES / "azure" / example).read_text())["jobs"]:
        if job["job"] == left_out:
            continue
        checkout, call = job["steps"]
        steps = [checkout, *expand(template["steps"], bind_parameters(template, call["parameters"]))]
        steps = [step for step in steps if step.get("condition") != "canceled()"]
        for leg in json.loads(output(job["strategy"]["matrix"])).values() if "strategy" in job else [{}]:
            variables = (
                {"WEFT_URL": daemon.url} | build | leg | {k: output(v) for k, v in job.get("variables", {}).items()}
            )
            machine = Machine(folder / f"{commit}-{len(results)}")
            (machine.folder / "temp").mkdir(parents=True)
            results.append((job["job"], run_steps(machine, steps, variables, secrets, folder / "git" / REPOSITORY)))
            print(machine.output().decode(errors="replace"))
            outputs = variables if job["job"] == "plan" else outputs
    return results


def test_the_azure_template_submits_and_waits(request, azure, start_daemon):
    daemon = serve(start_daemon, RIGS["azure"](request))
    assert run_azure_example("submit.yml", daemon, azure.folder, spec_with('[ "$PARAM_LTO" = on ]')) == [
        ("build", True)
    ]
    assert run_azure_example("submit.yml", daemon, azure.folder, ONE_FAILS) == [("build", False)]


def test_the_azure_template_keeps_the_pipelines_matrix(start_daemon, tmp_path):
    daemon = start_daemon({"pools": {"p": {"kind": "external"}}})
    results = run_azure_example("matrix.yml", daemon, tmp_path, spec_with("true"))
    assert results == [("plan", True), ("build", True), ("build", True), ("gate", True)]
    results = run_azure_example("matrix.yml", daemon, tmp_path, ONE_FAILS)
    assert sorted(results) == [("build", False), ("build", True), ("gate", False), ("plan", True)]
    results = run_azure_example("matrix.yml", daemon, tmp_path, spec_with(":"), left_out="build")
    assert results == [("plan", True), ("gate", False), ("cancel", True)]
    assert daemon.get("/runs/3")["state"] == "cancelled"


def test_a_job_does_not_see_the_variables_of_azures_row(start_daemon, tmp_path):
    daemon = start_daemon({"pools": {"p": {"kind": "external"}}})
    script = 'echo "$MATRIX_PYTHON $KEPT/$JOBS$NAME$POOL$RUN$SHARE$PYTHON$COMMAND$SPEC"'
    task = {"pool": "p", "env": {"KEPT": "-j"}, "run": script}
    spec = json.dumps({"name": "ci", "matrix": {"python": ["3.12"]}, "tasks": {"t": task}})
    run_azure_example("matrix.yml", daemon, tmp_path, spec)
    assert daemon.log({"id": 1}, "t-3.12") == b"3.12 -j/\n"
