"""What every kind of pool must do. A new kind joins by adding its rig to RIGS."""

import pytest
from conda_tools import tool
from pool_rigs import RIGS, serve, submit, wait_for_no_runners
from programs import wait_until
from slurm_cluster import MARKS as SLURM_MARKS


@pytest.fixture(params=[pytest.param(kind, marks=SLURM_MARKS if kind == "slurm" else ()) for kind in RIGS])
def rig(request):
    return RIGS[request.param](request)


# Each shell's scripts, with the exit code that they must end in.
ENDINGS = {
    "bash": {"exit 3": 3, "false; true": 1, "false | true": 1, "kill -9 $$": 137, "if": 2, 'echo "it\'s {0}"': 0},
    "/bin/bash": {"false; true": 1, "false | true": 1},
    "sh": {"false; true": 1, "no-such-program": 127, "false | true": 0},
    "python": {"raise SystemExit(3)": 3, "1 / 0": 1},
    "bash -e {0}": {"false; true": 1, "false | true": 0},
    "env 'WORD=$HOME; x' bash -c": {"[ \"$WORD\" = '$HOME; x' ] || exit 4; exit 3": 3},
    "no-such-shell": {"true": 127},
}
POWERSHELL_ENDINGS = {"sh -c 'exit 3'": 3, "Get-Item no-such-file; 'went on'": 1, "throw 'no'": 1, "'é'": 0}


@pytest.mark.parametrize(
    ("rig", "keys"),
    [
        *(pytest.param(kind, {}, id=kind, marks=SLURM_MARKS if kind == "slurm" else ()) for kind in RIGS),
        *(pytest.param(kind, {"agentless": True}, id=f"{kind}-agentless") for kind in ("github", "namespace", "azure")),
    ],
    indirect=["rig"],
)
@pytest.mark.parametrize("family", ["posix", "powershell"])
def test_a_shell_fails_in_the_same_ways_on_every_pool(rig, keys, family, start_daemon):
    endings = ENDINGS if family == "posix" else {tool("pwsh"): POWERSHELL_ENDINGS}
    cases = [(shell, script, code) for shell, scripts in endings.items() for script, code in scripts.items()]
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    tasks = {
        f"t{n}": {"shell": shell, "run": run, "share": "s", "env": quiet} for n, (shell, run, _) in enumerate(cases)
    }
    daemon = serve(start_daemon, rig, **keys)
    jobs = daemon.wait(submit(daemon, tasks))["jobs"]

    assert [(*case[:2], job["exit_code"]) for case, job in zip(cases, jobs, strict=True)] == cases
    assert [job["state"] for job in jobs] == ["failed" if code else "passed" for _, _, code in cases]


def test_a_session_carries_its_jobs_and_their_exact_bytes(rig, start_daemon):
    daemon = serve(start_daemon, rig)
    assert daemon.post("/pools/p/check")["passed"]
    assert rig.live_runners() == []
    tasks = {"good": {"share": "s", "run": r"printf 'a\377\376\r\n\0z'"}, "bad": {"share": "s", "run": "exit 7"}}
    run = daemon.wait(submit(daemon, tasks))

    assert daemon.job(run, "good")["state"] == "passed"
    assert daemon.log(run, "good") == b"a\xff\xfe\r\n\0z"
    assert (run["state"], daemon.job(run, "bad")["exit_code"]) == ("failed", 7)
    wait_for_no_runners(daemon, run, rig)
    assert [session["lost"] for session in daemon.sessions(run)] == [False]


def test_a_job_goes_on_in_a_new_session_after_the_cap(rig, start_daemon, tmp_path):
    script = f"""
        echo 'int main(void) {{ return 0; }}' > main.c; gcc -c main.c
        [ -e {tmp_path}/first-leg ] || {{ touch {tmp_path}/first-leg; sleep 600; }}
        """
    daemon = serve(start_daemon, rig, cap="12s")
    task = {"resume": 2, "run": script, "env": {"XDG_CACHE_HOME": str(tmp_path)}}
    run = daemon.wait(submit(daemon, {"build": task}))

    job = run["jobs"][0]
    assert (job["state"], job["legs"], job["compiles"]["compiled"], job["compiles"]["fetched"]) == ("passed", 2, 1, 1)
    wait_for_no_runners(daemon, run, rig)


def test_a_runner_outlives_the_daemon_and_ends_with_its_run(rig, start_daemon, tmp_path):
    daemon = serve(start_daemon, rig, sessions=1)
    job = {"run": f"echo began >> {tmp_path}/starts; sleep 600"}
    run = submit(daemon, {"first": job, "second": job})
    wait_until((tmp_path / "starts").exists)
    runners = rig.live_runners()

    daemon.restart()
    assert len(runners) == 1 and rig.live_runners() == runners
    daemon.post(f"/runs/{run['id']}/cancel")
    assert daemon.wait(run)["state"] == "cancelled"
    wait_for_no_runners(daemon, run, rig)
    assert (tmp_path / "starts").read_text() == "began\n"
    assert len(daemon.sessions(run)) == 1


def test_a_lost_runner_is_named_and_its_job_runs_again(rig, start_daemon, tmp_path):
    daemon = serve(start_daemon, rig)
    run = submit(daemon, {"job": {"run": f"[ -e {tmp_path}/began ] && exit; touch {tmp_path}/began; sleep 600"}})
    wait_until((tmp_path / "began").exists)
    rig.lose(*rig.live_runners())

    assert daemon.wait(run)["state"] == "passed"
    assert [attempt["cause"] for attempt in daemon.job(run, "job")["attempts"]] == ["runner-lost", None]
    wait_for_no_runners(daemon, run, rig)
    assert [session["lost"] for session in daemon.sessions(run)] == [True, False]
    losses = [(loss["session"], loss["run"]) for pool in daemon.get("/pools")["pools"] for loss in pool["losses"]]
    assert losses == [(daemon.sessions(run)[0]["id"], run["id"])]
