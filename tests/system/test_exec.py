"""`weft exec` as a stand-in for its command: bytes, input, signals, exit codes and the end of its tree."""

import json
import os
import pty
import signal
import socket
import subprocess
import sys
import termios

import pytest
from programs import wait_until

ALL_BYTES = bytes(range(256))


def test_bytes_pass_unchanged_and_apart(me):
    data = ALL_BYTES * 20_000
    (me.folder / "errors").write_bytes(b"\xc3\x28\xff\r")
    done = me.exec("cat; cat errors >&2", input=data)
    assert (done.stdout, done.stderr) == (data, b"\xc3\x28\xff\r")
    assert (done.report["cause"], done.report["exit_code"], done.report["rescued"]) == (None, 0, False)


def test_streams_that_lead_to_one_place_keep_their_order(me):
    script = "for i in {1..500}; do echo o$i; echo e$i >&2; done"
    merged = me.spawn("weft", "exec", "--", "bash", "-c", script, stderr=subprocess.STDOUT).communicate()[0]
    assert merged.decode() == "".join(f"o{i}\ne{i}\n" for i in range(1, 501))


@pytest.mark.parametrize(
    ("script", "code", "cause"),
    [("exit 9", 9, "unknown"), ("kill -KILL $$", 137, "unknown"), ("kill -SEGV $$", 139, "crash")],
)
def test_the_exit_code_is_the_commands(me, script, code, cause):
    report = me.exec(script, code=code).report
    assert (report["exit_code"], report["cause"], report["retry"]) == (code, cause, False)
    assert report["evidence"] and report["advice"]


@pytest.mark.plain_build  # TSan turns vfork into fork, which loses the error of exec
def test_commands_are_found_as_a_shell_finds_them(me):
    assert b"cannot run 'no-such-tool': command not found" in me.run("weft", "exec", "no-such-tool", code=127).stderr
    script = me.folder / "script"
    script.write_text("echo no shebang $1")
    assert b"Permission denied" in me.run("weft", "exec", "./script", code=126).stderr
    script.chmod(0o755)
    assert me.run("weft", "exec", "./script", "--stall").stdout == b"no shebang --stall\n"
    for text, words in {b"#!/bin/sh\r\ntrue\r\n": b"LF line ends", b"#!/no/sh\n": b"'#!/no/sh', does not"}.items():
        script.write_bytes(text)
        assert words in me.run("weft", "exec", "./script", code=127).stderr


@pytest.mark.parametrize(
    ("option", "message"),
    [("--stall=soon", "'soon'"), ("--timeout=0s", "no time at all"), ("--report=no/such.json", "cannot write")],
)
def test_a_bad_option_is_refused_before_the_command_runs(me, option, message):
    assert message in me.run("weft", "exec", option, "--", "touch", "ran", code=2).stderr.decode()
    assert not (me.folder / "ran").exists()


def test_the_job_has_its_callers_descriptors_and_nothing_of_wefts(me):
    done = me.exec(
        "ls /proc/$$/fd; grep -E '^Sig(Ign|Blk)' /proc/self/status; echo ${WEFT_TOKEN-none}", env={"WEFT_TOKEN": "t"}
    )
    assert done.stdout.split() == [b"0", b"1", b"2", b"SigBlk:", b"0" * 16, b"SigIgn:", b"0" * 16, b"none"]
    assert me.run("bash", "-c", "weft exec -- cat <(echo substituted)").stdout == b"substituted\n"


def test_secrets_are_masked_across_writes_and_in_the_report(me):
    env = {"DEPLOY_TOKEN": "t0ps3cret-value", "PIN": "4711", "USE_TOKEN": "yes"}
    script = 'printf t0ps3; echo between >&2; sleep 0.1; echo "cret-value $PIN $USE_TOKEN"'
    script += '; sh -c "sleep 600; : $DEPLOY_TOKEN"'
    done = me.exec(script, "--secret", "PIN", "--stall", "1s", env=env, code=124)
    assert done.stdout == b"*** *** yes\n"
    assert "sh -c sleep 600; : ***" in [process["command"] for process in done.report["processes"]]
    assert b"t0ps3cret-value" not in done.stderr


