"""`--history`, and `weft import results`."""

import json
import os
import random
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from no_server import rewrite

from daemon import jobs_of

SPEC = """
    name: demo
    params: {lto: {default: "off", values: ["on", "off"]}}
    tasks:
      build: {run: 'echo built; weft launch gcc -c a.c -o $WEFT_JOB_DIR/a.o; [ ! -e $OUTSIDE/fail ]'}
      test: {needs: build, run: "true"}
    """
FILES = {"a.c": "int a;\n"}


def add_run(project, seconds, *arguments, env=None):
    """Runs the spec, as if `build` had taken so long. Returns what the gate says of the history."""
    shutil.rmtree(project.results, ignore_errors=True)
    project.run(*arguments, env=env)
    rewrite(project.place("build"), lambda result: result["report"].update(seconds=seconds))
    return write_history(project, *arguments, env=env)


def write_history(project, *arguments, code=0, env=None):
    arguments = "gate", "--results", project.results, "--history", project.history, *arguments
    return project.weft(*arguments, code=code, env=env).stderr.decode()


def estimate(project, name="build"):
    return jobs_of(project.json("plan", "--history", project.history))[name]["estimate_seconds"]


def test_plans_comparisons_and_advice_read_it(project):
    project.commit(SPEC, FILES)
    assert not estimate(project)
    for turn in range(4):
        add_run(project, 100 + turn)
        add_run(project, 200 + turn, "-p", "lto=on")
    assert 100 <= estimate(project) <= 103
    history = "--history", project.history
    for command in ("advise", "lto"), ("compare", "lto=off,on"), ("compare", 1, "last"):
        assert project.json(*command, *history)["groups"], command
    assert "slower" in project.weft("compare", "lto=off,on", "--group", "task", *history).stdout.decode()
    assert project.json("advise", "parallel", *history)["run"] == 8
    assert project.json("advise", "overhead", "--run", 3, *history)["run"] == 3
    assert b"has no run '99'" in project.weft("compare", 1, 99, *history, code=2).stderr


def test_a_run_is_added_once_and_a_pull_request_never(project):
    project.commit(SPEC, FILES)
    assert "added run 1; it holds 1 run" in add_run(project, 100)
    assert "added run 1; it holds 1 run" in write_history(project)
    event = project.folder / "event.json"
    event.write_text(json.dumps({"pull_request": {"number": 5}}))
    env = {"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": event}
    assert "a pull request's run is not added" in add_run(project, 9000, env=env)
    # Its results may say what they like.
    for job in "build", "test":
        rewrite(project.place(job), lambda result: result["run"].update(pull_request=0))
    assert "is not added" in write_history(project, env=env)
    assert estimate(project) == 100


def test_a_damaged_file_is_left_out_and_unwritable_history_changes_no_verdict(project):
    project.commit(SPEC, FILES)
    add_run(project, 100)
    add_run(project, 300)
    [newest] = project.history.glob("v1/000002_*")
    newest.write_bytes(newest.read_bytes()[:-9])
    assert b"is left out of the history" in project.weft("plan", "--history", project.history).stderr
    assert estimate(project) == 100
    project.history = project.folder / "source/a.c"
    assert "the history was not written" in write_history(project)


def test_exec_learns_its_usual_time(project):
    project.exec("true", "--task", "build")
    rewrite(project.place("build"), lambda result: result["report"].update(seconds=0.1))
    write_history(project, "--expect", 1)
    command = "exec", "--task", "build", "--history", project.history, "--timeout", "3s", "--", "sleep", 600
    assert b"usual" in project.weft(*command, code=124).stderr


