"""With no WEFT_URL, the client keeps a daemon for its user."""

import json
import os
import signal
import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from job_scripts import HOLD
from programs import WEFT, WEFTD, clean_environment, wait_until, weft

from daemon import OWNER, end_owned_processes, owned_processes


class User:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "state" / "weft"
        self.env = {"XDG_STATE_HOME": folder / "state", OWNER: folder}

    def weft(self, *arguments, **options):
        return weft(*arguments, env=self.env, cwd=self.folder, **options)

    def write_spec(self, script):
        (self.folder / "weft.yml").write_text(json.dumps({"name": "own", "tasks": {"t": {"run": script}}}))

    def daemon_id(self):
        return int((self.home / "pid").read_text())


@pytest.fixture
def user(tmp_path):
    yield User(tmp_path)
    end_owned_processes(tmp_path)


def test_clients_that_race_share_one_daemon(user):
    user.write_spec("true")
    with ThreadPoolExecutor(6) as pool:
        runs = list(pool.map(lambda _: json.loads(user.weft("run", "--json").stdout), range(6)))
    assert sorted(run["id"] for run in runs) == [1, 2, 3, 4, 5, 6]
    assert len({run["url"].split("#")[0] for run in runs}) == 1
    assert stat.S_IMODE((user.home / "token").stat().st_mode) == 0o600
    second = subprocess.run([WEFTD, "--data", user.home, "--listen", "127.0.0.1:0"], capture_output=True, timeout=60)
    assert second.returncode != 0 and str(user.home).encode() in second.stderr

    assert json.loads(user.weft("shutdown", "--json").stdout) == {"stopped": True}
    wait_until(lambda: not owned_processes(user.folder), what="the daemon and its agents to end")
    assert json.loads(user.weft("shutdown", "--json").stdout) == {"stopped": False}
    assert len(json.loads(user.weft("status", "--json").stdout)["runs"]) == 6


def test_a_waiting_client_brings_back_a_daemon_that_died_but_not_one_that_was_shut_down(user):
    user.write_spec(f"echo >> ran; {HOLD}")
    with subprocess.Popen(
        [WEFT, "run"], env=clean_environment(**user.env), cwd=user.folder, stderr=subprocess.PIPE
    ) as client:
        try:
            wait_until((user.folder / "ran").exists)
            first = user.daemon_id()
            os.kill(first, signal.SIGKILL)
            wait_until(lambda: user.daemon_id() != first, what="a new daemon")
            user.weft("shutdown")
            assert b"was shut down" in client.communicate(timeout=60)[1] and client.returncode == 3
        finally:
            client.kill()
    (user.folder / "go").touch()
    user.weft("status", "--wait")
    assert (user.folder / "ran").read_text() == "\n"


def test_its_configuration_is_read_from_its_home_and_a_mistake_there_is_shown(user):
    user.home.mkdir(parents=True)
    (user.home / "weftd.yml").write_text("pools:\n  local: {kind: local, sesions: 3}\n")
    error = user.weft("pools", code=2).stderr.decode()
    assert "weftd.yml:2:" in error and "did you mean 'sessions'" in error
    (user.home / "weftd.yml").write_text("pools:\n  local: {kind: local, sessions: 3}\n")
    assert b"0/3" in user.weft("pools").stdout
    assert json.loads(user.weft("pools", "--check", "--json").stdout)["pools"][0]["passed"] is True


def test_an_empty_url_starts_no_daemon(user):
    user.write_spec("true")
    user.env["WEFT_URL"] = ""
    assert b"set but empty" in user.weft("run", code=3).stderr
    assert not user.home.exists()


def test_it_comes_back_at_its_address_unless_that_is_taken_or_another_is_set(user):
    def restarted():
        user.weft("shutdown")
        user.weft("status")
        return (user.home / "url").read_text().strip()

    first = restarted()
    assert restarted() == first
    user.weft("shutdown")
    with socket.create_server(("127.0.0.1", int(first.rpartition(":")[2]))):
        assert restarted() != first
    (user.home / "weftd.yml").write_text(f"listen: {first.removeprefix('http://')}")
    assert restarted() == first
