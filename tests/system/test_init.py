"""`weft init`: the specs that it writes are planned, and run."""

import collections
import itertools
import json
import os
import re
from pathlib import Path

import pytest
import yaml
from conda_tools import tool
from programs import BIN, weft
from repositories import planned, spec_of, write
from shared_cases import cases

from daemon import jobs_of


def test_an_empty_folder_gets_a_spec_that_runs_and_is_never_replaced_unasked(daemon):
    daemon.weft("init")
    assert b"MATRIX_BUILD_TYPE=debug" in daemon.log(daemon.json("run"), "build-debug")
    spec = daemon.source / "weft.yml"
    spec.write_text("mine")
    assert b"--force" in daemon.weft("init", code=2).stderr
    printed = daemon.weft("init", "--print").stdout
    assert spec.read_text() == "mine"
    daemon.weft("init", "--force")
    assert spec.read_bytes() == printed


def test_a_cmake_project_is_built_and_tested(daemon):
    text = """
        cmake_minimum_required(VERSION 3.20)
        project(small NONE)
        enable_testing()
        add_test(NAME type-${CMAKE_BUILD_TYPE} COMMAND true)
    """
    write(daemon.source, {"CMakeLists.txt": text})
    daemon.weft("init")
    run = daemon.json("run")
    assert b"type-Debug" in daemon.log(run, "build-Debug")
    assert b"type-Release" in daemon.log(run, "build-Release")


def test_a_failed_build_keeps_the_log_that_cmake_points_to(daemon):
    write(daemon.source, {"CMakeLists.txt": "project(small NONE)\nmessage(FATAL_ERROR no)"})
    daemon.weft("init")
    job = daemon.json("run", code=1)["jobs"][0]
    (kept,) = daemon.get(f"/jobs/{job['id']}/artifacts")["artifacts"]
    assert kept["path"] in ("CMakeFiles/CMakeOutput.log", "CMakeFiles/CMakeConfigureLog.yaml")


@pytest.mark.parametrize("case", cases("matrix/list/numba-cuda-mlir-windows"))
def test_a_list_gives_a_task_for_each_system(case, tmp_path):
    write(tmp_path, {"ci/test-matrix.yml": (case / "input.yml").read_text()})
    weft("init", tmp_path)
    tasks = collections.Counter(job["task"] for job in planned(tmp_path))
    assert tasks == {"linux.pull-request": 43, "windows.pull-request": 15}


def test_a_list_names_no_command_so_none_is_made_up(daemon):
    write(daemon.source, {"ci/test-matrix.yml": "rows: [{A: 1}]", "Makefile": "all:"})
    daemon.weft("init")
    assert b"names no command" in daemon.log(daemon.json("run", code=1), "rows-1")


RECIPE = """
    recipe: {name: small, version: "1"}
    outputs:
      - package: {name: libsmall}
        build: {script: "echo compiling the library"}
      - package: {name: small}
        build:
          skip: flavor == "c"
          script: echo "binding ${{ flavor }} ${{ level }}"
        requirements:
          host: ["${{ pin_subpackage('libsmall', exact=True) }}"]
"""
CONFIG = "flavor: [a 1, b, c]\nlevel: ['1', '2', '3']\nunused: [x, y, z]\nzip_keys: [[flavor, level, unused]]\n"


@pytest.fixture
def with_rattler_build():
    return {"PATH": f"{Path(tool('rattler-build')).parent}:{BIN}:{os.environ['PATH']}"}


@pytest.fixture
def feedstock(start_daemon, with_rattler_build, tmp_path):
    """feedstock(recipe, ...) gives a daemon whose source is a feedstock on which `weft init` has run."""

    def make(recipe, config="", platform="linux-64"):
        # An empty channel on disk keeps the solver off the network.
        write(tmp_path, {f"channel/{subdir}/repodata.json": "{}" for subdir in ("noarch", "linux-64", platform)})
        daemon = start_daemon(env=with_rattler_build | {"RATTLER_CACHE_DIR": tmp_path / "cache", "HOME": tmp_path})
        config += f"target_platform: [{platform}]\nchannel_sources: ['file://{tmp_path}/channel']\n"
        files = {"recipe/recipe.yaml": recipe, ".ci_support/linux_.yaml": config}
        write(daemon.source, files | {"conda-forge.yml": "build_platform: {linux_aarch64: linux_64}"})
        daemon.weft("init", env=with_rattler_build)
        return daemon

    return make


