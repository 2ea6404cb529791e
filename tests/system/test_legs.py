"""`resume` and `spread`: one job in several sessions."""

import json
import os
import random
import signal
import subprocess

import pytest
from byte_path import gate, start_agent
from compile_jobs import last_line, write_files
from pool_rigs import LocalRig
from programs import ROOT, wait_until, weft
from slow_builds import MAKE, PROGRAM, SlowBuild
from toolchains import needs

from daemon import jobs_of

CAPPED = {"cap": "8s", "cpus": 1}
BUILD = f"{MAKE}; {PROGRAM}"


@pytest.fixture
def slow(tmp_path):
    return SlowBuild(tmp_path)


@pytest.fixture
def start(start_store, slow):
    return lambda env=None, **pool: start_store(
        pool=pool, env={"PATH": f"{slow.path}:{os.defpath}"} | (env or {}), retries={"backoff": "10ms"}
    )


def spec(**keys):
    return {"tasks": {"build": {"retries": 0} | ({} if "steps" in keys else {"run": BUILD}) | keys}}


def sessions(daemon, run):
    return daemon.get(f"/runs/{run['id']}/sessions")["sessions"]


def leaves_no_runner(daemon):
    rig = LocalRig()
    rig.connect(daemon)
    wait_until(lambda: not rig.live_runners() and daemon.get("/pools")["pools"][0]["open_sessions"] == 0)


def test_a_build_longer_than_the_cap_is_one_job_with_one_log(start, slow):
    daemon = start(**CAPPED)
    printed = slow.write(daemon.source, [2] * 9)
    stamp = 'echo $RANDOM$RANDOM | tee "$WEFT_JOB_DIR/stamp"'
    follower_run = daemon.submit(spec(resume=20, run=f"{stamp}; {BUILD}", artifacts=["stamp"]))
    follower = daemon.spawn("logs", "last/build", "--follow")
    job = daemon.wait(follower_run)["jobs"][0]
    assert (job["state"], job["attempt"], job["compiles"]["compiled"]) == ("passed", 1, 10)
    assert job["legs"] >= 3 and job["seconds"] > 18
    # One that ends as its leg does may not be stored any more.
    assert len(slow.finished()) < 10 + job["legs"]
    log = daemon.log(follower_run, "build")
    assert follower.communicate(timeout=60) == (log, b"")
    assert all(b"weft: leg %d of at most 20 begins" % leg in log for leg in range(2, job["legs"] + 1))
    kept = daemon.request("GET", f"/jobs/{job['id']}/artifacts/stamp").body
    assert log.endswith(kept + printed.encode() + b"\n")
    legs = [attempt["leg"] for session in sessions(daemon, follower_run) for attempt in session["attempts"]]
    assert legs == list(range(1, job["legs"] + 1))
    totals = daemon.json("costs", job["id"])["totals"]
    assert (totals["compiles"], totals["unfinished"], totals["cache"]) == (10, 0, "cold")
    [planned] = daemon.json("plan", daemon.spec(spec(resume=20)))["jobs"]
    assert planned["estimate_seconds"] == pytest.approx(job["seconds"], abs=0.01) and planned["legs"] >= 3


@pytest.mark.parametrize(
    ("seconds", "keys", "legs", "words"),
    [
        ([600], {}, 2, "the compile of 'part0.c' does not fit"),
        ([0], {"run": f"{BUILD}; sleep 600"}, 2, "such as the tests"),
        ([0], {"run": "sleep 600"}, 1, "before any compile"),
        ([2] * 9, {"resume": 2}, 2, "the last of its 2 legs"),
    ],
)
def test_a_job_that_no_further_leg_can_finish_says_why(start, slow, seconds, keys, legs, words):
    daemon = start(cap="8s", cpus=2 if len(seconds) == 1 else 1)
    slow.write(daemon.source, seconds)
    job = daemon.run(spec(**{"resume": 9} | keys), code=1)["jobs"][0]
    assert (job["cause"], job["legs"]) == ("session-cap", legs)
    assert words in job["evidence"]


@pytest.mark.parametrize(("keys", "cause"), [({"run": f"{MAKE}; exit 3"}, "unknown"), ({"timeout": "10s"}, "timeout")])
def test_a_real_failure_is_not_resumed_and_the_timeout_covers_all_legs(start, slow, keys, cause):
    daemon = start(**CAPPED)
    slow.write(daemon.source, [2] * 9 if cause == "timeout" else [0])
    job = daemon.run(spec(resume=9, **keys), code=1)["jobs"][0]
    assert (job["cause"], job["legs"]) == (cause, 2 if cause == "timeout" else 1)


