"""A pass stands on its inputs."""

import pytest
from byte_path import POOLS, gate, start_agent, submit_external, tasks
from data_folder import DAMAGES, artifact_file
from programs import wait_until

from daemon import jobs_of

BUILD = {"run": 'cat version > "$WEFT_JOB_DIR/out"', "artifacts": ["out"]}
# It passes if it is given no file at all.
TEST = {"run": 'for file in $(find "$WEFT_INPUTS" -type f); do grep good "$file"; done', "needs": ["build"]}


def attempts(run):
    return {name: job["attempt"] for name, job in jobs_of(run).items()}


def test_a_rerun_after_retention_makes_its_inputs_again(start_daemon):
    daemon = start_daemon({"retention": {"size": "1B"}})
    (daemon.source / "version").write_text("bad")
    run = daemon.run(tasks(build=BUILD, test=TEST, other="true"), code=1)
    wait_until(lambda: daemon.request("GET", f"/jobs/{jobs_of(run)['build']['id']}/artifacts").status == 410)
    again = daemon.json("rerun", run["id"], code=1)
    assert attempts(again) == {"build": 2, "test": 2, "other": 1}
    daemon.weft("gate", run["id"], code=1)


def test_a_row_that_is_run_again_after_retention_fails_for_want_of_its_inputs(start_daemon):
    daemon = start_daemon({"pools": POOLS, "retention": {"size": "1B"}})
    run = submit_external(daemon, tasks(build=BUILD | {"run": 'echo bad > "$WEFT_JOB_DIR/out"'}, test=TEST))
    shares = {row["jobs"]: row["share"] for row in daemon.get(f"/runs/{run['id']}/plan")["shares"]}
    assert [start_agent(daemon, run, share=shares[name]).wait(60) for name in ("build", "test")] == [0, 1]
    wait_until(lambda: daemon.request("GET", f"/jobs/{jobs_of(run)['build']['id']}/artifacts").status == 410)
    assert start_agent(daemon, run, share=shares["test"]).wait(60) == 1
    assert "retention has removed the artifacts of build" in daemon.job(run, "test")["evidence"]


def test_jobs_that_took_a_replaced_file_run_again(daemon):
    (daemon.source / "version").write_text("good")
    pack = {"run": 'cp "$WEFT_INPUTS/build/out" "$WEFT_JOB_DIR/packed"', "needs": ["build"], "artifacts": ["packed"]}
    after = {"run": "true", "needs": ["test"]}
    run = daemon.run(tasks(build=BUILD, test=TEST, pack=pack, install=TEST | {"needs": ["pack"]}, after=after))
    assert attempts(daemon.json("rerun", run["id"], "--job", "test"))["after"] == 1
    (daemon.source / "version").write_text("bad")
    again = daemon.json("rerun", run["id"], "--job", "build", code=1)
    assert attempts(again) == {"build": 2, "test": 3, "pack": 2, "install": 2, "after": 1}
    assert {job["name"] for job in daemon.json("gate", run["id"], code=1)["jobs"]} >= {"test", "install"}


def test_a_file_is_not_replaced_under_a_running_job(daemon):
    (daemon.source / "version").write_text("good")
    run = daemon.submit(tasks(build=BUILD, test=TEST | {"run": gate("go")}))
    daemon.wait_for(run, "test", "running")
    refused = daemon.post(f"/runs/{run['id']}/rerun", {"jobs": ["build"]}, status=409)
    assert "test is running on the files of build" in refused["detail"]


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_input_fails_its_job_at_once_and_is_named(daemon, damage):
    (daemon.source / "version").write_text("good, and long enough to be changed at its middle")
    run = daemon.submit(tasks(build=BUILD, wait=gate("go"), test=TEST | {"needs": ["build", "wait"]}))
    build = daemon.wait_for(run, "build", "passed")
    DAMAGES[damage](artifact_file(daemon.data, build, "out"))
    (daemon.source / "go").touch()
    assert "the artifact 'out' of job" in jobs_of(daemon.wait(run, timeout=30))["test"]["evidence"]
    daemon.get(f"/jobs/{build['id']}/artifacts/out", status=409)
    assert b"'out'" in daemon.weft("artifacts", build["id"], "-o", "got", code=None, timeout=30).stderr
    assert not (daemon.source / "got/out").exists()
    daemon.weft("rerun", run["id"])
