"""The checkout that a worker or an agent makes."""

import base64
import hashlib
import shutil

import pytest
from compile_jobs import write_files
from fake_runner import JOB_TOKEN
from git_server import GitServer
from pool_rigs import RIGS, commit_files, serve, submit
from toolchains import needs, run

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 12345\n"
ALL = {"submodules": True, "history": True, "lfs": True}
COMPLETE = """[ "$(cat big.bin lib/big.bin lib/deep/big.bin)" = "top lib deep " ]
[ "$(git describe --abbrev=0) $(git rev-list --count HEAD) $(git -C lib describe --abbrev=0)" = "v1.2 2 v1.2" ]"""
WAYS = [("local", False), ("github", False), ("github", True), ("azure", False), ("azure", True)]


@pytest.fixture(params=WAYS, ids=str)
def run_at(request, start_daemon, tmp_path):
    """run_at(files, script, commit=None) gives the job. The files' commit is not the newest."""
    kind, agentless = request.param
    rig = RIGS[kind](request)
    folder = tmp_path / kind / "git/me/proj"

    def run_job(files, script, commit=None):
        made = commit_files(folder, files)
        commit_files(folder, dict.fromkeys(files, ""))
        daemon = serve(start_daemon, rig, **{"agentless": True} if agentless else {})
        source = {"repository": str(folder) if kind == "local" else "me/proj", "commit": commit or made}
        return daemon.wait(submit(daemon, {"job": {"run": script}}, source))["jobs"][0]

    return run_job


@needs("git-lfs")
def test_lfs_objects_are_not_fetched(run_at):
    files = {".gitattributes": "*.bin filter=lfs\n", "model.bin": POINTER}
    assert run_at(files, 'grep "size 12345" model.bin; [ -z "$GIT_LFS_SKIP_SMUDGE" ]')["state"] == "passed"


def test_a_failed_checkout_says_so(run_at):
    job = run_at({"version": "one"}, "true", commit="1" * 40)
    assert job["state"] == "failed" and "No runner" not in job["advice"]
    said = " ".join([job["evidence"], *job["warnings"]])
    assert "step 'Check out the commit'" in said or "the checkout failed" in said


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return run("git", "-C", folder, *identity, *arguments).strip()


