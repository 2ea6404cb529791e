"""A failure set against the job's last passing log, and the broader causes that cover the narrower ones."""

import json

import pytest
from programs import wait_until, weft

from daemon import jobs_of

# A download that does no harm, a clean-up that always complains, and between them the work.
SCRIPT = """
    echo "curl: (6) Could not resolve host: telemetry-$RANDOM.example"
    trap 'echo "error: cannot stop the server at /tmp/$RANDOM/socket after $RANDOM ms"' EXIT
    if [ -e broken ]; then echo "the table has 3 rows, and the schema wants 4"; exit 1; fi
    """
REASON = "the table has 3 rows"


def diagnose(tmp_path, failed, passed):
    (tmp_path / "passed.log").write_bytes(passed if isinstance(passed, bytes) else passed.encode())
    return json.loads(
        weft("diagnose", "-", "--passed", tmp_path / "passed.log", "--json", input=failed.encode()).stdout
    )


def test_the_fingerprint_outlives_retention_and_a_restart(start_daemon):
    daemon = start_daemon("retention: {age: 500ms}")
    spec = {"matrix": {"n": [1]}, "tasks": {"check": {"run": SCRIPT, "retries": 0}}}
    passed = daemon.run(spec)["jobs"][0]
    assert "fingerprint" not in daemon.get(f"/jobs/{passed['id']}")["attempts"][0]
    wait_until(lambda: daemon.request("HEAD", f"/jobs/{passed['id']}/log").status == 410)
    daemon.restart()
    (daemon.source / "broken").touch()
    known, new = daemon.run(spec | {"matrix": {"n": [1, 2]}}, code=1)["jobs"]
    assert known["cause"] == "unknown" and REASON in known["evidence"]
    assert new["cause"] == "network"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_numbers_times_hashes_and_paths_are_disregarded(tmp_path, encoding):
    noise = "{}Z error: no cache for {} in {} after {}\r\n"
    passed = noise.format("2026-01-05T10:00:00.1", "0a1b2c3d4e", "/home/a/b1", "3.5 s")
    failed = "the sum is odd\n" + noise.format("2026-02-06T11:30:07.9", "ffee99aa00", "C:\\work\\x", "2m 10s")
    assert diagnose(tmp_path, failed, passed.encode(encoding))["evidence"] == "the sum is odd"
    assert "no cache" in diagnose(tmp_path, failed, "")["evidence"]


def test_an_old_error_counts_where_the_job_got_no_further(tmp_path):
    error = "curl: (6) Could not resolve host: files.example\n"
    found = diagnose(tmp_path, error + "Error: Process completed with exit code 6.\n", error + "second try\ndone\n")
    assert (found["cause"], found["retry"]) == ("network", True)


def test_a_status_that_passed_hides_no_status_that_fails(tmp_path):
    line = "Transfer finalized, status: {} [https://conda.example/noarch/repodata.json]\n"
    assert diagnose(tmp_path, line.format(503) + "giving up\n", line.format(200))["cause"] == "network"


def test_a_long_passing_log_keeps_its_alarming_lines(tmp_path):
    words = ["".join(chr(ord("g") + int(digit)) for digit in str(number)) for number in range(5000)]
    noise = "cannot read the locale\n"
    passed = noise + "".join(f"copying {word}\n" for word in words)
    assert diagnose(tmp_path, "the sum is odd\n" + noise, passed)["evidence"] == "the sum is odd"


def test_a_missing_passing_log_is_refused(tmp_path):
    assert b"absent" in weft("diagnose", "-", "--passed", tmp_path / "absent", input=b"", code=2).stderr
    assert b"only one log" in weft("diagnose", "-", "--passed", "-", input=b"", code=2).stderr


FAILURES = {
    "toolchain": "no-such-program",
    "crash": "kill -SEGV $$",
    "dependency": "echo 'ERROR: No matching distribution found for nope'; false",
    "auth": "echo 'curl: (22) The requested URL returned error: 401'; false",
    "gpu-fault": "echo 'CUDA error: uncorrectable ECC error encountered'; echo '[  FAILED  ] Gpu.Sum'; false",
    "compile-error": "echo 'a.c:1:1: error: x'; false",
}


@pytest.mark.parametrize(
    ("chosen", "covered"),
    [
        ("unknown", {"toolchain", "crash", "dependency"}),
        ("network", {"auth"}),
        ("test-failure", {"gpu-fault"}),
        ("crash", {"crash"}),
    ],
)
def test_a_broader_cause_covers_its_own_and_no_others(daemon, chosen, covered):
    tasks = {name: {"run": script, "retries": 0, "allow-failure": [chosen]} for name, script in FAILURES.items()}
    jobs = jobs_of(daemon.run({"tasks": tasks}, code=1))
    assert all(job["cause"] == name for name, job in jobs.items()), jobs
    assert {name for name, job in jobs.items() if job["allowed_failure"]} == covered
    again = jobs_of(daemon.json("rerun", "last", "--cause", chosen, code=None))
    assert {name for name, job in again.items() if job["attempt"] == 2} == covered
