"""With this folder on its path, a process's time of day is off by the seconds in a file."""

import os
from pathlib import Path

import time_machine

_offset = Path(os.environ["CLOCK_OFFSET_FILE"])
_traveller = time_machine.travel(0).start()
_traveller.time_ns = lambda: (
    time_machine.escape_hatch.time.time_ns() + 10**9 * int(_offset.read_text())
)
