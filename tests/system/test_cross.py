"""The agents that scripts/cross-build makes, under wine and qemu-user, against a real daemon. Skipped until built."""

import hashlib
import json
import os
import shutil
import subprocess
import zipfile

import pytest
from byte_path import POOLS, submit_external, tasks, wait_for_log
from programs import BIN, ROOT, clean_environment, wait_until
from test_access import secure  # noqa: F401

from daemon import OWNER, end_owned_processes, owned_processes

AGENTS = BIN.parent / "lib/weft/agents"
SHELLS = ROOT / "build/shells"
EVERY_BYTE = bytes(range(256)) * 4096 + b"\r\n\n\x1a after Ctrl-Z"


class Foreign:
    """One platform's weft, and a shell of that platform in which `child` is a program that is told what to do."""

    def __init__(self, platform, start, env, child):
        self.platform, self.start, self.env, self.child = platform, start, env, child

    def run(self, *arguments, code=0, env=None, **options):
        options.setdefault("input", b"")
        command = [*self.start, *map(str, arguments)]
        variables = clean_environment(**self.env | (env or {}))
        done = subprocess.run(command, env=variables, capture_output=True, timeout=180, **options)
        assert done.returncode == code, done.stderr[-2000:]
        return done

    def task(self, words, **keys):
        shell = {"shell": "cmd"} if self.platform == "win-64" else {}
        return {"run": f"{self.child} {words}"} | shell | keys

    def agent(self, daemon, run, work="../work", **variables):
        command = [*self.start, "agent", "--run", str(run["id"]), "--share", "0", "--source", ".", "--work", work]
        env = clean_environment(**self.env | daemon.env | variables)
        daemon.clients.append(subprocess.Popen(command, env=env, cwd=daemon.source, stdout=subprocess.DEVNULL))
        return daemon.clients[-1]


