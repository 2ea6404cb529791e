"""What only Slurm does. test_pool_contract.py has the rest."""

import pytest
from pool_rigs import SlurmRig, serve, submit, until_exists, wait_for_no_runners
from programs import wait_until
from slurm_cluster import MARKS

pytestmark = MARKS


@pytest.fixture
def rig(slurm):
    return SlurmRig(slurm)


def test_a_matrix_is_sized_by_its_jobs_and_waits_for_the_gpu(rig, slurm, start_daemon, tmp_path):
    daemon = serve(start_daemon, rig, sessions=4, cap="90m", gpus=1, cpus=4)
    script = f'echo "$WEFT_CPUS/${{CUDA_VISIBLE_DEVICES:-none}}"; {until_exists(tmp_path / "go")}'
    plain = submit(daemon, {"cpu": {"run": script}})
    daemon.wait_for(plain, "cpu", "running")
    run = submit(daemon, {"gpu": {"gpus": 1, "cpus": 2, "memory": "300MiB", "run": script}}, matrix={"n": [1, 2]})

    wait_until(lambda: daemon.get(f"/runs/{run['id']}")["counts"]["running"] == 1 and len(slurm.queue("%i")) == 3)
    assert sorted(slurm.queue("%T %C %m %l %b")) == [
        "PENDING 2 300M 1:30:00 gres:gpu:1",
        "RUNNING 2 300M 1:30:00 gres:gpu:1",
        "RUNNING 4 500M 1:30:00 N/A",
    ]
    (tmp_path / "go").touch()
    run = daemon.wait(run)
    assert [daemon.log(run, job["name"]) for job in run["jobs"]] == [b"2/0\n", b"2/0\n"]
    assert daemon.log(daemon.wait(plain), "cpu") == b"4/none\n"
    first, second = sorted(run["jobs"], key=lambda job: job["started_at"])
    assert first["ended_at"] <= second["started_at"]
    wait_until(lambda: not rig.live_runners())
    wait_for_no_runners(daemon, run, rig)


def test_limits_come_back_as_causes(rig, slurm, start_daemon):
    pools = {"p": rig.pool(), "brief": rig.pool(cap="8s"), "short": rig.pool(cap="1h", partition="short")}
    daemon = start_daemon({"pools": pools | {"nowhere": rig.pool(partition="lnog")}}, env=rig.variables)
    hungry = "import time; held = b'x' * (300 << 20); time.sleep(600)"
    tasks = {
        "hungry": {"memory": "100MiB", "shell": "python", "run": hungry},
        "slow": {"pool": "brief", "estimate": "1s", "run": "sleep 600"},
        "too-long": {"pool": "short", "run": "true"},
        "misplaced": {"pool": "nowhere", "run": "true"},
    }
    run = daemon.wait(submit(daemon, tasks))

    hungry, slow, too_long, misplaced = run["jobs"]
    assert (hungry["cause"], hungry["attempt"]) == ("out-of-memory", 1)
    assert "exceeded memory limit" in hungry["evidence"]
    assert slow["cause"] == "session-cap"
    assert "Slurm can never start" in too_long["evidence"]
    assert "invalid partition" in misplaced["evidence"]
    assert [daemon.post(f"/pools/{name}/check")["passed"] for name in ("p", "short", "nowhere")] == [True, False, False]
    wait_for_no_runners(daemon, run, rig)


def test_a_job_waits_for_a_busy_partition_though_another_is_too_short(rig, slurm, start_daemon):
    slurm.run("scontrol", "create", "PartitionName=brief", "Nodes=ALL", "MaxTime=5", "DefMemPerNode=500")
    other = slurm.run("sbatch", "--parsable", "--cpus-per-task=8", "--output=/dev/null", "--wrap=sleep 600").strip()
    wait_until(lambda: slurm.queue("%T") == ["RUNNING"])
    pools = {"p": rig.pool(cap="1h", partition="long,short"), "q": rig.pool(cap="1h", partition="short,brief")}
    daemon = start_daemon({"pools": pools}, env=rig.variables)
    run = submit(daemon, {"job": {"run": "true"}})
    wait_until(lambda: "PartitionTimeLimit" in slurm.queue("%r", "--states=all"))
    (hopeless,) = daemon.wait(submit(daemon, {"job": {"pool": "q", "run": "true"}}))["jobs"]
    assert "Slurm can never start" in hopeless["evidence"]

    slurm.run("scancel", other)
    assert daemon.wait(run)["state"] == "passed"
    assert len(daemon.sessions(run)) == 1


def test_a_job_whose_id_was_never_stored_is_found_again(rig, slurm, start_daemon, tmp_path):
    # This sbatch submits, and the daemon dies before it hears the id.
    commands = tmp_path / "bin"
    commands.mkdir()
    for name in ("squeue", "scancel"):
        (commands / name).symlink_to(f"/usr/bin/{name}")
    (commands / "sbatch").write_text('#!/bin/sh\n/usr/bin/sbatch "$@" && kill -9 "$PPID"\n')
    (commands / "sbatch").chmod(0o755)
    daemon = serve(start_daemon, rig, **{"slurm-bin": str(commands)})
    run = submit(daemon, {"job": {"run": "true"}})
    daemon.process.wait(60)
    daemon.start()

    assert daemon.wait(run)["state"] == "passed"
    wait_for_no_runners(daemon, run, rig)
    assert len(slurm.queue("%i", "--states=all")) == 1
