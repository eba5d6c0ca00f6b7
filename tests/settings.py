"""The real settings, on a site of their own that is deleted afterwards."""

import os
import tempfile
from pathlib import Path

_folder = tempfile.TemporaryDirectory(prefix="carpus-tests-")
os.environ["CARPUS_DATA_DIR"] = str(Path(_folder.name, "site"))
os.environ["CARPUS_KEY_FILE"] = str(Path(_folder.name, "key"))
for _variable in ("CARPUS_MODEL_DIR", "DATABASE_URL", "REDIS_URL"):
    os.environ.pop(_variable, None)

from webapp.settings import *  # noqa: E402, F403
from webapp.settings import DATABASES  # noqa: E402

# On disk, so that the worker's threads meet the same locks as on a real site.
DATABASES["default"]["TEST"] = {"NAME": Path(_folder.name, "site", "test.sqlite3")}
