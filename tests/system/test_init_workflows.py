"""`weft init` on workflows and pipelines: what it writes means the same, or fails and says why."""

import json
import shutil

import pytest
import yaml
from conda_tools import tool
from pool_rigs import commit_files
from programs import weft
from repositories import spec_of, write
from shared_cases import cases

from daemon import jobs_of


def init_with_jobs(daemon, **jobs):
    write(daemon.source, {".github/workflows/ci.yml": yaml.safe_dump({"on": "pull_request", "jobs": jobs})})
    return daemon.weft("init", "--force").stderr.decode()


def job_of(matrix, *steps, **keys):
    job = {"runs-on": "ubuntu-latest", "steps": [{"run": s} if isinstance(s, str) else s for s in steps]}
    return job | ({"strategy": {"matrix": matrix}} if matrix else {}) | keys


def init_with_steps(daemon, matrix, *steps, **keys):
    return init_with_jobs(daemon, t=job_of(matrix, *steps, **keys))


def states(run):
    return {name: job["state"] for name, job in jobs_of(run).items()}


def logs(daemon, run):
    return [daemon.log(run, job["name"]).decode() for job in run["jobs"]]


WORKFLOW = """
    on: [push, pull_request]
    env:
      PLAIN: it's plain
    jobs:
      test:
        runs-on: ubuntu-latest
        env:
          LABEL: ${{ matrix.cc.name }}'s ${{ matrix.python }}
        strategy:
          matrix:
            python: ["3.10", "3.11"]
            cc: [{name: gcc}]
        steps:
          - uses: actions/checkout@v4
          - uses: actions/cache@v4
          - name: Show ${{ matrix.python }}
            run: |
              # it's a comment
              echo ${{ matrix.cc.name }} "${{ matrix.python }}" '${{ matrix.python }}'
              echo "$PLAIN, $LABEL"
          - {run: 'cat "$GITHUB_WORKSPACE/top.txt"; echo "$RUNNER_OS"', working-directory: sub dir}
"""


def test_a_plain_matrix_stays_in_its_file_and_steps_read_variables(daemon):
    release = "on: release\njobs: {publish: {strategy: {matrix: {a: [1]}}, steps: [{run: 'false'}]}}"
    files = {".github/workflows/ci.yml": WORKFLOW, ".github/workflows/out.yml": release}
    write(daemon.source, files | {"sub dir/f": "", "top.txt": "from the top\n"})
    assert "out.yml is left out" in daemon.weft("init").stderr.decode()
    write(daemon.source, {".github/workflows/ci.yml": WORKFLOW.replace("3.11", "3.14")})
    assert logs(daemon, daemon.json("run")) == [
        f"gcc {v} {v}\nit's plain, gcc's {v}\nfrom the top\nLinux\n" for v in ("3.10", "3.14")
    ]


def test_steps_mean_what_they_meant_on_github(daemon):
    notes = init_with_steps(
        daemon,
        {"shared": [True, False], "n": [2], "word": ["a b"]},
        "yes | head -1",
        {"run": "false; echo not reached", "continue-on-error": True},
        {"run": "[ ${{ matrix.shared }} = false ]", "continue-on-error": "${{ matrix.shared }}"},
        {"run": "echo only shared", "if": "matrix.shared && matrix.n > 1"},
        "echo ${{ matrix.shared && 'not matrix.n' || 'OFF' }}",
        """echo "$(echo '${{ matrix.word }}')" $((1 << 2))""",
        "cat <<'END'\nit's ${{ matrix.word }} $HOME\nEND",
        'echo "LATER=set" >> "$GITHUB_ENV"; echo /added >> $GITHUB_PATH',
        {"run": "import os; print(os.environ['LATER'], '/added:' in os.environ['PATH'])", "shell": "python3 {0}"},
    )
    assert "until you edit" not in notes
    done = daemon.weft("run", "--json")
    assert b"warning" not in done.stderr
    rest = "a b 4\nit's a b $HOME\nset True\n"
    assert logs(daemon, json.loads(done.stdout)) == ["y\nonly shared\nnot matrix.n\n" + rest, "y\nOFF\n" + rest]


