"""A checkout in which weft runs with folders in the daemon's place."""

import hashlib
import json
import os
import shutil
import subprocess

import pytest
from compile_jobs import commit
from programs import WEFT, clean_environment, weft

from daemon import OWNER, as_text, end_owned_processes, jobs_of


class Project:
    """Commands start in `source`. The folders lie beside it, and jobs find it as $OUTSIDE."""

    def __init__(self, folder):
        self.folder = folder
        self.source, self.results, self.cache, self.history = (
            folder / name for name in ("source", "results", "cache", "history")
        )
        self.source.mkdir()
        self.env = {OWNER: folder, "OUTSIDE": folder, "RUNNER_TEMP": folder / "temp", "XDG_CACHE_HOME": folder / "home"}
        self.started = []

    def commit(self, spec=None, files=None):
        """Returns the commit's id."""
        return commit(self.source, (files or {}) | ({"weft.yml": as_text(spec)} if spec else {}))[-1]

    def weft(self, *arguments, code=0, env=None):
        return weft(*arguments, code=code, env=self.env | (env or {}), cwd=self.source)

    def json(self, *arguments, **options):
        return json.loads(self.weft(*arguments, "--json", **options).stdout)

    def start(self, *arguments):
        environment = clean_environment(**self.env)
        self.started.append(subprocess.Popen([WEFT, *map(str, arguments)], env=environment, cwd=self.source))
        return self.started[-1]

    def run(self, *arguments, results=None, **options):
        """Gives the jobs by name."""
        return jobs_of(self.json("run", "--here", "--results", results or self.results, *arguments, **options))

    def exec(self, script, *arguments, **options):
        return self.weft("exec", "--results", self.results, *arguments, "--", "bash", "-ec", script, **options)

    def gate(self, *arguments, **options):
        return self.json("gate", "--results", self.results, *arguments, **options)

    def problems(self, *arguments, **options):
        """Of a gate that fails, by job."""
        jobs = self.gate(*arguments, code=1, **options)["jobs"]
        return {job["name"]: job["problem"] or job["state"] for job in jobs}

    def place(self, job):
        """The folder of the job's newest result."""
        return max((self.results / job).iterdir(), key=lambda path: [int(n) for n in path.name.split("-")[1:4]])

    def record(self, job):
        return json.loads((self.place(job) / "result.json").read_text())["result"]


def rewrite(place, change):
    """Changes a result as its own runner could, so that its digest still holds."""
    document = json.loads((place / "result.json").read_text())
    change(document["result"])
    text = json.dumps(document["result"], separators=(",", ":"), ensure_ascii=False)
    document["sha256"] = hashlib.sha256(text.encode()).hexdigest()
    (place / "result.json").write_text(json.dumps(document))


def needs_ccache():
    if not shutil.which("ccache", path=os.defpath):
        pytest.skip("needs ccache")


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    for process in made.started:
        process.kill()
        process.wait()
    end_owned_processes(tmp_path)
