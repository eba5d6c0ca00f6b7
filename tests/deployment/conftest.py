import shutil

import pytest

from benchmarks.services import postgres_programs, running_postgres


@pytest.fixture(scope="session")
def postgres():
    if not (postgres_programs() and shutil.which("redis-server")):
        pytest.skip("PostgreSQL and Redis are not both installed.")
    with running_postgres() as server:
        yield server