def packages_of(daemon, job):
    files = daemon.get(f"/jobs/{job['id']}/artifacts")["artifacts"]
    return sorted(Path(file["path"]).name.rsplit("-", 2)[0] for file in files)


def test_each_output_of_a_feedstock_is_built_once_over_its_own_keys(feedstock):
    daemon = feedstock(RECIPE, CONFIG)
    assert sorted(path.name for path in daemon.source.iterdir()) == [
        ".ci_support",
        "conda-forge.yml",
        "recipe",
        "weft.yml",
    ]
    run = daemon.json("run")
    assert [(job["task"], job["matrix"].get("flavor")) for job in run["jobs"]] == [
        ("libsmall", None),
        ("small", "a 1"),
        ("small", "b"),
    ]
    library, first, second = (daemon.log(run, name) for name in jobs_of(run))
    assert (b"compiling the library" in library, b"binding" in library) == (True, False)
    assert (b"binding a 1 1" in first, b"binding b" in first, b"compiling" in first) == (True, False, False)
    assert b"binding b 2" in second
    assert [packages_of(daemon, job) for job in run["jobs"]] == [["libsmall"], ["small"], ["small"]]


CHAIN = """
    recipe: {name: chain, version: "1"}
    outputs:
      - {package: {name: a}, build: {script: echo making a}}
      - {package: {name: b}, requirements: {run: [a]}}
      - {package: {name: c}, requirements: {host: [b]}}
"""


def test_an_output_gets_the_packages_that_it_needs_only_indirectly(feedstock):
    daemon = feedstock(CHAIN)
    run = daemon.json("run")
    assert [b"making a" in daemon.log(run, name) for name in "abc"] == [True, False, False]
    assert [packages_of(daemon, job) for job in run["jobs"]] == [["a"], ["b"], ["c"]]


@pytest.mark.parametrize("case", cases("init/staging"))
def test_a_staging_output_is_built_once(case, feedstock):
    daemon = feedstock((case / "recipe/recipe.yaml").read_text())
    run = daemon.json("run")
    (job,) = run["jobs"]
    assert len(re.findall(rb"^[^+\n]*EXPENSIVE COMPILE$", daemon.log(run, job["name"]), re.MULTILINE)) == 1
    assert packages_of(daemon, job) == ["fa", "fa-dense", "fa-norm"]


@pytest.mark.parametrize(("platform", "code"), [("linux-64", 1), ("linux-aarch64", 0)])
def test_only_a_cross_build_goes_without_its_tests(feedstock, platform, code):
    feedstock("package: {name: a, version: '1'}\ntests: [{script: [exit 1]}]", platform=platform).json("run", code=code)


def test_a_feedstocks_jobs_have_short_names_and_their_configs_image_and_runner(tmp_path):
    for cuda, python in itertools.product(["None", "13.0"], ["3.12.* *_cpython", "3.14.* *_cp314t"]):
        config = {"cuda_compiler_version": [cuda], "c_compiler_version": [14 if cuda == "None" else 13]}
        config |= {"python": [python], "target_platform": ["linux-64"], "docker_image": [f"example/anvil:{cuda}"]}
        config |= {"github_actions_labels": ["default" if cuda == "None" else "big-runner"]}
        write(tmp_path, {f".ci_support/linux_64_cuda{cuda}python{python[:4]}.yaml": yaml.safe_dump(config)})
    write(tmp_path, {"recipe/meta.yaml": "", "conda-forge.yml": "{}"})
    assert b"add big-runner to weftd.yml" in weft("init", tmp_path).stderr
    assert [(job["name"], job["pool"], job["matrix"]["docker_image"]) for job in planned(tmp_path)] == [
        (f"build-{cuda}-{python}", pool, f"example/anvil:{cuda}")
        for cuda, pool in [("13.0", "big-runner"), ("None", "local")]
        for python in ["3.12", "3.14t"]
    ]
    task = spec_of(tmp_path)["tasks"]["build"]
    assert (task["container"], task["cache"]) == ("${{ matrix.docker_image }}", True)

    (tmp_path / "weft.yml").write_text("matrix: {from: {file: ., keys: [python]}}\ntasks: {t: {run: 'true'}}")
    assert {job["matrix"]["python"] for job in planned(tmp_path, "--where", "python=3.12")} == {"3.12.* *_cpython"}
    assert len(json.loads(weft("expand", tmp_path, "--where", "python=3.14t", "--json").stdout)) == 2
    weft("plan", tmp_path, "--where", "python=3.1", code=2)


