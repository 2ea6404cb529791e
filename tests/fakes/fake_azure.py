"""Azure DevOps' REST API for one project, whose queued runs really run the shipped workers."""

import base64
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from api_descriptions import check_azure
from azure_runner import bind_parameters, expand, run_steps
from fake_runner import Machine, provider_log
from fake_server import FakeServer, Request, Response, parse_timestamp, timestamp

WORKERS = Path(__file__).resolve().parents[2] / "client" / "workers" / "azure"
WORKER, AGENTLESS = 12, 13
TOKEN, POOL_SECRET = "pat-of-the-fake-azure-0123456789", "secret-of-the-fake-pool-0123456789"
LOST = "We stopped hearing from agent Azure Pipelines 6."
OUT_OF_TIME = "The job running on agent Azure Pipelines 6 ran longer than the maximum time of 60 minutes."
RESULTS = {"success": "succeeded", "failure": "failed", "cancelled": "canceled"}


@dataclass
class Build:
    id: int
    pipeline: int
    inputs: dict[str, str]
    expanded: dict[str, Any]
    created: float
    machine: Machine


def present(members: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}


def times(started: float | None, ended: float | None) -> dict[str, Any]:
    return present({"startTime": timestamp(started, 7), "finishTime": timestamp(ended, 7)})


