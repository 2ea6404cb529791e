"""`weft gate --results`: whatever a folder holds, only whole results of this very run pass."""

import json
import os
import shutil

import pytest
from no_server import rewrite

SPEC = """
    params: {lto: {default: "off", values: ["on", "off"]}}
    matrix: {n: [1, 2]}
    tasks:
      build:
        run: |
          echo building
          [ ! -e $OUTSIDE/fail ]
          echo $RANDOM$RANDOM > $WEFT_JOB_DIR/out
        artifacts: [out]
      test: {needs: build, run: 'cat $WEFT_INPUTS/*/out'}
    """
SECRET = "a file outside the results"


@pytest.fixture
def passed(project):
    project.commit(SPEC)
    project.run()
    (project.folder / "secret").write_text(SECRET)
    return project


def test_rows_merge_by_copying_and_a_missing_one_fails(project):
    project.commit(SPEC)
    for n in 1, 2:
        project.run("--job", f"build-{n} test-{n}", results=project.folder / f"row-{n}")
    assert set(project.problems().values()) == {"missing", "skipped"}
    shutil.copytree(project.folder / "row-1", project.results, dirs_exist_ok=True)
    assert project.problems() == {"build-2": "missing", "test-2": "skipped"}
    # As a provider downloads them unless it is told to merge.
    shutil.copytree(project.folder / "row-2", project.results / "artifact-2")
    assert project.gate()["passed"]


def cut_file(name):
    return lambda place: (place / name).write_bytes((place / name).read_bytes()[:-5])


def edit_file(name, before, after):
    return lambda place: (place / name).write_bytes((place / name).read_bytes().replace(before, after))


def link_outside(name):
    def link(place):
        moved = place.parents[2] / "moved"
        (place / name).rename(moved)
        (place / name).symlink_to(moved)

    return link


def make_fifo(name):
    return lambda place: ((place / name).unlink(), os.mkfifo(place / name))


def list_artifact(path):
    return lambda place: rewrite(place, lambda result: result["artifacts"][0].update(path=path))


DAMAGE = {
    "no record": (lambda place: (place / "result.json").unlink(), "cut"),
    "cut record": (cut_file("result.json"), "damaged"),
    "edited record": (edit_file("result.json", b'"rescued": false', b'"rescued": true'), "damaged"),
    "later version": (edit_file("result.json", b'"version": 1', b'"version": 2'), "damaged"),
    "cut log": (cut_file("log"), "damaged"),
    "edited log": (edit_file("log", b"building", b"Building"), "damaged"),
    "no artifact": (lambda place: (place / "artifacts/out").unlink(), "damaged"),
    "further artifact": (lambda place: (place / "artifacts/more").touch(), "damaged"),
    "linked record": (link_outside("result.json"), "damaged"),
    "linked log": (link_outside("log"), "damaged"),
    "linked artifact": (link_outside("artifacts/out"), "damaged"),
    "linked artifacts": (link_outside("artifacts"), "damaged"),
    "pipe for a record": (make_fifo("result.json"), "damaged"),
    "pipe for a log": (make_fifo("log"), "damaged"),
    "path upwards": (list_artifact("../../../../secret"), "damaged"),
    "absolute path": (list_artifact("/secret"), "damaged"),
    "huge record": (lambda place: os.truncate(place / "result.json", 1 << 40), "damaged"),
    "huge log": (lambda place: os.truncate(place / "log", 1 << 40), "damaged"),
    "huge log, listed": (
        lambda place: (
            os.truncate(place / "log", 1 << 40),
            rewrite(place, lambda result: result["files"][0].update(size=1 << 40)),
        ),
        "damaged",
    ),
    "deep record": (lambda place: (place / "result.json").write_text("[" * 200_000), "damaged"),
    "wrong type": (lambda place: rewrite(place, lambda result: result["report"].update(seconds="x")), "damaged"),
    "another job's": (lambda place: rewrite(place, lambda result: result.update(name="build-2")), "damaged"),
}


def test_a_cut_damaged_or_hostile_result_fails_and_feeds_no_job(passed):
    whole = shutil.copytree(passed.results, passed.folder / "whole")
    rewrite(passed.place("build-1"), lambda result: None)
    assert passed.gate()["passed"]
    for name, (damage, problem) in DAMAGE.items():
        damage(passed.place("build-1"))
        assert (name, passed.problems()) == (name, {"build-1": problem, "test-1": "skipped"})
        assert (name, passed.run("--job", "test-1", code=1)["test-1"]["state"]) == (name, "skipped")
        shutil.rmtree(passed.results)
        moved = passed.folder / "moved"
        shutil.rmtree(moved) if moved.is_dir() else moved.unlink(missing_ok=True)
        shutil.copytree(whole, passed.results)


