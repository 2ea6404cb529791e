"""A private git host: git's own http-backend, and the batch API of Git LFS, behind a token."""

import base64
import gzip
import os
import subprocess
from pathlib import Path

from fake_server import FakeServer, Request, Response


class GitServer(FakeServer):
    """Serves the repositories under `folder`, to those who have one of `tokens`."""

    def __init__(self, folder: Path, tokens: set[str]) -> None:
        super().__init__()
        self.folder = folder
        self.tokens = tokens
        repository = r"/(\w+/\w+)(?:\.git)?"
        self.route("POST", rf"{repository}/info/lfs/objects/batch", self.private(self.list_objects))
        self.route("GET", rf"{repository}/objects/(\w+)", self.private(self.get_object))
        self.route("GET", rf"{repository}/(info/refs)", self.private(self.ask_git))
        self.route("POST", rf"{repository}/(git-upload-pack)", self.private(self.ask_git))

    def private(self, handler):
        def checked(request: Request, *parts: str) -> Response:
            headers = request.headers.get_all("Authorization", [])
            if len(headers) > 1:
                return Response(400, b'Duplicate header: "Authorization"')
            kind, _, token = "".join(headers).partition(" ")
            if kind.lower() == "basic":
                token = base64.b64decode(token).decode().partition(":")[2]
            if token not in self.tokens:
                return Response(401, b"Repository not found.", {"WWW-Authenticate": 'Basic realm="git"'})
            return handler(request, *parts)

        return checked

    def ask_git(self, request: Request, repository: str, path: str) -> Response:
        body = gzip.decompress(request.body) if request.headers["Content-Encoding"] == "gzip" else request.body
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": request.method,
            "PATH_INFO": f"/{repository}/{path}",
            "QUERY_STRING": "&".join(f"{name}={value}" for name, value in request.query.items()),
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=body, env=variables, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(int(headers.pop("Status", "200")[:3]), content, headers)

    def object_file(self, repository: str, oid: str) -> Path:
        return self.folder / repository / ".git/lfs/objects" / oid[:2] / oid[2:4] / oid

    def list_objects(self, request: Request, repository: str) -> Response:
        objects = request.json()["objects"]
        for wanted in objects:
            if self.object_file(repository, wanted["oid"]).exists():
                wanted["actions"] = {"download": {"href": f"{self.url}/{repository}/objects/{wanted['oid']}"}}
            else:
                wanted["error"] = {"code": 404, "message": "Object does not exist on the server"}
        return Response(body={"objects": objects}, headers={"Content-Type": "application/vnd.git-lfs+json"})

    def get_object(self, _: Request, repository: str, oid: str) -> Response:
        return Response(body=self.object_file(repository, oid).read_bytes())