def test_a_value_that_was_shell_code_still_is(daemon):
    notes = init_with_steps(daemon, {"v": ["true && false", "X=1 printenv X"]}, "${{ matrix.v }}")
    assert "as shell code" in notes
    assert [job["state"] for job in daemon.json("run", code=1)["jobs"]] == ["failed", "passed"]


def test_each_job_has_its_own_copy_of_the_source_as_on_a_fresh_runner(daemon):
    init_with_steps(daemon, {"n": [1, 2, 3]}, "mkdir build", "test -d build")
    daemon.json("run")
    assert not (daemon.source / "build").exists()


@pytest.mark.parametrize(
    ("step", "keys", "reason"),
    [
        ("echo ${{ secrets.KEY }}", {}, "it reads secrets.KEY"),
        ("echo $GITHUB_SHA", {}, "GitHub's own variable GITHUB_SHA"),
        ({"uses": "pypa/cibuildwheel@v3"}, {}, "pypa/cibuildwheel@v3: it is an action"),
        ({"uses": "actions/checkout@v4", "with": {"repository": "a/b"}}, {}, "another repository"),
        ({"run": "true", "if": "hashFiles('x') != ''"}, {}, "only GitHub can evaluate"),
        ({"run": "true", "env": {"A": "${{ vars.A }}"}, "continue-on-error": True}, {}, "it reads vars.A"),
        ("true", {"env": {"A": "${{ github.sha }}"}}, "the variable A: it reads github.sha"),
        ("true", {"if": "github.actor != 'x'"}, "the condition of t"),
        ("true", {"environment": "production"}, "it has 'environment'"),
        ("true", {"strategy": {"matrix": "${{ fromJSON(vars.ROWS) }}"}}, "the matrix of t: it reads vars.ROWS"),
        ("true", {"uses": "a/b/.github/workflows/c.yml@v1"}, "another repository's workflow"),
        ("true", {"uses": "./.github/workflows/ci.yml"}, "does one call itself"),
        ("true", {"needs": "absent"}, "needs one that does not exist"),
        ("true", {"runs-on": "macos-15"}, "this job is for Darwin"),
    ],
)
def test_what_cannot_be_carried_over_fails_with_the_reason(daemon, step, keys, reason):
    write(daemon.source, {"Makefile": "all:"})
    assert "until" in init_with_steps(daemon, {"v": ["x"]}, step, **keys)
    assert reason in logs(daemon, daemon.json("run", code=1))[0]


def test_an_action_fails_only_the_rows_that_run_it(daemon):
    init_with_steps(daemon, {"n": [1, 2]}, {"uses": "a/b@v1", "if": "matrix.n == 2"})
    assert states(daemon.json("run", code=1)) == {"t-1": "passed", "t-2": "failed"}


def test_a_job_that_may_fail_on_github_may_fail_here(daemon):
    init_with_steps(daemon, {"new": [True, False]}, "false", **{"continue-on-error": "${{ matrix.new }}"})
    assert [job["allowed_failure"] for job in daemon.json("run", code=1)["jobs"]] == [True, False]


def test_a_job_waits_for_every_row_of_what_it_needs_and_is_left_out_with_a_skipped_one(daemon):
    notes = init_with_jobs(
        daemon,
        build=job_of({"n": [1, 2]}, "[ ${{ matrix.n }} = 1 ]"),
        test=job_of({"n": [1, 3]}, "true", needs="build"),
        publish=job_of({}, "false", **{"if": "startsWith(github.ref, 'refs/tags/')"}),
        announce=job_of({}, "false", needs=["publish"]),
    )
    assert "'announce' of .github/workflows/ci.yml is left out" in notes
    expected = {"build-1": "passed", "build-2": "failed", "test-1": "skipped", "test-3": "skipped"}
    assert states(daemon.json("run", code=1)) == expected


