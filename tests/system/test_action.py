"""The action with no daemon and no token, under act. WEFT_TEST_ROWS=100 gives the wrapped workflow that many rows."""

import json
import os
import re

import pytest
from action_rig import EXAMPLES
from github_runner import ACT
from slow_builds import SlowBuild

pytestmark = [
    pytest.mark.skipif(not ACT, reason="act is not installed; see scripts/install-tools"),
    pytest.mark.loopback_only,
]
ROWS = int(os.environ.get("WEFT_TEST_ROWS", "4"))
WRAP = (EXAMPLES / "github/wrap.yml").read_text()
BUILD_YML = ".github/workflows/build.yml"
SOURCES = {"src/good.c": "int good;\n", "src/bad.c": "int good;\nint bad = missing;\n"}


def wrapping(pythons):
    return WRAP.replace('["3.12", "3.13"]', json.dumps([f"3.{minor}" for minor in range(pythons)]))


def test_a_wrapped_workflow_reports_its_one_failure(repo):
    script = '#!/bin/sh -e\ntest ! -e .weft-action\ngcc -c src/good.c\n[ "$1 $2" != "3.1 novec" ] || gcc -c src/bad.c\n'
    repo.commit(SOURCES | {BUILD_YML: wrapping(ROWS // 2), "build.sh": script})
    run = repo.act(fork=True)
    assert run.results == [("build", "failure"), *[("build", "success")] * (ROWS - 1), ("gate", "failure")]
    (annotation,) = run.errors("build")
    assert (annotation["file"], annotation["line"]) == ("src/bad.c", "2")
    page = run.summary("gate")
    assert f"1 failed, {ROWS - 1} passed" in page and "`build-3.1-novec`" in page and "src/bad.c:2:11: error" in page
    assert re.search(r"Recap of failures\s+build-3.1-novec failed: compile-error\s+src/bad.c:2", run.log("gate"))
    assert repo.cached("history") == [] and set(repo.cached("store")) == {"refs/pull/7/merge"}


def test_a_pull_request_gains_from_the_base_branchs_compiles_and_history(repo):
    workflow = wrapping(1).replace("[vec, novec]", "[vec]")
    repo.commit(SOURCES | {BUILD_YML: workflow, "build.sh": "#!/bin/sh\ngcc -c src/good.c\n"})
    assert repo.act().results == [("build", "success"), ("gate", "success")]
    repo.commit({"README": "new"})
    page = repo.act(fork=True).summary("gate")
    assert "✅" in page and "with a history" in page and "fetched 1 of 1 compile" in page
    assert repo.cached("history") == repo.cached("store") == ["refs/heads/main"]


def test_the_gate_fails_for_a_row_that_never_reached_weft(repo):
    workflow = wrapping(1).replace("- run: sudo", "- run: test ${{ matrix.simd }} = vec\n      - run: sudo")
    repo.commit({BUILD_YML: workflow.replace("fail-fast: false", "max-parallel: 1\n      fail-fast: false")})
    repo.commit({"build.sh": "#!/bin/sh\n"})
    run = repo.act()
    assert run.results == [("build", "failure"), ("build", "success"), ("gate", "failure")]
    assert "❌" in run.summary("gate") and "`build` ended as failure" in run.summary("gate")


def test_a_planned_workflow_runs_100_jobs_in_stages_and_passes_after_a_rerun(repo):
    wheel = {"over": ["simd", "python"], "share": "${{ matrix.simd }}", "retries": 0, "artifacts": ["*.whl"]}
    wheel["run"] = """
        echo "::error::$WEFT_JOB_NAME"; echo "$PARAM_LTO" > "$WEFT_JOB_DIR/$WEFT_JOB_NAME.whl"
        [ "$WEFT_JOB_NAME $GITHUB_RUN_ATTEMPT" != "wheel-novec-7 1" ] || gcc -c src/bad.c"""
    check = {"over": ["simd"], "needs": ["wheel"], "run": 'test "$(cat "$WEFT_INPUTS"/*/*.whl | grep -c on)" = 49'}
    spec = {"name": "ci", "params": {"lto": {"default": "off"}}, "tasks": {"wheel": wheel, "check": check}}
    spec["matrix"] = {"simd": ["vec", "novec"], "python": list(range(49))}
    repo.commit(SOURCES | {"weft.yml": json.dumps(spec)})
    repo.init()
    file = repo.source / ".github/workflows/weft.yml"
    repo.commit({str(file): file.read_text().replace("command: plan", "command: plan\n          params: lto=on")})

    run = repo.act("weft.yml")
    # act numbers the rows of a matrix.
    assert [re.sub(r"-\d$", "", name) for name in run.failed_names] == ["check-novec", "gate", "wheel-novec (49 jobs)"]
    assert "1 failed, 1 skipped, 98 passed" in run.summary("gate") and "`lto=on`" in run.summary("gate")
    assert run.log("stage2").count("Downloading") == 2
    assert [(one["file"], one["line"]) for one in run.errors("stage1")] == [("src/bad.c", "2")]
    assert sum(line.get("command") == "group" for line in run.of("stage1")) == 98
    assert re.search(r"Recap of failures\s+wheel-novec-7 failed: compile-error", run.log("stage1"))

    run = repo.act("weft.yml", again="gate")
    assert run.failed_names == [] and "100 passed" in run.summary("gate")


def test_legs_finish_a_build_that_needs_three(repo):
    slow = SlowBuild(repo.folder)
    printed = slow.write(repo.source, [0, 0, 0])
    # A leg gets as far as its own part, and then outlasts `until`.
    script = """#!/bin/bash -e
        for part in $(seq 0 $((LEG - 1))); do gcc -c part$part.c; done
        [ "$LEG" = 3 ] || sleep 600
        make app && mkdir dist && ./app > dist/printed"""
    repo.path = f"{slow.path}:{repo.path}"
    workflow = (EXAMPLES / "github/legs.yml").read_text().replace("5h30m", "${{ env.LEG == 3 && '5m' || '10s' }}")
    repo.commit({BUILD_YML: workflow, "build.sh": script})
    run = repo.act()
    assert run.results == [(job, "success") for job in ("gate", "leg-1", "leg-2", "leg-3")]
    assert (repo.folder / "artifacts/1/dist/printed").read_text() == printed + "\n"
    assert sorted(slow.finished()) == ["main.c", "part0.c", "part1.c", "part2.c"]
    assert re.search(r"Legs \|\n.*\n\| `build` .* 3 \|", run.summary("gate"))


def test_a_forks_run_goes_on_without_the_daemon_on_external_pools_only(repo, start_daemon):
    pools = {"hosted": {"kind": "external", "cap": "6h", "cpus": 4, "memory": "16GB"}, "ours": {"kind": "local"}}
    daemon = start_daemon({"pools": pools})
    spec = {"matrix": {"python": ["3.12"]}, "tasks": {"wheel": {"pool": "hosted", "run": "true"}}}
    repo.commit({BUILD_YML: (EXAMPLES / "github/matrix.yml").read_text(), "weft.yml": json.dumps(spec)})
    run = repo.act(fork=True, var={"WEFT_URL": daemon.url})
    assert run.results == [("build", "success"), ("gate", "success"), ("plan", "success")]
    assert "1 passed" in run.summary("gate")

    repo.commit({"weft.yml": json.dumps(spec).replace("hosted", "ours")})
    run = repo.act(fork=True, var={"WEFT_URL": daemon.url})
    assert run.results == [("gate", "failure"), ("plan", "failure")] and "unknown pool 'ours'" in run.log("plan")
    assert daemon.get("/runs")["runs"] == []
