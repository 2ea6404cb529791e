"""Which code a run is for, and what becomes of an attempt on other code."""

import subprocess

import pytest
from pool_rigs import commit_files

CHECK = {"tasks": {"t": {"run": "grep fixed file"}}}


def attempts_in_history(daemon):
    (series,) = daemon.get("/trends")["series"]
    return daemon.get(f"/trends/{series['id']}")["points"]


def test_a_folder_run_records_its_code_and_keeps_its_history(daemon):
    (daemon.source / "file").write_text("fixed")
    assert daemon.run(CHECK)["revision"] is None
    commit = commit_files(daemon.source, {"file": "fixed"})
    clean = daemon.run(CHECK)
    (daemon.source / "file").write_text("fixed, and more")
    edited = daemon.run(CHECK)

    for run in (clean, edited):
        assert (run["repository"], run["commit"], run["branch"]) == (None, commit, "trunk")
        assert (run["jobs"][0]["other_code"], run["jobs"][0]["warnings"]) == (False, [])
    assert not clean["revision"]["changes"] and edited["revision"]["changes"]
    assert f"{commit[:7]}+".encode() in daemon.weft("status").stdout
    # Neither staging a change nor a file that git does not track makes other code.
    subprocess.run(["git", "add", "file"], cwd=daemon.source, check=True)
    (daemon.source / "built").touch()
    daemon.weft("rerun", edited["id"], "--job", "t")
    daemon.weft("gate", edited["id"])
    assert len(attempts_in_history(daemon)) == 4


@pytest.mark.parametrize("committed", [True, False])
def test_a_rerun_after_a_fix_is_marked_and_fails_the_gate(daemon, committed):
    commit_files(daemon.source, {"file": "broken"})
    run = daemon.run(CHECK, code=1)
    (daemon.source / "file").write_text("fixed")
    if committed:
        commit_files(daemon.source, {})
    assert b"cannot pass the gate; start a new run" in daemon.weft("rerun", run["id"]).stdout

    job = daemon.job(run, "t")
    assert [(one["state"], one["other_code"]) for one in job["attempts"]] == [("failed", False), ("passed", True)]
    assert b"on other code" in daemon.weft("status", run["id"]).stdout
    assert b"t ran on other code than the run's; start a new run" in daemon.weft("gate", run["id"], code=1).stdout
    assert [one["state"] for one in attempts_in_history(daemon)] == ["failed"]


def test_a_job_that_edits_the_folder_for_the_next_is_remarked_on(daemon):
    commit_files(daemon.source, {"file": "broken"})
    run = daemon.run({"tasks": {"stamp": {"run": "echo fixed > file"}, "t": {"needs": "stamp", "run": "true"}}})
    assert [job["other_code"] for job in run["jobs"]] == [False, True]
    assert b"t ran with other local changes" in daemon.weft("gate", run["id"]).stdout


@pytest.mark.parametrize(
    ("event", "code", "words"), [({}, 1, b"other code"), ({"pull_request": 7}, 0, b"merge commit")]
)
def test_a_workflows_own_checkout_is_compared_with_the_run(start_daemon, event, code, words):
    daemon = start_daemon({"pools": {"local": {"kind": "external"}}})
    source = {"repository": "me/proj", "commit": commit_files(daemon.source, {"file": "broken"})}
    commit_files(daemon.source, {"file": "fixed"})
    body = {"spec": daemon.spec(CHECK).read_text(), "source": source, "event": event | {"branch": "topic"}}
    run = daemon.post("/runs", body)
    daemon.weft("agent", "--run", run["id"], "--share", 0, "--source", ".")
    assert daemon.wait(run)["branch"] == "topic"
    assert words in daemon.weft("gate", run["id"], code=code).stdout
