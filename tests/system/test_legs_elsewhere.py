"""A build of three times the cap, in the places where packagers run one."""

import os
import shutil

import pytest
from compile_jobs import write_files
from conda_tools import tool
from fake_github import REPOSITORY
from github_runner import ACT
from pool_rigs import RIGS, commit_files, serve, submit, wait_for_no_runners
from slow_builds import MAKE, PROGRAM, SlowBuild
from slurm_cluster import MARKS as SLURM_MARKS

CAP = 15
SECONDS = [1.5] * 30
ACT_MARKS = [pytest.mark.loopback_only, pytest.mark.skipif(not ACT, reason="act is not installed")]
RECIPE = """
    package: {name: slow, version: "1"}
    source: {path: ../project}
    build:
      script:
        - test -z "${WEFT_JOB_ID-}"
        - make -s -j4
        - ./app
    """


def assert_built_once(daemon, run, slow, printed):
    job = run["jobs"][0]
    assert (job["state"], job["attempt"]) == ("passed", 1), daemon.log(run, "build")[-2000:]
    assert job["legs"] >= 3 and job["compiles"]["compiled"] == len(SECONDS) + 1
    # One that ends as its leg does may not be stored any more.
    assert len(slow.finished()) < len(SECONDS) + 1 + job["legs"]
    assert printed.encode() in daemon.log(run, "build")


@pytest.mark.parametrize("kind", [pytest.param("slurm", marks=SLURM_MARKS), pytest.param("github", marks=ACT_MARKS)])
def test_on_slurm_and_under_act(request, kind, start_daemon, tmp_path):
    rig = RIGS[kind](request)
    slow = SlowBuild(tmp_path)
    if kind == "github":
        rig.fake.use_act = True
    folder = rig.fake.folder / "git" / REPOSITORY if kind == "github" else tmp_path / "project"
    printed = slow.write(folder, SECONDS)
    source = {"repository": REPOSITORY if kind == "github" else str(folder), "commit": commit_files(folder, {})}
    daemon = serve(start_daemon, rig, cap=f"{CAP}s", cpus=1)
    variables = {"PATH": f"{slow.path}:{os.defpath}", "XDG_CACHE_HOME": str(tmp_path)}
    task = {"resume": 30, "run": f"{MAKE}; {PROGRAM}", "env": variables}
    run = daemon.wait(submit(daemon, {"build": task}, source), 600)

    assert_built_once(daemon, run, slow, printed)
    wait_for_no_runners(daemon, run, rig)


def test_inside_rattler_build(start_store, tmp_path):
    slow = SlowBuild(tmp_path)
    (slow.path / "rattler-build").symlink_to(shutil.which(tool("rattler-build")))
    daemon = start_store(pool={"cap": f"{CAP}s", "cpus": 1}, env={"PATH": f"{slow.path}:{os.defpath}"})
    printed = slow.write(daemon.source / "project", SECONDS)
    write_files(daemon.source, {"recipe/recipe.yaml": RECIPE, "channel/noarch/repodata.json": "{}"})
    script = 'rattler-build build -r recipe -c "file://$PWD/channel" --output-dir "$WEFT_JOB_DIR/out" --test skip'
    run = daemon.wait(daemon.submit({"tasks": {"build": {"resume": 30, "run": script}}}), 600)

    assert_built_once(daemon, run, slow, printed)
