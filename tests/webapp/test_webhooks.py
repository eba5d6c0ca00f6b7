import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from standardwebhooks import Webhook

from tests.support.frames import ADA, png
from tests.support.processes import eventually
from tests.webapp.conftest import data_folder_bytes, refusal
from webapp.notifications import delivery


@pytest.fixture
def receiver(api):
    """Answers with its `statuses` in turn, and then with 200."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            event = Webhook(server.secret).verify(body, dict(self.headers))
            server.received.append((self.headers["webhook-id"], event["data"]))
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        added = api.call("post", "webhooks/", url=f"http://127.0.0.1:{server.server_port}/").json()
        server.secret, server.statuses, server.received = added["signing_secret"], [], []
        server.log = lambda: api.read(f"webhooks/{added['id']}/deliveries/")["results"]
        server.retry = lambda: api.call("post", f"webhooks/{added['id']}/retry/")
        yield server
        server.shutdown()


def test_each_decision_is_signed_and_only_a_match_names_a_person(api, receiver):
    ada = api.enrolled("Ada", ADA)
    for is_suspended in (False, True):
        api.call("patch", f"people/{ada}/", is_suspended=is_suspended)
        api.identify(png(ADA, 2))
        eventually(lambda: receiver.log()[0]["state"] == "delivered")
    told = [
        (data["decision"], data["person"], data["external_id"]) for _, data in receiver.received
    ]
    assert told == [("match", ada, "id-Ada"), ("denied", None, None)]
    api.verify(ada, png(ADA, 2))
    eventually(lambda: len(receiver.received) == 3)
    assert [data["claimed_external_id"] for _, data in receiver.received] == [None, None, "id-Ada"]
    assert receiver.secret.encode() not in data_folder_bytes()


def test_a_delivery_is_tried_again_under_one_id_then_given_up(api, receiver, monkeypatch):
    monkeypatch.setattr(delivery, "RETRY_AFTER_SECONDS", (0, 0))
    receiver.statuses = [500, 307, 404]
    api.identify(png(ADA, 2))
    eventually(lambda: receiver.log()[0]["state"] == "failed")
    assert (receiver.log()[0]["tries"], receiver.log()[0]["last_answer"]) == (3, "HTTP 404")
    receiver.retry()
    eventually(lambda: receiver.log()[0]["state"] == "delivered")
    assert [one for one, _ in receiver.received] == [receiver.log()[0]["id"]] * 4


@pytest.mark.parametrize(
    "url", ["http://door.test/", "file:///x", "https://a:b@door.test/", "https://"]
)
def test_an_address_that_would_not_be_private_is_refused(api, url):
    assert refusal(api.call("post", "webhooks/", url=url)) == (400, "invalid")
