"""`reuse`: a job takes an earlier result exactly when nothing that it depends on has changed."""

import copy
import json
import random
import subprocess

import pytest
from pool_rigs import commit_files
from programs import wait_until

from daemon import jobs_of

POOLS = {"local": {"kind": "local", "sessions": 2}, "other": {"kind": "local"}}
BUILD = 'echo building; cat src/a.c > "$WEFT_JOB_DIR/lib"'


def spec_with(**more):
    task = {"run": BUILD, "artifacts": "lib", "pool": "local", "reuse": {"paths": ["src"]}}
    return {"tasks": {"llvm": task | more}}


def write(daemon, path, text):
    (daemon.source / path).parent.mkdir(parents=True, exist_ok=True)
    (daemon.source / path).write_text(text)


@pytest.fixture
def daemon(start_daemon):
    made = start_daemon({"pools": POOLS})
    write(made, "src/a.c", "one")
    return made


def origin(daemon, spec, *arguments, **options):
    return jobs_of(daemon.run(spec, *arguments, **options))["llvm"]["reused_from"]


def forecast(daemon, spec, *arguments):
    return {job["name"]: job.get("reuse") for job in daemon.json("plan", daemon.spec(spec), *arguments)["jobs"]}


def test_a_hit_needs_no_runner_and_hands_on_its_artifacts_and_log(daemon):
    spec = spec_with()
    first = daemon.run(spec)["jobs"][0]
    again = daemon.run(spec)
    assert (again["jobs"][0]["state"], again["jobs"][0]["reused_from"]) == ("passed", first["id"])
    assert daemon.sessions(again) == []
    assert daemon.weft("logs", "last/llvm").stdout == b"building\n"
    assert b"1 job took an earlier result" in daemon.weft("report").stdout
    daemon.weft("gate", "last")

    spec["tasks"]["test"] = {"needs": "llvm", "pool": "local", "run": 'test "$(cat "$WEFT_INPUTS"/llvm/lib)" = one'}
    assert origin(daemon.restart(), spec) == first["id"]
    assert daemon.json("rerun", "last", "--job", "llvm")["jobs"][0]["reused_from"] is None
    assert origin(daemon, spec, "--cold") is None
    assert origin(daemon, spec_with(cache="cold")) is None


def test_a_reused_job_enters_no_history(daemon):
    spec = spec_with(run="sleep 0.5; " + BUILD)
    for _ in range(4):
        daemon.run(spec)
    assert daemon.submit(spec)["jobs"][0]["usual_seconds"] >= 0.5
    assert daemon.json("compare", "1", "2")["groups"] == []


def seeded_changes(daemon, spec, arguments):
    """Those of the key, and the others. Each takes a number that was not used before."""
    task, maker, source = spec["tasks"]["llvm"], spec["tasks"]["tables"], daemon.source

    of_key = [
        lambda n: write(daemon, "src/a.c", str(n)),
        lambda n: write(daemon, f"src/deep/.{n}", ""),
        lambda n: write(daemon, "ci/x.cmake", str(n)),
        lambda n: max(file for file in (source / "src/old").iterdir() if not file.stat().st_mode & 0o100).chmod(0o755),
        lambda n: min((source / "src/old").iterdir()).unlink(),
        lambda n: task.update(run=f"{BUILD} # {n}"),
        lambda n: task.update(setup=f"true {n}"),
        lambda n: task.update(shell=f"env N={n} bash -e {{0}}"),
        lambda n: task.update(env={"FLAGS": str(n)}),
        lambda n: task.update(artifacts=["lib", f"lib{n}*"]),
        lambda n: task.update(check={"size": f"{n + 1}GB"}),
        lambda n: task["reuse"].update(key=str(n)),
        lambda n: task.update(matrix={"cuda": [str(n)]}),
        lambda n: arguments.__setitem__(1, f"lto={n}"),
        lambda n: maker.update(run=f'echo {n} > "$WEFT_JOB_DIR/t"'),
    ]
    others = [
        lambda n: write(daemon, "README", str(n)),
        lambda n: write(daemon, "ci/notes.txt", str(n)),
        lambda n: write(daemon, "src/docs/a.md", str(n)),
        lambda n: (source / "src/a.c").touch(),
        lambda n: task.update(timeout=f"{n + 1}h", retries=n % 3, estimate=f"{n + 1}s", share=str(n)),
        lambda n: maker.update(env={"UNUSED": str(n)}),
        lambda n: spec["tasks"].update(lint={"run": f"true {n}", "pool": "local"}),
    ]
    return [(change, True) for change in of_key] + [(change, False) for change in others]


