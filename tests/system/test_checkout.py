"""The checkout that a worker or an agent makes."""

import pytest
from pool_rigs import RIGS, commit_files, serve, submit
from toolchains import needs

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12345\n"
WAYS = [("local", False), ("github", False), ("github", True), ("azure", False), ("azure", True)]


@pytest.fixture(params=WAYS, ids=str)
def run_at(request, start_daemon, tmp_path):
    """run_at(files, script, commit=None) gives the job. The files' commit is not the newest."""
    kind, agentless = request.param
    rig = RIGS[kind](request)
    folder = tmp_path / kind / "git/me/proj"

    def run(files, script, commit=None):
        made = commit_files(folder, files)
        commit_files(folder, dict.fromkeys(files, ""))
        daemon = serve(start_daemon, rig, **{"agentless": True} if agentless else {})
        source = {"repository": str(folder) if kind == "local" else "me/proj", "commit": commit or made}
        return daemon.wait(submit(daemon, {"job": {"run": script}}, source))["jobs"][0]

    return run


@needs("git-lfs")
def test_lfs_objects_are_not_fetched(run_at):
    files = {".gitattributes": "*.bin filter=lfs\n", "model.bin": POINTER}
    assert run_at(files, 'grep "size 12345" model.bin; [ -z "$GIT_LFS_SKIP_SMUDGE" ]')["state"] == "passed"


def test_a_failed_checkout_says_so(run_at):
    job = run_at({"version": "one"}, "true", commit="1" * 40)
    assert job["state"] == "failed" and "No runner" not in job["advice"]
    said = " ".join([job["evidence"], *job["warnings"]])
    assert "step 'Check out the commit'" in said or "the checkout failed" in said
