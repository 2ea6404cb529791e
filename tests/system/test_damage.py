"""Damage is said: a missing or cut file is never served as whole."""

import contextlib
import fcntl
import os
import shutil
import signal
import sqlite3

import pytest
from byte_path import POOLS, ScriptedAgent, gate, submit_external, tasks, wait_for_log
from data_folder import DAMAGES, artifact_file, attempt_folder, back_up, log_file, weftd
from programs import wait_until

from daemon import jobs_of

LONG = "seq 400000"
LONG_LOG = b"".join(b"%d\n" % number for number in range(1, 400001))
KEEPER = {"run": f'{LONG}; seq 1000 > "$WEFT_JOB_DIR/out"', "artifacts": ["out"]}


def assert_log_is_known_damaged(daemon, job, whole):
    for options in [], ["--follow"]:
        done = daemon.weft("logs", job["id"], *options, code=None, timeout=60)
        assert done.returncode != 0 and (b"damaged" in done.stderr or b"missing" in done.stderr)
        assert whole.startswith(done.stdout)


@pytest.mark.parametrize("restarted", [False, True])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_log_is_never_served_as_whole(daemon, damage, restarted):
    job = daemon.run(tasks(a=LONG))["jobs"][0]
    DAMAGES[damage](log_file(daemon.data, job))
    if restarted:
        daemon.restart()
    assert_log_is_known_damaged(daemon, job, LONG_LOG)
    if damage != "changed":
        reply = daemon.request("GET", f"/jobs/{job['id']}/log")
        assert reply.status == 409 or reply.headers["Weft-Log-Exact"] == "false"


def test_the_log_of_a_lost_attempt_is_known_when_it_is_cut(start_daemon):
    daemon = start_daemon({"pools": {"ext": {"kind": "external", "lease": "2s"}}})
    run = submit_external(daemon, tasks(a="true"))
    ScriptedAgent(daemon, run).put_log(0, b"x" * 1000)
    job = daemon.wait(run)["jobs"][0]
    DAMAGES["halved"](log_file(daemon.data, job))
    assert_log_is_known_damaged(daemon, job, b"x" * 1000)


@pytest.mark.parametrize("start", ["echo start", "seq 1500000"])
def test_logs_that_are_removed_in_mid_job_are_sent_again_or_marked(daemon, start):
    run = daemon.submit(tasks(a=f"{start}; echo middle; {gate('go')}; echo end"))
    wait_until(lambda: daemon.request("GET", "/jobs/1/log?offset=-7").body == b"middle\n")
    shutil.rmtree(daemon.data / "logs")
    (daemon.source / "go").touch()
    assert daemon.wait(run)["state"] == "passed"
    done = daemon.weft("logs", "1/a")
    assert b"\0" not in done.stdout and done.stdout.endswith(b"middle\nend\n")
    if start == "echo start":
        assert (done.stdout, done.stderr) == (b"start\nmiddle\nend\n", b"")
    else:
        assert b"not the job's exact bytes" in done.stderr


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_download_names_a_damaged_artifact_and_saves_the_others(daemon, damage):
    keeper = {"run": 'seq 1000 > "$WEFT_JOB_DIR/out"', "artifacts": ["out"]}
    jobs = jobs_of(daemon.run(tasks(a=keeper, b=keeper)))
    DAMAGES[damage](artifact_file(daemon.data, jobs["a"], "out"))
    said = daemon.weft("artifacts", "--run", "last", "-o", "got", code=1).stderr
    assert b"a: " in said and b"'out'" in said and b"left out 1 damaged file" in said
    assert [path.parent.name for path in (daemon.source / "got").glob("*/*")] == ["b"]