def test_checkout_options_and_uploads_become_keys(daemon):
    init_with_steps(
        daemon,
        {"n": [1]},
        {"uses": "actions/checkout@v4", "with": {"submodules": "recursive", "fetch-depth": 0, "path": "inner"}},
        "test -d inner/.github; mkdir dist; touch dist/a.whl",
        {"uses": "actions/upload-artifact@v4", "with": {"path": "dist/*.whl"}},
        {"uses": "actions/upload-artifact@v4", "if": "failure()", "with": {"path": "${{ runner.temp }}/log"}},
    )
    spec = spec_of(daemon.source)
    assert spec["checkout"] == {"submodules": True, "history": True}
    assert spec["tasks"]["t"]["keep"] == ["$WEFT_JOB_DIR/log"]
    assert "in no git repository" in daemon.json("run", code=1)["jobs"][0]["evidence"]
    commit_files(daemon.source, {})
    (job,) = daemon.json("run")["jobs"]
    assert [file["path"] for file in daemon.get(f"/jobs/{job['id']}/artifacts")["artifacts"]] == ["source/dist/a.whl"]


def test_rows_for_windows_get_powershell_and_values_are_pasted_in(start_daemon, tmp_path):
    pwsh = tool("pwsh")
    env = {"PATH": f"{pwsh.rpartition('/')[0]}:/usr/bin:/bin", "HOME": tmp_path, "POWERSHELL_TELEMETRY_OPTOUT": 1}
    daemon = start_daemon(env=env | {"OS": "Windows_NT", "POWERSHELL_UPDATECHECK": "Off"})
    step = {"run": "/usr/bin/printf '%s|' -DA=${{ matrix.flags }}; exit 3", "if": "runner.os == 'Windows'"}
    matrix = {"os": ["ubuntu-24.04", "windows-2025"], "flags": ["x -B"]}
    init_with_steps(daemon, matrix, step, **{"runs-on": "${{ matrix.os }}"})
    assert [task.get("shell") for task in spec_of(daemon.source)["tasks"].values()] == [None, "pwsh"]
    run = daemon.json("run", code=1)
    assert states(run) == {"t": "passed", "t-win": "failed"}
    assert (logs(daemon, run)[1], run["jobs"][1]["exit_code"]) == ("-DA=x|-B|", 3)


def test_a_workflow_of_actions_gets_the_lines_that_wrap_its_build(daemon):
    steps = [{"uses": "a/setup@v1"}, {"uses": "a/more@v1"}, "cmake --build out"]
    notes = init_with_steps(daemon, {"n": [1]}, *steps)
    assert "consider keeping it" in notes and "exec: |\n            cmake --build out\n" in notes
    assert "consider keeping it" not in init_with_steps(daemon, {"n": [1]}, "true")


@pytest.mark.parametrize(
    ("keys", "settings"),
    [
        ({}, {}),
        ({"runs-on": "windows-2025"}, {"shell": "pwsh"}),
        ({"runs-on": "${{ matrix.os }}"}, {"shell": "${{ runner.os == 'Windows' && 'pwsh' || 'bash' }}"}),
        (
            {"defaults": {"run": {"shell": "bash -l {0}", "working-directory": "cpp"}}},
            {"shell": "bash -l {0}", "working-directory": "cpp"},
        ),
    ],
)
def test_the_wrapped_step_is_the_build_with_its_shell_and_folder(daemon, keys, settings):
    steps = [{"uses": "a/setup@v1"}, "# before the build\nmkdir build", "CC=gcc make all"]
    notes = init_with_steps(daemon, {"os": ["ubuntu-latest", "windows-2025"]}, *steps, **keys)
    lines = notes.split("add the gate:")[1].split("  gate:")[0]
    assert yaml.safe_load(lines)[0]["with"] == settings | {"exec": "CC=gcc make all\n"}


