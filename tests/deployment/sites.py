"""Run commands and servers on a site that lives in one folder."""

import subprocess
from contextlib import ExitStack, contextmanager

from benchmarks.running_site import Api
from tests.support.frames import png
from tests.support.processes import BIN, Process, run, site_environment

PASSPHRASE = {"CARPUS_BACKUP_PASSPHRASE": "seven green doors"}


def place(folder):
    return {"CARPUS_DATA_DIR": f"{folder}/site", "CARPUS_KEY_FILE": f"{folder}/key"}


def carpus(folder, *arguments, status=0, **variables):
    result = run("carpus", *arguments, folder=folder, **place(folder) | PASSPHRASE | variables)
    assert (result.returncode, "Traceback" in result.stderr) == (status, False), result.stderr
    return result.stdout + result.stderr


def new_key(folder, **variables):
    return carpus(folder, "api-key", "create", "test", "--role", "admin", **variables).strip()


@contextmanager
def serving(folder, key, **variables):
    """Serve the site, with a worker beside the server if it is scaled out."""
    variables = place(folder) | variables
    with ExitStack() as running:
        if "REDIS_URL" in variables:
            worker = running.enter_context(Process("carpus", "worker", folder=folder, **variables))
        server = running.enter_context(
            Process("carpus", "serve", "--port", 0, folder=folder, **variables)
        )
        api = running.enter_context(Api(server.wait_for(r"http://127\.0\.0\.1:\d+"), key))
        if "REDIS_URL" in variables:
            worker.wait_for("The worker is taking")
        api.server = server
        yield api


@contextmanager
def backup_at_its_prompt(folder, **variables):
    """Leave `backup` waiting for its passphrase during the block, and then let it finish."""
    # With no terminal of its own, it asks on standard error.
    with subprocess.Popen(
        [BIN / "carpus", "backup", folder / "backup"],
        env=site_environment(folder) | place(folder) | variables,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as waiting:
        asked = ""
        while not asked.endswith("Passphrase:"):
            asked += (letter := waiting.stderr.read(1))
            assert letter, asked
        yield
        _, errors = waiting.communicate("seven green doors\n" * 2)
    assert waiting.returncode == 0, errors


def recognised(api, wrist):
    answer = api.identify(png(wrist, 2)).json()
    return answer["decision"], answer["person"]
