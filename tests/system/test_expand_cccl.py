"""The dialect of CCCL's ci/matrix.yaml. With CCCL_CHECKOUT set, also against that checkout's own script."""

import json
import os
import runpy
from pathlib import Path

import pytest
import yaml
from programs import weft
from repositories import planned

TABLES = """
all_stds: [14, 17, 20]
ctk_versions:
  12.0: {stds: [14, 17]}
  13.1: {stds: [14, 17, 20], alias: [13.X]}
device_compilers: {nvcc: {}, clang: {}}
host_compilers:
  gcc: {versions: {9: {stds: [14, 17]}, 13: {stds: [14, 17, 20]}}}
  msvc: {versions: {'14.44': {stds: [17, 20], alias: '2022'}}}
jobs: {build: {}, test: {needs: build}, test_cpu: {}, test_gpu: {}}
projects:
  plain: {stds: [14, 17, 20]}
  split: {stds: [17, 20], job_map: {test: [test_cpu, test_gpu]}}
gpus: {t4: {sm: 75}, h100: {sm: 90}}
tags:
  jobs: {required: true}
  ctk: {default: 13.X}
  cxx: {default: gcc}
  cudacxx: {default: nvcc}
  gpu: {default: t4}
  project: {default: [plain]}
  std: {required: false}
  sm: {required: false}
  environment: {default: []}
"""


def matrix_file(folder, **workflows):
    (folder / "matrix.yaml").write_text(TABLES + yaml.safe_dump({"workflows": workflows}, sort_keys=False))
    return folder / "matrix.yaml"


def rows(file, name="pull_request"):
    return json.loads(weft("expand", file, "--from", "cccl", "--path", f"workflows.{name}", "--json").stdout)


def test_defaults_aliases_needs_and_job_maps(tmp_path):
    entry = {"jobs": ["test"], "project": "split", "cxx": "msvc2022", "gpu": "h100", "sm": "gpu"}
    common = {"cudacxx": "nvcc", "ctk": "13.1"}
    assert rows(matrix_file(tmp_path, pull_request=[{"jobs": ["test"], "environment": ["A=1", "B=2"]}, entry])) == [
        common
        | {"project": "plain", "jobs": ["test", "build"], "cxx": "gcc13", "gpu": "t4", "environment": ["A=1", "B=2"]},
        common | entry | {"jobs": ["build", "test_cpu", "test_gpu"], "cxx": "msvc14.44", "sm": 90},
    ]


@pytest.mark.parametrize(
    ("std", "new", "old"), [("all", [14, 17, 20], [14, 17]), ("minmax", [14, 20], [14, 17]), ("max", [20], [17])]
)
def test_standards_are_those_that_all_parts_support(tmp_path, std, new, old):
    found = rows(matrix_file(tmp_path, pull_request=[{"jobs": ["build"], "std": std, "cxx": ["gcc", "gcc9"]}]))
    assert [(row["cxx"], row["std"]) for row in found] == [("gcc13", n) for n in new] + [("gcc9", n) for n in old]


def test_an_exclusion_removes_rows_or_only_some_of_their_jobs_and_a_spec_gets_each_job(tmp_path):
    entry = {"jobs": ["test"], "cxx": ["gcc", "msvc"], "std": [17, 20]}
    exclude = [{"jobs": ["test", "test_gpu"], "cxx": ["msvc2022"]}, {"std": 17, "cxx": "gcc"}]
    file = matrix_file(tmp_path, pull_request=[entry], exclude=exclude)
    assert [(row["std"], row["jobs"]) for row in rows(file)] == [
        (20, ["test", "build"]),
        (17, ["build"]),
        (20, ["build"]),
    ]
    spec = "matrix: {from: {file: matrix.yaml, path: workflows.pull_request}}\ntasks: {t: {run: 'true'}}"
    (tmp_path / "weft.yml").write_text(spec)
    assert [job["matrix"]["job"] for job in planned(tmp_path)] == ["test", "build", "build", "build"]


def test_an_override_replaces_only_the_pull_requests_workflow_and_says_so(tmp_path):
    usual = [{"jobs": ["build"]}]
    file = matrix_file(tmp_path, override=[{"jobs": ["build"], "ctk": "12.0"}], pull_request=usual, nightly=list(usual))
    assert (rows(file)[0]["ctk"], rows(file, "nightly")[0]["ctk"]) == ("12.0", "13.1")
    assert b"`override` takes the place" in weft("expand", file, "--path", "workflows.pull_request").stderr


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"cxx": "gcc"}, "lacks the required tag 'jobs'"),
        ({"jobs": ["tset"]}, "unknown job 'tset'; did you mean 'test'?"),
        ({"jobs": ["build"], "cxx": "gcc12"}, "unknown version of gcc '12'"),
        ({"jobs": ["build"], "ctk": "11.X"}, "unknown toolkit '11.X'"),
        ({"jobs": ["build"], "stdd": 17}, "unknown tag 'stdd'; did you mean 'std'?"),
        ({"jobs": ["build"], "cudacxx": "clang"}, "needs clang as its `cxx`"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, entry, words):
    error = weft(
        "expand", matrix_file(tmp_path, nightly=[entry]), "--path", "workflows.nightly", code=2
    ).stderr.decode()
    assert words in error and "matrix.yaml:2" in error


@pytest.mark.skipif("CCCL_CHECKOUT" not in os.environ, reason="CCCL_CHECKOUT names no checkout of NVIDIA/cccl")
def test_every_workflow_has_the_rows_of_cccls_own_script():
    root = Path(os.environ["CCCL_CHECKOUT"])
    file = root / "ci/matrix.yaml"
    script = runpy.run_path(root / ".github/actions/workflow-build/build-workflow.py")
    matrix = script["preprocess_matrix_yaml"](yaml.safe_load(file.read_text())) | {"filename": str(file)}
    parse = script["parse_workflow_matrix_jobs"]
    parse.__globals__["matrix_yaml"] = matrix
    names = [name for name, entries in matrix["workflows"].items() if entries and name != "exclude"]
    assert names
    for name in names:
        expected = [{tag: value for tag, value in row.items() if tag != "origin"} for row in parse(name)]
        assert rows(file, name) == expected, name
        print(name, len(expected))
