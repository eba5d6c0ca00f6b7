"""Real Carpus processes on loopback."""

import re
import subprocess
import sys
import threading
from pathlib import Path

from benchmarks.running_site import clean_environment
from benchmarks.services import eventually

BIN = Path(sys.executable).parent
LINK = r"http://127\.0\.0\.1:\d+/(?:sign-in|set-up)/\S+"


def site_environment(folder):
    """A user's environment, with a home in `folder`."""
    return clean_environment() | {"HOME": str(folder), "CARPUS_DATA_DIR": str(folder / "data")}


def run(program, *arguments, folder, **variables):
    return subprocess.run(
        [BIN / program, *map(str, arguments)],
        env=site_environment(folder) | variables,
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=900,
    )


class Process:
    def __init__(self, program, *arguments, folder, **variables):
        self.lines = []
        self.popen = subprocess.Popen(
            [BIN / program, *map(str, arguments)],
            env=site_environment(folder) | variables,
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._reader = threading.Thread(target=lambda: self.lines.extend(self.popen.stdout))
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        print(self.output)
        assert "Traceback" not in self.output

    @property
    def output(self):
        return "".join(self.lines)

    @property
    def led_states(self):
        return re.findall(r"LED pin GPIO17 is (on|off)", self.output)

    def wait_for(self, pattern):
        # Beside several browsers, a start can take over a minute.
        eventually(lambda: re.search(pattern, self.output) or not self._reader.is_alive(), 240)
        found = re.search(pattern, self.output)
        assert found, self.output
        return found[0]

    def stop(self):
        self.popen.terminate()
        try:
            self.popen.wait(20)
        finally:
            self.popen.kill()
        self._reader.join(20)
        return self.popen.returncode
