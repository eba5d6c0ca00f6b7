import shutil

import pytest

from benchmarks.receiver import http_receiver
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
    with http_receiver() as server:
        yield server
