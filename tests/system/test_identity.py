"""An agent, a log or an artifact is never taken for another attempt's, whatever was restored, lost or copied."""

import signal

import pytest
from byte_path import POOLS, ScriptedAgent, gate, start_agent, submit_external, tasks, wait_for_log
from data_folder import back_up, restore
from programs import wait_until

from daemon import jobs_of


@pytest.fixture
def daemon(start_daemon):
    return start_daemon({"pools": POOLS, "retries": {"backoff": "10ms"}})


def test_an_agent_from_before_a_restore_cannot_report_for_a_new_job(daemon):
    backup = back_up(daemon)
    old = ScriptedAgent(daemon, submit_external(daemon, tasks(old="true")))
    restore(daemon, backup)
    run = submit_external(daemon, tasks(new="exit 1"))
    new = ScriptedAgent(daemon, run)
    assert new.target == old.target
    assert old.put_log(0, b"old").status == 410
    report = {"job": old.job["job"], "attempt": 1, "state": "passed"}
    daemon.post("//agent/heartbeat", {"job": old.job["job"], "attempt": 1}, token=old.token, status=410)
    daemon.post("//agent/next", {"finished": report}, token=old.token, status=410)
    assert daemon.job(run, "new")["state"] == "running"
    new.finish("failed")
    daemon.weft("gate", run["id"], code=1)


def test_an_agent_that_is_ahead_of_the_backup_never_runs_an_attempt_twice(daemon):
    first = f"echo $WEFT_ATTEMPT-$RANDOM; echo ran >> count; {gate('one')}; echo done"
    run = daemon.submit(tasks(a={"run": first, "share": "s"}, b={"run": f"touch began; {gate('two')}", "share": "s"}))
    wait_for_log(daemon, run, "a", b"1-")
    backup = back_up(daemon)
    (daemon.source / "one").touch()
    wait_until((daemon.source / "began").exists)
    restore(daemon, backup)
    (daemon.source / "two").touch()
    assert daemon.wait(run)["state"] == "passed"
    assert [attempt["cause"] for attempt in daemon.job(run, "a")["attempts"]] == ["runner-lost", None]
    assert (daemon.source / "count").read_text() == "ran\n" * 2


def test_a_pass_whose_artifacts_a_restore_took_back_is_tried_again(daemon):
    run = submit_external(daemon, tasks(a={"run": "true", "artifacts": ["out"]}))
    agent = ScriptedAgent(daemon, run)
    report = {"job": agent.job["job"], "attempt": 1, "state": "passed", "details": {"artifact_count": 1}}
    daemon.post("//agent/next", {"finished": report}, token=agent.token)
    assert daemon.job(run, "a")["cause"] == "runner-lost"


@pytest.mark.parametrize("script", ["echo new", "true"])
def test_logs_that_outlive_their_database_are_no_new_jobs_log(daemon, script):
    backup = back_up(daemon)
    daemon.run(tasks(old="echo the old and longer log"))
    later = back_up(daemon, "later")
    restore(daemon, backup, only_database=True)
    run = daemon.run(tasks(new=script))
    assert daemon.log(run, "new") == (b"new\n" if script == "echo new" else b"")
    assert len(list((daemon.data / "logs/0").glob("1-1.stray-*"))) == (script == "echo new")
    restore(daemon, later, only_database=True)
    reply = daemon.request("GET", "/jobs/1/log")
    assert reply.status == 409 if script == "echo new" else reply.body == b"the old and longer log\n"


def test_a_wait_does_not_end_with_the_pass_of_another_run_of_the_same_id(daemon):
    backup = back_up(daemon)
    run = submit_external(daemon, tasks(never="exit 1"))
    waiting = daemon.spawn("gate", run["id"], "--wait")
    wait_until(lambda: b"weft_requests_waiting 1" in daemon.request("GET", "//metrics").body)
    waiting.send_signal(signal.SIGSTOP)
    restore(daemon, backup)
    assert daemon.run(tasks(other="true"))["id"] == run["id"]
    waiting.send_signal(signal.SIGCONT)
    assert waiting.wait(60) != 0
    assert b"restored" in waiting.stderr.read()


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_row_that_is_run_again_runs_the_job_that_its_first_agent_left(start_daemon, stop):
    daemon = start_daemon({"pools": {"ext": {"kind": "external", "lease": "8s"}}})
    first = {"run": "echo began; [ $WEFT_ATTEMPT = 2 ] || sleep 600", "share": "s"}
    run = submit_external(daemon, tasks(a=first, b={"run": "true", "share": "s"}))
    agent = start_agent(daemon, run)
    wait_for_log(daemon, run, "a", b"began")
    agent.send_signal(stop)
    agent.wait()
    assert start_agent(daemon, run).wait(60) == 0
    assert {name: job["attempt"] for name, job in jobs_of(daemon.wait(run)).items()} == {"a": 2, "b": 1}
    daemon.weft("gate", run["id"])
