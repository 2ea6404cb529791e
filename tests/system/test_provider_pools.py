"""GitHub, Namespace and Azure when they fail, throttle and refuse."""

import subprocess
import time

import fake_github
import pytest
from cryptography.hazmat.primitives import serialization
from fake_issuer import rsa_key
from pool_rigs import RIGS, commit_files, serve, submit, until_exists, wait_for_no_runners
from programs import wait_until

HELLO = {"job": {"run": "echo hello"}}


@pytest.fixture(params=["github", "azure"])
def rig(request):
    return RIGS[request.param](request)


@pytest.fixture
def github_rig(request):
    return RIGS["github"](request)


def failed_checks(daemon):
    return " ".join(check["text"] for check in daemon.post("/pools/p/check")["checks"] if not check["passed"])


def silence_after_fault(fake):
    fault = next(index for index, exchange in enumerate(fake.exchanges) if exchange.injected)
    return fake.exchanges[fault + 1].request.at - fake.exchanges[fault].request.at


def test_one_run_over_four_pools_survives_kill_9(request, start_daemon, github, azure, tmp_path):
    rigs = {kind: RIGS[kind](request) for kind in ("local", "github", "namespace", "azure")}
    daemon = start_daemon({"pools": {kind: rig.pool(poll="500ms") for kind, rig in rigs.items()}})
    for rig in rigs.values():
        rig.connect(daemon)
    ledger, go = tmp_path / "ledger", tmp_path / "go"
    ledger.touch()
    script = f'echo "$WEFT_JOB_NAME" >> {ledger}; printf "before \\377"; {until_exists(go)}; printf " after"'
    build = {"pool": "${{ matrix.pool }}", "share": "s", "run": script}
    tasks = {"build": build, "last": {"over": [], "pool": "github", "needs": ["build"], "run": script}}
    run = submit(daemon, tasks, matrix={"pool": list(rigs), "n": [1, 2]})
    wait_until(lambda: len(ledger.read_text().split()) == 4, what="a job on each pool")

    # Once while every pool is in a job, and once between GitHub's taking a dispatch and its reply.
    daemon.kill()
    go.touch()
    github.fail("POST", "/dispatches$", lose_reply=True, then=daemon.kill)
    daemon.start()
    wait_until(lambda: daemon.process.poll() is not None, what="the last dispatch")
    daemon.start()

    run = daemon.wait(run)
    assert run["state"] == "passed" and len(run["jobs"]) == 9
    assert sorted(ledger.read_text().split()) == sorted(job["name"] for job in run["jobs"])
    assert {(job["attempt"], daemon.log(run, job["name"])) for job in run["jobs"]} == {(1, b"before \xff after")}
    wait_for_no_runners(daemon, run, *rigs.values())
    assert (len(github.runs), len(azure.runs)) == (3, 1)


def test_a_lost_reply_starts_no_second_runner(rig, start_daemon):
    fake = rig.fake
    fake.has_runners, fake.largest_page, fake.listing_delay = False, 2, 0.3

    def bury_it():
        for number in range(5):
            rig.add_foreign_run(f"other-{number}").machine.cancel()

    fake.fail("POST", rig.dispatches, lose_reply=True, then=bury_it)
    daemon = serve(start_daemon, rig, poll="400ms")
    run = submit(daemon, HELLO)
    wait_until(lambda: [session for session in daemon.sessions(run) if session["url"]], what="the run to be found")
    fake.start(fake.runs[0])

    assert daemon.wait(run)["state"] == "passed"
    assert len(fake.calls("POST", rig.dispatches)) == 1


def test_an_agentless_run_that_is_listed_late_is_cancelled(rig, start_daemon):
    fake = rig.fake
    fake.has_runners, fake.listing_delay = False, 600
    fake.fail("POST", rig.dispatches, lose_reply=True)
    daemon = serve(start_daemon, rig, agentless=True, poll="300ms")
    run = submit(daemon, HELLO)
    wait_until(lambda: len(fake.runs) == 2, what="the second dispatch")
    fake.listing_delay = 0
    late, followed = fake.runs
    wait_until(lambda: late.machine.outcome, what="the first run's cancel")
    fake.start(followed)

    assert daemon.wait(run)["state"] == "passed"
    assert (late.machine.started, len(fake.runs)) == (None, 2)


def test_server_errors_are_waited_out(rig, start_daemon):
    rig.fake.fail("POST", rig.dispatches, 502, b"<html>Bad gateway</html>", times=2)
    rig.fake.fail("GET", r"/\d+$", 503)
    rig.fake.fail("GET", r"/\d+$", 200, b"{not json")
    daemon = serve(start_daemon, rig)
    run = daemon.wait(submit(daemon, HELLO))
    assert run["state"] == "passed" and len(rig.fake.runs) == 1


