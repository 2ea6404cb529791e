"""Data folders that released versions wrote, which every later one must open whole.

For a release that changes a stored format, add one with `python3 tests/system/test_stored.py`. Never remake an old one.
"""

import contextlib
import hashlib
import hmac
import json
import sqlite3
import tarfile
import tempfile
from pathlib import Path

import pytest
from data_folder import weftd

from daemon import Daemon

STORED = Path(__file__).parent / "stored"
CONFIG = "pools: {local: {kind: local, sessions: 2}}\nretention: {age: forever}"
SPEC = r"""
name: stored
params: {lto: {default: "on"}}
matrix: {python: [3.10, 3.11]}
tasks:
  build:
    artifacts: [out.o]
    run: |
      seq 3000 | awk '{ printf "%0200d\n", $1 }'; printf '\377\r'
      cd "$WEFT_JOB_DIR"; echo 'int f() { return 1; }' > a.c; weft launch cc -c a.c -o out.o
  check: {needs: build, run: 'test "$MATRIX_PYTHON" = 3.10 || { echo "a.c:1:1: error: no"; exit 1; }'}
  pack: {over: [], needs: check, run: 'true'}
"""
# These depend on where and when the daemon runs.
PASSING = {"url", "version"}


def reply_to(daemon, path):
    reply = daemon.request("GET", path)
    assert reply.status == 200, path
    return reply.json() if "json" in reply.headers["Content-Type"] else hashlib.sha256(reply.body).hexdigest()


def assert_holds(now, then, place):
    """A later version may add members, and must keep the others."""
    if isinstance(then, dict):
        for name in then.keys() - PASSING:
            assert_holds(now[name], then[name], f"{place}.{name}")
    elif isinstance(then, list):
        for index, (one, other) in enumerate(zip(now, then, strict=True)):
            assert_holds(one, other, f"{place}[{index}]")
    else:
        assert now == then, place


@pytest.mark.parametrize("version", ["0.1.0"])
def test_a_released_folder_opens_whole_and_its_runs_can_go_on(tmp_path, version):
    daemon = Daemon(tmp_path / "daemon", CONFIG)
    with tarfile.open(STORED / f"{version}.tar.xz") as archive:
        archive.extractall(daemon.data)
    with contextlib.closing(daemon.start()):
        for path, then in json.loads((daemon.data / "replies.json").read_text()).items():
            assert_holds(reply_to(daemon, path), then, path)
        assert daemon.json("approve", 2)["state"] != "held"
        assert daemon.wait({"id": 2})["state"] == "passed"
        rerun = daemon.json("rerun", 1, code=1)
        assert [job["attempt"] for job in rerun["jobs"]] == [1, 1, 1, 2, 0]


def test_what_retention_and_a_live_agent_left_in_format_6_is_taken_over(tmp_path):
    daemon = Daemon(tmp_path / "daemon", CONFIG)
    with tarfile.open(STORED / "0.1.0.tar.xz") as archive:
        archive.extractall(daemon.data)
    (daemon.data / "secret").write_text("secret")
    with contextlib.closing(sqlite3.connect(daemon.data / "weft.db")) as database:
        database.executescript("""
            UPDATE attempts
            SET details = json_set(details, '$.log_expired', json('true'), '$.expired_artifact_bytes', 7)
            WHERE job = 1;
            DELETE FROM artifacts WHERE job = 1;
            UPDATE sessions SET ended_at = NULL, state = 'closing' WHERE id = 1;
        """)
    before = (daemon.data / "weft.db").read_bytes()
    assert "nothing is damaged in 2 runs" in weftd("check", daemon.data).stdout
    assert (daemon.data / "weft.db").read_bytes() == before
    with contextlib.closing(daemon.start()):
        [attempt] = daemon.get("/jobs/1")["attempts"]
        assert (attempt["log_expired"], attempt["expired_artifact_bytes"]) == (True, 7)
        daemon.get("/jobs/1/log", status=410)
        for session, status in (1, 200), (2, 401):
            name = f"wfs_{session}"
            token = f"{name}_{hmac.new(b'secret', name.encode(), 'sha256').hexdigest()}"
            daemon.post("//agent/next", token=token, status=status)


def store_this_version():
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Daemon(folder, CONFIG).start()) as daemon:
        run = daemon.wait(daemon.post("/runs", {"spec": SPEC}))
        daemon.post("/runs", {"spec": "name: held\ntasks: {one: {run: 'true'}}", "event": {"fork": True}})
        daemon.post("/tokens", {"name": "reader", "scope": "read"})
        version = daemon.get("/health")["version"]
        daemon.stop()
        with contextlib.closing(sqlite3.connect(daemon.data / "weft.db", isolation_level=None)) as database:
            database.executescript("UPDATE sessions SET runner = json_set(runner, '$.host', 'runner'); VACUUM")
        paths = ["/runs", "/runs/1", "/runs/2", "/runs/1/needs", "/tokens", "/jobs/1/costs", "/jobs/1/artifacts/out.o"]
        paths += [f"/jobs/{job['id']}{part}" for job in run["jobs"] for part in ("", "/log", "/artifacts")]
        daemon.start()
        (daemon.data / "replies.json").write_text(json.dumps({path: reply_to(daemon, path) for path in paths}))
        daemon.stop()
        STORED.mkdir(exist_ok=True)
        with tarfile.open(STORED / f"{version}.tar.xz", "x:xz") as archive:
            for name in ("weft.db", "logs", "artifacts", "replies.json"):
                archive.add(daemon.data / name, name)


if __name__ == "__main__":
    store_this_version()