class FakeAzure(FakeServer):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.git_url = f"file://{folder}/git"
        self.pipelines = {WORKER: WORKERS / "weft-worker.yml", AGENTLESS: WORKERS / "weft-agentless.yml"}
        self.variables: dict[str, str] = {}
        self.secrets = {"WEFT_POOL_SECRET": POOL_SECRET}
        self.tokens = {TOKEN}
        self.runs: list[Build] = []
        self.has_runners = True
        self.listing_delay = 0.0
        self.largest_page = 1000

        base = "/org/my%20project/_apis"
        self.route("GET", rf"{base}/pipelines/(\d+)", self.get_pipeline)
        self.route("POST", rf"{base}/pipelines/(\d+)/(runs|preview)", self.queue)
        self.route("GET", f"{base}/build/builds", self.list_builds)
        self.route_build("GET", rf"{base}/build/builds/(\d+)", lambda _, build: Response(body=self.describe(build)))
        self.route_build("PATCH", rf"{base}/build/builds/(\d+)", self.cancel)
        self.route_build("GET", rf"{base}/build/builds/(\d+)/timeline", self.timeline)
        self.route_build("GET", rf"{base}/build/builds/(\d+)/logs/\d+", self.log)

    def close(self) -> None:
        super().close()
        for build in self.runs:
            build.machine.close()
        check_azure(self.exchanges)

    def access(self) -> dict[str, str]:
        """The keys of weftd.yml that lead here."""
        self.folder.mkdir(exist_ok=True)
        (self.folder / "token").write_text(TOKEN + "\r\n")
        (self.folder / "secret").write_text(POOL_SECRET + "\n")
        files = {"token-file": str(self.folder / "token"), "secret-file": str(self.folder / "secret")}
        return {"api-url": self.url, "organization": "org", "project": "my project"} | files

    def route_build(self, method: str, pattern: str, handler: Any) -> None:
        def with_build(request: Request, number: str) -> Response:
            build = next((build for build in self.runs if build.id == int(number)), None)
            return handler(request, build) if build else Response(404, {"message": "The build could not be found."})

        self.route(method, pattern, with_build)

    def respond(self, request: Request) -> Response:
        scheme, _, value = request.headers.get("Authorization", "").partition(" ")
        if (base64.b64decode(value).decode().partition(":")[2] if scheme == "Basic" else value) not in self.tokens:
            return Response(203, b"<html>Sign in</html>", {"Content-Type": "text/html"})
        if request.query.get("api-version") != "7.1":
            return Response(400, {"message": "No api-version was supplied."})
        return super().respond(request)

    def get_pipeline(self, _: Request, number: str) -> Response:
        if int(number) not in self.pipelines:
            return Response(404, {"message": "The pipeline could not be found."})
        return Response(body={"id": int(number), "name": self.pipelines[int(number)].stem, "revision": 1})

    def queue(self, request: Request, number: str, action: str) -> Response:
        if int(number) not in self.pipelines:
            return self.get_pipeline(request, number)
        pipeline, inputs = yaml.safe_load(self.pipelines[int(number)].read_text()), request.json()["templateParameters"]
        try:
            expanded = expand(pipeline, bind_parameters(pipeline, inputs))
        except ValueError as error:
            return Response(400, {"message": str(error)})
        if action == "preview":
            return Response(body={"finalYaml": yaml.safe_dump(expanded)})
        build = self.add_run(int(number), inputs, expanded)
        if self.has_runners:
            self.start(build)
        return Response(body={"id": build.id, "state": "inProgress", "_links": self.describe(build)["_links"]})

    def add_run(self, pipeline: int, inputs: dict[str, str], expanded: dict[str, Any]) -> Build:
        number = 100 + len(self.runs)
        self.runs.append(Build(number, pipeline, inputs, expanded, time.time(), Machine(self.folder / f"run-{number}")))
        return self.runs[-1]

    def start(self, build: Build) -> None:
        """Gives a queued run its agent. `checkout: self` clones me/proj under `git_url`."""
        steps, origin = build.expanded["jobs"][0]["steps"], f"{self.git_url}/me/proj"
        build.machine.boot(lambda: run_steps(build.machine, steps, dict(self.variables), self.secrets, origin))

    def describe(self, build: Build) -> dict[str, Any]:
        machine, outcome = build.machine, build.machine.outcome
        status = "completed" if outcome else "cancelling" if machine.stopping else "inProgress"
        return (
            present({"id": build.id, "status": status if machine.started or outcome else "notStarted"})
            | present({"result": RESULTS.get(outcome), "buildNumber": build.expanded.get("name")})
            | {"definition": {"id": build.pipeline}, "templateParameters": build.inputs}
            | {"queueTime": timestamp(build.created, 7), "_links": {"web": {"href": f"{self.url}/results/{build.id}"}}}
            | times(machine.started, machine.ended)
        )

    def list_builds(self, request: Request) -> Response:
        since = parse_timestamp(request.query.get("minTime", "2000-01-01T00:00:00Z"))
        listed = [b for b in self.runs[::-1] if since <= b.created <= time.time() - self.listing_delay]
        listed = [b for b in listed if str(b.pipeline) == request.query.get("definitions", str(b.pipeline))]
        first = int(request.query.get("continuationToken", "from+0").removeprefix("from+"))
        last = first + min(int(request.query.get("$top", 1000)), self.largest_page)
        headers = {"x-ms-continuationtoken": f"from+{last}"} if last < len(listed) else {}
        page = [self.describe(build) for build in listed[first:last]]
        return Response(body={"count": len(page), "value": page}, headers=headers)

    def cancel(self, request: Request, build: Build) -> Response:
        if request.json() == {"status": "cancelling"} and not build.machine.outcome:
            build.machine.cancel()
        return Response(body=self.describe(build))

    def timeline(self, _: Request, build: Build) -> Response:
        machine = build.machine
        if not machine.started:
            return Response(204)

        def record(number: int, kind: str, name: str, outcome: str | None) -> dict[str, Any]:
            state = {"state": "completed" if outcome else "inProgress", "result": RESULTS.get(outcome)}
            log = {"log": {"id": number} if outcome and not machine.lost else None}
            return present({"id": str(uuid.UUID(int=number)), "type": kind, "name": name} | state | log)

        job = record(0, "Job", "session", machine.outcome) | times(machine.started, machine.ended)
        job |= {
            "workerName": "Azure Pipelines 6",
            "issues": [{"type": "error", "message": m} for m in machine.messages],
        }
        tasks = [
            record(number, "Task", step.name, "success" if step.code == 0 else machine.outcome)
            | times(step.started, step.ended)
            | {"parentId": job["id"]}
            for number, step in enumerate(machine.steps, 1)
        ]
        return Response(body={"records": [*tasks, job]})

    def log(self, request: Request, build: Build) -> Response:
        number = int(request.path.rpartition("/")[2])
        output = build.machine.steps[number - 1].output if number else build.machine.output()
        return Response(body=provider_log(output, timestamp(build.created, 7)))
