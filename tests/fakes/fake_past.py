"""Past runs for the fake providers, as `weft import` reads them."""

import uuid
from dataclasses import dataclass, field
from typing import Any

import github_shapes as shapes
from fake_azure import FakeAzure
from fake_github import LOST, REPOSITORY, FakeGithub
from fake_runner import provider_log
from fake_server import Request, Response, parse_timestamp, timestamp

FILTERED_LIST_LIMIT = 1000
AZURE_RESULTS = {"success": "succeeded", "failure": "failed", "cancelled": "canceled", "skipped": "skipped"}


@dataclass
class PastJob:
    name: str
    seconds: int = 60
    conclusion: str = "success"
    log: bytes | None = None
    attempt: int = 1
    delay: int = 10  # from the run's creation to the job's start
    issue: str = ""  # both providers call a job at its time limit cancelled, and only this tells


@dataclass
class PastRun:
    id: int
    created: float
    jobs: list[PastJob] = field(default_factory=list)
    status: str = "completed"
    from_fork: bool = False

    @property
    def conclusion(self) -> str:
        newest = {job.name: job.conclusion for job in self.jobs}
        return next((worst for worst in ("failure", "cancelled") if worst in newest.values()), "success")

    @property
    def ended(self) -> float:
        return self.created + max(job.delay + job.seconds for job in self.jobs)


class GithubPast:
    def __init__(self, fake: FakeGithub, runs: list[PastRun]) -> None:
        self.fake = fake
        self.runs = {run.id: run for run in runs}
        self.base = f"/repos/{REPOSITORY}/actions"
        fake.route("GET", f"{self.base}/runs", self.list_runs)
        fake.route("GET", rf"{self.base}/runs/(\d+)/jobs", self.list_jobs)
        fake.route("GET", rf"{self.base}/jobs/(\d+)(\d\d\d)/logs", self.log)
        fake.route("GET", rf"/repos/{REPOSITORY}/check-runs/(\d+)(\d\d\d)/annotations", self.annotations)

    def annotations(self, _: Request, number: str, index: str) -> Response:
        job = self.runs[int(number)].jobs[int(index)]
        cancelled = "The operation was canceled." if job.conclusion == "cancelled" else ""
        return self.fake.annotations([message for message in (job.issue, cancelled) if message])

    def list_runs(self, request: Request) -> Response:
        first, last = map(parse_timestamp, request.query["created"].split(".."))
        listed = sorted(
            (r for r in self.runs.values() if first <= r.created <= last), key=lambda r: (-r.created, -r.id)
        )
        return self.fake.page(request, listed[:FILTERED_LIST_LIMIT], "workflow_runs", self.describe_run)

    def describe_run(self, run: PastRun) -> dict[str, Any]:
        api, own = self.fake.url, self.fake.repository()
        return (
            shapes.entity(
                run.id, f"{api}{self.base}/runs/{run.id}", "html jobs logs check_suite cancel rerun artifacts workflow"
            )
            | {"status": run.status, "conclusion": run.conclusion if run.status == "completed" else None}
            | {"display_title": f"Change {run.id}", "event": "push", "path": ".github/workflows/wheels.yml"}
            | {"head_branch": "trunk", "head_sha": f"{run.id:040x}", "head_commit": None, "pull_requests": []}
            | {"run_number": run.id, "workflow_id": 1, "run_attempt": max(job.attempt for job in run.jobs)}
            | {"repository": own, "head_repository": shapes.repository(api, "fork/proj", 9) if run.from_fork else own}
            | {"created_at": timestamp(run.created), "updated_at": timestamp(run.ended)}
        )

    def list_jobs(self, request: Request, number: str) -> Response:
        run = self.runs[int(number)]
        newest = max(job.attempt for job in run.jobs)
        listed = [(i, j) for i, j in enumerate(run.jobs) if request.query.get("filter") == "all" or j.attempt == newest]
        return self.fake.page(request, listed, "jobs", lambda entry: self.describe_job(run, *entry))

    def describe_job(self, run: PastRun, index: int, job: PastJob) -> dict[str, Any]:
        number, start = run.id * 1000 + index, run.created + job.delay
        times = {"started_at": timestamp(start), "completed_at": timestamp(start + job.seconds)}
        state = {"status": "completed", "conclusion": job.conclusion} | times
        return (
            shapes.entity(number, f"{self.fake.url}{self.base}/jobs/{number}", "run html")
            | {"check_run_url": f"{self.fake.url}/repos/{REPOSITORY}/check-runs/{number}"}
            | shapes.nulls("workflow_name head_branch runner_id runner_name runner_group_id runner_group_name")
            | {"name": job.name, "run_id": run.id, "run_attempt": job.attempt, "head_sha": f"{run.id:040x}"}
            | {"labels": ["ubuntu-latest"], "created_at": timestamp(run.created)}
            | {"steps": [] if job.issue == LOST else [{"number": 1, "name": "Build"} | state]}
            | state
        )

    def log(self, _: Request, number: str, index: str) -> Response:
        run = self.runs[int(number)]
        if (log := run.jobs[int(index)].log) is None:
            return Response(410, {"message": "Gone"})
        self.fake.blobs.route(
            "GET", f"/{number}/{index}", lambda _: Response(body=provider_log(log, timestamp(run.created, 7)))
        )
        return Response(302, headers={"Location": f"{self.fake.blobs.url}/{number}/{index}"})