@pytest.mark.parametrize("seed", [1, 2])
def test_any_change_to_the_key_runs_the_job_and_no_other_does(daemon, seed):
    for name in "abcdef":
        write(daemon, f"src/old/{name}", name)
    write(daemon, "ci/x.cmake", "")
    spec = spec_with(needs="tables", reuse={"paths": ["src", "**/*.cmake", "!src/docs"]})
    spec["tasks"]["tables"] = {"run": 'echo > "$WEFT_JOB_DIR/t"', "artifacts": "t", "pool": "local"}
    spec["params"] = {"lto": {"default": "off"}}
    arguments = ["-p", "lto=on"]

    def runs():
        (job,) = (job for job in daemon.run(spec, *arguments)["jobs"] if job["task"] == "llvm")
        return job["reused_from"] is None

    assert runs()
    changes = seeded_changes(daemon, spec, arguments)
    for number, (change, is_of_key) in enumerate(random.Random(seed).sample(changes, len(changes))):
        change(number)
        assert runs() == is_of_key, f"the change at line {change.__code__.co_firstlineno}"
    spec["tasks"]["llvm"]["pool"] = "other"
    assert [runs(), runs()] == [True, False]


def test_the_plan_says_what_would_be_reused_and_what_changed(daemon):
    spec = spec_with()
    spec["tasks"]["mlir"] = {"needs": "llvm", "run": "true", "pool": "local", "reuse": {"key": "1"}}
    assert forecast(daemon, spec)["llvm"] == "runs: there is no earlier result"
    daemon.run(spec)
    assert forecast(daemon, spec) == {"llvm": "reused from run 1", "mlir": "reused from run 1"}
    write(daemon, "src/b.c", "")
    changed = copy.deepcopy(spec)
    changed["tasks"]["llvm"]["env"] = {"A": "1"}
    assert forecast(daemon, changed) == {
        "llvm": "runs: changed since run 1: src/b.c (added), the variables",
        "mlir": "runs, unless llvm makes the same artifacts again",
    }
    assert b"src/b.c (added)" in daemon.weft("plan", daemon.spec(spec)).stdout
    assert [job["reused_from"] for job in daemon.run(changed)["jobs"]] == [None, 2]


def test_a_pull_request_reads_what_branches_built_and_writes_only_for_itself(daemon):
    def as_pull_request(number):
        return origin(daemon, spec_with(), "--event", json.dumps({"pull_request": {"number": number}}))

    assert [as_pull_request(1), as_pull_request(1), as_pull_request(2)] == [None, 1, None]
    assert origin(daemon, spec_with()) is None
    assert as_pull_request(3) == 4


def test_a_later_failure_or_a_damaged_file_takes_a_result_back(daemon):
    spec = spec_with(run="test ! -e outage; " + BUILD)
    daemon.run(spec)
    write(daemon, "outage", "")
    daemon.run(spec, "--cold", code=1)
    assert "it failed in run 2" in forecast(daemon, spec)["llvm"]
    daemon.run(spec, code=1)
    (daemon.source / "outage").unlink()
    assert [origin(daemon, spec), origin(daemon, spec)] == [None, 4]
    for file in (daemon.data / "artifacts").glob("*/4-1/*"):
        file.write_text("two")
    assert origin(daemon, spec) is None