ESCAPERS = "setsid sleep 600 & (env -i $(env | grep OWNER) setsid sh -c 'trap \"\" TERM; sleep 600' &); sleep 600 &"


def test_the_whole_tree_ends_with_the_job(user):
    assert user.exec(f"{ESCAPERS} echo done").stdout == b"done\n"
    assert user.processes() == []


def test_a_timeout_ends_a_busy_tree(user):
    report = user.exec("setsid sleep 600 & while :; do :; done", "--timeout", "500ms", code=124).report
    assert (report["cause"], report["retry"]) == ("timeout", False)
    assert user.processes() == []


def test_the_tree_ends_when_weft_is_killed(user):
    weft = user.spawn(
        "weft",
        "exec",
        "--",
        "bash",
        "-c",
        "(setsid sleep 600 &); (env -u WEFT_SUPERVISOR sleep 600 &); echo ready; sleep 600",
    )
    assert weft.stdout.readline() == b"ready\n"
    weft.kill()
    weft.communicate()
    wait_until(lambda: not user.processes(), what="the job's processes to end")


def test_a_process_that_was_hidden_when_weft_died_still_ends(me):
    # Like one in the middle of an exec, it is an orphan with no environment. It shows one once the step is dead.
    (me.folder / "hidden").write_text('exec < fifo; echo $$; read _; : > back; exec env "$@" sleep 600')
    script = """mkfifo fifo; exec 3<> fifo; mapfile -d '' variables < /proc/$$/environ
        (setsid env -i sh hidden "${variables[@]}" 3>&- &); sleep 600"""
    weft = me.spawn("weft", "exec", "--", "bash", "-c", script)
    pid = int(weft.stdout.readline())
    weft.kill()
    weft.communicate()
    wait_until((me.folder / "back").exists)
    wait_until(lambda: subprocess.getoutput(f"ps -o state= -p {pid}") in ("", "Z"), timeout=20)


def test_background_processes_can_be_kept_and_go_on_writing(me):
    server = "until test -e go; do sleep 0.02; done; seq 100000 && seq 100000 >&2 && touch served"
    pid = int(me.exec(f"({server}) & echo $!", "--keep-background").stdout)
    assert pid in me.processes()
    (me.folder / "go").touch()
    wait_until((me.folder / "served").exists)
    wait_until(lambda: me.processes() == [])


def test_the_report_may_go_to_a_fifo_or_to_the_log(me):
    os.mkfifo(me.folder / "fifo")
    done = me.run("bash", "-c", "cat fifo & weft exec --report fifo -- sleep 0.1; wait")
    assert json.loads(done.stdout)["state"] == "passed"
    for path in ("/dev/stderr", "/dev/stdout", "log"):
        me.run("bash", "-c", f"{{ echo before; weft exec --report {path} -- printf during; }} >log 2>&1")
        before, during, report = (me.folder / "log").read_text().split("\n", 2)
        assert (before, during, json.loads(report)["state"]) == ("before", "during", "passed")


def test_the_last_lines_of_a_background_tee_are_not_lost(me):
    assert me.exec("exec > >(sort); seq 3").stdout == b"1\n2\n3\n"


def test_a_slow_filter_passes_on_every_line_and_the_error_at_the_end(me):
    error = "a.cpp:3:1: error: expected ';' before '}' token"
    script = f'exec > >(while read -r l; do sleep .01; echo "$l"; done); seq 300; echo "{error}"; exit 1'
    done = me.exec(script, code=1)
    assert done.stdout.decode().splitlines() == [*map(str, range(1, 301)), error]
    assert (done.report["cause"], done.report["warnings"]) == ("compile-error", [])
    assert me.exec("exec > >(sleep 0.5; cat); echo late").stdout == b"late\n"


