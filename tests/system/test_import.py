import json
import sqlite3
import time

import pytest
from fake_github import LOST, OUT_OF_TIME, REPOSITORY, TOKEN
from fake_past import AzurePast, GithubPast, PastJob, PastRun
from programs import wait_until

YESTERDAY = int(time.time()) - 86400
COMPILE_ERROR = b"[3/9] Building\nsrc/a.cc:7:3: error: 'foo' was not declared in this scope\nninja: build stopped\n"


@pytest.fixture
def daemon(start_daemon, github):
    return start_daemon({"github": github.access()})


def imported(daemon, *options, **checks):
    return daemon.json("import", "github", REPOSITORY, *options, **checks)


def rows(daemon, sql):
    with sqlite3.connect(f"file:{daemon.data}/weft.db?mode=ro", uri=True) as database:
        return database.execute(sql).fetchall()


def newest_jobs(daemon):
    run = daemon.json("status", "last")
    return {job["name"]: daemon.get(f"/jobs/{job['id']}") for job in run["jobs"]}


def test_5000_runs_arrive_exactly_once_through_rate_limits_and_a_kill(daemon, github):
    # 250 runs share one second, which no window of time can split.
    runs = [
        PastRun(n, YESTERDAY - (n // 7 if n > 250 else 0) * 60, [PastJob("a (3.12)"), PastJob("b")])
        for n in range(1, 5001)
    ]
    GithubPast(github, runs)
    github.calls_left = 10**6
    github.fail("GET", "/runs/900/jobs", 403, {"message": "secondary rate limit"}, {"Retry-After": "1"})
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 1)}
    github.fail("GET", "/runs/4000/jobs", 403, {"message": "API rate limit exceeded"}, spent)
    github.fail("GET", "/actions/runs$", 502)
    github.fail("GET", "/runs/2500/jobs", lose_reply=True, then=daemon.kill)

    client = daemon.spawn("import", "github", REPOSITORY, "--json")
    wait_until(lambda: daemon.process.poll() is not None, timeout=300, what="the kill half-way")
    assert 2000 < rows(daemon, "SELECT count(*) FROM runs")[0][0] < 3000
    daemon.start()
    result = json.loads(client.communicate(timeout=300)[0])

    assert (result["state"], result["runs"], result["jobs"]) == ("done", 5000, 10000)
    stored = rows(daemon, "SELECT r.title, j.name FROM runs r JOIN jobs j ON run = r.id JOIN attempts ON job = j.id")
    assert sorted(stored) == sorted((f"Change {n}", name) for n in range(1, 5001) for name in ("a-3.12", "b"))
    assert len(github.calls("GET", "/jobs$")) < 5010, "what was stored before the kill is not fetched again"
    refused, repeated = github.calls("GET", "/runs/900/jobs")
    assert repeated.request.at - refused.request.at >= 0.99
    # They all have one shape, and holding each to the API's description would take minutes.
    del github.exchanges[3:]


def test_jobs_and_steps_become_history_that_plans_use(daemon, github):
    jobs = [
        PastJob("wheel (linux-64, 3.10)", 5400),
        PastJob("lint (linux-64, 3.11)", 20),
        PastJob("docs", 0, "skipped"),
    ]
    fork = PastRun(2, YESTERDAY - 5, [PastJob("wheel (linux-64, 3.10)", 30000)], from_fork=True)
    GithubPast(github, [PastRun(1, YESTERDAY, jobs), fork])
    assert b"wheel-linux-64-3.10" in daemon.weft("import", "github", REPOSITORY).stdout

    stored = newest_jobs(daemon)
    wheel = stored["wheel-linux-64-3.10"]
    assert (wheel["task"], wheel["matrix"], wheel["seconds"]) == (
        "wheel",
        {"platform": "linux-64", "python": "3.10"},
        5400,
    )
    assert wheel["attempts"][0]["steps"] == [{"name": "Build", "seconds": 5400, "state": "passed", "exit_code": None}]
    assert stored["docs"]["state"] == "skipped"

    spec = "name: new\nmatrix: {platform: [linux-64], python: [3.10, 3.11]}\ntasks: {wheel: {run: 'true'}}"
    plan = daemon.post("/plan", {"spec": spec, "source": {"repository": REPOSITORY}})
    assert [session["estimate_seconds"] for session in plan["sessions"]] == [5400, 5400]


def test_a_repeated_run_gains_only_its_new_attempts(daemon, github):
    run = PastRun(1, YESTERDAY, [PastJob("good"), PastJob("flaky", conclusion="failure")])
    late = PastRun(2, YESTERDAY - 9, [PastJob("late")], status="in_progress")
    GithubPast(github, [run, late])
    assert imported(daemon)["runs"] == 1
    run.jobs += [PastJob("good", attempt=2), PastJob("flaky", attempt=2, delay=500)]
    late.status = "completed"
    assert (imported(daemon)["runs"], imported(daemon)["jobs"]) == (2, 3)
    states = {name: [attempt["state"] for attempt in job["attempts"]] for name, job in newest_jobs(daemon).items()}
    assert states == {"good": ["passed"], "flaky": ["failed", "passed"]}
    assert daemon.json("status", "last")["state"] == "passed"


