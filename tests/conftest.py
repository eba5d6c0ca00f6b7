import gc
import os
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

from ml import Engine

pytest_plugins = ["tests.support.pages"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# The tests start hundreds of processes, and each would compile the same modules again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
gc.set_threshold(20_000)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Start with the long files, so that no worker is left alone with one at the end.

    Those with the fewest tests start the most processes. Taking them by that number also mixes the
    folders, so that the workers do not all drive a browser at once.
    """
    sizes = Counter(item.path for item in items)
    items.sort(key=lambda item: (item.path.parent.name == "webapp", sizes[item.path], item.path))


def pytest_collection_finish():
    """Spare every later garbage collection the walk through all that the tests import."""
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CARPUS_TEST_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def engine():
    return Engine.load()


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("CARPUS_TEST_DATA"):
        pytest.skip("Set CARPUS_TEST_DATA to the folder of real images.")
    return Path(os.environ["CARPUS_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def dirt_blind_engine(engine):
    """Shows what the dirt in a test would do, if nothing were done about it."""
    blind = Engine(engine.model)
    blind.minds_dirt = False
    return blind