@pytest.mark.parametrize("script", ["exec > >(sleep 600; cat); echo held", "while echo more; do sleep .05; done &"])
def test_output_that_is_cut_off_is_warned_of(me, script):
    (warning,) = me.exec(script, "--timeout", "3s").report["warnings"]
    assert "the end of the log may be missing" in warning
    assert me.exec("sleep 600 &").report["warnings"] == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_signals_are_passed_on(me, number):
    weft = me.spawn(
        "weft",
        "exec",
        "--",
        "bash",
        "-c",
        f"trap 'echo caught; exit 7' {number.value}; echo ready; while :; do sleep 0.05; done",
    )
    assert weft.stdout.readline() == b"ready\n"
    weft.send_signal(number)
    assert (weft.communicate()[0], weft.returncode) == (b"caught\n", 7)


def test_on_a_terminal_the_job_can_read_it_and_hears_ctrl_c(me):
    master, slave = pty.openpty()
    script = "trap 'exit 7' INT; read -r line </dev/tty; echo got $line; while :; do sleep 0.05; done"
    weft = me.spawn("setsid", "--ctty", "weft", "exec", "--", "bash", "-c", script, stdin=slave)
    os.write(master, b"typed\n")
    assert weft.stdout.readline() == b"got typed\n"
    os.write(master, b"\x03")
    assert weft.wait(60) == 7
    os.close(master)
    os.close(slave)


def test_kill_after_gives_a_trap_its_time(me):
    script = "trap 'sleep 3; echo cleaned' EXIT; sleep 600"
    patient = me.exec(script, "--timeout", "1s", "--kill-after", "1m", code=124)
    assert (patient.stdout, patient.report["warnings"]) == (b"cleaned\n", [])
    hasty = me.exec(script, "--timeout", "1s", "--kill-after", "100ms", code=124)
    assert hasty.stdout == b"" and b"raise `kill-after`" in hasty.stderr


@pytest.mark.parametrize(
    ("script", "echoes"), [("stty -echo; kill -9 $$", 1), ("stty -echo; sleep 600", 1), ("stty -echo", 0)]
)
def test_a_terminal_is_restored_after_a_command_that_was_ended(me, script, echoes):
    master, slave = pty.openpty()
    me.spawn("setsid", "--ctty", "weft", "exec", "--timeout", "2s", "--", "bash", "-c", script, stdin=slave).wait(60)
    assert bool(termios.tcgetattr(slave)[3] & termios.ECHO) == echoes
    os.close(master)
    os.close(slave)


def test_a_reader_that_leaves_breaks_the_jobs_pipe(me):
    done = me.run("bash", "-c", "weft exec -- yes | head -1; exit ${PIPESTATUS[0]}", code=141)
    assert (done.stdout, done.stderr) == (b"y\n", b"")


def test_a_reader_that_stops_is_no_stall_and_does_not_stop_the_timeout(me):
    weft = me.spawn("weft", "exec", "--stall", "300ms", "--timeout", "1500ms", "--report", "r.json", "--", "yes")
    report = me.folder / "r.json"
    wait_until(lambda: report.exists() and report.read_text().endswith("}\n"))
    assert json.loads(report.read_text())["cause"] == "timeout"
    assert weft.wait(60) == 124
    assert b"weft: failed (timeout)" in weft.communicate()[1]


def test_output_that_cannot_be_written_fails_the_command(me):
    assert b"No space left" in me.run("bash", "-c", "weft exec -- echo lost >/dev/full", code=1).stderr


@pytest.mark.plain_build
def test_a_64_mib_line_needs_little_memory_and_does_not_hide_the_cause(me):
    script = "echo 'a.cu(3): error: identifier \"x\" is undefined'; head -c 64M /dev/zero"
    script += "; grep VmHWM /proc/$PPID/status >&2; exit 2"
    done = me.exec(script, code=2, env={"A_TOKEN": "0123456789"})
    assert done.report["cause"] == "compile-error"
    assert int(done.stderr.split()[1]) < 48 * 1024


