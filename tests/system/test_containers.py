"""Jobs with `container`, under a real Podman."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from compile_jobs import BUILD_GREETER, GREETER, cached, counts, write_files
from containers import root_files
from fake_registry import FakeRegistry
from pool_rigs import LocalRig, commit_files, until_exists
from programs import wait_until
from toolchains import needs

from daemon import jobs_of

pytestmark = pytest.mark.plain_build  # only the static weft runs in any image

SECRET = "s3cr3t-0f-the-j0b"


@pytest.fixture
def daemon(start_daemon, podman):
    variables = {"UPLOAD_KEY": SECRET, "OF_THE_RUNNER": "yes", "CI": "true"}
    yield start_daemon({"pools": {"local": {"kind": "local", "secrets": ["UPLOAD_KEY"]}}}, podman.env | variables)
    assert podman.containers() == []


@pytest.fixture
def registry(podman):
    with FakeRegistry() as fake:
        podman.trust(fake)
        yield fake


def attempt(daemon, run, name="job"):
    return daemon.job(run, name)["attempts"][-1]


def test_a_job_has_the_images_world_and_its_own_values(daemon, podman):
    script = r"""
        [ "$OF_THE_IMAGE,$OF_THE_RUNNER,$CI,$MATRIX_N,$OWN" = "yes,,true,1,two
        lines" ]
        [ ! -e /usr/bin/gcc ] && [ -e /installed ] && kill -0 "$(cat /server)"
        weft --version
        printf 'key %s \xff\n' "$UPLOAD_KEY"
        cat "$WEFT_INPUTS/first/made" in-source > "$WEFT_JOB_DIR/joined"
        """.replace("\n        ", "\n")
    (daemon.source / "in-source").write_text("source\n")
    job = {"container": podman.IMAGE, "run": script, "needs": "first", "artifacts": "joined", "secrets": "UPLOAD_KEY"}
    job |= {
        "matrix": {"n": [1]},
        "env": {"OWN": "two\nlines"},
        "setup": "touch /installed; sleep 600 & echo $! >/server",
    }
    run = daemon.run(
        {"tasks": {"first": {"run": 'echo input > "$WEFT_JOB_DIR/made"', "artifacts": "made"}, "job": job}}
    )
    assert b"key *** \xff\n" in daemon.log(run, "job-1")
    daemon.weft("artifacts", "--run", run["id"], "-o", "out")
    assert (daemon.source / "out/job-1/joined").read_text() == "input\nsource\n"
    assert attempt(daemon, run, "job-1")["peak_memory_bytes"] > 0


def test_an_image_is_pulled_once_and_recorded_by_digest(daemon, podman, registry):
    digest = registry.push("tools:1", root_files(), ["PATH=/usr/bin", "EDITION=old"])
    task = {"container": f"{registry.host}/tools:1", "setup": "touch /ready", "run": "rm /ready; echo $EDITION"}
    spec = {"tasks": {"job": task | {"matrix": {"n": [1, 2]}, "share": "all", "estimate": "1s"}}}
    run = daemon.run(spec)
    assert len(daemon.sessions(run)) == 1 and len(registry.calls("GET", "/manifests/1")) == 1
    attempts = [attempt(daemon, run, name) for name in jobs_of(run)]
    assert [one["container"]["digest"] for one in attempts] == [digest] * 2
    assert all(one["setup_seconds"] > 0 and [step["name"] for step in one["steps"]] == ["run"] for one in attempts)

    moved = registry.push("tools:1", root_files(), ["PATH=/usr/bin", "EDITION=new"])
    later = daemon.run({"tasks": {"job": task}})
    assert attempt(daemon, later)["container"]["digest"] == moved
    again = daemon.weft("reproduce", f"{run['id']}/job-1", "-o", daemon.folder / "again", env=podman.env)
    assert again.stdout.endswith(b"old\n")

    registry.tags.clear()
    assert "the runner's own copy is used" in attempt(daemon, daemon.run({"tasks": {"job": task}}))["warnings"][0]


def test_what_cannot_start_fails_and_says_why(daemon, podman, registry, start_daemon):
    tasks = {
        "absent": {"container": f"{registry.host}/absent:1", "run": "true"},
        "option": {"container": {"image": podman.IMAGE, "options": "--no-such-option"}, "run": "true"},
        "user": {"container": {"image": podman.IMAGE, "options": "--user 1234"}, "run": "true"},
        "shell": {"container": podman.IMAGE, "shell": "python", "run": "pass"},
    }
    evidence = {job["name"]: job["evidence"] for job in daemon.run({"tasks": tasks}, code=1)["jobs"]}
    assert "could not be pulled" in evidence["absent"] and "manifest unknown" in evidence["absent"]
    assert "--no-such-option" in evidence["option"]
    assert "remove --user" in evidence["user"]
    assert "command not found" in evidence["shell"]

    bare = start_daemon(env=podman.env | {"WEFT_CONTAINER_ENGINE": "no-engine"})
    (job,) = bare.run({"tasks": {"job": {"container": podman.IMAGE, "run": "true"}}}, code=1)["jobs"]
    assert "needs Docker or Podman" in job["evidence"]


def test_the_supervisor_works_inside(daemon, podman):
    rule = {"rules": [{"name": "ours", "cause": "network", "match": "our mirror is down", "advice": "Wait."}]}
    write_files(daemon.source, {".weft/rules.yml": json.dumps(rule)})
    tasks = {
        "stalls": {"run": "sleep 600; true", "stall": "1s"},
        "late": {"run": "echo clue > build.log; sleep 600", "timeout": "1s", "keep": "build.log"},
        "ruled": {"steps": [{"run": "echo first"}, {"run": "echo our mirror is down; exit 3"}], "retries": 0},
    }
    run = daemon.run({"defaults": {"container": podman.IMAGE}, "tasks": tasks}, code=1)
    assert [job["cause"] for job in run["jobs"]] == ["stalled", "timeout", "network"]
    assert [process["name"] for process in attempt(daemon, run, "stalls")["processes"]] == ["bash", "sleep"]
    assert [file["path"] for file in daemon.json("artifacts", f"{run['id']}/late")["artifacts"]] == ["build.log"]
    ruled = attempt(daemon, run, "ruled")
    assert (ruled["exit_code"], ruled["evidence_offset"], ruled["steps"][1]["offset"]) == (3, 6, 6)


@needs("gcc", "ccache")
def test_compiles_are_stored_and_costed(daemon, podman):
    write_files(daemon.source, GREETER)
    spec = cached(BUILD_GREETER, container=podman.with_our_programs())
    first = daemon.run(spec)
    assert counts(daemon, first) == (2, 0, 0)
    assert "word.o" in daemon.weft("costs", f"{first['id']}/build").stdout.decode()
    assert counts(daemon, daemon.run(spec)) == (0, 2, 0)
    write_files(daemon.source, {"include/word.h": '#define WORD "changed"\n'})
    edited = daemon.run(spec)
    assert counts(daemon, edited) == (1, 1, 0) and daemon.log(edited, "build").endswith(b"changed\n")


@pytest.mark.parametrize("ending", ["cancel", "kill -9 of the agent", "kill -9 of all weft's", "kill of the container"])
def test_no_container_outlives_its_job(daemon, podman, ending):
    script = "trap '' TERM; setsid sleep 600 & touch started; " + until_exists("never")
    task = {"container": podman.IMAGE, "run": script, "secrets": "UPLOAD_KEY", "retries": 0, "kill-after": "1s"}
    run = daemon.submit({"tasks": {"job": task}})
    wait_until((daemon.source / "started").exists)
    (container,) = podman.containers()
    assert SECRET not in podman("inspect", container).stdout.decode() + subprocess.getoutput("ps -eww -o args")
    rig = LocalRig()
    rig.connect(daemon)
    (agent,) = rig.live_runners()
    if ending == "cancel":
        daemon.weft("cancel", run["id"])
    elif ending == "kill of the container":
        podman("kill", container)
    else:
        children = subprocess.getoutput(f"pgrep -P {agent} '^(podman|weft)'").split() if "all" in ending else []
        for process in [agent, *map(int, children)]:
            os.kill(process, signal.SIGKILL)
    (job,) = daemon.wait(run)["jobs"]
    wait_until(lambda: not podman.containers())
    assert job["state"] == ("cancelled" if ending == "cancel" else "failed")
    assert ending != "kill of the container" or "the container ended before the job did" in job["evidence"]


@needs("docker", "git")
def test_with_docker_files_belong_to_the_runners_user(user, podman):
    if os.geteuid() != 0:
        pytest.skip("needs an engine that runs as root")
    project = user.folder / "a b"
    script = """
        git describe --always
        mkdir -m 700 ../made "$WEFT_JOB_DIR/closed"
        echo x > ../made/file && chown 77:77 ../made/file && ln -s ../others ../made/link
        (umask 077; echo y > "$WEFT_JOB_DIR/closed/file")
        """
    task = {"container": podman.with_our_programs(), "run": script, "artifacts": "closed/file"}
    commit_files(project, {"ci/weft.yml": json.dumps({"name": "own", "tasks": {"job": task}})})
    owner = user.identity.get("user", 0)
    subprocess.run(["chown", "-R", str(owner), project], check=True)
    with podman.serving_docker(user) as variables:
        (job,) = json.loads(user.run("weft", "run", project / "ci/weft.yml", "--json", env=variables).stdout)["jobs"]
    assert job["warnings"] == []
    assert {path.lstat().st_uid for path in project.rglob("*")} == {owner}
    assert b"closed/file" in user.run("weft", "artifacts", "last/job").stdout
    assert podman.containers() == []


@pytest.mark.parametrize(("name", "option"), [("Docker", "--gpus=all"), ("Podman", "--device=nvidia.com/gpu=all")])
def test_only_a_job_with_gpus_asks_for_them(start_daemon, podman, tmp_path, name, option):
    """This machine has none, so a script notes the option and takes it out."""
    engine = f"""
        #!/bin/bash
        [ "$1" != version ] || exec echo {name} Engine
        for word; do shift; [ "$word" = {option} ] && echo >> {tmp_path}/asked || set -- "$@" "$word"; done
        exec {shutil.which("podman")} "$@"
        """
    write_files(tmp_path, {"engine": engine})
    variables = podman.env | {"WEFT_CONTAINER_ENGINE": tmp_path / "engine"}
    daemon = start_daemon({"pools": {"local": {"kind": "local", "gpus": 1}}}, variables)
    daemon.run({"defaults": {"container": podman.IMAGE, "run": "true"}, "tasks": {"cpu": {}, "gpu": {"gpus": 1}}})
    assert Path(tmp_path / "asked").read_text() == "\n"
