"""`check` in a task: after the build in the agent, and names before it in the plan."""

import json
import random

import pytest
from programs import weft


def keeps(path, **check):
    return {"tasks": {"build": {"run": f'cp {path} "$WEFT_JOB_DIR"', "artifacts": "*.whl", "check": check}}}


def test_a_breach_fails_the_job_and_keeps_the_artifacts(daemon, shop):
    wheel = shop.wheel({"pkg/core.so": shop.elf("core.so", "-lm")})
    spec = keeps(wheel, forbid=["libm.so.*"], names="other")
    spec["tasks"]["test"] = {"needs": "build", "run": "true"}
    run = daemon.run(spec, code=1)
    job = daemon.job(run, "build")
    assert (job["cause"], job["attempt"], run["jobs"][1]["state"]) == ("output-validation", 1, "skipped")
    assert job["evidence"] == f"{wheel.name}: pkg/core.so needs 'libm.so.6', which is forbidden [forbid], and 1 more"
    assert "link line" in job["advice"] and b"which is not on the list [names]" in daemon.log(run, "build")
    assert [one["rule"] for one in job["attempts"][0]["check"]["breaches"]] == ["forbid", "names"]
    assert [one["path"] for one in daemon.get(f"/jobs/{job['id']}/artifacts")["artifacts"]] == [wheel.name]
    assert daemon.job(daemon.run(keeps(wheel, libraries="system")), "build")["attempts"][0]["check"]["passed"]


def test_rules_follow_the_matrix_and_defaults_spare_a_task_that_keeps_nothing(daemon, shop):
    wheel = shop.wheel({"pkg/core.so": shop.elf("core.so")})
    spec = keeps(wheel)
    del spec["tasks"]["build"]["check"]
    spec |= {"matrix": {"gpus": ["", "80"]}, "defaults": {"check": {"cuda": "${{ matrix.gpus }}"}}}
    spec["tasks"]["docs"] = {"run": "true"}
    assert [job["state"] for job in daemon.run(spec, code=1)["jobs"]] == ["passed", "failed", "passed", "passed"]


def test_nothing_to_check_is_no_pass_and_a_failed_script_is_not_checked(daemon):
    task = {"artifacts": "*.whl", "check": {"size": "1GB"}}
    empty, failed = daemon.run({"tasks": {"a": task | {"run": "true"}, "b": task | {"run": "exit 3"}}}, code=1)["jobs"]
    assert (empty["cause"], failed["cause"]) == ("output-validation", "unknown")
    assert "kept no file to check" in empty["evidence"]


def test_growth_is_against_the_base_branch(daemon, shop):
    def build(kilobytes, event, code=0):
        wheel = shop.wheel({"pkg/table.bin": random.Random(1).randbytes(kilobytes << 10)}, version=f"1.{kilobytes}")
        return daemon.job(daemon.run(keeps(wheel, growth="10%"), "--event", json.dumps(event), code=code), "build")

    main, topic = {"branch": "main"}, {"branch": "topic"}
    assert "no earlier size" in build(100, main)["attempts"][0]["check"]["notes"][0]["message"]
    build(108, topic)
    assert "pkg/table.bin +16.0KiB" in build(116, topic, code=1)["evidence"]
    # Growth that was merged is flagged once, and is then the base.
    build(116, main, code=1)
    build(116, main)


NEW_RECIPE = """
context:
  stem: OnnxRuntime
  name: ${{ stem | lower }}
outputs:
  - package:
      name: ${{ name }}${{ "-novec" if simd == "novec" else "" }}
  - if: linux
    then:
      package: {name: "${{ name }}-cuda"}
  - package: {name: never}
    build:
      skip: [unix, win]
  - package: {name: perhaps}
    build: {skip: cuda == "None"}
"""
OLD_RECIPE = """
{% set name = "OnnxRuntime" %}
{% set suffix = "" %}
{% if simd == "novec" %}{% set suffix = "-novec" %}{% endif %}
package:
  name: {{ name }}-split
outputs:
  - name: {{ name|lower }}{{ suffix }}
    requirements:
      host:
        - name: not-an-output
  - script: build.sh
    name: "{{ name|lower }}-cuda"  # [linux]
  - name: never
    build:
      skip: true  # [unix or win]
  - name: perhaps  # [cuda != "None"]
"""


@pytest.mark.parametrize(("file", "text"), [("recipe.yaml", NEW_RECIPE), ("meta.yaml", OLD_RECIPE)])
def test_the_plan_checks_the_names_of_a_recipe(tmp_path, file, text):
    (tmp_path / "recipe").mkdir()
    (tmp_path / "recipe" / file).write_text(text)

    def plan(names, *arguments, code=0, run="rattler-build build", **more):
        task = {"run": run, "artifacts": "out/*", "check": {"names": names} | more}
        matrix = {"target_platform": ["linux-64", "win-64"], "simd": ["vec", "novec"]}
        (tmp_path / "weft.yml").write_text(json.dumps({"matrix": matrix, "tasks": {"build": task}}))
        return weft("plan", "--no-daemon", *arguments, cwd=tmp_path, code=code).stderr.decode()

    assert "may build the package 'perhaps'" in plan("onnxruntime*")
    known = ["onnxruntime", "onnxruntime-novec"]
    refusal = plan(known, code=2)
    assert f"recipe/{file}:" in refusal and "would build the package 'onnxruntime-cuda'" in refusal
    plan(known, "--where", "target_platform=win-64")
    assert "'onnxruntime-novec'" in plan("onnxruntime", "--where", "target_platform=win-64", code=2)
    plan(known, recipe=False)
    plan(known, run="pip wheel .")
    plan(known, run="./build", recipe=f"./recipe/{file}", code=2)
    assert "which is no file" in plan(known, recipe="other.yaml", code=2)


def test_an_unlisted_name_starts_no_run(daemon):
    (daemon.source / "recipe.yaml").write_text("package: {name: unregistered}")
    spec = {"tasks": {"build": {"run": "true", "artifacts": "*.conda", "check": {"names": "known"}}}}
    assert b"'unregistered'" in daemon.weft("run", daemon.spec(spec), code=2).stderr
    assert daemon.get("/runs")["runs"] == []


def test_a_log_alone_meets_no_rule_about_binaries(daemon):
    task = {"run": 'echo > "$WEFT_JOB_DIR/b.log"', "artifacts": ["*.whl", "*.log"], "check": {"glibc": "2.17"}}
    assert "no package or binary" in daemon.run({"tasks": {"build": task}}, code=1)["jobs"][0]["evidence"]


@pytest.mark.parametrize("name", ["libm", "libm.so"])
def test_a_name_forbids_its_versions_also_when_the_job_is_reproduced(daemon, shop, tmp_path, name):
    daemon.run(keeps(shop.wheel({"pkg/core.so": shop.elf("core.so", "-lm")}), forbid=name), code=1)
    assert b"which is forbidden" in daemon.weft("reproduce", "last/build", "-o", tmp_path / "again", code=1).stderr