def test_time_and_memory_are_those_of_the_whole_tree(me):
    hog = "import sys, time; b = b'x' * (80 << 20)\nwhile time.process_time() < 0.2: pass"
    hog += "\nprint(flush=True); time.sleep(600)"
    start = f'({sys.executable} -c "$HOG" &)'
    report = me.exec(f"{{ {start}; {start}; }} | head -2; sleep 1.2", env={"HOG": hog}).report
    assert report["peak_memory_bytes"] > 160 << 20
    assert report["cpu_seconds"] >= 0.4


@pytest.mark.parametrize("script", ["true", "sleep 0.3"])
@pytest.mark.plain_build
def test_wefts_own_memory_is_not_the_jobs(me, script):
    assert 0 < me.exec(script).report["peak_memory_bytes"] < 6 << 20


def test_memory_that_forked_workers_share_counts_once(me):
    pool = "import os, time; b = b'x' * (80 << 20); parent = os.getpid()"
    pool += "\nfor _ in range(3): os.getpid() == parent and os.fork()"
    pool += "\ntime.sleep(1.2)\nfor _ in range(3): os.getpid() == parent and os.wait()"
    report = me.exec(f'{sys.executable} -c "$POOL"', env={"POOL": pool}).report
    assert 80 << 20 < report["peak_memory_bytes"] < 200 << 20


def test_a_commands_own_124_is_told_from_wefts(me):
    assert "weft did not end it" in me.exec("timeout 0.01 sleep 60", code=124).report["advice"]


HOSTILE = r"echo 'a.c:1:1: error: 100% <b> ##[stop-commands]x ##vso[task.complete] ```'; printf unended >&2; exit 1"


def test_github_gets_an_escaped_annotation_and_a_summary(me):
    done = me.exec(HOSTILE, code=1, env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "summary.md"})
    (annotation,) = [line for line in done.stderr.decode().splitlines() if line.startswith("::")]
    assert annotation.startswith("::error title=weft%3A compile-error::a.c:1:1: error: 100%25 <b> ")
    assert "%0AFix this first error" in annotation
    assert b"##[" not in done.stderr
    summary = (me.folder / "summary.md").read_text()
    assert "### weft: compile-error" in summary
    assert [line[:4] for line in summary.splitlines() if "<b>" in line] == ["    ", "    "]


def test_azure_gets_an_escaped_issue_and_a_summary(me):
    errors = me.exec(HOSTILE, code=1, env={"TF_BUILD": "True", "AGENT_TEMPDIRECTORY": me.folder}).stderr.decode()
    issue, upload = [line for line in errors.splitlines() if "##vso[" in line]
    assert issue.startswith("##vso[task.logissue type=error]weft: compile-error: a.c:1:1: error: 100%AZP25 ")
    assert errors.count("##vso[") == 2
    assert "compile-error" in (me.folder / upload.removeprefix("##vso[task.uploadsummary]")).read_text()


def test_timing_and_log_go_to_the_daemon(daemon):
    script = "seq 200000; echo $A_TOKEN; echo 'ld.lld: error: undefined symbol: f'; exit 1"
    options = ["--name", "ci", "--task", "build", "--matrix", "cuda=12.9"]
    done = daemon.weft("exec", *options, "--", "bash", "-c", script, code=1, env={"A_TOKEN": "0123456789"})
    (listed,) = daemon.get("/runs")["runs"]
    (job,) = daemon.get(f"/runs/{listed['id']}")["jobs"]
    assert (listed["name"], job["task"], job["matrix"], job["cause"]) == ("ci", "build", {"cuda": "12.9"}, "link-error")
    assert daemon.log(listed, job["name"]) == done.stdout
    assert b"\n***\n" in done.stdout


def test_a_daemon_that_is_down_does_not_fail_the_command(me):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = me.exec("echo fine", env={"WEFT_URL": f"http://127.0.0.1:{closed.getsockname()[1]}"})
    assert done.stdout == b"fine\n"
    assert b"not reported to the daemon" in done.stderr