@pytest.mark.parametrize(
    ("kind", "status", "headers"),
    [
        ("github", 403, lambda: {"Retry-After": "1"}),
        ("github", 403, lambda: {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 3)}),
        ("azure", 429, lambda: {"Retry-After": "1"}),
    ],
    ids=["secondary", "primary", "azure"],
)
def test_a_rate_limit_pauses_every_session(request, start_daemon, kind, status, headers):
    rig = RIGS[kind](request)
    daemon = serve(start_daemon, rig)
    rig.fake.fail("POST", rig.dispatches, status, headers=headers())
    run = daemon.wait(submit(daemon, {"a": {"run": "true"}, "b": {"run": "true"}}))

    assert run["state"] == "passed" and len(rig.fake.runs) == 2
    assert silence_after_fault(rig.fake) >= 0.99


def test_azure_can_ask_for_a_pause_in_a_good_reply(request, azure, start_daemon):
    azure.fail("GET", r"/builds/\d+$", 200, {"id": 100, "status": "notStarted"}, {"Retry-After": "1"})
    daemon = serve(start_daemon, RIGS["azure"](request))
    run = submit(daemon, HELLO)
    wait_until(lambda: len(azure.calls("GET")) >= 2)
    assert daemon.wait(run)["state"] == "passed" and silence_after_fault(azure) >= 0.99


def test_the_token_does_not_follow_a_redirect_or_a_page_to_another_host(github_rig, github, start_daemon):
    elsewhere = f"{github.blobs.url}/elsewhere"
    github.gives_run_details = False
    github.fail("GET", "/runs$", 200, {"workflow_runs": []}, {"Link": f'<{elsewhere}>; rel="next"'})
    github.fail("GET", r"/runs/\d+/jobs$", 307, headers={"Location": elsewhere})
    daemon = serve(start_daemon, github_rig)
    run = daemon.wait(submit(daemon, HELLO))
    wait_for_no_runners(daemon, run, github_rig)
    assert [fault.times for fault in github.faults] == [0, 0]
    assert run["state"] == "passed" and github.blobs.exchanges == []


def test_a_runner_that_never_comes_is_cancelled_with_advice(rig, start_daemon):
    rig.fake.has_runners = False
    daemon = serve(start_daemon, rig, **{"start-timeout": "1s"})
    run = daemon.wait(submit(daemon, HELLO))

    job = daemon.job(run, "job")
    assert (job["state"], job["evidence"]) == ("failed", "no runner started within 1s")
    assert "check its labels" in job["advice"]
    wait_for_no_runners(daemon, run, rig)


def test_the_cap_is_told_from_a_lost_runner(rig, start_daemon):
    daemon = serve(start_daemon, rig)
    run = submit(daemon, {"job": {"run": "sleep 600"}})
    daemon.wait_for(run, "job", "running")
    rig.fake.runs[0].machine.run_out_of_time(rig.module.OUT_OF_TIME)

    (job,) = daemon.wait(run)["jobs"]
    assert (job["cause"], job["evidence"], job["attempt"]) == ("session-cap", rig.module.OUT_OF_TIME, 1)


def test_a_refused_credential_fails_at_once_and_is_never_shown(rig, start_daemon):
    daemon = serve(start_daemon, rig)
    rig.fake.tokens = {"its-successor"}
    run = daemon.wait(submit(daemon, HELLO))

    advice = f"replace the token in the file {rig.fake.folder}/token"
    assert advice in daemon.job(run, "job")["evidence"] and advice in failed_checks(daemon)
    (rig.fake.folder / "token").write_text("its-successor")
    daemon.post(f"/runs/{run['id']}/rerun")
    assert daemon.wait(run)["state"] == "passed"
    kept = daemon.output().encode() + b"".join(path.read_bytes() for path in daemon.data.glob("*.db*"))
    assert b"echo hello" in kept and rig.module.TOKEN.encode() not in kept and b"its-successor" not in kept


def test_jobs_start_in_the_commit_and_inputs_hold_no_token(rig, start_daemon):
    commit = commit_files(rig.fake.folder / "git/me/proj", {"version": "one"})
    commit_files(rig.fake.folder / "git/me/proj", {"version": "two"})
    daemon = serve(start_daemon, rig, cap="90m")
    script = 'cat version; echo " ${WEFT_POOL_SECRET:-}${ACTIONS_ID_TOKEN_REQUEST_TOKEN:-}"'
    run = daemon.wait(submit(daemon, {"job": {"run": script}}, {"repository": "me/proj", "commit": commit}))

    assert daemon.log(run, "job") == b"one \n"
    inputs = rig.fake.runs[0].inputs
    assert (inputs["commit"], inputs["minutes"]) == (commit, "90")
    assert inputs.keys() <= {"session", "commit", "minutes", "labels"}


