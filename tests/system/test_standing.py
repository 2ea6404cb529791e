"""Whether a failure is new, flaky or already broken, and what has changed since its job passed."""

import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import zipfile

import pytest
from conda_tools import tool
from programs import wait_until, weft
from projects import TESTS, Project, spec_for, standings

from daemon import jobs_of

ONE, THREE = spec_for("3.13"), spec_for("3.11", "3.12", "3.13")


@pytest.fixture
def project(daemon):
    return Project(daemon.source)


def standing_of(daemon, spec=ONE, *arguments):
    return daemon.run(spec, *arguments, code=1)["jobs"][0]["standing"]


def test_new_broken_and_flaky_failures_are_told_apart_and_all_fail_the_gate(daemon, project):
    first = project.commit()
    project.set("weather", "net-3.12")
    flaked = daemon.run(THREE, code=1)
    assert standings(flaked) == {"test-3.12": None}
    project.set("weather", "")
    daemon.weft("rerun", flaked["id"])
    second = project.commit("add-3.11")
    assert standings(daemon.run(THREE, code=1)) == {"test-3.11": "new"}

    project.commit("add-3.11\nsort-3.13", branch="topic")
    project.set("weather", "net-3.12")
    run = daemon.run(THREE, code=1)
    jobs = jobs_of(run)
    assert standings(run) == {"test-3.11": "broken", "test-3.12": "flaky", "test-3.13": "new"}
    assert jobs["test-3.11"]["last_passed"] == {"run": 1, "commit": first}
    assert jobs["test-3.13"]["last_passed"] == {"run": 2, "commit": second}
    assert daemon.job(run, "test-3.13")["attempts"][0]["failed_tests"] == ["sort"]
    for command in "status", "report":
        text = daemon.weft(command, run["id"]).stdout.decode().lower()
        places = [text.index(words) for words in ("it last passed on", "come and gone", "already failed in the same")]
        assert places == sorted(places)
    assert b"standing: new" in daemon.weft("status", f"{run['id']}/test-3.13").stdout

    # The flake stays through a rerun, which it never did before.
    assert standings(daemon.json("rerun", run["id"], code=1))["test-3.12"] == "new"
    project.commit("add-3.11", branch="other")
    project.set("weather", "")
    assert standings(only_broken := daemon.run(THREE, code=1)) == {"test-3.11": "broken"}
    daemon.weft("gate", only_broken["id"], code=1)


def test_failures_are_the_same_by_their_evidence_and_never_by_a_generic_line(daemon, project):
    spec = spec_for("3.13", script="cat broken; exit 2")
    for on_trunk, on_topic, expected in [
        ("src/a.c:3:1: error: expected ';'", "src/a.c:9:1: error: expected ';'", "broken"),
        ("src/a.c:3:1: error: expected ';'", "src/b.c:3:1: error: expected ';'", "new"),
        ("make: *** [Makefile:3: all] Error 1", "make: *** [Makefile:3: all] Error 1", "new"),
        ("FAILED t.py::test_a - took 3", "FAILED t.py::test_a - no such key", "broken"),
        ("FAILED t.py::test_a", "FAILED t.py::test_a\nFAILED t.py::test_b", "new"),
    ]:
        project.commit(on_trunk)
        daemon.run(spec, code=1)
        project.commit(on_topic, branch="topic")
        assert standing_of(daemon, spec) == expected, on_topic


def test_the_event_names_the_base_branch_and_a_fork_cannot_pose_as_it(daemon, project):
    def run(broken, **event):
        project.commit(broken)
        request = {"spec": json.dumps(ONE), "source": {"directory": str(daemon.source)}, "event": event}
        made = daemon.post("/runs", request)
        if made["state"] == "held":
            daemon.post(f"/runs/{made['id']}/approve")
        return daemon.wait(made)["jobs"][0]["standing"]

    def pull_request(number, base, head="topic"):
        return {"number": number, "base": {"ref": base}, "head": {"ref": head}}

    run("", ref="refs/heads/main")
    run("add", ref="refs/heads/1.x")
    assert run("add", pull_request=pull_request(1, "main", head="main"), fork=True) == "new"
    assert run("add", pull_request=pull_request(2, "main", head="main")) == "new"
    assert run("add", pull_request=pull_request(3, "main")) == "new"
    assert run("add", pull_request=pull_request(4, "1.x")) == "broken"

    assert [one["id"] for one in daemon.json("status", "--branch", "main")["runs"]] == [4, 3, 1]
    assert [daemon.json("compare", "main", "1.x")[side] for side in "ab"] == ["1", "2"]


