"""Only the daemon's own word is final: whatever a proxy says in its place is tried again."""

import json
import os
import random
import socket
import subprocess

import pytest
from byte_path import POOLS, gate, start_agent, submit_external, tasks
from lying_proxy import BODY_LIMIT, STATUSES, LyingProxy
from programs import ROOT, wait_until

NOISE = random.Random(1).randbytes(2_500_000)
AGENT_CALLS = ["/join", "/next", "/heartbeat", "PUT .*/log", "PUT .*/artifacts", "POST .*/artifacts", "POST .*/costs"]
AGENT_CALLS += [r"/inputs\?", "/inputs/"]


@pytest.fixture
def daemon(start_daemon):
    return start_daemon({"pools": POOLS})


@pytest.fixture
def proxy(daemon):
    with LyingProxy(daemon.port) as proxy:
        yield proxy


def make_and_use(folder, until="true"):
    """Two jobs with a log, an artifact and costs that each pass 1 MiB."""
    (folder / "noise").write_bytes(NOISE)
    lines = "".join(f"{n}\t{n + 1}\t1\t{'o' * 200}{n}.o\t{n:x}\n" for n in range(3000))
    (folder / ".ninja_log").write_text("# ninja log v7\n" + lines)
    cases = "".join(f"<testcase name='{'t' * 300}{n}' time='1'/>" for n in range(3000))
    (folder / "tests.xml").write_text(f"<testsuite>{cases}</testsuite>")
    script = f"cd {folder}; {until}; tee $WEFT_JOB_DIR/out < noise; cp .ninja_log tests.xml $WEFT_COSTS"
    make = {"share": "s", "run": script, "artifacts": ["out"]}
    return tasks(make=make, use={"share": "s", "needs": ["make"], "run": f"cmp $WEFT_INPUTS/make/out {folder}/noise"})


def assert_nothing_lost(daemon, run):
    assert [(job["state"], job["attempt"]) for job in daemon.wait(run)["jobs"]] == [("passed", 1)] * 2
    assert daemon.log(run, "make") == NOISE
    assert daemon.job(run, "make")["attempts"][0]["warnings"] == []
    rows = daemon.weft("costs", f"{run['id']}/make", "--format", "csv").stdout
    assert (rows.count(b"\ncompile,"), rows.count(b"\ntest,")) == (3000, 3000)


@pytest.mark.parametrize("hide", [[], ["Weft-Daemon"]], ids=["marked", "as-0.1.0"])
def test_an_agent_outlasts_every_page_on_every_call(daemon, tmp_path, hide):
    run = submit_external(daemon, make_and_use(tmp_path, gate("go")))
    with LyingProxy(daemon.port, hide) as proxy:
        for call in AGENT_CALLS:
            for status in STATUSES:
                proxy.lie(status, call, forward=status in (200, 522) and call != "/heartbeat")
        agent = start_agent(daemon, run, "--url", proxy.url, stdout=subprocess.DEVNULL)
        wait_until(lambda: agent.poll() is not None or all(lie.pattern != "/heartbeat" for lie in proxy.untold()))
        (tmp_path / "go").touch()
        assert agent.wait(120) == 0, agent.stderr.read()
    assert proxy.untold() == []
    assert max(size for _, size, _ in proxy.requests) < BODY_LIMIT
    assert_nothing_lost(daemon, run)


def test_a_proxy_that_speaks_json_is_not_taken_for_the_daemon(daemon, proxy):
    run = submit_external(daemon, tasks(job="echo whole"))
    problem = {"Content-Type": "application/problem+json"}
    proxy.lie(410, "/next", body=b'{"detail": "gone"}', headers=problem)
    proxy.lie(200, "PUT .*/log", body=b'{"size": 6}', headers={"Content-Type": "application/json"})
    assert start_agent(daemon, run, "--url", proxy.url).wait(60) == 0
    assert proxy.untold() == [] and daemon.log(run, "job") == b"whole\n"


@pytest.mark.parametrize("hide", [[], ["Weft-Daemon"]], ids=["marked", "as-0.1.0"])
def test_each_command_asks_again_and_shows_only_what_the_daemon_said(daemon, tmp_path, hide):
    spec = daemon.spec(tasks(job={"run": "echo text | tee $WEFT_JOB_DIR/out", "artifacts": ["out"], "pool": "local"}))
    statuses = iter(STATUSES * 100)
    with LyingProxy(daemon.port, hide) as proxy:

        def weft(*arguments, on, **options):
            for pattern in "", on, on:
                proxy.lie(next(statuses), pattern)
            done = daemon.weft(*arguments, env={"WEFT_URL": proxy.url}, **options)
            assert proxy.untold() == []
            return done.stdout

        assert json.loads(weft("run", spec, "--json", on="POST /api/v1/runs"))["state"] == "passed"
        assert weft("logs", "1/job", on="/log") == b"text\n"
        assert weft("logs", "1/job", "-f", on="/log") == b"text\n"
        weft("artifacts", "1/job", "-o", tmp_path / "got", on="/artifacts/out")
        assert (tmp_path / "got/out").read_text() == "text\n"
        assert b"artifact,out" in weft("costs", "1/job", "--format", "csv", on="/costs")
        assert b"passes" in weft("gate", 1, on="/gate")
        assert json.loads(weft("plan", spec, "--json", on="/plan"))["jobs"][0]["name"] == "job"
        weft("exec", "--task", "step", "--", "echo", "wrapped", on="PUT .*/log")
        assert daemon.log({"id": 2}, "step") == b"wrapped\n"
        slow = daemon.submit(tasks(job={"run": "sleep 600", "pool": "local"}))
        weft("cancel", slow["id"], on="/cancel")
        assert b"fails" in weft("gate", slow["id"], "--wait", on="/gate", code=1)
        assert b"there is no run 99" in daemon.weft("status", 99, env={"WEFT_URL": proxy.url}, code=2).stderr