@pytest.mark.parametrize("agentless", [False, True])
def test_setup_can_add_a_submodule_with_a_relative_url(rig, start_daemon, agentless):
    projects = rig.fake.folder / "git/me"
    commit_files(projects / "library", {"version": "inner"})
    subprocess.run(["git", "clone", "-q", projects / "library", projects / "proj/library"], check=True)
    commit = commit_files(projects / "proj", {".gitmodules": '[submodule "l"]\npath = library\nurl = ../library\n'})
    daemon = serve(start_daemon, rig, agentless=agentless)
    setup = "git -c protocol.file.allow=always submodule update --init --depth 1"
    task = {"setup": setup, "run": "grep inner library/version"}
    assert daemon.wait(submit(daemon, {"job": task}, {"repository": "me/proj", "commit": commit}))["state"] == "passed"


@pytest.mark.parametrize(("kind", "wrong"), [("github", {"workflow": "other.yml"}), ("azure", {"pipeline": 13})])
def test_a_wrong_worker_is_named_with_the_fix(request, start_daemon, kind, wrong):
    daemon = serve(start_daemon, RIGS[kind](request), **wrong)
    (job,) = daemon.wait(submit(daemon, HELLO))["jobs"]
    assert f"`weft init --worker {kind}`" in job["evidence"]
    assert f"`weft init --worker {kind}`" in failed_checks(daemon)


def test_a_dispatch_without_an_id_is_found_by_name_and_polled_for_free(github_rig, github, start_daemon, tmp_path):
    github.gives_run_details, github.listing_delay = False, 1.0
    daemon = serve(start_daemon, github_rig)
    run = submit(daemon, {"job": {"run": until_exists(tmp_path / "go")}})
    wait_until(lambda: sum(e.response.status == 304 for e in github.calls("GET", r"/runs/\d+$")) >= 3)
    (tmp_path / "go").touch()

    assert daemon.wait(run)["state"] == "passed" and len(github.runs) == 1
    wait_for_no_runners(daemon, run, github_rig)
    assert daemon.get("/pools")["pools"][0]["status"]["rate_limit"]["remaining"] == github.calls_left


def test_a_run_that_ignores_its_cancel_is_force_cancelled(github_rig, github, start_daemon):
    github.has_runners = github.obeys_cancel = False
    daemon = serve(start_daemon, github_rig)
    run = submit(daemon, HELLO)
    wait_until(lambda: github.runs)
    daemon.post(f"/runs/{run['id']}/cancel")

    wait_for_no_runners(daemon, run, github_rig)
    assert [e.request.path.rpartition("/")[2] for e in github.calls("POST", "cancel$")] == ["cancel", "force-cancel"]


def test_a_github_app_signs_in_and_renews_its_token(github_rig, github, start_daemon):
    pem = rsa_key("app").private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    pool = github_rig.pool(**{"app-id": fake_github.APP_ID, "app-key-env": "APP_KEY"})
    del pool["token-file"]
    daemon = start_daemon({"pools": {"p": pool, "local": {}}}, env={"APP_KEY": pem.decode()})
    github_rig.connect(daemon)
    assert failed_checks(daemon) == ""
    github.tokens.clear()

    run = daemon.wait(submit(daemon, HELLO | {"here": {"pool": "local", "run": 'test -z "${APP_KEY:-}"'}}))
    assert run["state"] == "passed"
    assert len(github.calls("POST", "/access_tokens$")) == 2


def test_namespace_pools_share_their_workspaces_capacity(request, github, start_daemon):
    rig = RIGS["namespace"](request)
    github.has_runners = False
    large = rig.pool(labels=["nscloud-ubuntu-24.04-amd64-16x32"], sessions=9)
    daemon = start_daemon({"pools": {"p": rig.pool(sessions=9, capacity={"cpus": 24}), "large": large}})
    first = submit(daemon, {"job": {"pool": "large", "run": "true"}})
    wait_until(lambda: github.runs)
    second = submit(daemon, {"job": {"run": "true"}}, matrix={"n": [1, 2, 3, 4]})

    assert len(daemon.sessions(second)) == 1
    daemon.post(f"/runs/{first['id']}/cancel")
    wait_until(lambda: len(github.runs) == 4)
    assert len(daemon.sessions(second)) == 3
    assert [run.inputs["labels"].split("-")[-1] for run in github.runs] == ['16x32"]'] + ['8x16"]'] * 3
