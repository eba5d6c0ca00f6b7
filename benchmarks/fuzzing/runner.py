"""Fuzz one parser for some seconds of processor time, and print what was found as JSON."""

import json
import logging
import os
import resource
import signal
import sys
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

from hypothesis import HealthCheck, Phase, given, settings

from benchmarks.fuzzing.damage import Target
from webapp.cli.site import open_database

# For one input, and then for the whole process.
_MOST_SECONDS, _MOST_MEGABYTES = 3, 300
_MOST_BYTES = 2 * 2**30


class TooSlow(BaseException):
    """Not an `Exception`, so that no parser takes it for a damaged file."""


def fuzz(target: Target, seconds: float, kept_as: Path) -> dict[str, Any]:
    found: dict[str, Any] = {"inputs": 0, "refused": 0, "slowest": 0.0}
    faults: dict[str, str] = {}
    end = time.process_time() + seconds

    @settings(
        max_examples=200,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(target.inputs)
    def attempt(content: bytes) -> None:
        if (start := time.process_time()) > end:
            return
        try:
            peak = _peak_megabytes()
            found["refused"] += _is_refused(target, content)
            # A parser may take the lack of memory for a damaged file.
            assert _peak_megabytes() < peak + _MOST_MEGABYTES, "It took too much memory."
        except (Exception, TooSlow) as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{kept_as.name}: {type(error).__name__} at {last.filename}:{last.lineno}"
            if fault not in faults:
                faults[fault] = name = f"{kept_as}-{len(faults)}"
                Path(name).write_bytes(content)
                Path(f"{name}.txt").write_text(traceback.format_exc(), errors="replace")
        found["inputs"] += 1
        found["slowest"] = max(found["slowest"], time.process_time() - start)

    while time.process_time() < end:
        attempt()
    return found | {"megabytes": _peak_megabytes(), "faults": list(faults)}


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _is_refused(target: Target, content: bytes) -> bool:
    signal.setitimer(signal.ITIMER_PROF, _MOST_SECONDS)
    try:
        target.check(content)
    except target.refusals:
        return True
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return False


def _give_up(*_: Any) -> NoReturn:
    raise TooSlow


def main(name: str, seconds: str, folder: str, key: str) -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    open_database()
    logging.disable(logging.WARNING)
    # These need Django's apps loaded.
    from benchmarks.fuzzing import files, imports, wire

    target = {
        "csv": lambda: imports.csv_target(key),
        "xlsx": lambda: imports.xlsx_target(key),
        "backup": files.backup_target,
        "data-set": files.data_set_target,
        "template": files.template_target,
        "bridge": lambda: wire.bridge_target(key),
        "kiosk": wire.kiosk_target,
        "hours": wire.hours_target,
    }[name]()
    signal.signal(signal.SIGPROF, _give_up)
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    print(json.dumps(fuzz(target, float(seconds), Path(folder, name))))


if __name__ == "__main__":
    main(*sys.argv[1:])