def test_waiting_commands_outlast_a_restart_behind_cloudflare(daemon, proxy, tmp_path):
    run = daemon.submit(tasks(job={"run": f"echo one; {gate(tmp_path / 'go')}; echo two", "pool": "local"}))
    commands = {
        r"/runs/1\?since": ["status", 1, "--wait"],
        r"/jobs/1\?wait": ["status", "1/job", "--wait"],
        r"/gate\?wait": ["gate", 1, "--wait"],
        r"/log\?": ["logs", "1/job", "-f"],
    }
    clients = [daemon.spawn(*command, env={"WEFT_URL": proxy.url}) for command in commands.values()]
    for pattern in commands:
        wait_until(lambda pattern=pattern: proxy.saw(pattern))
    for pattern in commands:
        for status in 521, 522, 200, 403:
            proxy.lie(status, pattern)
    daemon.restart()
    wait_until(lambda: not proxy.untold() or any(client.poll() is not None for client in clients))
    (tmp_path / "go").touch()
    outputs = [client.communicate(timeout=60) for client in clients]
    assert [client.returncode for client in clients] == [0] * 4, outputs
    assert outputs[-1][0] == b"one\ntwo\n" and daemon.wait(run)["state"] == "passed"


def test_a_request_that_may_have_been_carried_out_is_not_sent_twice(daemon, proxy):
    run = daemon.run(tasks(job={"run": "false", "pool": "local"}), code=1)
    proxy.lie(504, "/rerun", forward=True)
    said = daemon.weft("rerun", 1, env={"WEFT_URL": proxy.url}, code=3).stderr
    assert b"504" in said and b"may have" in said
    assert daemon.wait(run)["jobs"][0]["attempt"] == 2


@pytest.mark.parametrize(("status", "words"), [(200, "address of a weftd"), (302, "redirects to"), (502, "HTTP 502")])
def test_a_wrong_address_is_exit_3_and_says_so(daemon, proxy, status, words):
    env = {"WEFT_URL": proxy.url, "WEFT_PATIENCE": "200ms"}
    with proxy.lying(status):
        for command in ["status"], ["gate", 1, "--wait"], ["agent", "--run", 1, "--share", 0]:
            assert words in daemon.weft(*command, env=env, code=3).stderr.decode()


def test_a_wrong_address_does_not_get_the_patience_of_a_daemon_that_is_away(daemon, proxy):
    env = {"WEFT_URL": proxy.url, "WEFT_PATIENCE": "1h"}
    commands = [
        ["status"],
        ["run", daemon.spec(tasks(job="true")), "--source", "none"],
        ["agent", "--run", 1, "--share", 0],
    ]
    with proxy.lying(404):
        for client in [daemon.spawn(*command, env=env) for command in commands]:
            assert client.wait(90) == 3 and b"address of a weftd" in client.stderr.read()


def test_a_submission_past_the_proxys_limit_names_that_limit(daemon, proxy):
    spec = daemon.spec("tasks: {job: {run: 'true'}}\n" + "# padding\n" * 120_000)
    said = daemon.weft("run", spec, env={"WEFT_URL": proxy.url, "WEFT_PATIENCE": "200ms"}, code=3).stderr
    assert b"client_max_body_size" in said and b"WEFT_URL" not in said


def test_every_reply_of_the_daemon_is_marked(daemon):
    for path in "/health", "/nowhere", "//agent/next", "//":
        assert daemon.request("GET", path).headers["Weft-Daemon"]
    with socket.create_connection(("127.0.0.1", daemon.port)) as client:
        client.sendall(b"not HTTP\r\n\r\n")
        assert b"\r\nWeft-Daemon: " in client.recv(4096)


def test_the_action_downloads_weft_again_after_a_proxys_page(proxy, tmp_path):
    proxy.lie(200, "/download/linux-64$")
    env = {"WEFT_URL": proxy.url, "INPUT_COMMAND": "install", "RUNNER_OS": "Linux", "RUNNER_ARCH": "X64"}
    env |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_PATH": str(tmp_path / "path")}
    subprocess.run([ROOT / "client/workflows/github-action.sh"], env=os.environ | env, check=True)
    assert subprocess.check_output([tmp_path / "weft-bin/weft", "--version"]).startswith(b"weft ")
