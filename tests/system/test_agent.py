"""`weft agent`: what a job is given, how it is ended, and what is left afterwards."""

import hashlib
import os
import re
import signal
import subprocess
import sys
import time

import pytest
from byte_path import POOLS, FaultyNetwork, gate, is_running, pids_in, start_agent, submit_external, tasks, wait_for_log
from programs import WEFT, wait_until

NO_BACKOFF = {"pools": POOLS, "retries": {"backoff": "1ms"}}


def wait_for_no_sessions(daemon, run):
    wait_until(lambda: all(session["state"] == "ended" for session in daemon.sessions(run)))


def test_a_job_gets_its_values_and_only_its_own_secrets(start_daemon):
    pool = {"kind": "local", "cpus": 3, "secrets": ["UPLOAD_KEY", "SIGNING_KEY"]}
    secrets = {"UPLOAD_KEY": "upload-1234", "SIGNING_KEY": "signing-1234", "SOME_TOKEN": "a-long-token-0123456789"}
    daemon = start_daemon({"pools": {"local": pool}}, secrets | {"MATRIX_OUTER": "x"})
    run = daemon.run("""
        params: {build-type: {default: "$(false) x"}}
        matrix: {python: [3.10]}
        tasks:
          show:
            secrets: [UPLOAD_KEY]
            env: {TAG: "py${{ matrix.python }}"}
            run: |
              env
              echo "LENGTH=${#UPLOAD_KEY}"
              echo "FOLDERS=$(find "$WEFT_JOB_DIR" "$WEFT_INPUTS" | wc -l)"
              echo "OPEN=$(ls /proc/self/fd | xargs)"
              echo "AGENT=$(grep -ac 'WEFT_SESSION_TOKEN=[[:alnum:]]' /proc/$PPID/environ)"
    """)
    log = daemon.log(run, "show-3.10").decode(errors="replace")
    seen = dict(re.findall(r"^(\w+)=(.*)$", log, re.MULTILINE))
    expected = {"MATRIX_PYTHON": "3.10", "PARAM_BUILD_TYPE": "$(false) x", "TAG": "py3.10", "WEFT_CPUS": "3"}
    expected |= {"PWD": str(daemon.source), "LENGTH": "11", "FOLDERS": "2", "OPEN": "0 1 2 3", "AGENT": "0"}
    assert {name: seen[name] for name in expected} == expected
    assert not {"SIGNING_KEY", "WEFT_SESSION_TOKEN", "MATRIX_OUTER"} & seen.keys()
    assert not [value for value in secrets.values() if value in log]


def test_setup_runs_once_and_its_server_lives_as_long_as_the_session(daemon, tmp_path):
    steps = [{"name": "build", "run": "echo built"}, {"name": "test", "run": f"kill -0 $(< {tmp_path}/server)"}]
    steps[0]["run"] += "; mkdir -p $WEFT_JOB_DIR/locked/in; chmod 500 $WEFT_JOB_DIR/locked"
    task = {"share": "s", "setup": f"echo setup; sleep 600 & echo $! >> {tmp_path}/server", "steps": steps}
    run = daemon.run({"matrix": {"n": [1, 2]}} | tasks(job=task))
    assert [daemon.log(run, f"job-{n}") for n in (1, 2)] == [b"setup\nbuilt\n", b"built\n"]
    first, second = (daemon.job(run, f"job-{n}")["attempts"][0] for n in (1, 2))
    assert [(step["name"], step["offset"]) for step in first["steps"]] == [("build", 6), ("test", 12)]
    assert first["setup_seconds"] > 0 and second["setup_seconds"] == 0
    wait_for_no_sessions(daemon, run)
    wait_until(lambda: not is_running(*pids_in(tmp_path / "server")))
    assert os.listdir(daemon.data / "work") == []


def test_a_token_that_setup_saved_is_masked_for_the_later_jobs(daemon):
    task = {"share": "s", "setup": 'echo "$GH_TOKEN" > $WEFT_SESSION_DIR/login', "run": "cat $WEFT_SESSION_DIR/login"}
    run = daemon.run(tasks(first=task | {"env": {"GH_TOKEN": "abcdefghijkl"}}, second=task | {"needs": "first"}))
    assert [daemon.log(run, name) for name in ("first", "second")] == [b"***\n"] * 2


def test_a_timeout_in_setup_says_so(daemon):
    run = daemon.run(tasks(job={"setup": "sleep 600", "timeout": "200ms", "run": "true"}), code=1)
    assert run["jobs"][0]["evidence"] == "`setup` was still running at its timeout of 200ms"