def test_a_leg_does_not_start_a_compile_that_it_is_known_not_to_finish(start, slow):
    daemon = start(cap="20s", cpus=1, lease="2s")
    slow.write(daemon.source, [10])
    daemon.run(spec(resume=3))
    slow.write(daemon.source, [10], version=1)
    (daemon.source / "main.c").write_text((daemon.source / "main.c").read_text().replace("sum", "total"))
    late = f"[ -e second ] || {{ touch second; {MAKE} main.o; sleep 9; }}; {BUILD}"
    run = daemon.run(spec(resume=3, run=late))
    assert (run["jobs"][0]["legs"], last_line(daemon, run)) == (2, "total 1")
    first_leg = sessions(daemon, run)[0]["attempts"][0]
    assert first_leg["cause"] == "session-cap" and run["jobs"][0]["seconds"] < 18 + 10


def test_on_an_external_pool_a_row_is_run_again_for_each_leg(start, slow):
    daemon = start(kind="external", **CAPPED)
    printed = slow.write(daemon.source, [2] * 5)
    run = daemon.submit(spec(resume=9))
    codes = []
    while not codes or codes[-1] == 75:
        agent = start_agent(daemon, run, "--source", daemon.source, env=daemon.own_env)
        codes.append(agent.wait(60))
        assert codes[-1] == 0 or "its row to be run again" in daemon.job(run, "build")["reason"]
    assert (len(codes) > 1, daemon.wait(run)["state"], last_line(daemon, run)) == (True, "passed", printed)


def test_a_run_is_cancelled_between_two_legs(start, slow):
    daemon = start(kind="external", **CAPPED)
    slow.write(daemon.source, [0, 600])
    run = daemon.submit(spec(resume=9))
    assert start_agent(daemon, run, "--source", daemon.source, env=daemon.own_env).wait(60) == 75
    daemon.weft("cancel", run["id"])
    assert [attempt["state"] for attempt in daemon.job(run, "build")["attempts"]] == ["cancelled"]


def test_the_time_left_covers_the_legs_to_come(start):
    daemon = start(**CAPPED)
    write_files(daemon.source, {"first.c": "// 0\nint first;"})
    script = """
        gcc -c first.c -o "$WEFT_JOB_DIR/first.o"
        [ -e second-leg ] || { touch second-leg; sleep 600; }
        rm second-leg; sleep 5"""
    whole = daemon.run(spec(resume=2, run=script))["jobs"][0]["seconds"]
    run = daemon.submit(spec(resume=2, run=script, cache="cold"))

    def time_left(leg):
        job = daemon.job(run, "build")
        return job["legs"] == leg and (job["progress"] or {}).get("eta_seconds")

    first, second = wait_until(lambda: time_left(1)), wait_until(lambda: time_left(2))
    assert whole > 12 and first > 8 and second < 6


def test_helpers_compile_and_do_nothing_else(start, slow):
    daemon = start(cpus=1, secrets=["KEY"], env={"KEY": "a long secret"})
    printed = slow.write(daemon.source, [1] * 12)
    steps = [{"run": f'echo "${{WEFT_HELPER:-0}} ${{KEY:+secret}}" >> saw; {MAKE}', "spread": True}]
    steps += [{"run": f"echo upload >> saw; {PROGRAM}; {gate('helped')}"}]
    run = daemon.submit(spec(spread=3, steps=steps, secrets=["KEY"]))
    wait_until(
        lambda: [session["reason"] for session in sessions(daemon, run)[1:]] == ["no compile was left for it"] * 2
    )
    (daemon.source / "helped").touch()
    run = daemon.wait(run)
    job = run["jobs"][0]
    assert (job["legs"], job["helpers"], job["compiles"]["compiled"]) == (1, 2, 13)
    assert daemon.log(run, "build").decode() == printed + "\n"
    assert sorted((daemon.source / "saw").read_text().splitlines()) == ["0 secret", "1 ", "1 ", "upload"]
    assert len(slow.finished()) == 13 and slow.finished(by_helpers=True)
    assert len(daemon.json("costs", job["id"], "--misses")["misses"]) == 13
    leaves_no_runner(daemon)


