"""The pull side of the OCI distribution API, for images of one layer."""

import hashlib
import json
import platform

from fake_server import FakeServer, Request, Response

MANIFEST = "application/vnd.oci.image.manifest.v1+json"


class FakeRegistry(FakeServer):
    def __init__(self) -> None:
        super().__init__()
        self.blobs: dict[str, bytes] = {}
        self.tags: dict[str, str] = {}
        self.route("GET", "/v2/", lambda _: Response(body={}))
        self.route("GET", r"/v2/(\w+)/manifests/(.+)", self.get_manifest)
        self.route("GET", r"/v2/\w+/blobs/(.+)", lambda _, digest: Response(body=self.blobs[digest]))

    @property
    def host(self) -> str:
        return self.url.removeprefix("http://")

    def add(self, kind: str, content: bytes) -> dict:
        digest = "sha256:" + hashlib.sha256(content).hexdigest()
        self.blobs[digest] = content
        return {"mediaType": kind, "digest": digest, "size": len(content)}

    def push(self, tag: str, tar: bytes, variables: list[str]) -> str:
        """Returns the image's digest."""
        layer = self.add("application/vnd.oci.image.layer.v1.tar", tar)
        config = {
            "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
            "os": "linux",
            "config": {"Env": variables},
            "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
        }
        described = self.add("application/vnd.oci.image.config.v1+json", json.dumps(config).encode())
        manifest = {"schemaVersion": 2, "mediaType": MANIFEST, "config": described, "layers": [layer]}
        self.tags[tag] = self.add(MANIFEST, json.dumps(manifest).encode())["digest"]
        return self.tags[tag]

    def get_manifest(self, _: Request, name: str, reference: str) -> Response:
        digest = self.tags.get(f"{name}:{reference}", reference)
        if digest not in self.blobs:
            return Response(404, {"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]})
        return Response(body=self.blobs[digest], headers={"Content-Type": MANIFEST, "Docker-Content-Digest": digest})