def fill_with_jobs(project, template, jobs, day, chance):
    """Results of a matrix like a wheel builder's, whose figures vary by job and by day."""
    shutil.rmtree(project.results)
    when = (datetime.now(UTC) - timedelta(days=day)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    for number in range(jobs):
        matrix = {"platform": f"os{number % 10}", "python": f"3.{number // 10 % 10}", "cuda": f"12.{number // 100}"}
        name = "-".join(["build", *matrix.values()])
        seconds = round(random.Random(number).uniform(60, 7200) * chance.uniform(0.9, 1.1), 3)

        def change(result, name=name, matrix=matrix, seconds=seconds):
            result.update(name=name, matrix=matrix, started_at=when, ended_at=when)
            result["report"].update(
                seconds=seconds,
                cpu_seconds=round(seconds * chance.uniform(3, 4), 3),
                peak_memory_bytes=chance.randrange(1 << 33),
            )
            result["report"]["details"]["steps"][0]["seconds"] = seconds

        rewrite(shutil.copytree(template, project.results / name / template.name), change)


@pytest.mark.skipif("WEFT_LONG_TESTS" not in os.environ, reason="set WEFT_LONG_TESTS=1")
def test_a_thousand_jobs_over_ninety_days_fit_a_megabyte(project):
    project.exec("true", "--task", "build")
    template = shutil.copytree(project.place("build"), project.folder / project.place("build").name)
    chance = random.Random(17)
    for day in range(89, -1, -1):
        fill_with_jobs(project, template, 1000, day, chance)
        said = write_history(project, "--expect", 1000)
        assert sum(file.stat().st_size for file in project.history.glob("v1/*")) < 1_000_000
    print(said, sorted((file.name, file.stat().st_size) for file in project.history.glob("v1/*")))
    assert "holds 90 runs" in said


def test_history_past_its_limit_is_thinned_and_says_so(project):
    project.commit(SPEC, FILES)
    add_run(project, 100)
    [first] = project.history.glob("v1/000001_*")
    _, day, _, _ = first.name.split("_")
    run = json.loads(subprocess.run(["zstd", "-dc", first], capture_output=True, check=True).stdout)
    for number in range(2, 60):
        # A name stays, and details may go.
        run["jobs"]["name"][1] = os.urandom(20_000).hex()
        run["jobs"]["steps"][1][0]["name"] = os.urandom(20_000).hex()
        plain = project.folder / "plain"
        plain.write_text(json.dumps(run))
        subprocess.run(["zstd", "-q", plain, "-o", first.with_name(f"{number:06}_{day}_{number}_full.zst")], check=True)
    said = add_run(project, 100)
    assert "kept only the verdicts and durations of" in said and "older runs" in said
    files = sorted(project.history.glob("v1/*_*"))
    assert 900_000 < sum(file.stat().st_size for file in project.history.glob("v1/*")) < 1_000_000
    assert [file.name[:6] for file in (files[0], *files[-3:])] == ["000001", "000058", "000059", "000060"]
    assert files[-2].name.endswith("full.zst") and estimate(project) == 100


def test_results_are_imported_with_their_logs_and_costs(project, daemon):
    project.commit(SPEC, FILES)
    (project.folder / "fail").touch()
    project.run(code=1)
    [run] = daemon.json("import", "results", project.results)["runs"]
    assert (run["state"], daemon.log(run, "build")) == ("failed", b"built\n")

    (project.folder / "fail").unlink()
    project.run()
    for logs in 2, 0:
        imported = daemon.json("import", "results", project.results)
        assert (imported["runs"][0]["id"], imported["logs"]) == (run["id"], logs)
    run = daemon.get(f"/runs/{run['id']}")
    assert (run["origin"], run["state"], run["params"]) == ("results", "passed", {"lto": "off"})
    assert [attempt["state"] for attempt in daemon.job(run, "build")["attempts"]] == ["failed", "passed"]
    assert "a.o" in json.dumps(daemon.json("costs", f"{run['id']}/build"))
    assert daemon.request("GET", f"/runs/{run['id']}/gate").status == 409


def test_a_damaged_result_is_imported_as_a_failure_and_its_link_is_not_followed(project, daemon):
    project.commit(SPEC, FILES)
    project.run()
    (project.folder / "secret").write_text("secret")
    (project.place("build") / "log").unlink()
    (project.place("build") / "log").symlink_to(project.folder / "secret")
    [run] = daemon.json("import", "results", project.results)["runs"]
    run = daemon.get(f"/runs/{run['id']}")
    assert (run["state"], daemon.log(run, "build")) == ("failed", b"")
    assert "its result is damaged" in daemon.job(run, "build")["evidence"]


def test_imported_history_gives_the_daemon_its_estimates(project, daemon):
    project.commit(SPEC, FILES)
    add_run(project, 100)
    add_run(project, 100)
    for folder in project.history, project.history, project.results:
        daemon.json("import", "results", folder)
    runs = daemon.get("/runs")["runs"]
    assert [len(daemon.job(daemon.get(f"/runs/{run['id']}"), "build")["attempts"]) for run in runs] == [1, 1]
    assert jobs_of(daemon.json("plan", project.source))["build"]["estimate_seconds"] == 100