@pytest.mark.parametrize("shows_annotations", [True, False])
def test_a_job_at_its_time_limit_is_told_from_one_that_was_cancelled(daemon, github, shows_annotations):
    github.shows_annotations = shows_annotations
    jobs = [
        PastJob("hosted", 21610, "cancelled", issue=OUT_OF_TIME),
        PastJob("own-limit", 1810, "cancelled", issue=OUT_OF_TIME.replace("6h0m0s", "30m0s")),
        PastJob("by-hand", 1810, "cancelled"),
        PastJob("brief", 9, "cancelled"),
    ]
    GithubPast(github, [PastRun(1, YESTERDAY, jobs)])
    imported(daemon)

    stored = newest_jobs(daemon)
    assert [stored[job.name]["cause"] for job in jobs] == [
        "session-cap",
        "session-cap" if shows_annotations else None,
        None,
        None,
    ]
    assert ("time limit" in str(stored["own-limit"]["warnings"])) != shows_annotations
    assert (stored["by-hand"]["state"], daemon.json("status", "last")["state"]) == ("cancelled", "failed")
    assert len(github.calls("GET", "/annotations$")) == 3


def test_a_lost_runner_and_a_cut_name_are_imported_for_what_they_are(daemon, github):
    name = f"wheel (linux-64, {'x' * 78}, ..."
    GithubPast(github, [PastRun(1, YESTERDAY, [PastJob(name, 600, "failure", issue=LOST)])])
    imported(daemon)
    (job,) = newest_jobs(daemon).values()
    assert (job["cause"], job["matrix"]) == ("runner-lost", {"platform": "linux-64", "value2": "x" * 78})


def test_logs_are_diagnosed_later_and_only_once(daemon, github):
    jobs = [PastJob("broken", 90, "failure", COMPILE_ERROR), PastJob("expired", 5, "failure"), PastJob("fine")]
    GithubPast(github, [PastRun(1, YESTERDAY, jobs)])
    assert [cause["cause"] for cause in imported(daemon)["causes"]] == ["unknown"]
    for _ in range(2):
        assert [cause["cause"] for cause in imported(daemon, "--logs")["causes"]] == ["compile-error", "unknown"]
    assert len(github.calls("GET", "/logs$")) == 2
    stored = newest_jobs(daemon)
    assert "'foo' was not declared" in stored["broken"]["evidence"]
    assert "no longer has the log" in stored["expired"]["advice"]
    assert b"ninja: build stopped" in daemon.weft("logs", "last/broken").stdout


def test_a_tenth_of_the_rate_limit_is_left_to_the_pools(daemon, github):
    GithubPast(github, [PastRun(n, YESTERDAY - n, [PastJob("a")]) for n in range(1, 30)])
    github.calls_left = 510
    number = imported(daemon, "--detach", "--follow")["id"]
    assert "rate limit" in wait_until(lambda: daemon.get(f"/imports/{number}")["message"])
    assert github.calls_left == 499
    assert imported(daemon, "--stop")["state"] == "stopped"


def test_a_followed_import_outlives_the_daemon(daemon, github):
    GithubPast(github, [PastRun(1, YESTERDAY, [PastJob("a")])])
    assert imported(daemon, "--follow")["state"] == "following"
    assert [one["state"] for one in daemon.restart().json("import")["imports"]] == ["following"]


def test_the_daemons_credential_never_goes_to_an_address_that_a_caller_names(daemon, github):
    GithubPast(github, [PastRun(1, YESTERDAY, [PastJob("a")])])
    assert "401" in imported(daemon, "--api-url", github.url, code=1)["message"]
    assert not any("Authorization" in call.request.headers for call in github.calls("GET"))
    assert imported(daemon, "--api-url", github.url, "--token-env", "MINE", env={"MINE": TOKEN})["runs"] == 1
    assert not any(TOKEN.encode() in path.read_bytes() for path in daemon.data.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["gitlab", "a/b"], "no provider 'gitlab'"),
        (["github", "../x"], "is not OWNER/NAME"),
        (["github", "a/b", "--since", "last week"], "such as 90d"),
        (["github", "a/b", "--api-url", "ftp://localhost"], "https://"),
    ],
)
def test_a_bad_order_is_refused(daemon, arguments, words):
    assert words in daemon.weft("import", *arguments, code=2).stderr.decode()
    assert daemon.get("/imports")["imports"] == []


def test_azure_builds_are_imported_with_their_causes(start_daemon, azure):
    capped = "The job running on agent 6 ran longer than the maximum time of 360 minutes."
    jobs = [
        PastJob("linux linux_64_python3.12.____cpython", 90, "failure", COMPILE_ERROR),
        PastJob("win win_64_", 21600, "cancelled", issue=capped),
    ]
    runs = [PastRun(1, YESTERDAY, jobs)] + [PastRun(n, YESTERDAY - n * 1.0004, [PastJob("a")]) for n in range(2, 131)]
    AzurePast(azure, runs)
    daemon = start_daemon({"pools": {"az": {"kind": "azure", "pipeline": 12} | azure.access()}})
    result = daemon.json("import", "azure", "org/my project", "--logs")
    del azure.exchanges[10:]
    assert (result["runs"], result["jobs"]) == (130, 131)
    assert [cause["cause"] for cause in result["causes"]] == ["session-cap", "compile-error"]
    job = newest_jobs(daemon)["linux-linux_64_python3.12.____cpython"]
    assert job["matrix"] == {"platform": "linux-64", "python": "3.12"}
    assert [step["state"] for step in job["attempts"][0]["steps"]] == ["failed"]