@pytest.mark.parametrize(
    ("labels", "named"),
    [
        (["ubuntu-24.04", "ubuntu-24.04-arm", "macos-15"], None),
        (["ubuntu-24.04", "ubuntu-22.04"], "ubuntu-22.04 or ubuntu-24.04"),
        (["macos-15-intel"], "macos-15-intel"),
        (["ubuntu-latest", "big-gpu"], "big-gpu"),
        ([["self-hosted", "power9"]], "self-hosted+power9"),
    ],
)
def test_a_runner_that_the_system_check_cannot_tell_from_others_is_named(daemon, labels, named):
    notes = init_with_steps(daemon, {"os": labels}, "true", **{"runs-on": "${{ matrix.os }}"})
    for text in (notes, (daemon.source / "weft.yml").read_text()):
        assert f"asked for the runner {named}," in text if named else "asked for" not in text


def test_a_default_shell_that_differs_by_container_is_named(daemon):
    for images, differs in ([["", "small"], True], [["", None], False], [["small", "big"], False]):
        init_with_steps(daemon, {"n": [{"image": one} for one in images]}, "true", container="${{ matrix.n.image }}")
        assert ("GitHub runs it with sh" in (daemon.source / "weft.yml").read_text()) == differs


def test_only_workflows_that_check_each_pull_request_are_taken_without_a_warning(tmp_path):
    def add(name, on, **keys):
        workflow = {"on": on, "jobs": {name: job_of({"n": [1]}, "true", **keys)}}
        write(tmp_path, {f".github/workflows/{name}.yml": yaml.safe_dump(workflow)})
        return weft("init", tmp_path, "--force").stderr.decode()

    assert "ship.yml is taken as on the event 'release'; see that it publishes" in add("ship", "release")
    add("merged", {"pull_request": {"types": "closed"}})
    ready = {"if": "github.event.pull_request.draft == false"}
    notes = add("check", {"pull_request": {"types": ["labeled", "synchronize"]}}, **ready)
    assert list(spec_of(tmp_path)["tasks"]) == ["check"]
    assert "merged.yml is left out" in notes and "publishes" not in notes and "until you edit" not in notes


def test_no_build_is_made_up_where_a_workflow_has_no_matrix_or_cannot_be_read(daemon):
    write(daemon.source, {"Makefile": "all:"})
    init_with_jobs(daemon, check=job_of({}, "exit 4"))
    assert daemon.json("run", code=1)["jobs"][0]["exit_code"] == 4
    write(daemon.source, {".github/workflows/ci.yml": "jobs: [unclosed"})
    daemon.weft("init", "--force")
    assert "ci.yml:2:1: not valid YAML" in logs(daemon, daemon.json("run", code=1))[0]


PIPELINE = """
    variables: {mode: quick}
    stages:
      - stage: one
        variables: {label: $(mode)-$(python.version)}
        jobs:
          - job: test
            timeoutInMinutes: 90
            strategy:
              matrix:
                old: {python.version: 3.10}
                new: {python.version: 3.14, mode: full}
            steps:
              - {checkout: self, lfs: true}
              - {script: exit 1, continueOnError: true}
              - {template: steps.yml, parameters: {word: given}}
              - {script: echo only full, condition: "and(succeeded(), eq(variables.mode, 'full'))"}
      - stage: two
        jobs:
          - job: publish
            steps: [{task: PublishBuildArtifacts@1}]
"""
STEPS = """
    parameters: {word: ""}
    steps:
      - script: false; echo $(python.version) $MODE $LABEL $(pwd | wc -l) ${{ parameters.word }}
"""


def test_a_pipelines_steps_templates_and_stages_carry_over(daemon):
    write(daemon.source, {"azure-pipelines.yml": PIPELINE, "steps.yml": STEPS})
    commit_files(daemon.source, {})
    daemon.weft("init")
    spec = spec_of(daemon.source)
    assert (spec["checkout"], spec["tasks"]["one.test"]["timeout"]) == ({"lfs": True}, "90m")
    assert spec["tasks"]["two.publish"]["needs"] == [{"task": "one.test", "all": True}]
    old, new, publish = logs(daemon, daemon.json("run", code=1))
    assert old.endswith("3.10 quick quick-3.10 1 given\n") and new.endswith("3.14 full full-3.14 1 given\nonly full\n")
    assert "it is one of Azure's tasks" in publish


