import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from benchmarks.services import Redis, postgres_programs, running_postgres


@pytest.fixture(scope="session")
def postgres():
    if not (postgres_programs() and shutil.which("redis-server")):
        pytest.skip("PostgreSQL and Redis are not both installed.")
    with running_postgres() as server:
        yield server


@pytest.fixture
def scaled_out(postgres, tmp_path):
    """The variables for an empty PostgreSQL database and a Redis."""
    with Redis(tmp_path) as redis:
        yield {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}


@pytest.fixture(params=["sqlite", "postgres"])
def new_database(request, tmp_path):
    """Gives the variables for one more empty database of each kind."""
    if request.param == "sqlite":
        yield dict
        return
    postgres = request.getfixturevalue("postgres")
    with Redis(tmp_path) as redis:
        yield lambda: {"DATABASE_URL": postgres.new_database(), "REDIS_URL": redis.url}


@pytest.fixture
def receiver():
    """A webhook's receiver, which keeps the attempts that it is told of.

    It answers with its `statuses`, and then with 200.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.told.append(json.loads(body)["data"]["id"])
            self.send_response(server.statuses.pop() if server.statuses else 200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.told, server.statuses = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()
