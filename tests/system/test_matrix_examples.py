"""examples/plugin-cuda and examples/numba-cuda-mlir, and `from` in a spec."""

import collections
import itertools
import json
import shutil

import pytest
from built_packages import CALLS_ANSWER
from programs import ROOT, weft
from shared_cases import cases

from daemon import jobs_of

PLUGIN = ROOT / "examples" / "plugin-cuda"
NUMBA = ROOT / "examples" / "numba-cuda-mlir"


def plan(spec, *options):
    return json.loads(weft("plan", spec, "--json", *options).stdout)


def tasks_of(planned):
    return collections.Counter(job["task"] for job in planned["jobs"])


@pytest.fixture(scope="module")
def accepted():
    """The plugin's plans, by the parameters that it accepts."""
    choices = {f"build_{name}": [True, False] for name in ("windows_x64", "linux_x64", "linux_aarch64")} | {
        "cuda_version": ["12.8", "13.0"],
        "package_type": ["dev", "release"],
        "cmake_build_type": ["Debug", "Release", "RelWithDebInfo", "MinSizeRel"],
    }
    plans = {}
    for values in itertools.product(*choices.values()):
        params = dict(zip(choices, values, strict=True))
        options = [word for name, value in params.items() for word in ("-p", f"{name}={value}")]
        done = weft("plan", PLUGIN, "--json", *options, code=None)
        assert done.returncode in (0, 2)
        if done.returncode == 0:
            plans[frozenset(params.items())] = json.loads(done.stdout)
    return plans


def test_the_plugin_takes_60_of_128_combinations_and_10_build_nothing(accepted):
    assert len(accepted) == 60
    assert sum(not planned["jobs"] for planned in accepted.values()) == 10


@pytest.mark.parametrize("case", cases("matrix/azure/onnxruntime-plugin-cuda-parameters"))
def test_they_are_the_ones_that_onnxruntimes_pipeline_takes(accepted, case):
    assert set(accepted) == {frozenset(row.items()) for row in json.loads((case / "expected.json").read_text())}


def test_aarch64_with_cuda_12_8_is_refused_with_its_reason():
    done = weft("plan", PLUGIN, "-p", "build_linux_aarch64=true", code=2)
    assert b"aarch64 is built only with CUDA 13.0" in done.stderr


def test_the_merge_task_gathers_the_linux_packages(daemon):
    run = daemon.json("run", PLUGIN, "--pool", "local", "-p", "build_linux_aarch64=true", "-p", "cuda_version=13.0")
    assert set(jobs_of(run)) == {"windows-windows-x64", "linux-linux-x64", "linux-linux-aarch64", "merge"}
    artifacts = f"/jobs/{jobs_of(run)['merge']['id']}/artifacts"
    paths = sorted(artifact["path"] for artifact in daemon.get(artifacts)["artifacts"])
    assert paths == [f"linux/plugin-dev-cuda13.0-linux-{machine}.txt" for machine in ("aarch64", "x64")]
    assert b"120-virtual" in daemon.request("GET", f"{artifacts}/{paths[0]}").body


def test_the_gpu_and_the_driver_mode_pick_the_pool():
    planned = plan(NUMBA, "--config", NUMBA / "weftd.yml", "-p", "tier=nightly")
    pools = {name: session["pool"] for session in planned["sessions"] for name in session["jobs"]}
    assert pools["test-windows-amd64-3.13-12.8.0-1-l4-TCC"] == "windows-amd64-l4-TCC"
    assert pools["test-windows-amd64-3.13-13.1.0-0-l4-MCDM"] == "windows-amd64-l4-MCDM"
    assert pools["test-linux-amd64-3.13-13.1.0-1-h100-2"] == "linux-amd64-h100-2"
    assert pools["test-linux-amd64-3.10-13.1.0-0-l4-1-wsl"] == "wsl-amd64-l4-1"


@pytest.mark.parametrize(("title", "jobs"), [("Add a kernel", 17), ("Typo [doc-only]", 1), ("[no-ci] Draft", 0)])
def test_the_title_decides_what_runs_and_the_gate_passes(daemon, title, jobs):
    run = daemon.json("run", NUMBA, "--pool", "local", "--event", json.dumps({"title": title}))
    assert [job["state"] for job in run["jobs"]] == ["passed"] * jobs
    daemon.weft("gate", run["id"])


def test_llvm_is_reused_and_a_wheel_that_needs_the_cpp_runtime_fails(daemon, shop, tmp_path):
    copy = shutil.copytree(NUMBA, tmp_path / "copy")
    daemon.weft("run", copy, "--pool", "local")
    wheel = shop.wheel({"core.pyd": shop.dll("core.pyd", shop.dll("MSVCP140.dll"), source=CALLS_ANSWER)})
    with (copy / "ci/build.sh").open("a") as script:
        script.write(f'cp {wheel} "$WEFT_JOB_DIR/dist"\n')
    jobs = daemon.json("run", copy, "--pool", "local", code=1)["jobs"]
    assert {job["task"] for job in jobs if job["reused_from"]} == {"llvm-linux", "llvm-windows"}
    assert {(job["task"], job["cause"]) for job in jobs if job["cause"]} == {("build-windows", "output-validation")}


@pytest.mark.parametrize("case", cases("matrix/list/numba-cuda-mlir-windows"))
def test_the_same_spec_plans_the_projects_own_list(case, tmp_path):
    copy = shutil.copytree(NUMBA, tmp_path / "copy")
    shutil.copy(case / "input.yml", copy / "ci" / "test-matrix.yml")
    tasks = tasks_of(plan(copy))
    assert (tasks["test-linux"], tasks["test-windows"], tasks["test-debugger"]) == (43, 15, 2)


@pytest.mark.parametrize("case", cases("matrix/feedstock/onnxruntime-14-jobs"))
@pytest.mark.parametrize(("options", "jobs"), [({}, 14), ({"keys": "python", "platform": "osx-arm64"}, 10)])
def test_a_feedstock_gives_a_job_for_each_file_unless_keys_split_it(case, tmp_path, options, jobs):
    spec = {"matrix": {"from": {"file": str(case)} | options}, "tasks": {"build": {"run": "true"}}}
    (tmp_path / "weft.yml").write_text(json.dumps(spec))
    assert len(plan(tmp_path)["jobs"]) == jobs


def test_a_pipelines_templates_travel_with_the_submission(daemon):
    (daemon.source / "pipeline.yml").write_text("jobs: [{template: jobs.yml}]")
    (daemon.source / "jobs.yml").write_text("jobs: [{job: a, strategy: {matrix: {old: {python.version: 3.10}}}}]")
    run = daemon.run({"matrix": {"from": "pipeline.yml"}, "tasks": {"t": {"run": "echo $MATRIX_PYTHON_VERSION"}}})
    assert daemon.log(run, "t-old-3.10") == b"3.10\n"


def test_the_daemon_reads_no_file_that_a_caller_names(daemon):
    (daemon.source / "rows.yml").write_text("- {a: 1}")
    spec = {"matrix": {"from": str(daemon.source / "rows.yml")}, "tasks": {"t": {"run": "true"}}}
    assert "supplied" in daemon.post("/plan", {"spec": json.dumps(spec)}, status=422)["detail"]