class AzurePast:
    def __init__(self, fake: FakeAzure, runs: list[PastRun]) -> None:
        self.runs = {run.id: run for run in runs}
        base = "/org/my%20project/_apis/build/builds"
        fake.route("GET", base, self.list_builds)
        fake.route("GET", rf"{base}/(\d+)/timeline", self.timeline)
        fake.route("GET", rf"{base}/(\d+)/logs/(\d+)", self.log)

    def list_builds(self, request: Request) -> Response:
        first, last = (parse_timestamp(request.query[name]) for name in ("minTime", "maxTime"))
        listed = sorted((run for run in self.runs.values() if first <= run.ended <= last), key=lambda run: -run.ended)
        start = int(request.query.get("continuationToken", 0))
        end = start + min(int(request.query["$top"]), 40)
        page = [
            {"id": run.id, "status": "completed", "result": AZURE_RESULTS[run.conclusion], "buildNumber": f"{run.id}"}
            | {"definition": {"id": 3, "name": "feedstock"}, "repository": {"type": "GitHub", "id": REPOSITORY}}
            | {"queueTime": timestamp(run.created, 7), "finishTime": timestamp(run.ended, 7)}
            for run in listed[start:end]
        ]
        headers = {"x-ms-continuationtoken": str(end)} if end < len(listed) else {}
        return Response(body={"count": len(page), "value": page}, headers=headers)

    def timeline(self, _: Request, number: str) -> Response:
        run, records = self.runs[int(number)], []
        for index, job in enumerate(run.jobs):
            start, own = run.created + job.delay, str(uuid.UUID(int=index))
            state = {"state": "completed", "result": AZURE_RESULTS[job.conclusion]}
            state |= {"startTime": timestamp(start, 7), "finishTime": timestamp(start + job.seconds, 7)}
            issues = [{"type": "error", "message": job.issue}] if job.issue else []
            records.append(
                {"id": str(uuid.UUID(int=1000 + index)), "parentId": own, "type": "Task", "name": "Build"} | state
            )
            records.append({"id": own, "type": "Job", "name": job.name, "log": {"id": index}, "issues": issues} | state)
        return Response(body={"records": records})

    def log(self, _: Request, number: str, index: str) -> Response:
        run = self.runs[int(number)]
        return Response(body=provider_log(run.jobs[int(index)].log or b"", timestamp(run.created, 7)))
