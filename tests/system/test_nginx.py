"""weft behind a real nginx: with its default limits, and as docs/operation.md configures it."""

import contextlib
import os
import re
import shutil
import socket
import subprocess

import pytest
from byte_path import POOLS, gate, start_agent, submit_external, tasks
from programs import ROOT, clean_environment, wait_until
from test_access import make_certificate
from test_proxies import NOISE, assert_nothing_lost, make_and_use

NGINX = shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin")
pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed")


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def nginx(folder, port, server):
    """One process, which keeps all its files in the folder."""
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths} {server} }}"
    (folder / "nginx.conf").write_text(config)
    process = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"])

    def listens():
        assert process.poll() is None, (folder / "nginx.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(listens)
        yield
    finally:
        process.kill()
        process.wait()


def plain_server(port, daemon, more=""):
    return f"server {{ listen 127.0.0.1:{port}; location / {{ proxy_pass {daemon.url}; {more} }} }}"


def test_with_its_defaults_nothing_of_a_job_is_lost(start_daemon, tmp_path):
    daemon, port = start_daemon({"pools": POOLS}), free_port()
    env = {"WEFT_URL": f"http://127.0.0.1:{port}"}
    run = submit_external(daemon, make_and_use(tmp_path))
    with nginx(tmp_path, port, plain_server(port, daemon)):
        assert start_agent(daemon, run, env=env, stdout=subprocess.DEVNULL).wait(120) == 0
        assert daemon.weft("logs", "1/make", env=env).stdout == NOISE
        daemon.weft("artifacts", "1/make", "-o", tmp_path / "got", env=env)
    assert (tmp_path / "got/out").read_bytes() == NOISE
    assert_nothing_lost(daemon, run)


def test_a_silent_job_is_followed_past_the_proxys_timeout_without_a_word(daemon, tmp_path):
    port = free_port()
    daemon.submit(tasks(job=f"echo one; {gate(tmp_path / 'go')}; echo two"))
    with nginx(tmp_path, port, plain_server(port, daemon, "proxy_read_timeout 1s;")):
        follower = daemon.spawn("logs", "1/job", "-f", env={"WEFT_URL": f"http://127.0.0.1:{port}"})
        wait_until(
            lambda: (
                "timed out (110: Connection timed out) while reading upstream" in (tmp_path / "nginx.log").read_text()
            )
        )
        (tmp_path / "go").touch()
        assert follower.communicate(timeout=60) == (b"one\ntwo\n", b"")


def test_the_documented_configuration_carries_a_large_submission_and_the_apis_example(start_daemon, tmp_path):
    port = free_port()
    url = f"https://127.0.0.1:{port}"
    daemon = start_daemon({"pools": POOLS, "url": url})
    make_certificate(tmp_path / "key.pem", tmp_path / "fullchain.pem")
    server = example("operation.md", "nginx").replace("listen 443", f"listen 127.0.0.1:{port}")
    server = server.replace("/etc/ssl/weft", str(tmp_path)).replace(":7420", f":{daemon.port}")
    env = {"WEFT_URL": url, "WEFT_CA_FILE": tmp_path / "fullchain.pem", "CURL_CA_BUNDLE": tmp_path / "fullchain.pem"}
    script = example("api.md", "sh")
    assert all(int(seconds) <= 50 for seconds in re.findall(r"wait=(\d+)", script))
    (daemon.source / "weft.yml").write_text(
        "name: t\ntasks: {t: {pool: local, run: sleep 0.5}}\n" + "# pad\n" * 200_000
    )
    with nginx(tmp_path, port, server):
        command = ["bash", "-ec", re.sub(r"wait=\d+", "wait=0.1", script)]
        done = subprocess.run(
            command, env=clean_environment(**daemon.env | env), cwd=daemon.source, capture_output=True
        )
        assert done.returncode == 0 and b'"passed":true' in done.stdout, done.stderr
        run = submit_external(daemon, tasks(job="echo through"))
        assert start_agent(daemon, run, env=env).wait(60) == 0
        assert daemon.weft("logs", "2/job", env=env).stdout == b"through\n"
