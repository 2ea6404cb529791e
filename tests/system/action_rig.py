"""A project whose workflows use weft with no daemon, and a release of weft on loopback."""

import functools
import hashlib
import http.server
import json
import os
import re
import shutil
import subprocess
import threading

import github_actions
import pytest
from azure_pipeline import Build
from compile_jobs import commit, write_files
from github_runner import act_command
from programs import ROOT, WEFT, weft

ACTION_FILES = ["action.yml", "CMakeLists.txt", "client/workflows/github-action.sh", "client/workflows/no-server.yml"]
EXAMPLES = ROOT / "examples" / "workflows"


class Release:
    """Where GitHub has a release of OWNER/weft."""

    def __init__(self, folder):
        path = "OWNER/weft/releases/download/v" + weft("--version").stdout.decode().split()[1]
        self.folder = folder / path
        self.folder.mkdir(parents=True)
        subprocess.run(["strip", "-o", self.folder / "weft-linux-64", WEFT], check=True)
        digest = hashlib.sha256((self.folder / "weft-linux-64").read_bytes()).hexdigest()
        (self.folder / "SHA256SUMS").write_text(f"{'0' * 64}  weft-osx-64\n{digest}  weft-linux-64\n")
        handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.host = f"http://127.0.0.1:{self.server.server_port}"
        self.url = f"{self.host}/{path}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()


class ActRun:
    """What act said of one run of a workflow."""

    def __init__(self, output):
        self.lines = [json.loads(line) for line in output.splitlines() if line.startswith(b"{")]
        print(*(f"{line.get('job')}: {line['msg'].rstrip()}" for line in self.lines), sep="\n")
        # act gives one row's failure to every row that ends after it, so a job is judged by its own steps.
        failed = {line["job"] for line in self.lines if line.get("stepResult") == "failure"}
        ran = {(line["jobID"], line["job"]) for line in self.lines if "stepResult" in line}
        self.results = sorted((job, "failure" if name in failed else "success") for job, name in ran)
        self.failed_names = sorted(name.strip().partition("/")[2] for name in failed)

    def of(self, job):
        return [line for line in self.lines if line.get("jobID") == job]

    def log(self, job):
        return "\n".join(line["msg"] for line in self.of(job))

    def summary(self, job):
        return "".join(line["content"] for line in self.of(job) if line.get("command") == "summary")

    def errors(self, job):
        """The annotations: each one's properties, with its `text`."""
        return [line["kvPairs"] | {"text": line["arg"]} for line in self.of(job) if line.get("command") == "error"]


class Repository:
    def __init__(self, folder, release):
        self.folder, self.release = folder, release
        self.source = folder / "source"
        self.path = os.defpath
        self.runs = 0
        write_files(folder / "action", {name: (ROOT / name).read_text() for name in ACTION_FILES})
        self.options = [f"--local-repository=OWNER/weft@main={folder / 'action'}", *github_actions.install(folder)]

    def commit(self, files):
        """The tests' machine has ccache already."""
        files = {name: re.sub("sudo apt-get .*", "ccache --version", text) for name, text in files.items()}
        self.head = commit(self.source, files)[3]

    def init(self, *options):
        weft("init", "--workflow", *options, cwd=self.source)
        self.commit({str(path): path.read_text() for path in self.source.glob(".*/**/*.yml")})

    def act(self, workflow="build.yml", fork=False, again=None, **lists):
        """A push to main, or a fork's pull request. `again` names a job of the last run to run again."""
        self.runs += again is None
        event = {"repository": {"default_branch": "main"}, "ref": "refs/heads/main"}
        if fork:
            head = {"sha": self.head, "ref": "main", "repo": {"full_name": "other/proj"}}
            event |= {"number": 7, "pull_request": {"number": 7, "head": head, "base": {"ref": "main"}}}
        (self.folder / "event.json").write_text(json.dumps(event))
        env = {"GITHUB_SERVER_URL": self.release.host, "GITHUB_REPOSITORY": "me/proj", "GITHUB_RUN_ID": self.runs}
        env |= {"GITHUB_RUN_NUMBER": self.runs, "GITHUB_RUN_ATTEMPT": 2 if again else 1} | lists.pop("env", {})
        file = self.source / ".github/workflows" / workflow
        command = act_command("pull_request" if fork else "push", file, ["ubuntu-latest"], env=env, **lists)
        command += ["--json", "--eventpath", self.folder / "event.json", *self.options]
        command += ["--job", again] if again else []
        own = {"PATH": self.path, "HOME": str(self.folder), "ACT_DISABLE_VERSION_CHECK": "1"}
        done = subprocess.run(command, cwd=self.source, env=own, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        return ActRun(done.stdout)

    def azure(self, pipeline, pull_request=False):
        """Each job's result, and the build."""
        self.runs += 1
        variables = {"Build.BuildId": str(self.runs), "Build.SourceVersion": self.head, "System.DefinitionId": "3"}
        variables |= {"Build.Reason": "IndividualCI", "Build.SourceBranch": "refs/heads/main"}
        if pull_request:
            variables |= {"Build.Reason": "PullRequest", "Build.SourceBranch": "refs/pull/7/merge"}
            variables["System.PullRequest.PullRequestId"] = "7"
        build = Build(self.folder, self.source, variables | {"WEFT_RELEASE": self.release.url, "PATH": self.path})
        results = build.run(self.source / pipeline)
        print(*build.logs.values(), sep="\n")
        return results, build

    def cached(self, kind):
        """The refs that have saved a store or a history, once for each entry."""
        return sorted(entry.parent.name.replace("%2F", "/") for entry in self.folder.glob(f"caches/*/weft-{kind}-*"))


@pytest.fixture
def release(tmp_path):
    served = Release(tmp_path / "release")
    yield served
    served.server.shutdown()
    shutil.rmtree(tmp_path / "release")


@pytest.fixture
def repo(tmp_path, release):
    return Repository(tmp_path, release)
