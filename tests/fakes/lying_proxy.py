"""A reverse proxy on loopback that, on request, answers in the daemon's place.

with LyingProxy(daemon.port) as proxy:                    # clients use proxy.url
    proxy.lie(403, "PUT .*/log", times=3)                 # the next three such requests get a page of the proxy's
    proxy.lie(200, forward=True)                          # the daemon acts on the next request, and its reply is lost
    with proxy.lying(521): ...                            # every request, while the block lasts
    proxy.requests                                        # (method and target, bytes of the body, the lie or None)

Like nginx as installed, it refuses a body past 1 MiB with 413, and answers 502 while the daemon is away.
"""

import contextlib
import http.client
import math
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BODY_LIMIT = 1 << 20
HOP_HEADERS = {"connection", "keep-alive", "transfer-encoding", "host"}
# A maintenance page, a sign-in page, a firewall, a size limit, a route that is gone, and Cloudflare's "origin is down".
STATUSES = [200, 302, 401, 403, 404, 410, 413, 502, 521, 522]


@dataclass
class Lie:
    status: int
    pattern: str = ""
    times: float = 1
    forward: bool = False
    body: bytes = b"<html><body><h1>Please try again later</h1></body></html>\n"
    headers: dict[str, str] = field(default_factory=lambda: {"Content-Type": "text/html"})


class LyingProxy:
    """`hide` names headers of the daemon's replies that are not passed on."""

    def __init__(self, port, hide=()):
        self.port = port
        self.hidden = HOP_HEADERS | {name.lower() for name in hide}
        self.requests = []
        self._lies = []
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Relay)
        self._server.proxy = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def lie(self, status, pattern="", **options):
        """`pattern` is searched for in "METHOD TARGET". The earliest lie that matches and has times left is told."""
        lie = Lie(status, pattern, **options)
        with self._lock:
            self._lies.append(lie)
        return lie

    @contextlib.contextmanager
    def lying(self, status, pattern="", **options):
        lie = self.lie(status, pattern, times=math.inf, **options)
        try:
            yield lie
        finally:
            lie.times = 0

    def untold(self):
        return [lie for lie in self._lies if lie.times > 0]

    def saw(self, pattern):
        return any(re.search(pattern, request) for request, _, _ in self.requests)

    def choose(self, request, size):
        with self._lock:
            lie = next((lie for lie in self.untold() if re.search(lie.pattern, request)), None)
            if size > BODY_LIMIT:
                lie = Lie(413)
            if lie:
                lie.times -= 1
            self.requests.append((request, size, lie))
            return lie


class _Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError, http.client.HTTPException):  # either end may leave in mid-reply
            super().handle()

    def log_message(self, *_):
        pass

    def relay(self):
        proxy = self.server.proxy
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        lie = proxy.choose(f"{self.command} {self.path}", len(body))
        if lie and not lie.forward:
            return self.tell(lie)
        headers = {name: value for name, value in self.headers.items() if name.lower() not in HOP_HEADERS}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", proxy.port)) as daemon:
            try:
                daemon.request(self.command, self.path, body or None, headers)
                reply = daemon.getresponse()
            except OSError:
                return self.tell(Lie(502))
            return self.tell(lie) if lie else self.pass_on(reply)

    do_GET = do_POST = do_PUT = do_DELETE = relay

    def tell(self, lie):
        self.send_response(lie.status)
        location = {"Location": f"{self.server.proxy.url}/sign-in"} if lie.status == 302 else {}
        for name, value in (lie.headers | location | {"Content-Length": len(lie.body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(lie.body)

    def pass_on(self, reply):
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            if name.lower() not in self.server.proxy.hidden:
                self.send_header(name, value)
        if reply.chunked:
            self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        while piece := reply.read1(1 << 16):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece) if reply.chunked else piece)
        if reply.chunked:
            self.wfile.write(b"0\r\n\r\n")
        elif reply.length:  # cut short, which the client must see too
            self.close_connection = True
