"""`weft diagnose` on saved logs, and the same rules on real tools' output."""

import csv
import gzip
import http.server
import json
import re
import sys
import threading
from pathlib import Path

import pytest
from programs import weft
from shared_cases import cases


def diagnose(log, *options, **keywords):
    return json.loads(weft("diagnose", "-", "--json", *options, input=log, **keywords).stdout)


def own_cases():
    text = (Path(__file__).parent / "diagnosis_cases.txt").read_text().replace("␛", "\x1b")
    found = re.findall(r"^=== ([a-z-]+)( retry)?: (.*)\n(?:--> (.*)\n)?((?:(?!=== ).*\n)*)", text, re.MULTILINE)
    return [
        pytest.param(log.encode(), cause, bool(retry), start, id=title) for cause, retry, title, start, log in found
    ]


@pytest.mark.parametrize("log", cases("failures/*.log") + cases("causes/*.log"))
def test_shared_case(log):
    with open(log.parent / "expected.tsv") as table:
        (expected,) = [row for row in csv.DictReader(table, delimiter="\t") if row["name"] == log.stem]
    found = json.loads(weft("diagnose", log, "--json").stdout)
    assert found["cause"] == expected["cause"], found
    assert expected["retry"] in ("either", "yes" if found["retry"] else "no")
    assert found["evidence"] and found["advice"]
    assert expected.get("evidence", "") in found["evidence"]


@pytest.mark.parametrize(("log", "cause", "retry", "start"), own_cases())
def test_own_case(log, cause, retry, start):
    found = diagnose(log)
    assert (found["cause"], found["retry"]) == (cause, retry), found
    assert found["evidence"].startswith(start)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_the_encoding_and_line_ends_do_not_matter(encoding):
    error = "src/größe.cc:3:1: error: expected ‘;’"
    found = diagnose((f"2026-01-05T10:00:00.1Z {error}\r\n" + "more output\r\n" * 30_000).encode(encoding))
    assert (found["cause"], found["evidence"]) == ("compile-error", error)


def test_evidence_is_safe_to_show():
    log = b"a.c:1:1: error: \xff \x1b]0;title\x07\x07 ##vso[task.complete]\n"
    assert b"error: \\xff \\x07 ## vso[" in weft("diagnose", "-", input=log, env={"TF_BUILD": "True"}).stdout


def test_what_is_no_log_is_refused(tmp_path):
    assert b"No such file" in weft("diagnose", tmp_path / "absent", code=2).stderr
    assert b"Is a directory" in weft("diagnose", tmp_path, code=2).stderr
    assert b"zcat" in weft("diagnose", "-", input=gzip.compress(b"log"), code=2).stderr
    assert diagnose(b"")["cause"] == "unknown"


RULES = r"""
rules:
  - {name: licence, match: 'E\d+: no seat', cause: network, retry: true, advice: Wait for a seat.}
  - {match: '^X7$', cause: output-validation}
  - {kind: noise, match: '^probe: '}
  - {kind: recovery, match: 'seat granted', recovers: licence}
"""


def test_users_rules_come_first(tmp_path):
    (tmp_path / ".weft").mkdir()
    (tmp_path / ".weft" / "rules.yml").write_text(RULES)
    found = diagnose(b"a.c:1:1: error: x\n\xff E42: no seat\n", cwd=tmp_path)
    assert (found["rule"], found["retry"], found["advice"]) == ("licence", True, "Wait for a seat.")
    assert diagnose(b"E42: no seat\nseat granted\nprobe: No space left on device\n", cwd=tmp_path)["cause"] == "unknown"
    assert diagnose(b"X7\r\n", "--rules", tmp_path / ".weft" / "rules.yml")["rule"] == "rules.yml:4"


def test_a_job_is_diagnosed_with_its_sources_rules(daemon):
    (daemon.source / ".weft").mkdir()
    (daemon.source / ".weft" / "rules.yml").write_text(RULES)
    (job,) = daemon.run("tasks: {check: {run: echo X7; false}}", code=1)["jobs"]
    assert (job["cause"], job["evidence"]) == ("output-validation", "X7")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("{match: 'a(', cause: network}", "r.yml:2:13: the rule for 'a(' is not valid RE2"),
        ("{match: x, cause: netwrok}", "did you mean 'network'?"),
        ("{match: x}", "has no `cause`"),
        ("{match: '.*', cause: network}", "matches every line"),
        ("{kind: recovery, match: x, recovers: no-spce}", "did you mean 'no-space'?"),
    ],
)
def test_a_bad_rule_is_refused_with_its_place(tmp_path, rule, message):
    (tmp_path / "r.yml").write_text(f"rules:\n  - {rule}\n")
    assert message in weft("diagnose", "-", "--rules", "r.yml", input=b"", cwd=tmp_path, code=2).stderr.decode()


@pytest.mark.parametrize(
    ("script", "cause", "evidence"),
    [
        ("echo 'int f() { return y; }' >a.cc; g++ -fdiagnostics-color -c a.cc", "compile-error", "a.cc:1:18: error:"),
        ("echo 'int f(); int main() { f(); }' >a.c; gcc a.c", "link-error", "undefined reference to"),
        ("echo 'int a;' >a.c; gcc -S a.c -o /dev/full", "disk-full", "No space left on device"),
        ("echo 'add_test(bad false)' >CTestTestfile.cmake; ctest", "test-failure", "bad"),
        (f"echo 'def test_x(): assert 0' >test_a.py; {sys.executable} -m pytest -q", "test-failure", "test_x"),
        (f"ulimit -v 500000; {sys.executable} -c 'bytearray(1 << 30)'", "out-of-memory", "MemoryError"),
    ],
    ids=["g++", "ld", "full device", "ctest", "pytest", "python"],
)
def test_real_tools(me, script, cause, evidence):
    report = me.exec(script, code=None).report
    assert report["cause"] == cause
    assert evidence in report["evidence"]


@pytest.mark.parametrize(("status", "retry"), [(404, False), (429, True), (503, True)])
def test_real_curl(me, status, retry):
    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(status)

    with http.server.HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        report = me.exec(f"curl -fsS --noproxy '*' http://127.0.0.1:{server.server_port}/", code=22).report
    assert (report["cause"], report["retry"]) == ("network", retry)


def test_a_verbose_pytest_run_is_explained_by_its_summary():
    reason = "FAILED t.py::test_b - AssertionError: assert 1 == 2"
    log = f"t.py::test_a PASSED  [ 50%]\nt.py::test_b FAILED  [100%]\n{reason}\n== 1 failed, 1 passed in 0.2s ==\n"
    assert diagnose(log.encode())["evidence"] == reason
