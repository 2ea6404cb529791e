"""GitHub's REST API for one repository, whose dispatched runs really run the shipped workers."""

import hashlib
import itertools
import json
import secrets
import time
import urllib.parse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import github_shapes as shapes
import jwt
import yaml
from api_descriptions import check_github
from fake_issuer import FakeIssuer, rsa_key
from fake_runner import JOB_TOKEN, Machine, Step, provider_log
from fake_server import FakeServer, Request, Response, parse_timestamp, timestamp
from github_runner import fill, run_directly, run_with_act

WORKERS = Path(__file__).resolve().parents[2] / "client" / "workers" / "github"
REPOSITORY, REPOSITORY_ID, APP_ID = "me/proj", 4711, 77
TOKEN = "github_pat_of_the_fake_0123456789"
LOST = "The self-hosted runner: r-1 lost communication with the server."
OUT_OF_TIME = "The job has exceeded the maximum execution time of 6h0m0s"


@dataclass
class Run:
    id: int
    workflow: str
    title: str
    inputs: dict[str, str]
    created: float
    machine: Machine


class FakeGithub(FakeServer):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.git_url = f"file://{folder}/git"
        self.issuer = FakeIssuer()
        self.blobs = FakeServer()  # the other host that logs are redirected to
        self.workflows = {path.name: path for path in WORKERS.iterdir()}
        self.variables: dict[str, str] = {}
        self.secrets: dict[str, str] = {}
        self.tokens = {TOKEN}
        self.permissions = {"me": "admin"}
        self.runs: list[Run] = []
        self.statuses: list[dict[str, Any]] = []
        self.comments: list[dict[str, Any]] = []  # of all issues and pull requests
        self.comment_ids = itertools.count(2**32)
        self.run_ids = itertools.count(2**33)
        self.use_act = False
        self.has_runners = True
        self.gives_run_details = True
        self.obeys_cancel = True
        self.shows_annotations = True  # a fine-grained token cannot be given the permission
        self.listing_delay = 0.0
        self.largest_page = 100
        self.calls_left = 5000

        repo = f"/repos/{REPOSITORY}"
        self.route("GET", repo, lambda _: Response(body=self.repository()))
        self.route("GET", f"{repo}/installation", lambda _: Response(body=shapes.installation(self.url, 5, APP_ID)))
        self.route("POST", "/app/installations/5/access_tokens", self.grant_token)
        self.route("GET", rf"{repo}/actions/workflows/([\w.-]+)", self.get_workflow)
        self.route("POST", rf"{repo}/actions/workflows/([\w.-]+)/dispatches", self.dispatch)
        self.route("GET", rf"{repo}/actions/workflows/([\w.-]+)/runs", self.list_runs)
        self.route("GET", rf"{repo}/collaborators/([^/]+)/permission", self.get_permission)
        self.route("POST", rf"{repo}/statuses/(\w+)", self.add_status)
        self.route("GET", rf"{repo}/issues/(\d+)/comments", self.list_comments)
        self.route("POST", rf"{repo}/issues/(\d+)/comments", self.post_comment)
        self.route("PATCH", rf"{repo}/issues/comments/(\d+)", self.edit_comment)
        self.route_run("GET", rf"{repo}/actions/runs/(\d+)", lambda _, run: Response(body=self.describe_run(run)))
        self.route_run("GET", rf"{repo}/actions/runs/(\d+)/jobs", self.list_jobs)
        self.route_run("POST", rf"{repo}/actions/runs/(\d+)/(?:force-)?cancel", self.cancel)
        # A run's job has the run's id after a 1, and its check run after a 2.
        self.route_run("GET", rf"{repo}/actions/jobs/1(\d+)/logs", self.redirect_to_log)
        self.route_run("GET", rf"{repo}/check-runs/2(\d+)/annotations", self.list_annotations)

    def close(self) -> None:
        super().close()
        for run in self.runs:
            run.machine.close()
        self.issuer.close()
        self.blobs.close()
        check_github(self.exchanges)

    def access(self) -> dict[str, str]:
        """The keys of weftd.yml that lead here."""
        self.folder.mkdir(exist_ok=True)
        (self.folder / "token").write_text(TOKEN + "\n")
        where = {"api-url": self.url, "oidc-issuer": self.issuer.url, "write-interval": "1ms"}
        return where | {"token-file": str(self.folder / "token")}

    def claims(self, workflow: str, run_id: int = 1, **others: Any) -> dict[str, Any]:
        """Of the OIDC token of a job in the repository."""
        source = {"repository": REPOSITORY, "repository_id": str(REPOSITORY_ID), "ref": "refs/heads/trunk"}
        run = {"run_id": str(run_id), "actor": "me", "event_name": "workflow_dispatch"}
        run |= {"repository_visibility": "public"}
        return source | run | {"workflow_ref": f"{REPOSITORY}/.github/workflows/{workflow}@refs/heads/trunk"} | others

    def route_run(self, method: str, pattern: str, handler: Any) -> None:
        def with_run(request: Request, number: str) -> Response:
            run = next((run for run in self.runs if run.id == int(number)), None)
            return handler(request, run) if run else Response(404, {"message": "Not Found"})

        self.route(method, pattern, with_run)

    def respond(self, request: Request) -> Response:
        if "User-Agent" not in request.headers:
            return Response(403, {"message": "A User-Agent is required"})
        if not self.is_signed_in(request):
            return Response(401, {"message": "Bad credentials"})
        response = super().respond(request)
        if request.method == "GET" and response.status == 200:
            response.headers["ETag"] = f'W/"{hashlib.sha1(json.dumps(response.body).encode()).hexdigest()}"'
            if request.headers.get("If-None-Match") == response.headers["ETag"]:
                response = Response(304)
        self.calls_left -= response.status != 304
        limits = {"Limit": 5000, "Remaining": self.calls_left, "Reset": int(time.time()) + 3600}
        response.headers |= {f"X-RateLimit-{name}": str(value) for name, value in limits.items()}
        return response

    def is_signed_in(self, request: Request) -> bool:
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not request.path.endswith(("/installation", "/access_tokens")):
            return bearer in self.tokens
        try:
            claims = jwt.decode(bearer, rsa_key("app").public_key(), ["RS256"], issuer=str(APP_ID))
        except jwt.InvalidTokenError:
            return False
        return claims["exp"] <= time.time() + 600

    def page(self, request: Request, items: list[Any], member: str, describe: Any) -> Response:
        size = min(int(request.query.get("per_page", 30)), self.largest_page)
        number = int(request.query.get("page", 1))
        response = Response(body={"total_count": len(items)})
        response.body[member] = [describe(item) for item in items[(number - 1) * size : number * size]]
        links = {"prev": number - 1} if number > 1 else {}
        links |= {"next": number + 1} if number * size < len(items) else {}
        address = {rel: urllib.parse.urlencode(request.query | {"page": page}) for rel, page in links.items()}
        if links:
            response.headers["Link"] = ", ".join(
                f'<{self.url}{request.path}?{q}>; rel="{r}"' for r, q in address.items()
            )
        return response

    def repository(self) -> dict[str, Any]:
        return shapes.repository(self.url, REPOSITORY, REPOSITORY_ID)

    def grant_token(self, _: Request) -> Response:
        token = "ghs_" + secrets.token_hex(40)
        self.tokens.add(token)
        return Response(201, {"token": token, "expires_at": timestamp(time.time() + 3600)})

    def get_permission(self, _: Request, login: str) -> Response:
        permission = self.permissions.get(login, "read")
        return Response(body={"permission": permission, "role_name": permission, "user": None})

    def get_workflow(self, request: Request, name: str) -> Response:
        if name not in self.workflows:
            return Response(404, {"message": "Not Found"})
        facts = {"name": name, "path": f".github/workflows/{name}", "state": "active"}
        return Response(body=shapes.dated(shapes.entity(1, self.url + request.path, "html badge") | facts))

    def dispatch(self, request: Request, name: str) -> Response:
        if name not in self.workflows:
            return Response(404, {"message": "Not Found"})
        body, workflow = request.json(), yaml.safe_load(self.workflows[name].read_text())
        inputs, declared = body.get("inputs", {}), workflow[True]["workflow_dispatch"]["inputs"]  # YAML 1.1's `on`
        if body["ref"] != "trunk":
            return Response(422, {"message": f"No ref found for: {body['ref']}"})
        if wrong := [
            *(inputs.keys() - declared),
            *(k for k, v in declared.items() if v["required"] and k not in inputs),
        ]:
            return Response(422, {"message": f"Unexpected or missing inputs: {wrong}"})
        run = self.add_run(name, fill(workflow["run-name"], {"inputs": inputs}), inputs)
        if self.has_runners:
            self.start(run)
        if not (self.gives_run_details and body.get("return_run_details")):
            return Response(204)
        shown = self.describe_run(run)
        return Response(body={"workflow_run_id": run.id, "run_url": shown["url"], "html_url": shown["html_url"]})

    def add_run(self, workflow: str, title: str, inputs: dict[str, str]) -> Run:
        number = next(self.run_ids)
        self.runs.append(Run(number, workflow, title, inputs, time.time(), Machine(self.folder / f"run-{number}")))
        return self.runs[-1]

    def start(self, run: Run) -> None:
        """Gives a queued run its runner. It fetches commits from OWNER/NAME under `git_url`."""
        path = self.workflows[run.workflow]
        context = {
            "inputs": run.inputs,
            "vars": self.variables,
            "secrets": self.secrets,
            "github": {"token": JOB_TOKEN},
        }
        env = {"GITHUB_SERVER_URL": self.git_url, "GITHUB_REPOSITORY": REPOSITORY}
        if yaml.safe_load(path.read_text())["permissions"].get("id-token") == "write":
            env |= self.issuer.variables(self.claims(run.workflow, run.id))
        if self.use_act:
            run.machine.boot(lambda: run_with_act(run.machine, path, json.loads(run.inputs["labels"]), context, env))
        else:
            run.machine.boot(lambda: run_directly(run.machine, path, context, env))

    def progress(self, machine: Machine) -> dict[str, Any]:
        outcome = machine.outcome
        return {
            "status": "completed" if outcome else "in_progress" if machine.started else "queued",
            "conclusion": outcome,
        }

    def describe_run(self, run: Run) -> dict[str, Any]:
        url = f"{self.url}/repos/{REPOSITORY}/actions/runs/{run.id}"
        return (
            shapes.entity(run.id, url, "html jobs logs check_suite cancel rerun artifacts workflow")
            | self.progress(run.machine)
            | {"display_title": run.title, "event": "workflow_dispatch", "path": f".github/workflows/{run.workflow}"}
            | {"head_branch": "trunk", "head_sha": "0" * 40, "head_commit": None, "pull_requests": []}
            | {"run_number": 1, "workflow_id": 1, "repository": self.repository(), "head_repository": self.repository()}
            | {"created_at": timestamp(run.created), "updated_at": timestamp(run.machine.ended or run.created)}
        )

    def describe_step(self, number: int, step: Step, machine: Machine) -> dict[str, Any]:
        conclusion = None if step.code is None else "success" if step.code == 0 else machine.outcome
        state = {"status": "completed" if conclusion else "in_progress", "conclusion": conclusion}
        times = {"started_at": timestamp(step.started), "completed_at": timestamp(step.ended)}
        return {"number": number, "name": step.name} | state | times

    def describe_job(self, run: Run) -> dict[str, Any]:
        machine, base = run.machine, f"{self.url}/repos/{REPOSITORY}"
        return (
            shapes.entity(int(f"1{run.id}"), f"{base}/actions/jobs/1{run.id}", "run html")
            | self.progress(machine)
            | shapes.nulls("workflow_name head_branch runner_id runner_group_id runner_group_name")
            | {
                "name": "session",
                "run_id": run.id,
                "head_sha": "0" * 40,
                "check_run_url": f"{base}/check-runs/2{run.id}",
            }
            | {"labels": json.loads(run.inputs["labels"]), "runner_name": "r-1" if machine.started else None}
            | {"created_at": timestamp(run.created), "started_at": timestamp(machine.started or run.created)}
            | {"completed_at": timestamp(machine.ended)}
            | {"steps": [self.describe_step(number, step, machine) for number, step in enumerate(machine.steps, 1)]}
        )

    def list_runs(self, request: Request, name: str) -> Response:
        since = parse_timestamp(request.query.get("created", ">=2000-01-01T00:00:00Z").removeprefix(">="))
        listed = [r for r in self.runs if r.workflow == name and since <= r.created <= time.time() - self.listing_delay]
        return self.page(request, listed[::-1], "workflow_runs", self.describe_run)

    def list_jobs(self, request: Request, run: Run) -> Response:
        return self.page(request, [run], "jobs", self.describe_job)

    def list_annotations(self, _: Request, run: Run) -> Response:
        return self.annotations(run.machine.messages)

    def annotations(self, messages: list[str]) -> Response:
        if not self.shows_annotations:
            return Response(403, {"message": "Resource not accessible by personal access token"})
        return Response(body=[shapes.annotation(message) for message in messages])

    def cancel(self, request: Request, run: Run) -> Response:
        if run.machine.outcome:
            return Response(409, {"message": "Cannot cancel a workflow run that is completed."})
        force = request.path.endswith("/force-cancel")
        if force or self.obeys_cancel:
            run.machine.cancel(force)
        return Response(202, {})

    def redirect_to_log(self, _: Request, run: Run) -> Response:
        # The runner's own messages are in the log too, and the server's are not.
        errors = "".join(f"##[error]{m}\n" for m in run.machine.messages if m.startswith("Process completed"))
        log = Response(body=provider_log(run.machine.output() + errors.encode(), timestamp(run.created, 7)))
        if run.machine.outcome and not run.machine.lost:
            self.blobs.route("GET", f"/{run.id}", lambda _: log)
        return Response(302, headers={"Location": f"{self.blobs.url}/{run.id}?signature=blob-signature"})

    def add_comment(self, issue: int, login: str, body: str) -> dict[str, Any]:
        number, issues, now = next(self.comment_ids), f"{self.url}/repos/{REPOSITORY}/issues", timestamp(time.time())
        facts = {"body": body, "user": shapes.user(self.url, login), "author_association": "MEMBER"}
        facts |= {"issue_url": f"{issues}/{issue}", "created_at": now, "updated_at": now}
        self.comments.append(shapes.entity(number, f"{issues}/comments/{number}", "html") | facts)
        return self.comments[-1]

    def comments_on(self, issue: int | str) -> list[dict[str, Any]]:
        return [comment for comment in self.comments if comment["issue_url"].endswith(f"/{issue}")]

    def list_comments(self, request: Request, issue: str) -> Response:
        response = self.page(request, self.comments_on(issue), "comments", dict)
        response.body = response.body["comments"]
        return response

    def refuse_comment(self, request: Request) -> Response | None:
        if len(request.json()["body"]) <= 65536:
            return None
        error = {"resource": "IssueComment", "code": "unprocessable", "field": "data"}
        error["message"] = "Body is too long (maximum is 65536 characters)"
        return Response(422, {"message": "Validation Failed", "errors": [error]})

    def post_comment(self, request: Request, issue: str) -> Response:
        return self.refuse_comment(request) or Response(
            201, dict(self.add_comment(int(issue), "me", request.json()["body"]))
        )

    def edit_comment(self, request: Request, number: str) -> Response:
        comment = next((comment for comment in self.comments if comment["id"] == int(number)), None)
        if comment is None:
            return Response(404, {"message": "Not Found"})
        if refusal := self.refuse_comment(request):
            return refusal
        comment |= {"body": request.json()["body"], "updated_at": timestamp(time.time())}
        return Response(body=dict(comment))

    def add_status(self, request: Request, commit: str) -> Response:
        status = request.json()
        if len(status.get("description", "")) > 140:
            return Response(422, {"message": "description is too long"})
        self.statuses.append(status | {"commit": commit})
        stored = shapes.entity(len(self.statuses), self.url + request.path, "avatar") | {"creator": None}
        return Response(201, shapes.dated(stored | status))
