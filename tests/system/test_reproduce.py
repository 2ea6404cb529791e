"""What there is to go on after a failure: `keep` and `weft reproduce`."""

import subprocess

import pytest
from pool_rigs import commit_files
from programs import clean_environment

pytestmark = pytest.mark.plain_build

SHOW = 'echo "$(cat version "$WEFT_INPUTS"/*/made "$WEFT_SESSION_DIR/set-up") $MATRIX_N $PARAM_P $OWN" | tr "\\n" " "'
SHOWN = b"one input ready 7 given it's $own "


def kept(daemon, run, name):
    return [file["path"] for file in daemon.json("artifacts", f"{run['id']}/{name}")["artifacts"]]


def test_keep_is_for_failures_only(daemon):
    write = 'cd "$WEFT_JOB_DIR"; mkdir b; echo 1 > b/error.log; echo 2 > wheel;'
    tasks = {
        "passes": {"run": write, "artifacts": "wheel"},
        "fails": {"run": write + "false", "artifacts": ["wheel", "b/*"]},
        "only": {"run": write + "false"},
        "set-up": {"setup": "echo 3 > config.log; false", "run": "true", "keep": "config.log"},
    }
    run = daemon.run({"defaults": {"keep": ["**/error.log", "absent"]}, "tasks": tasks}, code=1)
    assert [kept(daemon, run, name) for name in tasks] == [
        ["wheel"],
        ["b/error.log", "wheel"],
        ["b/error.log"],
        ["config.log"],
    ]
    assert [job["warnings"] for job in run["jobs"]] == [[]] * 4


@pytest.fixture(params=["on the runner", "in a container"])
def failed(request, start_daemon, tmp_path):
    """A daemon whose job `last/test-7` failed, at a commit that is no longer the newest."""
    podman = request.getfixturevalue("podman") if request.param == "in a container" else None
    variables = (podman.env if podman else {}) | {"TMPDIR": str(tmp_path)}
    daemon = start_daemon({"pools": {"local": {"kind": "local", "secrets": ["KEY"]}}}, variables | {"KEY": "the key"})
    commit = commit_files(tmp_path / "project", {"version": "one\n"})
    commit_files(tmp_path / "project", {"version": "two\n"})
    test = {
        "needs": "build",
        "matrix": {"n": [7]},
        "env": {"OWN": "it's $own"},
        "secrets": "KEY",
        "container": podman.IMAGE if podman else "",
        "setup": 'echo ready > "$WEFT_SESSION_DIR/set-up"',
        "steps": [{"run": SHOW}, {"run": 'touch "$WEFT_JOB_DIR/clue"; echo "KEY=$KEY"; [ -z "$KEY" ]'}],
    }
    build = {"run": 'echo input > "$WEFT_JOB_DIR/made"', "artifacts": "made"}
    spec = daemon.spec({"params": {"p": {"default": "x"}}, "tasks": {"build": build, "test": test}})
    done = daemon.weft("run", spec, "-p", "p=given", "--repository", tmp_path / "project", "--commit", commit, code=1)
    assert b"weft reproduce 1/test-7" in done.stdout + done.stderr
    daemon.variables = variables
    return daemon


def test_a_job_is_reproduced(failed, tmp_path):
    done = failed.weft("reproduce", "last/test-7", env=failed.variables | {"KEY": "my own key"}, code=1)
    assert done.stdout == SHOWN + b"KEY=***\n" and b"it failed here" in done.stderr
    assert (tmp_path / "weft-job-2/job/clue").exists() and str(tmp_path / "weft-job-2").encode() in done.stderr

    done = failed.weft("reproduce", "last/test-7", env=failed.variables)
    assert b"secrets that are not set here: KEY" in done.stderr and b"it passed here" in done.stderr
    assert b"is not empty" in failed.weft("reproduce", "2", "-o", tmp_path, code=2).stderr


def test_a_shell_has_all_but_the_steps(failed, tmp_path):
    typed = f'ls "$WEFT_JOB_DIR"; {SHOW}; bash {tmp_path}/here/steps.sh; exit 5'
    done = failed.weft(
        "reproduce", "2", "--shell", "-o", tmp_path / "here", env=failed.variables, input=typed.encode(), code=5
    )
    assert done.stdout == SHOWN * 2 + b"KEY=\n"


def test_the_printed_script_does_the_same(failed, tmp_path):
    variables = failed.variables | {"KEY": "my own key"}
    script = failed.weft("reproduce", "2", "--print", "-o", tmp_path / "here", env=variables).stdout
    assert b"my own key" not in script and not (tmp_path / "here").exists()
    done = subprocess.run(["bash", "-c", script], env=clean_environment(**failed.env | variables), capture_output=True)
    assert done.returncode == 1 and done.stdout.endswith(SHOWN + b"KEY=my own key\n"), done.stderr


def test_a_folder_is_used_only_while_it_has_the_same_code(daemon, tmp_path):
    commit_files(daemon.source, {"version": "one\n"})
    (daemon.source / "untracked").write_text("there\n")
    daemon.run({"tasks": {"job": {"run": "cat version untracked 2> /dev/null"}}})
    assert daemon.weft("reproduce", "1/job", "-o", tmp_path / "a").stdout == b"one\nthere\n"
    (daemon.source / "version").write_text("two\n")
    assert daemon.weft("reproduce", "1/job", "-o", tmp_path / "b", code=1).stdout == b"one\n"


def test_untrusted_code_runs_only_when_the_user_agrees(daemon, tmp_path):
    spec = daemon.spec({"tasks": {"job": {"run": f"echo >> {tmp_path}/ran"}}}).read_text()
    run = daemon.post("/runs", {"spec": spec, "event": {"fork": True, "author": "stranger", "pull_request": 5}})
    assert not run["trusted"]
    command, variables = ("reproduce", f"{run['id']}/job"), {"TMPDIR": tmp_path}
    for answer in (b"", b"n\n", b"yesterday\n"):
        assert b"pull request 5" in daemon.weft(*command, env=variables, input=answer, code=2).stderr
    assert b"not trusted" in daemon.weft(*command, "--print").stdout
    assert not (tmp_path / "ran").exists()
    daemon.weft(*command, env=variables, input=b"y\n")
    daemon.weft(*command, "--yes", env=variables)
    assert (tmp_path / "ran").read_text() == "\n\n"


def test_a_recorded_command_cannot_be_reproduced(daemon):
    daemon.weft("exec", "--", "true")
    assert b"was not run from a spec" in daemon.weft("reproduce", "1", code=2).stderr