def commit_with_lfs(folder, content, submodules):
    """`submodules` has each one's URL and commit."""
    oid = hashlib.sha256(content.encode()).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"
    listed = "".join(f'[submodule "{name}"]\npath = {name}\nurl = {url}\n' for name, (url, _) in submodules.items())
    commit_files(folder, {".gitattributes": "*.bin filter=lfs\n", "big.bin": pointer, ".gitmodules": listed})
    write_files(folder, {f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": content})
    git(folder, "tag", "-a", "v1.2", "-m", "release")
    for name, (_, commit) in submodules.items():
        git(folder, "update-index", "--add", "--cacheinfo", f"160000,{commit},{name}")
    made = git(folder, "commit", "--allow-empty", "-m", "submodules") and git(folder, "rev-parse", "HEAD")
    git(folder, "commit", "--allow-empty", "-m", "later")
    return made


@pytest.fixture
def host(tmp_path):
    """A private host. me/proj has the submodule lib, which has deep; each has a file in LFS."""
    with GitServer(tmp_path / "host", {JOB_TOKEN}) as server:
        deep = commit_with_lfs(server.folder / "me/deep", "deep ", {})
        lib = commit_with_lfs(server.folder / "me/lib", "lib ", {"deep": (f"{server.url}/me/deep.git", deep)})
        server.commit = commit_with_lfs(server.folder / "me/proj", "top ", {"lib": ("../lib", lib)})
        server.variables = {"GITHUB_SERVER_URL": server.url, "WEFT_CHECKOUT_TOKEN": JOB_TOKEN}
        yield server


def run_on_host(daemon, host, script=COMPLETE, checkout=ALL, repository="me/proj"):
    source = {"repository": repository, "commit": host.commit}
    return daemon.wait(submit(daemon, {"job": {"run": script}}, source, checkout=checkout))["jobs"][0]


@needs("git-lfs")
@pytest.mark.parametrize(("kind", "agentless"), [*WAYS, pytest.param("slurm", False, marks=pytest.mark.loopback_only)])
def test_a_private_repository_is_complete_and_its_credential_is_gone(request, start_daemon, host, kind, agentless):
    rig = RIGS[kind](request)
    if hasattr(rig, "fake"):
        rig.fake.git_url = host.url
    else:
        rig.variables = (rig.variables or {}) | host.variables
    daemon = serve(start_daemon, rig, **{"agentless": True} if agentless else {})
    login = base64.b64encode(f"x-access-token:{JOB_TOKEN}".encode()).decode()
    # Split, or the script would find itself.
    forms = " ".join(f"-e '{form[:3]}''{form[3:]}'" for form in (JOB_TOKEN, login))
    script = f"{COMPLETE}\nif grep -rlF {forms} . /proc/$$/environ /proc/$PPID/environ || git fetch; then exit 1; fi"
    job = run_on_host(daemon, host, script)
    assert job["state"] == "passed", daemon.log({"id": job["run"]}, "job")


@needs("git-lfs")
def test_each_key_works_alone_and_what_is_missing_fails(start_daemon, host):
    rig = RIGS["local"](None)
    rig.variables = host.variables
    daemon = serve(start_daemon, rig)
    facts = "echo $(git describe --abbrev=0 2> /dev/null) $(ls lib/deep) $(head -c 3 big.bin)"
    for key, expected in {"history": b"v1.2 ver\n", "submodules": b"big.bin ver\n", "lfs": b"top\n"}.items():
        job = run_on_host(daemon, host, facts, {key: True})
        assert daemon.log({"id": job["run"]}, "job").endswith(expected)

    shutil.rmtree(host.folder / "me/deep/.git/lfs")
    assert run_on_host(daemon, host)["evidence"].startswith("the checkout failed")
    shutil.rmtree(host.folder / "me/deep")
    assert run_on_host(daemon, host, "true", {"submodules": True})["evidence"].startswith("the checkout failed")


def test_the_credential_goes_to_no_other_host(start_daemon, host):
    rig = RIGS["local"](None)
    rig.variables = host.variables
    with GitServer(host.folder, {JOB_TOKEN}) as other:
        job = run_on_host(serve(start_daemon, rig), host, repository=f"{other.url}/me/proj")
        assert {call.request.headers["Authorization"] for call in other.calls("GET", "")} == {None}
    assert job["evidence"].startswith("the checkout failed") and "WEFT_CHECKOUT_TOKEN" in job["advice"]


@needs("git-lfs")
def test_a_folder_gets_what_it_lacks_and_loses_nothing(start_daemon, host):
    daemon = start_daemon("pools: {local: {kind: local, sessions: 3}}", host.variables)
    spec = {"checkout": ALL, "tasks": {"job": {"matrix": {"n": [1, 2, 3]}, "run": COMPLETE}}}
    assert "is in no git repository" in daemon.run(spec, code=1)["jobs"][0]["evidence"]

    git(daemon.source, "init", "-q")
    git(daemon.source, "remote", "add", "origin", f"{host.url}/me/proj")
    git(daemon.source, "config", f"http.{host.url}/.extraheader", f"Authorization: bearer {JOB_TOKEN}")
    git(daemon.source, "fetch", "--depth=1", "origin", host.commit)
    git(daemon.source, "checkout", "FETCH_HEAD")
    daemon.run(spec)

    git(daemon.source / "lib", "commit", "--allow-empty", "-m", "work in progress")
    assert "'lib' is not at the commit" in daemon.run(spec)["jobs"][0]["warnings"][0]
    assert git(daemon.source / "lib", "log", "-1", "--format=%s") == "work in progress"
