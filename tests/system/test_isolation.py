"""Nothing slow holds up anything else."""

import contextlib
import re
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

from fake_github import REPOSITORY, REPOSITORY_ID
from programs import wait_until

TALKER = "tasks: {talk: {pool: local, run: 'until [ -e stop ]; do echo more; sleep 0.05; done'}}"
POOLS = {"local": {"kind": "local", "lease": "2s"}, "outside": {"kind": "external"}}


def metric(daemon, name):
    return float(re.search(rf"^{name} (\S+)$", daemon.request("GET", "//metrics").body.decode(), re.MULTILINE)[1])


def talks_for_longer_than_its_lease(daemon, run):
    """Until the log has grown by 60 lines, which take the job at least three seconds."""
    lines = daemon.log(run, "talk").count(b"\n")
    wait_until(lambda: daemon.log(run, "talk").count(b"\n") > lines + 60)
    for path in "/health", "/runs", "/pools", f"/runs/{run['id']}":
        daemon.get(path, timeout=8)


def passes_at_once(daemon, run):
    (daemon.source / "stop").touch()
    job = daemon.wait(run)["jobs"][0]
    assert (job["state"], job["attempt"]) == ("passed", 1)


def test_submissions_that_wait_for_a_provider_hold_up_nothing(start_daemon, github):
    asked, answer = [], threading.Event()

    def take_a_minute():
        asked.append(True)
        answer.wait(60)

    github.fail("GET", "/permission$", 404, times=24, then=take_a_minute)
    section = github.access() | {"repositories": {REPOSITORY: {"id": REPOSITORY_ID, "status": False}}}
    daemon = start_daemon({"pools": POOLS, "github": section})
    run = daemon.submit(TALKER)

    def push(number):
        body = {"spec": "name: ci\ntasks: {a: {run: 'true', pool: outside}}"}
        body |= {"event": {"fork": True, "author": f"user{number}"}}
        return daemon.post("/runs", body | {"source": {"repository": REPOSITORY, "commit": "a" * 40}})["state"]

    with ThreadPoolExecutor(24) as threads:
        pushes = [threads.submit(push, number) for number in range(24)]
        try:
            wait_until(lambda: len(asked) == 24, what="all submissions to wait for GitHub")
            talks_for_longer_than_its_lease(daemon, run)
            passes_at_once(daemon, run)
            daemon.run("tasks: {other: {pool: local, run: 'true'}}")
            assert not any(one.done() for one in pushes)
        finally:
            answer.set()
    assert [one.result() for one in pushes] == ["held"] * 24


def test_logs_heartbeats_and_reads_go_on_while_a_commit_waits(start_daemon):
    daemon = start_daemon({"pools": POOLS})
    run = daemon.submit(TALKER)
    wait_until(lambda: daemon.log(run, "talk"))
    with contextlib.closing(sqlite3.connect(daemon.data / "weft.db")) as database, ThreadPoolExecutor() as threads:
        database.execute("BEGIN IMMEDIATE")
        blocked = threads.submit(daemon.request, "POST", "/runs", {"spec": "tasks: {a: {run: x, pool: outside}}"})
        talks_for_longer_than_its_lease(daemon, run)
        database.rollback()
        assert blocked.result().status in (201, 503)
    passes_at_once(daemon, run)


def test_a_long_poll_ends_with_its_client(start_daemon):
    daemon = start_daemon({"pools": POOLS})
    run = daemon.submit("tasks: {a: {run: x, pool: outside}}")
    with socket.create_connection(("127.0.0.1", daemon.port)) as client:
        head = f"GET /api/v1/runs/{run['id']}/gate?wait=86400 HTTP/1.1\r\nAuthorization: Bearer {daemon.token}\r\n\r\n"
        client.sendall(head.encode())
        wait_until(lambda: metric(daemon, "weft_requests_waiting") == 1)
    wait_until(lambda: metric(daemon, "weft_requests_waiting") == 0)


def test_an_error_in_stored_json_is_a_logged_500(daemon):
    run = daemon.run("tasks: {a: {run: 'true'}}")
    for table, column, value, path in [
        ("attempts", "details", "{", "/jobs/1"),
        ("jobs", "matrix", "{", "/runs/1"),
        ("runs", "warnings", "[1]", "/runs"),
    ]:
        with contextlib.closing(sqlite3.connect(daemon.data / "weft.db")) as database, database:
            database.execute(f"UPDATE {table} SET {column} = ?", [value])
        assert "damaged" in daemon.get(path, status=500)["detail"]
        assert f"error GET /api/v1{path}: " in daemon.output()
    daemon.post(f"/runs/{run['id']}/rerun", status=500)
