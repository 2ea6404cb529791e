"""`weft run --here` and `weft exec` with folders in the daemon's place."""

import json
import os
import signal

import pytest
from compile_jobs import BUILD_GREETER, GREETER, cached
from no_server import needs_ccache
from programs import wait_until

PIPELINE = """
    matrix: {python: ["3.10", "3.11"]}
    tasks:
      build:
        run: |
          printf '#!/bin/sh\\necho made for %s\\n' $MATRIX_PYTHON > "$WEFT_JOB_DIR/tool & co"
          chmod +x "$WEFT_JOB_DIR"/tool*
          head -c 3000000 /dev/urandom > "$WEFT_JOB_DIR/large"
          touch "$WEFT_JOB_DIR/empty"
        artifacts: ["tool*", large, empty]
      test:
        needs: build
        run: |
          cd "$WEFT_INPUTS/build-$MATRIX_PYTHON"
          ./tool*
          wc -c < large
          test -f empty
    """
# A compile waits for as long as the file `open-NAME` is missing.
GATED_COMPILER = """
    #!/bin/bash
    for word; do
      [[ $word != *.c || " $* " == *" -E "* ]] && continue
      echo "$word" >> "$OUTSIDE/begun"
      until [[ -e $OUTSIDE/open-$word ]]; do sleep 0.05; done
    done
    exec /usr/bin/gcc "$@"
    """


def compiles(job):
    return job["compiles"]["compiled"], job["compiles"]["fetched"]


def log_of(job):
    with open(job["log"], "rb") as log:
        return log.read()


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_jobs_get_their_needs_artifacts(project):
    project.commit(PIPELINE)
    assert log_of(project.run()["test-3.11"]) == b"made for 3.11\n3000000\n"
    assert project.gate()["detail"] == "4 passed"


def test_with_no_folder_it_shows_the_output_and_leaves_nothing(project):
    project.commit(PIPELINE)
    (project.folder / "temp").mkdir()
    assert b"made for 3.10\n" in project.weft("run", "--here").stdout
    assert list((project.folder / "temp").iterdir()) == []


def test_a_row_takes_its_inputs_from_the_folder(project):
    project.commit(PIPELINE)
    early = project.run("--job", "test-3.10", code=1)["test-3.10"]
    assert early["reason"] == "it needs build-3.10, and the folder holds no result of it"
    assert list(project.run("--job", "build-3.10 build-3.11")) == ["build-3.10", "build-3.11"]
    # As an artifact of GitHub's does.
    (project.place("build-3.10") / "artifacts/tool & co").chmod(0o644)
    assert log_of(project.run("--job", "test-3.10")["test-3.10"]).startswith(b"made for 3.10")


def test_a_log_keeps_every_byte_but_secrets(project):
    script = "echo $MY_TOKEN; python3 -c 'import sys; sys.stdout.buffer.write(bytes(range(256)) * 8192)'"
    project.commit({"tasks": {"a": {"run": script}}})
    job = project.run(env={"MY_TOKEN": "a-long-secret-value"})["a"]
    assert log_of(job) == b"***\n" + bytes(range(256)) * 8192


def test_failures_are_retried_allowed_and_passed_on_as_with_a_daemon(project, daemon):
    spec = """
        tasks:
          flaky:
            run: |
              [ $WEFT_ATTEMPT = 2 ] || { echo 'curl: (6) Could not resolve host: example.org'; exit 6; }
          unretried: {retries: 0, allow-failure: [network], run: 'echo "curl: (6) Could not resolve host: a"; exit 6'}
          broken: {run: 'echo "a.c:1:1: error: no"; false'}
          after: {needs: broken, run: "true"}
          last: {needs: after, run: "true"}
          tolerant: {needs: unretried, run: "true"}
        """
    project.commit(spec)
    jobs = project.run(code=1)
    facts = ("state", "attempt", "cause", "evidence", "allowed_failure", "exit_code")
    for theirs in daemon.run(spec, code=1)["jobs"]:
        assert [jobs[theirs["name"]][fact] for fact in facts] == [theirs[fact] for fact in facts]
    assert (jobs["flaky"]["state"], jobs["flaky"]["attempt"], jobs["last"]["state"]) == ("passed", 2, "skipped")


def test_a_stopped_runner_reports_its_job_and_a_killed_one_leaves_it_cut(project):
    project.commit({"tasks": {"a": {"run": "[ ! -e $OUTSIDE/slow ] || { touch $OUTSIDE/began; sleep 600; }"}}})
    project.run()
    (project.folder / "slow").touch()
    for number, code, problem in (signal.SIGTERM, 143, "failed"), (signal.SIGKILL, -9, "cut"):
        row = project.start("run", "--here", "--results", project.results)
        wait_until((project.folder / "began").exists)
        (project.folder / "began").unlink()
        row.send_signal(number)
        assert row.wait(60) == code
        assert project.problems() == {"a": problem}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--results", "r"], "--results goes with --here"),
        (["--here", "--detach"], "--detach needs a daemon"),
        (["--here", "--job", "biuld-3.10"], "no job 'biuld-3.10'; did you mean 'build-3.10'?"),
        (["--here", "--job", " "], "it names no job"),
        (["--here", "--until", "1h"], "--until needs --results"),
        (["--here", "--results", "weft.yml"], "--results: 'weft.yml' is no folder"),
    ],
)
def test_mistakes_in_the_options(project, arguments, message):
    project.commit(PIPELINE)
    assert message in project.weft("run", *arguments, code=2).stderr.decode()


