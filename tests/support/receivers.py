"""A mail server on loopback, which keeps what it is sent."""

import email
import email.policy
from contextlib import contextmanager

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from benchmarks.services import free_port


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