def make_wheel(folder, version):
    with zipfile.ZipFile(folder / f"Demo_Lib-{version}-py3-none-any.whl", "w") as wheel:
        info = f"Demo_Lib-{version}.dist-info"
        wheel.writestr("demo_lib.py", f"VERSION = {version}\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: Demo_Lib\nVersion: {version}\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


def test_a_release_on_the_index_breaks_the_same_commit_after_retention(start_daemon, tmp_path):
    if subprocess.run([sys.executable, "-m", "pip", "--version"], capture_output=True).returncode:
        pytest.skip("pip is not installed")
    daemon = start_daemon("pools: {local: {kind: local}}\nretention: {age: 1s}")
    commit = Project(daemon.source).commit()
    install = f'{sys.executable} -m pip install --no-index -f {tmp_path} --target "$WEFT_SESSION_DIR" demo-lib'
    spec = {"tasks": {"test": {"setup": install, "run": 'grep -q "= 1" "$WEFT_SESSION_DIR/demo_lib.py"'}}}
    make_wheel(tmp_path, "1.0")
    passed = daemon.run(spec)
    wait_until(lambda: daemon.request("GET", f"/jobs/{passed['jobs'][0]['id']}/log").status == 410)

    make_wheel(tmp_path, "2.0")
    for _ in range(2):
        (job,) = daemon.run(spec, code=1)["jobs"]
        assert (job["standing"], job["last_passed"]) == ("new", {"run": 1, "commit": commit})
        assert job["changes"] == [{"what": "demo-lib", "before": "1.0", "after": "2.0", "kind": "pip"}]
    for command in ("status", "last"), ("compare", "1", "last"), ("report",):
        assert "demo-lib 1.0 -> 2.0" in daemon.weft(*command).stdout.decode()
    assert "inventory" not in daemon.get(f"/jobs/{job['id']}")["attempts"][0]


def test_a_recipe_that_rattler_build_solves_anew_names_the_package(daemon, tmp_path):
    def recipe(name, version, **parts):
        path = tmp_path / f"{name}.yaml"
        path.write_text(json.dumps({"package": {"name": name, "version": version}} | parts))
        return f"{tool('rattler-build')} build -r {path} --output-dir {tmp_path}/out -c file://{tmp_path}/out"

    def release(version):
        command = recipe("libdemo", version, build={"script": [f"echo {version} > $PREFIX/demo"]})
        subprocess.run(command, shell=True, check=True, capture_output=True)

    needs = {"requirements": {"host": ["libdemo"]}, "build": {"script": ["grep -x 1.0 $PREFIX/demo"]}}
    spec = {
        "tasks": {"build": {"run": recipe("user", "1", **needs), "env": {"RATTLER_CACHE_DIR": f"{tmp_path}/cache"}}}
    }
    release("1.0")
    daemon.run(spec)
    release("1.1")
    (job,) = daemon.run(spec, code=1)["jobs"]
    assert job["changes"] == [{"what": "libdemo", "before": "1.0", "after": "1.1", "kind": "conda"}]


@pytest.mark.skipif(not shutil.which("clang-19"), reason="clang-19 is not installed")
def test_another_compiler_is_a_change(daemon, project):
    project.set("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(p C)")
    spec = spec_for("3.13", script='CC=$(cat compiler) cmake -B "$WEFT_JOB_DIR"; grep gcc compiler')
    project.set("compiler", "gcc")
    daemon.run(spec)
    project.set("compiler", "clang-19")
    ((what, before, after, _),) = map(dict.values, daemon.run(spec, code=1)["jobs"][0]["changes"])
    assert (what, before.split()[0], after[:8]) == ("C compiler", "GNU", "Clang 19")


def test_a_value_that_all_failures_share_is_named_whatever_their_causes(daemon):
    script = """[ "$MATRIX_PYTHON" = 3.13 ] || exit 0
        case $MATRIX_OS in a) echo "a.c:1:1: error: no";; b) echo "undefined reference to \\`f'";; esac; exit 1"""
    spec = {
        "matrix": {"os": ["a", "b", "c"], "python": ["3.12", "3.13"]},
        "tasks": {"t": {"share": "s", "run": script}},
    }
    assert len({job["cause"] for job in daemon.run(spec, code=1)["jobs"]} - {None}) == 3
    assert b"All 3 failed jobs have python=3.13" in daemon.weft("status", "last").stdout
    assert b"All 3 failed jobs have `python=3.13`" in daemon.weft("report").stdout


def test_tests_are_listed_across_jobs_and_outlive_retention(start_daemon):
    daemon = start_daemon("pools: {local: {kind: local, sessions: 2}}\nretention: {age: 1s}")
    project = Project(daemon.source)
    project.commit()
    project.set("weather", "net-3.11")
    daemon.run(THREE, code=1)
    project.set("weather", "")
    daemon.run(THREE)
    project.commit("add-3.12\nadd-3.13", branch="topic")
    run = daemon.run(THREE, code=1)
    wait_until(lambda: daemon.request("GET", f"/jobs/{run['jobs'][-1]['id']}/log").status == 410)

    report = daemon.json("tests")
    assert report["counts"] == {"tests": 3, "failed": 1, "flaky": 1}
    (failed,), (flaky,), slow = report["failed"], report["flaky"], report["slow"][0]
    assert (failed["name"], failed["failed_jobs"], failed["only"]) == ("add", 2, {"python": ["3.12", "3.13"]})
    assert (flaky["name"], flaky["only"], flaky["jobs"][0]["history"]) == ("net", {"python": ["3.11"]}, "fpp")
    assert (slow["name"], slow["seconds"], slow["usual_seconds"]) == ("sort", 2.5, 2.5)
    assert "python=3.12 or 3.13" in daemon.weft("tests").stdout.decode()
    assert daemon.json("tests", "trunk")["failed"] == []
    assert [test["name"] for test in daemon.json("tests", "--match", "ORT")["slow"]] == ["sort"]

    def compared(*runs):
        reply = daemon.json("compare", *runs)
        return [[(job["name"], job["tests"]) for job in reply[key]] for key in ("newly_failing", "newly_passing")]

    assert compared("trunk", "last") == [[("test-3.12", ["add"]), ("test-3.13", ["add"])], []]
    assert compared(1, "topic")[1] == [("test-3.11", ["net"])]
    assert daemon.weft("compare", "trunk", "last").stdout.startswith(b"Newly failing: 2 jobs")
    assert b"on the branch 'tunk'" in daemon.weft("compare", "tunk", "last", code=2).stderr


def test_history_is_bounded_and_keeps_the_last_pass_of_the_base_branch(daemon, project):
    project.commit()
    project.set("packages", "Successfully installed numpy-1.26")
    daemon.run(ONE)
    project.commit("add", branch="topic")
    project.set("packages", "Successfully installed numpy-2.0")
    for _ in range(22):
        (job,) = daemon.run(ONE, code=1)["jobs"]
    assert (job["standing"], job["changes"][0]["before"]) == ("new", "1.26")
    assert daemon.json("tests")["failed"][0]["jobs"][0]["history"] == "f" * 20
    assert sqlite3.connect(daemon.data / "weft.db").execute("SELECT count(*) FROM attempt_lists").fetchone() == (21,)


def test_a_test_that_was_removed_has_not_newly_passed(daemon, project):
    project.commit("add\nnet")
    daemon.run(ONE, code=1)
    project.commit()
    daemon.run(spec_for("3.13", script=TESTS.replace("add sort net", "add sort")))
    assert daemon.json("compare", 1, 2)["newly_passing"][0]["tests"] == ["add"]


def test_a_history_folder_gives_standing_changes_and_tests(tmp_path):
    project = Project(tmp_path / "source")
    project.commit()
    project.set("weft.yml", json.dumps(ONE))
    project.set(".gitignore", "packages\nweather")
    history = ["--history", tmp_path / "history"]

    def run(code, *, adds=True):
        results = ["--results", tempfile.mkdtemp(dir=tmp_path)]
        weft("run", "--here", *results, *history, cwd=project.folder, code=code)
        weft("gate", *results, *(history if adds else []), cwd=project.folder, code=code)
        return weft("report", *results, *history, cwd=project.folder).stdout.decode()

    project.commit()
    project.set("packages", "Successfully installed numpy-1.26")
    run(0)
    project.commit("add")
    project.set("packages", "Successfully installed numpy-2.0")
    page = run(1)
    assert "new: it last passed on trunk in run 1" in page and "numpy 1.26 -> 2.0" in page
    # A pass with local changes says nothing of the branch.
    project.set("broken", "")
    assert "with local changes" in run(0)
    project.commit("add", branch="topic")
    assert "broken: it already failed in the same way on trunk, in run 2" in run(1, adds=False)

    def asked(*arguments):
        return json.loads(weft(*arguments, *history, "--json").stdout)

    assert [(test["name"], test["jobs"][0]["history"]) for test in asked("tests", "2")["failed"]] == [("add", "pf")]
    assert asked("compare", "1", "2")["newly_failing"][0]["tests"] == ["add"]


def test_an_older_copy_of_a_folder_does_not_turn_its_imported_run_green(daemon, tmp_path):
    spec = daemon.spec({"tasks": {"t": {"run": "test ! -e outage"}}})
    daemon.weft("run", spec, "--here", "--results", tmp_path / "new")
    shutil.copytree(tmp_path / "new", tmp_path / "old")
    (daemon.source / "outage").touch()
    daemon.weft("run", spec, "--here", "--results", tmp_path / "new", code=1)
    for folder in "new", "old":
        daemon.weft("import", "results", tmp_path / folder)
    assert [run["state"] for run in daemon.get("/runs")["runs"]] == ["failed"]


def test_runs_are_listed_since_a_time(daemon):
    first, second = daemon.run(ONE), daemon.run(ONE)
    for since, expected in ("1h", [2, 1]), (first["created_at"][:10], [2, 1]), (second["created_at"], [2]), ("1ms", []):
        assert [run["id"] for run in daemon.json("status", "--since", since)["runs"]] == expected
    assert b"'soon'; write a duration" in daemon.weft("status", "--since", "soon", code=2).stderr
