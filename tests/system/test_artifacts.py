"""Files that jobs keep, and get from the jobs that they need."""

import hashlib
import os

from byte_path import tasks
from pool_rigs import commit_files


def listed(daemon, run, name):
    artifacts = daemon.get(f"/jobs/{daemon.job(run, name)['id']}/artifacts")["artifacts"]
    return {artifact["path"]: artifact for artifact in artifacts}


def test_artifacts_are_listed_downloaded_and_passed_to_the_jobs_that_need_them(daemon):
    run = daemon.run("""
        matrix: {python: [3.10, 3.11]}
        tasks:
          build:
            run: |
              cd "$WEFT_JOB_DIR"; mkdir dist; seq 400000 > dist/big; : > dist/empty; : > dist/skip.o
              echo "echo $MATRIX_PYTHON" > 'dist/<a b>#é'; chmod +x dist/\\<*
            artifacts: [dist, "!**/*.o"]
          test:
            needs: [build]
            run: cd "$WEFT_INPUTS"; ls; */dist/\\<*; cat */dist/{big,empty} | wc -l
    """)
    assert daemon.log(run, "test-3.10") == b"build-3.10\n3.10\n400000\n"
    artifacts = listed(daemon, run, "build-3.11")
    assert list(artifacts) == ["dist/<a b>#é", "dist/big", "dist/empty"]
    paths = {name: artifact["url"].partition("/api/v1")[2] for name, artifact in artifacts.items()}
    for name, artifact in artifacts.items():
        reply = daemon.request("GET", paths[name])
        assert (len(reply.body), hashlib.sha256(reply.body).hexdigest()) == (artifact["size"], artifact["sha256"])
        assert reply.headers["Content-Disposition"].startswith("attachment")

    tag = f'"{artifacts["dist/big"]["sha256"]}"'
    assert daemon.request("GET", paths["dist/big"], headers={"Range": "bytes=-7"}).body == b"400000\n"
    assert daemon.request("GET", paths["dist/big"], headers={"Range": "bytes=-7", "If-Range": '"x"'}).status == 200
    assert daemon.request("GET", paths["dist/big"], headers={"If-None-Match": tag}).status == 304
    daemon.get(paths["dist/big"].replace("dist/big", "../../../token"), status=404)


def test_links_that_leave_the_folder_and_special_files_are_not_kept(daemon, tmp_path):
    (tmp_path / "private").write_text("private")
    script = f"cd $WEFT_JOB_DIR; echo x > real; ln -s real near; ln -s {tmp_path}/private far; ln -s {tmp_path} out"
    run = daemon.run(tasks(job={"run": f"{script}; mkfifo pipe", "artifacts": ["*", "out/private"]}))
    assert list(listed(daemon, run, "job")) == ["near", "real"]
    warnings = daemon.job(run, "job")["attempts"][0]["warnings"]
    assert "'far' is not kept: it is a link that leaves its folder" in warnings


def test_a_job_folder_that_became_a_link_keeps_nothing(daemon, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "private").write_text("private")
    script = f"rm -r $WEFT_JOB_DIR; ln -s {tmp_path}/other $WEFT_JOB_DIR"
    run = daemon.run(tasks(job={"run": script, "artifacts": ["private"]}))
    assert listed(daemon, run, "job") == {}
    assert os.listdir(tmp_path / "other") == ["private"]


def test_a_failed_job_keeps_its_files_and_one_past_the_limit_fails_with_the_fix(start_daemon):
    daemon = start_daemon({"limits": {"artifacts": "1MiB"}})
    failed = {"run": "echo report > results.xml; exit 3", "artifacts": ["*.xml"]}
    large = {"run": "head -c 2000000 /dev/zero > $WEFT_JOB_DIR/large", "artifacts": ["large"]}
    run = daemon.run(tasks(failed=failed, large=large), code=1)
    assert list(listed(daemon, run, "failed")) == ["results.xml"]
    job = daemon.job(run, "large")
    assert (job["state"], job["exit_code"], listed(daemon, run, "large")) == ("failed", 0, {})
    assert "raise the limit in weftd.yml" in job["evidence"]


def test_globs_may_be_lines_and_one_that_matches_nothing_is_shown_by_run_and_status(daemon):
    task = {"run": "cd $WEFT_JOB_DIR; touch a.whl b.conda c.txt", "artifacts": "*.{whl,conda}\n\n*.zip\n"}
    assert (
        b"warning: t: the artifact glob '*.zip' matches no file"
        in daemon.weft("run", daemon.spec(tasks(t=task))).stdout
    )
    assert b"1 warning" in daemon.weft("status", "last").stdout
    [job] = daemon.json("status", "last")["jobs"]
    assert len(job["warnings"]) == 1
    assert [file["path"] for file in daemon.get(f"/jobs/{job['id']}/artifacts")["artifacts"]] == ["a.whl", "b.conda"]


def test_untracked_files_from_before_the_job_are_not_its_artifacts(daemon):
    commit_files(daemon.source, {"output/doc/tracked": ""})
    for name in ("1.0", "rebuilt", "named"):
        (daemon.source / "output/doc" / name).write_text("by hand")
    script = "cd output/doc; touch 2.0; cp -p rebuilt ../../copy; cp -p ../../copy rebuilt; exit 1"
    run = daemon.run(tasks(t={"run": script, "artifacts": ["output/*/*", "output/doc/named"]}), code=1)
    assert [path.split("/")[-1] for path in listed(daemon, run, "t")] == ["2.0", "named", "rebuilt", "tracked"]
    kept, left_out = run["jobs"][0]["warnings"]
    assert "'output/doc/named'" in kept and "not kept" in left_out and "'output/doc/1.0'" in left_out


def test_a_glob_can_be_held_to_the_jobs_own_folder(daemon):
    script = "touch a.conda $WEFT_JOB_DIR/b.whl"
    run = daemon.run(tasks(t={"run": script, "artifacts": ["$WEFT_JOB_DIR/*.conda", "$WEFT_JOB_DIR/*.whl"]}))
    assert list(listed(daemon, run, "t")) == ["b.whl"]


def test_a_bare_number_is_said_to_be_a_job_and_a_run_has_its_own_option(daemon):
    task = {"run": "echo $WEFT_RUN_ID > $WEFT_JOB_DIR/made", "artifacts": ["made"]}
    for _ in range(2):
        daemon.run(tasks(a=task, b=task))
    for command, way in (("artifacts", "--run 2"), ("costs", "--run 2"), ("logs", "2/NAME")):
        said = daemon.weft(command, "2", code=None).stderr.decode()
        assert f"job 2 is b of run 1; if you mean run 2, give {way}" in said
    assert b"the slowest job of run 1" in daemon.weft("costs", "--run", "1", code=None).stderr
    assert daemon.weft("artifacts", "--run", "2", "-o", "out").stderr == b""
    assert [(daemon.source / "out" / job / "made").read_text() for job in "ab"] == ["2\n", "2\n"]