def test_a_result_is_not_kept_for_files_that_were_edited_while_it_ran(daemon):
    spec = spec_with(run="test ! -e edits || echo two > src/a.c; " + BUILD)
    write(daemon, "edits", "")
    daemon.run(spec)
    (daemon.source / "edits").unlink()
    write(daemon, "src/a.c", "one")
    assert origin(daemon, spec) is None


def test_the_original_outlives_retention_while_it_is_needed(start_daemon):
    daemon = start_daemon({"pools": POOLS, "retention": {"age": "4s"}})
    write(daemon, "src/a.c", "one")
    spec = spec_with()
    spec["tasks"]["other"] = {"run": "echo hi", "pool": "local"}
    daemon.run(spec)
    spec["tasks"]["other"]["run"] = "until test -e go; do sleep 0.1; done"
    held = daemon.submit(spec)
    assert daemon.wait_for(held, "llvm", "passed")["reused_from"] == 1

    def log_status(job):
        return daemon.request("GET", f"/jobs/{job}/log").status

    wait_until(lambda: log_status(2) == 410)
    assert log_status(1) == 200
    assert origin(daemon, spec_with()) == 1
    write(daemon, "go", "")
    wait_until(lambda: log_status(1) == 410)
    wait_until(lambda: not list((daemon.data / "artifacts").glob("*/*")))
    assert origin(daemon, spec_with()) is None


def test_a_checkout_is_keyed_by_what_its_commit_has(daemon):
    def at(commit):
        return origin(daemon, spec_with(), "--repository", daemon.source, "--commit", commit)

    first = commit_files(daemon.source, {"src/a.c": "one"})
    second = commit_files(daemon.source, {"README": "text"})
    subprocess.run(["chmod", "+x", "src/a.c"], cwd=daemon.source, check=True)
    third = commit_files(daemon.source, {"src/a.c": "two"})
    write(daemon, "src/untracked", "")
    assert [at(first), at(second), at(third), at(first)] == [None, 1, None, 1]


def test_what_cannot_be_seen_is_not_reused_and_says_why(daemon):
    def warning(spec):
        runs = [daemon.run(spec) for _ in range(2)]
        return runs[1]["jobs"][0]["reused_from"] is None, " ".join(runs[1]["warnings"])

    runs, text = warning(spec_with(reuse={"paths": "scr"}))
    assert runs and "`paths` matches no file" in text
    runs, text = warning(spec_with(reuse={"paths": ["src", "cj"]}))
    assert not runs and "'cj' matches no file" in text
    (daemon.source / "src/link").symlink_to("../elsewhere")
    runs, text = warning(spec_with())
    assert runs and "the link 'src/link' leads out of `paths`; add 'elsewhere'" in text
    assert "pin it" in forecast(daemon, spec_with(container="debian:12", reuse={"key": "1"}))["llvm"]

    posted = daemon.post("/runs", {"spec": json.dumps(spec_with()), "source": {"directory": str(daemon.source)}})
    assert "submit it with `weft run`" in posted["warnings"][0]
    assert daemon.wait(posted)["jobs"][0]["reused_from"] is None


@pytest.mark.plain_build  # only the static weft runs in any image
def test_the_image_is_part_of_the_key(start_daemon, podman):
    daemon = start_daemon({"pools": POOLS}, env=podman.env)
    write(daemon, "src/a.c", "one")
    spec = spec_with(container=podman.image("reused"))
    assert [origin(daemon, spec, env=podman.env) for _ in range(2)] == [None, 1]
    podman.image("reused", changes=["ENV NEWER=yes"])
    assert origin(daemon, spec, env=podman.env) is None


@pytest.mark.parametrize(
    ("reuse", "words"),
    [
        (True, "must say what the job reads"),
        ({"paths": []}, "names no file and no `key`"),
        ({"path": "src"}, "did you mean 'paths'"),
        ({"paths": "../src"}, "inside the source"),
    ],
)
def test_a_bad_key_is_refused(daemon, reuse, words):
    assert words in daemon.weft("plan", daemon.spec(spec_with(reuse=reuse)), code=2).stderr.decode()