def test_a_pipeline_with_a_template_from_elsewhere_fails(daemon):
    write(daemon.source, {"azure-pipelines.yml": "steps: [{script: 'true'}]\nvariables: [{template: v.yml@other}]"})
    daemon.weft("init")
    assert states(daemon.json("run", code=1)) == {"Job": "passed", "pipeline": "failed"}


def init_case(daemon, case):
    shutil.copytree(case, daemon.source, dirs_exist_ok=True)
    return daemon.weft("init").stderr.decode()


@pytest.mark.parametrize("case", cases("init/list-in-env") + cases("init/unset-key") + cases("init/setup-python"))
def test_cases_that_fail_in_their_own_ci_or_need_another_python(daemon, case):
    assert "until you edit" not in init_case(daemon, case)
    run = daemon.json("run", code=1)
    for job, log in zip(run["jobs"], logs(daemon, run), strict=True):
        assert job["state"] == "failed" or f"Python {job['matrix']['py']}." in log


@pytest.mark.parametrize("case", cases("init/azure-condition"))
def test_the_case_of_azures_conditions_and_shells(daemon, case):
    init_case(daemon, case)
    assert spec_of(daemon.source)["tasks"]["W"]["shell"] == "cmd"
    found = states(daemon.json("run", "--where", "task=L", code=1))
    assert found == {"L-a": "failed", "L-b": "passed"}


@pytest.mark.parametrize("case", cases("init/container"))
def test_the_case_of_a_container(daemon, case):
    assert "the service db" in init_case(daemon, case)
    task = spec_of(daemon.source)["tasks"]["t"]
    assert (task["timeout"], task["env"]["MODE"], task["shell"]) == ("5m", "gpu", "sh")
    assert task["container"] == "nvidia/cuda:${{ matrix.cuda }}-devel-ubuntu22.04"
    assert "the service db" in task["steps"][1]["run"] and "exit 1" in task["steps"][1]["run"]


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        pytest.param(*one.values, expected, marks=one.marks, id=name)
        for name, expected in {
            "reusable-workflow": ["the real build\n"] * 4,
            "pull-request-branches": ["build\n", "build\n", "scan\n"],
            "values-from-needs": ["", "12\n", "13\n"],
        }.items()
        for one in cases(f"init/{name}")
    ],
)
def test_cases_whose_jobs_are_found_through_other_jobs(daemon, case, expected):
    init_case(daemon, case)
    assert logs(daemon, daemon.json("run")) == expected


def test_the_jobs_of_a_called_workflow_wait_only_for_those_of_the_same_call(tmp_path):
    inner = {"build": job_of({}, "true"), "test": job_of({"n": [1, 2]}, "echo ${{ inputs.os }}", needs="build")}
    call = {"uses": "./.github/workflows/inner.yml", "with": {"os": "${{ matrix.os }}"}}
    files = {
        "inner.yml": {"on": {"workflow_call": {"inputs": {"os": {"type": "string"}}}}, "jobs": inner},
        "ci.yml": {"on": "pull_request", "jobs": {"ci": call | {"strategy": {"matrix": {"os": ["a", "b"]}}}}},
    }
    write(tmp_path, {f".github/workflows/{name}": yaml.safe_dump(one) for name, one in files.items()})
    weft("init", tmp_path)
    plan = json.loads(weft("plan", tmp_path, "--json").stdout)
    needs = {job["name"]: plan["need_sets"][job["needs"][0]] for job in plan["jobs"] if job["task"] == "ci-test"}
    assert needs == {f"ci-test-{os}-{n}": [f"ci-build-{os}"] for os in "ab" for n in (1, 2)}