@pytest.fixture(scope="module", params=["linux-aarch64", "win-64"])
def foreign(request, tmp_path_factory):
    windows = request.param == "win-64"
    program = AGENTS / request.param / ("weft.exe" if windows else "weft")
    emulator = shutil.which("wine" if windows else "qemu-aarch64")
    if not program.exists() or not emulator:
        pytest.skip(f"run scripts/cross-build {request.param}")
    folder = tmp_path_factory.mktemp(request.param)
    child = folder / ("child.exe" if windows else "child")
    source = os.path.join(os.path.dirname(__file__), "../shipping/child.c")
    subprocess.run(["x86_64-w64-mingw32-gcc-posix" if windows else "gcc", source, "-o", child], check=True)
    env = {OWNER: folder}
    if windows:
        env |= {
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": folder / "wine",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        }
        # A server that stays keeps wine's own processes from starting, and holding our pipes, with each command.
        quiet = {"env": clean_environment(**env), "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        env["WINEPREFIX"].mkdir()
        subprocess.run(["wineserver", "--persistent"], check=True, **quiet)
        subprocess.run([emulator, "wineboot", "--init"], check=True, **quiet)
    yield Foreign(request.param, [emulator, program], env, f"Z:{child}".replace("/", "\\") if windows else str(child))
    end_owned_processes(folder)


@pytest.fixture
def daemon(start_daemon):
    return start_daemon({"pools": POOLS | {"capped": {"kind": "external", "cap": "20s"}}})


def children_of(daemon):
    names = (subprocess.getoutput(f"cat /proc/{pid}/comm") for pid in owned_processes(daemon.folder))
    return [name for name in names if name.startswith("child")]


def test_exec_passes_bytes_arguments_and_the_exit_code(foreign, tmp_path):
    assert foreign.run("exec", "--", foreign.child, "copy", input=EVERY_BYTE).stdout == EVERY_BYTE
    words = ["two words", 'a"quote', "back\\slash\\", "*", ""]
    assert foreign.run("exec", "--", foreign.child, "say", *words).stdout.decode().splitlines() == words
    foreign.run("exec", "--report", "größe.json", "--", foreign.child, "exit", 7, code=7, cwd=tmp_path)
    assert json.loads((tmp_path / "größe.json").read_text())["exit_code"] == 7
    foreign.run("exec", "--", "no-such-program", code=127)


def test_exec_ends_a_stall_and_names_the_process(foreign, tmp_path):
    foreign.run("exec", "--stall", "2s", "--report", "r.json", "--", foreign.child, "hang", code=124, cwd=tmp_path)
    report = json.loads((tmp_path / "r.json").read_text())
    assert report["cause"] == "stalled" and "child" in json.dumps(report["processes"])


def test_diagnose_reads_past_any_byte(foreign):
    log = b"\x1a\xff\r\na.cpp:3:5: error: expected ';' before '}' token\r\n"
    assert json.loads(foreign.run("diagnose", "-", "--json", input=log).stdout)["cause"] == "compile-error"


def test_launch_records_a_command(foreign, tmp_path):
    (tmp_path / "costs").mkdir()
    foreign.run("launch", foreign.child, "exit", 3, "-c", "a.cpp", code=3, cwd=tmp_path, env={"WEFT_COSTS": "costs"})
    (record,) = (tmp_path / "costs").glob("*.jsonl")
    assert json.loads(record.read_text().splitlines()[-1])["exit_code"] == 3


def test_tls_is_verified(foreign, secure):  # noqa: F811
    assert b"certificate" in foreign.run("status", env=secure.env, code=3).stderr
    foreign.run("status", env=secure.env | secure.trust)


def test_the_daemon_serves_it_with_its_digest(foreign, daemon):
    served = daemon.request("GET", f"//agent/download/{foreign.platform}", token=None).body
    digest = daemon.request("GET", f"//agent/download/{foreign.platform}.sha256", token=None).body
    assert served == foreign.start[1].read_bytes()
    assert digest.startswith(hashlib.sha256(served).hexdigest().encode())


def test_the_agent_keeps_exact_bytes_artifacts_and_exit_codes(foreign, daemon):
    (daemon.source / "bytes").write_bytes(EVERY_BYTE)
    spec = tasks(
        copy=foreign.task("copy < bytes", share="one", artifacts=["bytes"]), fail=foreign.task("exit 7", share="one")
    )
    run = submit_external(daemon, spec)
    assert foreign.agent(daemon, run).wait(180) == 1
    copy, fail = daemon.job(run, "copy"), daemon.job(run, "fail")
    assert (copy["state"], fail["state"], fail["exit_code"]) == ("passed", "failed", 7)
    assert copy["attempts"][0]["runner"]["platform"] == foreign.platform
    assert daemon.log(run, "copy") == EVERY_BYTE
    assert daemon.request("GET", f"/jobs/{copy['id']}/artifacts/bytes").body == EVERY_BYTE
    assert foreign.run("logs", copy["id"], env=daemon.env).stdout == EVERY_BYTE


def test_paths_may_have_any_letter(foreign, daemon, tmp_path):
    name = "ü 日本 🧵"
    (daemon.source / "ü 日本.txt").write_text("kept")
    run = submit_external(daemon, tasks(job=foreign.task("say a", artifacts=["ü 日本.txt"])))
    assert foreign.agent(daemon, run, work=f"../{name}").wait(180) == 0
    foreign.run("artifacts", daemon.job(run, "job")["id"], "-o", name, cwd=tmp_path, env=daemon.env)
    assert (tmp_path / name / "ü 日本.txt").read_text() == "kept"


def test_plan_and_run_work_from_a_folder(foreign, start_daemon, tmp_path):
    (tmp_path / "é").mkdir()
    (tmp_path / "é/weft.yml").write_text("tasks: {job: {run: echo ran}}")
    assert b"job" in foreign.run("plan", "é", cwd=tmp_path, env={"HOME": tmp_path}).stdout
    foreign.run("run", "é", cwd=tmp_path, env=start_daemon().env)


def test_bash_is_the_default_shell_on_windows_too(foreign, daemon):
    folder = SHELLS / "windows/Library/usr/bin"
    if foreign.platform == "win-64" and not folder.exists():
        pytest.skip("run scripts/cross-test")
    run = submit_external(
        daemon, tasks(job={"run": "echo 'a\\b' \"größe $WEFT_JOB_NAME\"\nf() { return 7; }; f\necho not"})
    )
    foreign.agent(daemon, run, WINEPATH=f"Z:{folder}").wait(180)
    assert daemon.job(run, "job")["exit_code"] == 7
    # Under wine, this bash prints a warning first. It cannot fork there, so the script has only builtins.
    assert daemon.log(run, "job").endswith("a\\b größe job\n".encode())


@pytest.mark.skipif(not (SHELLS / "linux").exists(), reason="run scripts/cross-test")
def test_powershell_fails_with_a_program_or_a_cmdlet(start_daemon):
    """On Linux, since PowerShell does not start under wine."""
    daemon = start_daemon(env={"PATH": f"{SHELLS}/linux/bin:{os.environ['PATH']}"})
    scripts = {
        "passes": 'echo "größe $env:WEFT_JOB_NAME"',
        "program": "sh -c 'exit 7'",
        "cmdlet": "gi absent\necho not",
    }
    spec = tasks(**{name: {"shell": "pwsh", "run": script} for name, script in scripts.items()})
    run = daemon.wait(daemon.post("/runs", {"spec": json.dumps(spec)}))
    assert {job["name"]: job["exit_code"] for job in run["jobs"]} == {"passes": 0, "program": 7, "cmdlet": 1}
    assert daemon.log(run, "passes") == "größe passes\n".encode()
    assert b"\nnot\n" not in daemon.log(run, "cmdlet")


def test_cancel_ends_the_whole_tree(foreign, daemon):
    run = submit_external(daemon, tasks(hang=foreign.task("hang")))
    agent = foreign.agent(daemon, run)
    wait_for_log(daemon, run, "hang", b"hanging")
    assert children_of(daemon)
    daemon.post(f"/runs/{run['id']}/cancel")
    agent.wait(180)
    assert daemon.wait(run)["state"] == "cancelled"
    wait_until(lambda: not children_of(daemon))


def test_a_job_ends_before_the_cap_and_keeps_its_log(foreign, daemon):
    run = submit_external(daemon, tasks(hang=foreign.task("hang", pool="capped", estimate="1s", retries=0)))
    foreign.agent(daemon, run).wait(180)
    assert daemon.wait(run)["jobs"][0]["cause"] == "session-cap"
    assert daemon.log(run, "hang").startswith(b"hanging")
    wait_until(lambda: not children_of(daemon))


def test_a_spec_runs_with_no_daemon_and_its_results_pass_the_gate(foreign, tmp_path):
    spec = tasks(made=foreign.task("copy < kept", artifacts=["kept"]), after=foreign.task("exit 0", needs="made"))
    (tmp_path / "weft.yml").write_text(json.dumps(spec))
    (tmp_path / "kept").write_bytes(EVERY_BYTE)
    foreign.run("run", "--here", "--results", "results", "--json", cwd=tmp_path)
    [log] = tmp_path.glob("results/made/*/log")
    assert log.read_bytes() == (log.parent / "artifacts/kept").read_bytes() == EVERY_BYTE
    foreign.run("gate", "--results", "results", "--history", "history", cwd=tmp_path)
    assert b"after" in foreign.run("report", "--results", "results", "--history", "history", cwd=tmp_path).stdout
    log.write_bytes(b"cut")
    foreign.run("gate", "--results", "results", cwd=tmp_path, code=1)


def test_a_package_is_checked(foreign, tmp_path):
    with zipfile.ZipFile(tmp_path / "größe-1-py3-none-any.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        wheel.write(shutil.which("true"), "größe/core.so")
    done = foreign.run("check", ".", "--forbid", "libc.so.6", "--json", cwd=tmp_path, code=1)
    assert [breach["member"] for breach in json.loads(done.stdout)["breaches"]] == ["größe/core.so"]