def test_a_later_run_compiles_only_what_changed_and_records_its_costs(project):
    needs_ccache()
    project.commit(cached(BUILD_GREETER), GREETER)
    assert compiles(project.run("--cache", project.cache)["build"]) == (2, 0)
    project.commit(files={"include/word.h": '#define WORD "changed"\n'})
    job = project.run("--cache", project.cache)["build"]
    assert (compiles(job), log_of(job)) == ((1, 1), b"changed\n")
    assert "word.o" in project.weft("costs", project.place("build")).stdout.decode()
    assert compiles(project.run("--cache", project.cache, "--cold")["build"]) == (2, 0)
    assert project.gate()["passed"]

    for entry in project.cache.glob("v1/??/*"):
        entry.write_bytes(entry.read_bytes()[:-1] + b"?")
    job = project.run("--cache", project.cache)["build"]
    assert (compiles(job), log_of(job)) == ((2, 0), b"changed\n")


def test_rows_that_share_a_folder_at_once_compile_each_file_once(project):
    needs_ccache()
    script = 'touch "$OUTSIDE/row-$MATRIX_N"; weft launch ./gcc -Iinclude -c word.c -o "$WEFT_JOB_DIR/word.o"'
    project.commit(cached(script) | {"matrix": {"n": [1, 2, 3]}}, GREETER | {"gcc": GATED_COMPILER})
    folders = ["--results", project.results, "--cache", project.cache]
    rows = [project.start("run", "--here", "--job", f"build-{n}", *folders) for n in (1, 2, 3)]
    wait_until(lambda: len(list(project.folder.glob("row-*"))) == 3 and (project.folder / "begun").exists())
    (project.folder / "open-word.c").touch()
    assert [row.wait(60) for row in rows] == [0, 0, 0]
    assert (project.folder / "begun").read_text() == "word.c\n"
    assert project.gate()["passed"]


def test_the_cache_stays_within_its_size(project):
    needs_ccache()
    noise = {f"f{n}.c": f"char a[] = {{{','.join(map(str, os.urandom(20000)))}}};" for n in range(6)}
    project.commit(files=noise)
    (project.cache / "v1/mine").mkdir(parents=True)
    (project.cache / "v1/mine/notes").write_text("not weft's")
    build = "for f in f*.c; do gcc -c $f -o $OUTSIDE/out.o; done"
    project.exec(build, "--cache", project.cache, "--cache-size", "64KiB")
    assert 20000 < size_of(project.cache) <= 64 * 1024
    assert (project.cache / "v1/mine/notes").exists()


def test_exec_goes_on_after_until_with_what_it_compiled(project):
    needs_ccache()
    project.commit(files=GREETER | {"gcc": GATED_COMPILER})
    build = "for n in main word; do weft launch ./gcc -Iinclude -c $n.c -o $OUTSIDE/$n.o; done"
    options = ["--task", "build", "--cache", project.cache]
    (project.folder / "open-main.c").touch()
    legs = 1
    # A loaded machine may not get as far in one leg.
    while not (project.folder / "main.o").exists():
        assert (
            b"unfinished: --until ended it" in project.exec(build, *options, "--until", f"{2 * legs}s", code=75).stderr
        )
        legs += 1
    assert project.problems("--expect", 1) == {"build": "unfinished"}
    (project.folder / "open-word.c").touch()
    assert b"Fetched 1 of 2 compiles" in project.exec(build, *options, "--until", "1h").stderr
    assert project.gate("--expect", 1)["passed"]


def test_a_row_goes_on_after_until_and_repeats_nothing(project):
    project.commit(
        {
            "tasks": {
                "first": {"run": "echo ran >> $OUTSIDE/first"},
                "second": {"needs": "first", "run": "[ -e $OUTSIDE/quick ] || sleep 600"},
                "third": {"needs": "second", "run": "true"},
            }
        }
    )
    project.run("--until", "4s", code=75)
    assert project.problems() == {"second": "unfinished", "third": "skipped"}
    (project.folder / "quick").touch()
    project.run("--until", "1h")
    assert (project.folder / "first").read_text() == "ran\n"
    assert project.gate()["passed"]


def test_exec_keeps_its_exit_code_and_output_and_writes_a_result(project):
    done = project.exec('echo "a.c:1:1: error: no"; exit 3', "--task", "build", "--matrix", "cuda=12.9", code=3)
    assert done.stdout == b"a.c:1:1: error: no\n" == (project.place("build-12.9") / "log").read_bytes()
    assert project.record("build-12.9")["report"]["cause"] == "compile-error"
    assert json.loads((project.place("build-12.9") / "result.json").read_text())["version"] == 1


def test_exec_does_not_take_two_commands_or_values_for_one_job(project):
    project.exec("false", code=1)
    project.exec("true")
    project.exec("false", "--matrix", "os=../a", code=1)
    project.exec("true", "--matrix", "os=.._a")
    assert project.gate("--expect", 4, code=1)["detail"] == "2 passed, 2 failed"


def test_until_alone_and_a_timeout_before_it(project):
    project.weft("exec", "--until", "100ms", "--", "sleep", 600, code=75)
    project.weft("exec", "--until", "1h", "--timeout", "100ms", "--", "sleep", 600, code=124)
