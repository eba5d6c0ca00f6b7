"""An HTTP server on loopback, which keeps what it is sent. The tests use it too."""

import json
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Post:
    path: str
    headers: dict[str, str]
    body: bytes
    json: Any


class Receiver(ThreadingHTTPServer):
    """Answers with its `statuses` in turn, and then with 200, whenever its `gate` is open."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.posts: list[Post] = []
        self.statuses: list[int] = []
        self.gate = threading.Event()
        self.gate.set()
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}/"

    def attempts(self) -> list[str]:
        return [post.json["data"]["id"] for post in self.posts if post.path == "/"]


class _Handler(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.server.posts.append(Post(self.path, dict(self.headers), body, json.loads(body)))
        self.server.gate.wait()
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        # As Slack answers.
        self.wfile.write(b"ok")

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def http_receiver(tls: ssl.SSLContext | None = None) -> Iterator[Receiver]:
    with Receiver() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server
        finally:
            server.gate.set()
            server.shutdown()
