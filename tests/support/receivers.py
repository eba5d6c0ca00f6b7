"""An HTTP server and a mail server on loopback, which keep what they are sent."""

import email
import email.policy
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from benchmarks.services import free_port


@contextmanager
def http_receiver(tls=None):
    """Answers with its `statuses` in turn, and then with 200, whenever its `gate` is open."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            status = server.statuses.pop(0) if server.statuses else 200
            post = {"path": self.path, "headers": dict(self.headers), "body": body}
            server.posts.append(SimpleNamespace(**post, json=json.loads(body)))
            server.gate.wait()
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            # As Slack answers.
            self.wfile.write(b"ok")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.posts, server.statuses, server.gate = [], [], threading.Event()
        server.gate.set()
        server.attempts = lambda: [p.json["data"]["id"] for p in server.posts if p.path == "/"]
        server.address = f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.address}/"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server
        finally:
            server.gate.set()
            server.shutdown()


@contextmanager
def mail_receiver(password):
    class Handler:
        async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
            mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
            server.mails.append(mail)
            return "250 OK"

    def check(_server, _session, _envelope, _mechanism, given):
        return AuthResult(success=given.password == password.encode(), handled=False)

    server = Controller(
        Handler(),
        "127.0.0.1",
        free_port(),
        ready_timeout=60,
        server_hostname="localhost",
        authenticator=check,
        auth_require_tls=False,
    )
    server.mails = []
    server.start()
    try:
        yield server
    finally:
        server.stop()