def test_a_failure_in_setup_or_a_step_stops_there_and_points_at_its_line(daemon):
    error = "echo fine; echo 'a.cpp:1:2: error: expected a type'; exit 1"
    steps = [{"name": "compile", "run": error}, {"name": "never", "run": "echo never"}]
    run = daemon.run(
        tasks(early={"setup": error, "run": "echo never"}, late={"setup": "echo hi", "steps": steps}), code=1
    )
    for name in "early", "late":
        attempt, log = daemon.job(run, name)["attempts"][0], daemon.log(run, name)
        assert attempt["cause"] == "compile-error"
        assert log[attempt["evidence_offset"] :] == b"a.cpp:1:2: error: expected a type\n"


def test_the_python_shell_needs_only_python3(start_daemon, tmp_path):
    (tmp_path / "python3").symlink_to(sys.executable)
    daemon = start_daemon(env={"PATH": tmp_path})
    assert daemon.log(daemon.run(tasks(job={"shell": "python", "run": "print(6 * 7)"})), "job") == b"42\n"


def test_a_grandchild_that_holds_the_pipe_is_ended_with_the_job(daemon, tmp_path):
    run = daemon.run(tasks(job=f"(setsid sleep 600 & echo $! > {tmp_path}/pid); echo done"))
    assert daemon.log(run, "job") == b"done\n"
    assert not is_running(*pids_in(tmp_path / "pid"))


def test_a_running_job_shows_its_step_and_samples_and_can_be_cancelled(start_daemon, tmp_path):
    daemon = start_daemon("pools: {local: {kind: local, lease: 4s}}")
    run = daemon.submit(tasks(job={"steps": [{"name": "wait", "run": f"echo $$ > {tmp_path}/pid; sleep 600"}]}))
    job = wait_until(lambda: (now := daemon.job(run, "job"))["progress"] and now["progress"]["step"] == "wait" and now)
    assert wait_until(lambda: daemon.get(f"/jobs/{job['id']}/samples")["samples"])[0]["memory_bytes"] > 0
    daemon.post(f"/runs/{run['id']}/cancel")
    assert [(job["state"], job["attempt"]) for job in daemon.wait(run)["jobs"]] == [("cancelled", 1)]
    assert not is_running(*pids_in(tmp_path / "pid"))


def test_the_cap_counts_from_the_runners_start_and_the_job_keeps_what_it_has(start_daemon):
    daemon = start_daemon({"pools": {"ext": {"kind": "external", "cap": "1h", "grace": "1m"}}})
    script = "trap 'echo saved | tee $WEFT_JOB_DIR/cache; exit' TERM; sleep 600 & wait"
    run = submit_external(daemon, tasks(job={"run": script, "artifacts": ["cache"], "retries": 0}))
    assert start_agent(daemon, run, "--started-at", int(time.time()) - 59 * 60 + 3).wait(50) == 1
    job = daemon.job(run, "job")
    assert (job["cause"], daemon.log(run, "job")) == ("session-cap", b"saved\n")
    assert daemon.request("GET", f"/jobs/{job['id']}/artifacts/cache").body == b"saved\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_job_whose_agent_is_ended_leaves_nothing_and_runs_again(start_daemon, tmp_path, number):
    daemon = start_daemon(NO_BACKOFF)
    orphans = "(setsid sleep 600 & echo $!; env -i sleep 600 & echo $!)"
    script = f"echo try; [ $WEFT_ATTEMPT = 1 ] || exit 0; {{ echo $PPID $$; {orphans}; }} > {tmp_path}/pids; sleep 600"
    run = daemon.submit(tasks(job=script))
    pids = pids_in(tmp_path / "pids", 4)
    wait_for_log(daemon, run, "job", b"try\n")
    os.kill(pids[0], number)
    assert daemon.wait(run)["state"] == "passed"
    assert [attempt["cause"] for attempt in daemon.job(run, "job")["attempts"]] == ["runner-lost", None]
    assert daemon.log(run, "job", 1) == b"try\n"
    wait_for_no_sessions(daemon, run)
    wait_until(lambda: not any(map(is_running, pids)))
    assert os.listdir(daemon.data / "work") == []


def test_an_agent_gives_up_on_a_daemon_that_stays_away(start_daemon, tmp_path):
    daemon = start_daemon({"pools": POOLS})
    run = submit_external(daemon, tasks(job=f"echo $$ > {tmp_path}/pid; sleep 600"))
    agent = start_agent(daemon, run, env={"WEFT_PATIENCE": "200ms"})
    (job,) = pids_in(tmp_path / "pid")
    daemon.kill()
    assert agent.wait(60) == 3
    assert b"gave up after" in agent.stderr.read()
    assert not is_running(job) and not (daemon.folder / "work").exists()