def test_a_helper_gives_way_to_another_job_and_one_that_fails_does_no_harm(start):
    daemon = start(sessions=2)
    script = f'[ -z "$WEFT_HELPER" ] || {{ echo >> helping; {gate("fail")}; exit 1; }}; {gate("go")}'
    run = daemon.submit(spec(spread=2, run=script))
    wait_until((daemon.source / "helping").exists)
    daemon.run({"tasks": {"other": {"run": "true"}}})
    wait_until(lambda: (daemon.source / "helping").read_text() == "\n\n", what="the helper to come back")
    (daemon.source / "fail").touch()
    wait_until(lambda: "the helper failed" in (sessions(daemon, run)[-1]["reason"] or ""))
    (daemon.source / "go").touch()
    assert daemon.wait(run)["state"] == "passed"
    assert [session["helps"] for session in sessions(daemon, run)] == [None, 1, 1]
    assert daemon.weft("status", f"{run['id']}/build").stdout.count(b"the helper failed") == 1


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEFT_CRASH_ROUNDS", 3))))
def test_kill_9_of_the_daemon_an_agent_or_a_helper_costs_only_what_was_running(start, slow, seed):
    chance = random.Random(seed)
    daemon = start(cpus=1, lease="4s")
    printed = slow.write(daemon.source, [0.5] * 16)
    run = daemon.submit(spec(resume=5, spread=2))
    rig = LocalRig()
    rig.connect(daemon)
    moment = chance.randint(2, 10)
    wait_until(lambda: len(slow.finished()) >= moment and len(rig.live_runners()) == 2)
    if seed % 3 == 0:
        daemon.restart()
    else:
        os.kill(sorted(rig.live_runners())[seed % 3 - 1], signal.SIGKILL)
    job = jobs_of(daemon.wait(run))["build"]
    assert (job["state"], job["attempt"], last_line(daemon, run)) == ("passed", 1, printed)
    # While the daemon is away the store is too, and each runner compiles for itself.
    assert seed % 3 == 0 or len(slow.finished()) <= 17 + 2
    leaves_no_runner(daemon)


def test_a_job_that_met_the_cap_is_remembered_by_the_next_plan(start):
    daemon = start(cap="2s")
    too_long = spec(run="sleep 600")
    daemon.run(too_long, code=1)
    plan = daemon.json("plan", daemon.spec(too_long))
    assert "cut off at the cap" in plan["jobs"][0]["estimate_source"] and plan["jobs"][0]["estimate_seconds"] > 1


POOL = {"local": {"kind": "local", "cap": "6h", "sessions": 8, "price-per-minute": 1}}


def test_a_job_that_fits_no_pool_is_refused_with_the_keys_that_would_fit(planner):
    assert "set `resume: 4` or `spread: 4`" in planner.error(spec(estimate="18h"), pools=POOL)
    assert "set `resume: 2` or `spread: 4`" in planner.error(spec(estimate="18h", spread=2), pools=POOL)


def test_the_plan_has_legs_helpers_time_and_price(planner):
    plan = planner.json(spec(estimate="18h", resume=6, spread=2), pools=POOL)
    assert (plan["jobs"][0]["legs"], plan["jobs"][0]["helpers"], plan["sessions"][0]["fits"]) == (2, 1, True)
    assert (plan["expected_seconds"], plan["price"]) == (9 * 3600, 18 * 60)
    assert b"2 legs; 1 helper" in planner.run(spec(estimate="18h", resume=6, spread=2), pools=POOL).stdout


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"resume": 0}, "`resume`"),
        ({"spread": True}, "`spread`"),
        ({"resume": 2, "cache": False}, "remove `cache: false`"),
        ({"steps": [{"run": "a", "spread": True}, {"run": "b", "spread": True}]}, "a second step"),
    ],
)
def test_a_mistake_in_the_keys_is_named(planner, keys, words):
    assert words in planner.error(spec(**keys))


@needs("cmake", "ninja", "nvcc")
def test_the_example_plans_and_its_kernel_compiles(tmp_path):
    example = ROOT / "examples/long-build"
    assert json.loads(weft("plan", example, "--no-daemon", "--json").stdout)["jobs"][0]["name"] == "kernels"
    subprocess.run(["cmake", "-S", example, "-B", tmp_path, "-GNinja", "-DCMAKE_CUDA_ARCHITECTURES=80"], check=True)
    subprocess.run(["cmake", "--build", tmp_path, "--target", "sort_int_2"], check=True)