def test_conda_build_gets_each_configs_channels(daemon):
    for name, channels in {"a": "main", "b": "main/label/rc,main"}.items():
        config = {"channel_sources": [channels], "flavour": [name], "target_platform": ["linux-64"]}
        write(daemon.source, {f".ci_support/linux_64_{name}.yaml": yaml.safe_dump(config)})
    write(daemon.source, {"recipe/meta.yaml": "", ".gitignore": "*\n!/recipe/**\n"})
    assert b"git add -f weft.yml" in daemon.weft("init").stderr
    spec = daemon.source / "weft.yml"
    spec.write_text(spec.read_text().replace("conda build", "echo"))
    run = daemon.json("run")
    assert [daemon.log(run, job["name"]).split(b"--override-channels ")[1] for job in run["jobs"]] == [
        b"-c main\n",
        b"-c main/label/rc -c main\n",
    ]


ONNXRUNTIME = """
    recipe: {name: onnxruntime, version: "1"}
    outputs:
      - package: {name: onnxruntime-ep-cuda}
        build: {skip: [osx, cuda_compiler_version == "None"]}
      - package: {name: "onnxruntime${{ suffix }}-cpp"}
        build: {skip: not osx and cuda_compiler_version != "None"}
      - package: {name: "onnxruntime${{ suffix }}"}
        build: {skip: not osx and cuda_compiler_version != "None"}
        requirements: {host: [python]}
"""


@pytest.mark.parametrize("case", cases("matrix/feedstock/onnxruntime-14-jobs"))
def test_onnxruntimes_14_jobs_split_into_54(case, with_rattler_build, tmp_path):
    write(tmp_path, {"recipe/recipe.yaml": ONNXRUNTIME})
    (tmp_path / ".ci_support").symlink_to(case / ".ci_support")
    weft("init", tmp_path, env=with_rattler_build)
    jobs = planned(tmp_path)
    assert (len(jobs), sum("python" in job["matrix"] for job in jobs)) == (54, 40)
    assert b"with rattler-build installed" in weft("init", tmp_path, "--force", env={"PATH": tmp_path}).stderr
    assert len(planned(tmp_path)) == 14


def test_a_recipe_that_does_not_render_shows_why_and_nothing_is_written(with_rattler_build, tmp_path):
    write(tmp_path, {"recipe.yaml": "package: {name: a, version: '1'}\nbiuld: {}\n"})
    assert b"biuld" in weft("init", tmp_path, env=with_rattler_build, code=2).stderr
    assert not (tmp_path / "weft.yml").exists()


@pytest.mark.parametrize(("provider", "folder"), [("github", ".github/workflows"), ("azure", ".azure-pipelines")])
def test_a_worker_is_written_where_its_provider_looks(tmp_path, provider, folder):
    assert b"weftd.yml" in weft("init", tmp_path, "--worker", provider).stderr
    assert "jobs" in yaml.safe_load((tmp_path / folder / "weft-worker.yml").read_text())
    weft("init", tmp_path, "--worker", provider, code=2)
    weft("init", tmp_path, "--worker", provider, "--agentless")
    assert (tmp_path / folder / "weft-agentless.yml").exists()