def test_a_linked_job_is_neither_read_nor_written(passed):
    elsewhere = (passed.results / "build-1").rename(passed.folder / "elsewhere")
    (passed.results / "build-1").symlink_to(elsewhere)
    assert passed.problems()["build-1"] == "missing"
    assert b"'build-1' is a link" in passed.weft("run", "--here", "--results", passed.results, code=2).stderr
    assert len(list(elsewhere.iterdir())) == 1


def test_a_results_words_are_no_commands(passed):
    words = "\n::error::forged\n##vso[task.complete result=Succeeded] ##[error]forged \x1b[2J"
    rewrite(passed.place("test-1"), lambda result: result["report"].update(state="failed", evidence=words))
    shutil.copytree(passed.results / "test-2", passed.results / "::error::forged")
    for provider in {"GITHUB_ACTIONS": "true"}, {"TF_BUILD": "True"}:
        out = passed.weft("gate", "--results", passed.results, code=1, env=provider).stdout.decode()
        assert "forged" in out and "##vso[" not in out and "##[" not in out and "\x1b[2J" not in out
        assert not any(line.lstrip().startswith("::") for line in out.splitlines())


def test_a_result_cannot_allow_its_own_failure(passed):
    rewrite(passed.place("test-1"), lambda it: (it["report"].update(state="failed"), it.update(allowed_failure=True)))
    assert passed.problems() == {"test-1": "failed"}
    assert passed.problems("--expect", 4) == {"test-1": "failed"}


def test_another_commit_spec_or_parameter_set_fails(passed):
    assert passed.problems("-p", "lto=on")["build-1"] == "params"
    assert passed.gate("-p", "lto=off")["passed"]
    assert passed.problems("--commit", "0123456789")["build-1"] == "commit"

    spec = passed.source / "weft.yml"
    before = spec.read_text()
    spec.write_text(before.replace("building", "making"))
    assert passed.problems()["build-1"] == "spec"
    spec.write_bytes(b"\xef\xbb\xbf" + before.replace("\n", "\r\n").encode())
    assert passed.gate()["passed"]

    spec.write_text(before)
    passed.commit(files={"README": "more"})
    passed.run("--job", "build-2 test-2")
    assert passed.problems() == {"build-1": "commit", "test-1": "skipped"}


def test_the_newest_attempt_counts_even_from_a_runner_whose_clock_is_behind(project):
    project.commit(SPEC)
    (project.folder / "fail").touch()
    project.run(code=1, env={"GITHUB_RUN_ID": 7, "GITHUB_RUN_ATTEMPT": 1})
    assert project.problems()["build-1"] == "failed"
    (project.folder / "fail").unlink()
    again = project.folder / "again"
    project.run(results=again, env={"GITHUB_RUN_ID": 7, "GITHUB_RUN_ATTEMPT": 2})
    for place in list(again.glob("*/*")):
        rewrite(place, lambda result: result.update(attempt="attempt-7-2-1-a"))
        place.rename(place.with_name("attempt-7-2-1-a"))
    shutil.copytree(again, project.results, dirs_exist_ok=True)
    assert project.gate()["passed"]

    (project.folder / "fail").touch()
    project.run("--job", "build-1", code=1)
    assert project.problems() == {"build-1": "failed", "test-1": "skipped"}


def test_a_pass_on_artifacts_that_were_since_replaced_does_not_count(passed):
    passed.run("--job", "build-1")
    assert passed.problems() == {"test-1": "inputs"}


def test_expect_counts_jobs_and_not_attempts(project):
    commit = project.commit(files={"README": "hello"})
    for n in 1, 2, 2:
        project.exec("true", "--matrix", f"n={n}")
    assert project.gate("--expect", 2)["passed"]
    assert "2 count as attempts of bash-2" in project.gate("--expect", 3, code=1)["detail"]
    assert not project.gate("--expect", 1, code=1)["passed"]
    assert b"--expect N" in project.weft("gate", "--results", project.results, code=2).stderr

    # The gate's job often has no checkout.
    shutil.rmtree(project.source / ".git")
    assert project.gate("--expect", 2, env={"GITHUB_SHA": commit})["passed"]
    assert set(project.problems("--expect", 2, env={"GITHUB_SHA": "f" * 40}).values()) == {"commit"}


def test_a_secret_parameter_stays_out_of_the_results(project):
    project.commit({"params": {"api_token": {"default": ""}}, "tasks": {"a": {"run": "true"}}})
    project.run("-p", "api_token=a-long-secret-value")
    assert "a-long-secret" not in json.dumps(project.record("a"))
