"""Pools whose runners never call the daemon."""

import pytest
from fake_github import OUT_OF_TIME
from pool_rigs import RIGS, commit_files, serve, submit, wait_for_no_runners
from programs import wait_until

AWKWARD = 'it\'s $(touch injected) `x` \\n "é"'


@pytest.fixture(params=["github", "azure"])
def rig(request):
    return RIGS[request.param](request)


def serve_agentless(start_daemon, rig, **keys):
    daemon = serve(start_daemon, rig, agentless=True, **keys)
    rig.fake.variables.clear()  # so that no runner can know the daemon's address
    return daemon


def test_the_provider_gives_states_times_and_logs(rig, start_daemon):
    commit = commit_files(rig.fake.folder / "git/me/proj", {"version": "one\n"})
    daemon = serve_agentless(start_daemon, rig, cpus=3)
    assert daemon.post("/pools/p/check")["passed"]
    show = {
        "name": "show",
        "run": 'cat version "$WEFT_SESSION_DIR/set-up"; printf "%s|%s|\\377\\n" "$MATRIX_V" "$WEFT_CPUS"',
    }
    broken = {"name": "compile", "run": "echo \"a.cpp:3:1: error: expected ';' before '}' token\"; exit 4"}
    tasks = {
        "good": {
            "setup": 'echo ready > "$WEFT_SESSION_DIR/set-up"',
            "steps": [{"name": "wait", "run": "sleep 1"}, show],
        },
        "bad": {"over": [], "steps": [broken, {"name": "never", "run": "echo went on"}]},
    }
    run = daemon.wait(submit(daemon, tasks, {"repository": "me/proj", "commit": commit}, matrix={"v": [AWKWARD]}))

    good, bad = (daemon.job(run, job["name"]) for job in run["jobs"])
    assert (good["state"], good["exit_code"]) == ("passed", 0) and good["seconds"] >= 1
    lines = [line.partition(" ")[2] for line in daemon.log(run, good["name"]).decode().splitlines()]
    assert lines[-3:] == ["one", "ready", f"{AWKWARD}|3|\ufffd"]
    assert daemon.request("GET", f"/jobs/{good['id']}/log").headers["Weft-Log-Exact"] == "false"
    assert (bad["state"], bad["exit_code"], bad["cause"]) == ("failed", 4, "compile-error")
    assert b"went on" not in daemon.log(run, "bad")
    wait_for_no_runners(daemon, run, rig)


def test_a_lost_runner_is_retried_across_a_restart(rig, start_daemon, tmp_path):
    daemon = serve_agentless(start_daemon, rig)
    run = submit(daemon, {"job": {"run": f'[ "$WEFT_ATTEMPT" = 2 ] || {{ touch {tmp_path}/began; sleep 600; }}'}})
    wait_until((tmp_path / "began").exists)
    daemon.kill()
    rig.lose(rig.fake.runs[0])
    daemon.start()

    assert daemon.wait(run)["state"] == "passed"
    lost, _ = daemon.job(run, "job")["attempts"]
    assert (lost["cause"], lost["evidence"]) == ("runner-lost", rig.module.LOST)


def test_a_timeout_is_the_providers_time_limit(rig, start_daemon, tmp_path):
    daemon = serve_agentless(start_daemon, rig)
    run = submit(daemon, {"job": {"timeout": "150s", "run": f"touch {tmp_path}/began; sleep 600"}})
    wait_until((tmp_path / "began").exists)
    assert rig.fake.runs[0].inputs["minutes"] == "3"
    rig.fake.runs[0].machine.run_out_of_time(rig.module.OUT_OF_TIME)
    assert [(job["cause"], job["attempt"]) for job in daemon.wait(run)["jobs"]] == [("timeout", 1)]


def test_a_token_that_cannot_read_annotations_still_gets_exit_codes_and_timeouts(
    request, github, start_daemon, tmp_path
):
    github.shows_annotations = False
    daemon = serve_agentless(start_daemon, RIGS["github"](request))
    (job,) = daemon.wait(submit(daemon, {"job": {"run": "exit 7"}}))["jobs"]
    assert job["exit_code"] == 7

    run = submit(daemon, {"job": {"timeout": "150s", "run": f"touch {tmp_path}/began; sleep 600"}})
    wait_until((tmp_path / "began").exists)
    github.runs[1].machine.run_out_of_time(OUT_OF_TIME, seconds=180)
    assert [(job["cause"], job["attempt"]) for job in daemon.wait(run)["jobs"]] == [("timeout", 1)]


def test_a_cancel_reaches_the_runner(rig, start_daemon, tmp_path):
    daemon = serve_agentless(start_daemon, rig)
    run = submit(daemon, {"job": {"run": f"touch {tmp_path}/began; sleep 600"}})
    wait_until((tmp_path / "began").exists)
    daemon.post(f"/runs/{run['id']}/cancel")
    assert daemon.wait(run)["state"] == "cancelled"
    wait_for_no_runners(daemon, run, rig)


def test_a_log_is_fetched_without_the_token(request, github, start_daemon):
    daemon = serve_agentless(start_daemon, RIGS["github"](request))
    github.blobs.fail("GET", "", 404, b"<Error>BlobNotFound</Error>")
    run = daemon.wait(submit(daemon, {"job": {"shell": "python", "run": "print(6 * 7)"}}))

    assert daemon.log(run, "job").endswith(b" 42\n")
    assert [exchange.request.headers["Authorization"] for exchange in github.blobs.exchanges] == [None, None]
    assert "blob-signature" not in daemon.output()


def test_what_a_dispatch_cannot_carry_is_refused(request, github, start_daemon):
    daemon = serve_agentless(start_daemon, RIGS["github"](request))
    spec = daemon.spec({"tasks": {"job": {"pool": "p", "run": "true", "artifacts": ["*.whl"]}}}).read_text()
    assert "agentless" in daemon.post("/runs", {"spec": spec}, status=422)["detail"]

    (job,) = daemon.wait(submit(daemon, {"job": {"run": "true\n" * 12000}}))["jobs"]
    assert "move the scripts into files" in job["evidence"]
    (job,) = daemon.wait(submit(daemon, {"job": {"run": "true"}}, {"repository": "me/other", "commit": "1" * 40}))[
        "jobs"
    ]
    assert "only its own `repository`" in job["evidence"]
    assert github.runs == []
