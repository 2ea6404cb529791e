"""Limits on sessions, the cap, and a daemon that dies."""

import json

from job_scripts import HOLD, attempts, release, states
from programs import wait_until

from daemon import jobs_of


def most_at_once(marks):
    now = most = 0
    for mark in marks:
        now += 1 if mark == "start" else -1
        most = max(most, now)
    return most


def test_runs_together_never_open_more_sessions_than_the_pool_allows(daemon):
    marks = daemon.source / "marks"
    spec = {"matrix": {"n": [1, 2, 3, 4]}, "tasks": {"t": {"run": f"echo start >> marks; {HOLD}; echo end >> marks"}}}
    runs = [daemon.submit(spec) for _ in range(3)]
    wait_until(lambda: marks.exists() and len(marks.read_text().split()) >= 2)
    daemon.restart()
    (pool,) = daemon.json("pools")["pools"]
    assert (pool["open_sessions"], pool["waiting_jobs"]) == (2, 10)
    release(daemon)
    assert [daemon.wait(run)["state"] for run in runs] == ["passed"] * 3
    assert len(marks.read_text().split()) == 24 and most_at_once(marks.read_text().split()) == 2

    def ended_sessions():
        sessions = [session for run in runs for session in daemon.sessions(run)]
        return all(session["ended_at"] for session in sessions) and sessions

    sessions = wait_until(ended_sessions)
    moments = sorted([(s["started_at"], "start") for s in sessions] + [(s["ended_at"], "end") for s in sessions])
    assert len(sessions) == 12 and most_at_once(mark for _, mark in moments) == 2


def test_jobs_that_share_a_session_run_its_setup_once(start_daemon):
    daemon = start_daemon("pools: {local: {kind: local, sessions: 1}}")
    task = {
        "share": "${{ matrix.os }}",
        "setup": "echo $MATRIX_OS >> setups",
        "run": 'ls -A "$WEFT_JOB_DIR"; touch "$WEFT_JOB_DIR/x"',
    }
    run = daemon.run({"matrix": {"os": ["a", "b"], "n": [1, 2, 3]}, "tasks": {"t": task}})
    assert sorted((daemon.source / "setups").read_text().split()) == ["a", "b"]
    assert len({job["session"] for job in run["jobs"]}) == 2
    assert len({(job["matrix"]["os"], job["session"]) for job in run["jobs"]}) == 2
    assert all(b"x\n" not in daemon.log(run, job["name"]) for job in run["jobs"])


def test_the_cap_ends_the_running_job_and_the_rest_move_to_a_new_session(start_daemon):
    daemon = start_daemon("pools: {local: {kind: local, sessions: 1, cap: 5s}}")
    tasks = {
        "long": {"estimate": "1s", "run": "echo begun; sleep 600"},
        "later": {"estimate": "500ms", "run": "true"},
    }
    run = daemon.run({"defaults": {"share": "all"}, "tasks": tasks}, code=1)
    long, later = jobs_of(run)["long"], jobs_of(run)["later"]
    assert (long["state"], long["cause"], long["attempt"]) == ("failed", "session-cap", 1)
    assert daemon.log(run, "long").startswith(b"begun\n")
    assert (later["state"], later["attempt"]) == ("passed", 1)
    assert later["session"] != long["session"]


def test_a_job_longer_than_the_cap_is_refused_unless_forced(start_daemon):
    daemon = start_daemon("pools: {local: {kind: local, sessions: 1, cap: 1h}}")
    spec = daemon.spec("tasks: {t: {estimate: 2h, run: 'true'}}")
    assert b"--force" in daemon.weft("run", spec, code=2).stderr
    assert daemon.get("/runs")["runs"] == []
    assert daemon.json("run", spec, "--force")["state"] == "passed"


def test_a_killed_daemon_loses_neither_the_running_job_nor_a_byte_nor_the_queue(start_daemon):
    daemon = start_daemon("pools: {local: {kind: local, sessions: 1}}")
    content = bytes(range(256)) * 8192
    (daemon.source / "content").write_bytes(content)
    script = f"""
        echo $MATRIX_N >> ran; echo before; {HOLD}
        cat content; touch written; until [ -e back ]; do sleep 0.05; done
        echo after
    """
    client = daemon.spawn("run", daemon.spec({"matrix": {"n": [1, 2, 3]}, "tasks": {"t": {"run": script}}}), "--json")
    first = wait_until(lambda: (daemon.source / "ran").exists() and (daemon.source / "ran").read_text().strip())
    follower = daemon.spawn("logs", f"last/t-{first}", "--follow")
    assert follower.stdout.readline() == b"before\n"

    daemon.kill()
    release(daemon)
    wait_until((daemon.source / "written").exists, what="the job to write with no daemon")
    assert any(b"waiting for the daemon" in line for line in client.stderr)
    daemon.start()
    (daemon.source / "back").touch()

    assert (follower.stdout.read() == content + b"after\n", follower.wait(60)) == (True, 0)
    run = json.loads(client.communicate(timeout=120)[0])
    assert client.returncode == 0
    assert attempts(run) == {"t-1": 1, "t-2": 1, "t-3": 1}
    assert sorted((daemon.source / "ran").read_text().split()) == ["1", "2", "3"]
    assert daemon.log(run, f"t-{first}") == b"before\n" + content + b"after\n"


def test_a_job_that_ends_while_the_daemon_is_stopped_is_recorded_on_another_port(daemon):
    run = daemon.submit(
        {"tasks": {"t": {"run": f"{HOLD}; echo done; touch ended"}, "next": {"needs": ["t"], "run": "true"}}}
    )
    daemon.wait_for(run, "t", "running")
    assert daemon.stop() == 0
    release(daemon)
    wait_until((daemon.source / "ended").exists)
    daemon.start(same_port=False)
    run = daemon.wait(run)
    assert states(run) == {"t": "passed", "next": "passed"} and attempts(run) == {"t": 1, "next": 1}
    assert daemon.log(run, "t") == b"done\n"


def test_a_client_gives_up_on_a_daemon_that_stays_away(daemon):
    client = daemon.spawn("run", daemon.spec({"tasks": {"t": {"run": HOLD}}}), env={"WEFT_PATIENCE": "200ms"})
    assert b"Run 1" in client.stdout.readline()
    daemon.kill()
    assert b"gave up after 200ms" in client.communicate(timeout=60)[1] and client.returncode == 3


def test_capacity_counts_gpus(start_daemon):
    daemon = start_daemon({"pools": {"local": {"kind": "local", "sessions": 3, "gpus": 1, "capacity": {"gpus": 2}}}})
    run = daemon.submit({"matrix": {"n": ["1", "2", "3"]}, "tasks": {"t": {"gpus": 1, "run": "sleep 600"}}})
    assert len(daemon.sessions(run)) == 2
