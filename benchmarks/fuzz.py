"""Feed each parser damaged and odd input, in a process with a cap on memory and time."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import table
from benchmarks.running_site import new_site
from benchmarks.services import running_postgres

# Each kind's parsers share its time.
KINDS = {
    "import": ("csv", "xlsx"),
    "archive": ("backup", "data-set"),
    "template": ("template",),
    "wire": ("bridge", "kiosk", "hours"),
}


def run(seconds: float) -> None:
    """`seconds` is the processor time for each kind of parser."""
    folder, faults = tempfile.mkdtemp(prefix="carpus-fuzz-"), []
    row = table("Parser", "Inputs", "Refused", "Slowest", "Memory", "Faults")
    # PostgreSQL refuses more than SQLite does, such as a NUL in a text.
    with running_postgres() as postgres, new_site(postgres.new_database()) as site:
        for parsers in KINDS.values():
            for name in parsers:
                arguments = [name, str(seconds / len(parsers)), folder, site.key]
                command = [sys.executable, "-m", "benchmarks.fuzzing.runner", *arguments]
                # The image libraries complain of each damaged file.
                with Path(folder, f"{name}.log").open("w") as log:
                    output = subprocess.check_output(
                        command, env=site.variables(), cwd=site.folder, stderr=log
                    )
                found = json.loads(output)
                counts = f"{found['inputs']:,}", f"{found['refused']:,}"
                costs = f"{found['slowest']:.2f} s", f"{found['megabytes']:.0f} MB"
                row(name, *counts, *costs, len(found["faults"]) or "None")
                faults += found["faults"]
    if faults:
        sys.exit("\n".join([*faults, f"The inputs and tracebacks are in {folder}."]))
    shutil.rmtree(folder)
