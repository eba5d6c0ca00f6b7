"""A patient check-in desk that uses Carpus. See docs/embedding.md.

It has no sign-in, so it listens on loopback alone. Put your application's own before these routes.
"""

import json
import os
import ssl
import time
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from string import Template

import httpx

SITE, STATION = os.environ["CARPUS_URL"].rstrip("/"), os.environ["CARPUS_STATION"]
PAGE = Template(Path(__file__).with_name("page.html").read_text()).substitute(site=escape(SITE))
# The key stays in this process. A call at a station may wait 30 seconds for a wrist.
carpus = httpx.Client(
    base_url=f"{SITE}/api/v1/",
    headers={"Authorization": f"Bearer {os.environ['CARPUS_API_KEY']}"},
    timeout=60,
    verify=ssl.create_default_context(),
)


def preview_token() -> dict[str, str]:
    issued = carpus.post(f"stations/{STATION}/preview-tokens/").raise_for_status()
    return {"token": issued.json()["token"]}


def check_in() -> dict[str, str]:
    answer = carpus.post("identify/", json={"station": STATION})
    # A busy site answers 202 before it has decided.
    while answer.is_success and answer.json()["progress"] != "done":
        time.sleep(0.5)
        answer = carpus.get(f"attempts/{answer.json()['id']}/")
    found = answer.json()
    if answer.is_error:
        return {"message": found["detail"]}
    if found["decision"] == "match":
        return {"message": f"Patient {found['external_id']} is checked in."}
    if found["decision"] == "retry":
        return {"message": found["advice"]}
    return {"message": "We could not check you in. Please ask at the desk."}


def cancel() -> dict[str, str]:
    carpus.delete(f"stations/{STATION}/capture/")
    return {}


ROUTES = {"/preview-token": preview_token, "/check-in": check_in, "/cancel": cancel}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.answer(HTTPStatus.OK, "text/html", PAGE)

    def do_POST(self) -> None:
        # Another site's page must not start a capture, or get a token.
        if self.path not in ROUTES or self.headers["Origin"] != ADDRESS:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        try:
            self.answer(HTTPStatus.OK, "application/json", json.dumps(ROUTES[self.path]()))
        except httpx.HTTPError as error:
            self.log_error("Carpus refused or is out of reach: %s", error)
            problem = json.dumps({"message": "Check-in is out of service."})
            self.answer(HTTPStatus.BAD_GATEWAY, "application/json", problem)

    def answer(self, status: int, kind: str, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.end_headers()
        self.wfile.write(body.encode())


server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8100))), Handler)
ADDRESS = f"http://localhost:{server.server_port}"
print(f"Open {ADDRESS}/", flush=True)
server.serve_forever()