def test_check_lists_what_is_damaged_and_changes_nothing(daemon):
    jobs = jobs_of(daemon.run(tasks(**dict.fromkeys([*DAMAGES, "whole"], KEEPER))))
    assert "nothing is damaged in 1 run, 5 logs and 5 artifacts" in weftd("check", "--data", daemon.data).stdout
    backup = back_up(daemon)
    for name, damage in DAMAGES.items():
        damage(log_file(backup, jobs[name]))
        damage(artifact_file(backup, jobs[name], "out"))
    before = {file: file.read_bytes() for file in backup.rglob("*") if file.is_file()}
    lines = weftd("check", backup, code=1).stdout.splitlines()
    assert len(lines) == 2 * len(DAMAGES)
    for name in DAMAGES:
        assert [("log" in line, "'out'" in line) for line in lines if f"({name})" in line] == [(1, 0), (0, 1)]
    assert {file: file.read_bytes() for file in backup.rglob("*") if file.is_file()} == before
    assert "no data folder" in weftd("check", daemon.source, code=2).stderr


def test_a_backup_of_damaged_data_is_made_and_fails(daemon):
    shutil.rmtree(attempt_folder(daemon.data, "artifacts", daemon.run(tasks(a=KEEPER))["jobs"][0]))
    assert (back_up(daemon, code=1) / "weft.db").exists()


def test_backups_that_overlap_retention_list_no_file_that_they_lack(start_daemon):
    daemon = start_daemon({"retention": {"age": "1s"}})
    many = {"run": 'cd "$WEFT_JOB_DIR"; for n in $(seq 100); do echo $n > $n; done; echo log', "artifacts": ["*"]}
    # As a backup does, for as long as it copies.
    folder = os.open(daemon.data, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_SH)
    run = daemon.run(tasks(a=many))
    daemon.run(tasks(outlasts_the_age="sleep 2"))
    assert daemon.log(run, "a") == b"log\n"
    os.close(folder)
    number = 0
    while number == 0 or daemon.request("GET", "/jobs/1/log").status != 410:
        number += 1
        weftd("check", back_up(daemon, f"backup-{number}"))


def test_a_damaged_page_is_said_by_health_and_by_check(daemon):
    daemon.run(tasks(a="true"))
    daemon.stop()
    with contextlib.closing(sqlite3.connect(daemon.data / "weft.db")) as database:
        [[page]] = database.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'sessions_by_pool'")
        [[size]] = database.execute("PRAGMA page_size")
    with open(daemon.data / "weft.db", "r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    assert "weft.db: " in weftd("check", daemon.data, code=1).stdout
    daemon.start().request("POST", "/runs", {"spec": "tasks: {a: {run: 'true'}}"})
    wait_until(lambda: daemon.request("GET", "/health").status == 503)
    assert "weftd check" in daemon.get("/health", status=503)["problems"][0]


def test_health_names_what_could_not_be_removed_from_work(daemon):
    running = daemon.submit(tasks(a=f"echo began; {gate('go')}"))
    wait_for_log(daemon, running, "a", b"began")
    (daemon.data / "work/left-behind").mkdir()
    [warning] = wait_until(lambda: daemon.get("/health")["warnings"])
    assert warning.endswith(": left-behind") and warning in daemon.output()
    (daemon.data / "work/left-behind").rmdir()
    wait_until(lambda: not daemon.get("/health")["warnings"])


def test_signing_out_revokes_a_browsers_token_and_no_other(daemon):
    browser = daemon.post("/logins/redeem", {"code": daemon.post("/logins")["code"]})["token"]
    assert [daemon.post("/logout", token=token)["revoked"] for token in (browser, daemon.token)] == [True, False]
    daemon.get("/runs", token=browser, status=401)
    daemon.get("/runs")


def test_time_in_which_the_daemon_was_frozen_does_not_count(start_daemon):
    daemon = start_daemon({"pools": POOLS | {"local": {"kind": "local", "lease": "2s"}}})
    script = f"echo began; {gate('frozen')}; sleep 3; touch outlasted; {gate('go')}"
    run = daemon.submit(tasks(a=script, b=script))
    for name in "ab":
        wait_for_log(daemon, run, name, b"began")
    daemon.process.send_signal(signal.SIGSTOP)
    (daemon.source / "frozen").touch()
    wait_until((daemon.source / "outlasted").exists)
    daemon.process.send_signal(signal.SIGCONT)
    (daemon.source / "go").touch()
    assert [(job["state"], job["attempt"]) for job in daemon.wait(run)["jobs"]] == [("passed", 1)] * 2
