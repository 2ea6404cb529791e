"""Stalls and rescues, as root and as an ordinary user."""

import json
import shlex
import socket
import subprocess
import sys
import time

import pytest
from conda_tools import tool
from programs import wait_until

GTEST = r"""
#include <gtest/gtest.h>
#include <unistd.h>
TEST(RegexFullMatch, NonUtf8Pattern) { fputs("bad pattern: \xc3\x28\xff\n", stderr); }
TEST(Later, Chatty) {
  for (int i = 0; i < 5000; ++i) {
    fprintf(stderr, "error stream line %d, with the token %s\n", i, "s3cr3t-0f-the-j0b");
    printf("output stream line %d, which is long enough to fill a pipe\n", i);
  }
}
TEST(Sleepy, NeverWakes) { pause(); }
"""
BUILD = "rattler-build build -r recipe --no-test --output-dir output"
TOKEN = {"UPLOAD_TOKEN": "s3cr3t-0f-the-j0b"}

# Starts its command with a pipe for output, and never reads it.
FORWARDER = "import subprocess, sys; sys.exit(subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE).wait())"


@pytest.fixture(scope="module")
def gtest_binary(tmp_path_factory):
    binary = tmp_path_factory.mktemp("gtest") / "regex_test"
    subprocess.run(
        ["g++", "-xc++", "-", "-o", binary, "-lgtest_main", "-lgtest", "-pthread"], input=GTEST.encode(), check=True
    )
    return binary


@pytest.fixture
def packager(user, gtest_binary):
    """A user with rattler-build, and a recipe whose test prints invalid UTF-8."""
    user.install(tool("rattler-build"))
    user.install(gtest_binary)
    script = f"{user.folder}/bin/regex_test --gtest_filter=-Sleepy.*"
    (user.folder / "recipe").mkdir()
    (user.folder / "recipe" / "recipe.yaml").write_text(
        json.dumps({"package": {"name": "hang", "version": "1.0"}, "build": {"script": script}})
    )
    return user


def assert_built(user, log):
    assert len(list(user.folder.glob("output/*/hang-1.0-*.conda"))) == 1
    assert b"error stream line 4999, with the token ***\n" in log
    assert b"output stream line 4999" in log
    assert b"s3cr3t" not in log


def namespace(user, *options):
    """The words that start a command in namespaces of its own."""
    prefix = ["unshare", "--map-root-user", *options]
    if user.run(*prefix, "true", code=None).returncode != 0:
        pytest.skip("this machine allows no such namespace")
    return shlex.join(prefix)


def test_rattler_build_hangs_alone(packager):
    build = packager.spawn(*BUILD.split(), stderr=subprocess.STDOUT, start_new_session=True)
    assert any(b"stream did not contain valid UTF-8" in line for line in build.stdout)

    def blocked():
        tree = subprocess.run(["ps", "-s", str(build.pid), "-o", "comm=,wchan:40="], capture_output=True, text=True)
        return [line for line in tree.stdout.splitlines() if line.startswith("regex_test") and "pipe_write" in line]

    stuck = wait_until(blocked)
    with pytest.raises(subprocess.TimeoutExpired):
        build.wait(1)
    assert blocked() == stuck
    build.kill()
    build.wait()


def test_exec_rescues_rattler_build(packager):
    done = packager.exec(BUILD, "--stall", "4s", env=TOKEN)
    assert done.report["rescued"]
    assert_built(packager, done.stdout + done.stderr)


@pytest.mark.parametrize("nested", [False, True], ids=["direct", "exec in a PID namespace"])
def test_a_job_rescues_rattler_build(packager, nested):
    task = {"run": BUILD, "stall": "4s"}
    if nested:
        task = {"run": f"{namespace(packager, '--pid', '--fork', '--mount-proc')} weft exec --stall 4s -- {BUILD}"}
    (packager.folder / "weft.yml").write_text(json.dumps({"name": "hang", "tasks": {"package": task}}))
    (job,) = json.loads(packager.run("weft", "run", "--json", env=TOKEN).stdout)["jobs"]
    assert (job["state"], job["rescued"]) == ("passed", True)
    assert_built(packager, packager.run("weft", "logs", str(job["id"])).stdout)


@pytest.mark.plain_build
def test_a_job_rescues_rattler_build_in_a_container(packager, podman):
    if packager.identity:
        pytest.skip("Podman is set up for whoever runs the tests")
    container = podman.with_our_programs(f"-e PATH={packager.folder}/bin:/usr/bin")
    task = {"run": BUILD, "stall": "4s", "container": container}
    (packager.folder / "weft.yml").write_text(json.dumps({"name": "hang", "tasks": {"package": task}}))
    (job,) = json.loads(packager.run("weft", "run", "--json", env=TOKEN | podman.env).stdout)["jobs"]
    assert (job["state"], job["rescued"]) == ("passed", True)
    assert_built(packager, packager.run("weft", "logs", str(job["id"])).stdout)


def test_a_pipe_of_data_is_never_read(user):
    done = user.exec("head -c 1000000 /dev/zero | (sleep 3; wc -c)", "--stall", "4s")
    assert (done.stdout, done.report["rescued"]) == (b"1000000\n", False)
    assert "head" in done.report["warnings"][0] and "full pipe" in done.report["warnings"][0]


def test_a_silent_cpu_loop_outlives_the_stall(user):
    assert user.exec("while ((SECONDS < 3)); do :; done", "--stall", "1s").stderr == b""


def test_silent_writing_outlives_the_stall(me):
    me.exec(
        f"{sys.executable} -c \"import time\nfor _ in range(10): print(file=open('f', 'a')); time.sleep(0.25)\"",
        "--stall",
        "1s",
    )