def test_a_job_is_warned_about_at_three_times_its_usual_duration(daemon, tmp_path):
    spec = tasks(job=gate(tmp_path / "go"))
    (tmp_path / "go").touch()
    for _ in range(3):
        daemon.run(spec)
    (tmp_path / "go").unlink()
    run = daemon.submit(spec)
    warnings = wait_until(lambda: (daemon.job(run, "job")["progress"] or {}).get("warnings"))
    assert "usual" in warnings[0]


def test_on_an_external_pool_the_log_is_echoed_disarmed_and_a_failure_is_the_exit_code(start_daemon):
    daemon = start_daemon({"pools": POOLS})
    printed = "::add-mask::x\nsee ##vso[task.complete]"
    run = submit_external(daemon, tasks(job=f"printf '{printed}'; test -n \"$WEFT_TOKEN$WEFT_URL\""))
    agent = start_agent(daemon, run, env={"GITHUB_ACTIONS": "true"})
    out, err = agent.communicate(timeout=60)
    assert agent.returncode == 1 and b"job failed" in err
    commands = re.findall(rb"^\s*::([\w-]+)|##vso\[", out + err, re.MULTILINE)
    assert b"add-mask" in out and commands == [b"group", b"endgroup", b"error"]
    assert daemon.log(run, "job") == printed.encode()


def test_a_silent_job_costs_one_request(start_daemon):
    daemon = start_daemon({"pools": POOLS})
    run = submit_external(daemon, {"matrix": {"n": [1, 2, 3]}} | tasks(job={"share": "s", "run": "exit 0"}))
    with FaultyNetwork(daemon) as network:
        assert start_agent(daemon, run, "--url", network.url).wait(60) == 0
    # On a loaded machine even such a job may last until its first heartbeat.
    requests = [path for path in re.findall(rb"/agent/(\S+) HTTP", network.sent) if path != b"heartbeat"]
    assert requests == [b"join"] + [b"next"] * 4


def test_the_agent_checks_out_the_runs_commit(start_daemon, tmp_path):
    daemon = start_daemon({"pools": POOLS})
    repository = tmp_path / "forge" / "me" / "proj"
    repository.mkdir(parents=True)

    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.run(command, cwd=repository, capture_output=True, text=True, check=True).stdout.strip()

    git("init")
    for text in "first", "second":
        (repository / "file").write_text(text)
        git("add", "file")
        git("commit", "-m", text)
    first = git("rev-parse", "HEAD~")
    for commit, code, expected in (first, 0, b"first"), (first[:10], 0, b"first"), ("f" * 40, 1, b"fatal"):
        spec = tasks(job={"run": "cat file", "retries": 0})
        run = submit_external(daemon, spec, source={"repository": "me/proj", "commit": commit})
        assert start_agent(daemon, run, env={"GITHUB_SERVER_URL": f"file://{tmp_path}/forge"}).wait(60) == code
        assert daemon.log(run, "job").startswith(expected)


def test_an_agent_that_cannot_join_says_why(start_daemon):
    daemon = start_daemon({"pools": POOLS})
    share = ["--run", submit_external(daemon, tasks(job="exit 0"))["id"], "--share"]
    for arguments, env, code, words in [
        (["--run", 1], {}, 2, b"--share"),
        ([*share, "x"], {}, 2, b"whole number"),
        ([*share, 7], {}, 2, b"no share 7"),
        ([*share, 0], {"WEFT_URL": ""}, 3, b"WEFT_URL"),
        ([*share, 0], {"WEFT_TOKEN": "wrong"}, 3, b"token"),
        ([*share, 0], {"WEFT_TOKEN": "", "WEFT_POOL_SECRET": "$(WEFT_POOL_SECRET)"}, 3, b"no credential"),
    ]:
        assert words in daemon.weft("agent", *arguments, env=env, code=code).stderr


def test_runners_download_their_agent_from_the_daemon(daemon):
    def download(name):
        return daemon.request("GET", f"//agent/download/{name}", token=None)

    own = "linux-aarch64" if os.uname().machine == "aarch64" else "linux-64"
    assert download(own).body == WEFT.read_bytes()
    assert b"agents/osx-64/weft" in download("osx-64").body
    program = daemon.data / "agents" / "win-64" / "weft.exe"
    program.parent.mkdir(parents=True)
    for content in b"MZ one", b"MZ another":
        program.write_bytes(content)
        assert download("win-64").body == content
        assert download("win-64.sha256").body[:64].decode() == hashlib.sha256(content).hexdigest()
    assert download("..%2Ftoken").status == 404


def test_kill_after_gives_a_jobs_trap_its_time(daemon):
    task = {"run": "trap 'sleep 3; echo cleaned' EXIT; sleep 600", "timeout": "1s", "kill-after": "1m"}
    run = daemon.run({"tasks": {"t": task}}, code=1)
    assert (run["jobs"][0]["cause"], daemon.log(run, "t")[-8:]) == ("timeout", b"cleaned\n")