def test_a_slow_download_into_memory_outlives_the_stall(me):
    with socket.create_server(("127.0.0.1", 0)) as server:
        client = f"import socket; s = socket.create_connection({server.getsockname()})\nwhile s.recv(9): pass"
        weft = me.spawn("weft", "exec", "--stall", "1s", "--", sys.executable, "-c", client)
        with server.accept()[0] as connection:
            for _ in range(25):
                connection.send(b"x")
                time.sleep(0.1)  # the pace of the download
        assert (weft.communicate()[1], weft.returncode) == (b"", 0)


def test_a_sleeping_test_is_ended_and_named(user, gtest_binary):
    user.install(gtest_binary)
    done = user.exec("regex_test --gtest_filter=-Later.*; true", "--stall", "1s", code=124)
    assert (done.report["cause"], done.report["retry"]) == ("stalled", False)
    assert done.report["unfinished_tests"] == ["Sleepy.NeverWakes"]
    shell, test = done.report["processes"]
    assert (test["name"], test["parent"], shell["waits_on"]) == ("regex_test", shell["pid"], "a child process")
    assert b"unfinished test: Sleepy.NeverWakes" in done.stderr
    assert user.processes() == []


PYTEST = f"{sys.executable} -m pytest -p no:cacheprovider -p no:xdist"


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("ctest -j2", "hangs"),
        (f"{PYTEST} -v", "test_a.py::test_hangs"),
        (f"{PYTEST} -vs", "test_a.py::test_hangs"),
        (PYTEST, "test_a.py"),
    ],
    ids=["ctest", "pytest -v", "pytest -vs", "pytest"],
)
def test_ctest_and_pytest_tests_are_named(me, command, name):
    (me.folder / "CTestTestfile.cmake").write_text("add_test(hangs sleep 600)\nadd_test(passes true)\n")
    (me.folder / "test_a.py").write_text(
        "import time\ndef test_passes(): print('a')\ndef test_hangs(): print('b'); time.sleep(600)\n"
    )
    report = me.exec(command, "--stall", "1s", code=124).report
    assert (report["cause"], report["unfinished_tests"]) == ("stalled", [name])


@pytest.mark.parametrize("options", ["", "-W ignore -u -Xutf8"])
def test_another_forwarder_is_drained_only_when_named(me, options):
    (me.folder / "forward.py").write_text(FORWARDER)
    script = f"{sys.executable} {options} forward.py seq 100000"
    report = me.exec(script, "--stall", "1s", code=124).report
    assert "seq" in report["evidence"] and "--rescue forward.py" in report["advice"]
    forwarder, writer = report["processes"]
    (full,) = [pipe for pipe in writer["pipes"] if pipe["full"]]
    assert (full["id"], "read") in [(pipe["id"], pipe["end"]) for pipe in forwarder["pipes"]]

    done = me.exec(script, "--stall", "1s", "--rescue", "forward.py")
    assert done.report["rescued"]
    assert done.stdout.split() == [b"%d" % number for number in range(1, 100001)]


def test_a_pipe_with_a_reader_outside_the_job_is_left_alone(me):
    (me.folder / "forward.py").write_text(FORWARDER)
    script = f"{sys.executable} forward.py sh -c '(echo $$ >&2); while ! test -e go; do :; done; seq 100000'"
    weft = me.spawn("weft", "exec", "--stall", "1s", "--rescue", "forward.py", "--", "bash", "-c", script)
    with open(f"/proc/{int(weft.stderr.readline())}/fd/1", "rb") as ours:
        (me.folder / "go").touch()
        assert (weft.communicate()[0], weft.returncode) == (b"", 124)
        assert ours.readline() == b"1\n"


@pytest.mark.parametrize("proc", [["--mount-proc"], []], ids=["its own /proc", "the host's /proc"])
def test_a_nested_report_becomes_the_jobs(user, proc):
    inner = "weft exec --stall 1s -- sh -c 'echo \"[ RUN      ] A.B\"; sleep 600' >/dev/null 2>&1"
    report = user.exec(f"{namespace(user, '--pid', '--fork', *proc)} {inner}", code=124).report
    assert (report["cause"], report["unfinished_tests"], report["warnings"]) == ("stalled", ["A.B"], [])
    assert report["processes"][-1]["command"] == "sleep 600"


def test_a_nested_exec_that_shares_only_its_output_is_heard(me):
    (me.folder / "forward.py").write_text(FORWARDER)
    inner = f"weft exec --stall 1s --rescue forward.py -- sh -c '{sys.executable} forward.py seq 100000; sleep 600'"
    report = me.exec(f"env -u WEFT_NESTED_REPORTS {inner}; exit 1", code=1).report
    assert (report["cause"], report["rescued"]) == ("stalled", True)


def test_a_nested_failure_that_the_script_got_past_is_not_the_cause(me):
    # Both lines go to standard error, since two pipes have no order between them.
    report = me.exec("weft exec --timeout 100ms -- sleep 600; echo 'a.c:1:1: error: no' >&2; exit 1", code=1).report
    assert report["cause"] == "compile-error"


def test_a_nested_exec_does_not_hide_a_stall(me):
    assert me.exec("weft exec -- sleep 600", "--stall", "2s", code=124).report["cause"] == "stalled"


def test_a_full_disk_outranks_the_text(me):
    fill = "cat /dev/zero >f 2>&-; echo a.c:1:1: error: x; exit 1"
    script = f"mount -t tmpfs -o size=1m none disk && cd disk && weft exec --report ../inner.json -- sh -c '{fill}'"
    (me.folder / "disk").mkdir()
    me.run(*namespace(me, "--mount").split(), "sh", "-c", script, code=1)
    assert json.loads((me.folder / "inner.json").read_text())["cause"] == "disk-full"
