import argparse
import os
import platform
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import (
    ablation,
    accuracy,
    console,
    door,
    erasing,
    faults,
    fuzz,
    importing,
    impostors,
    load,
    many_doors,
    methods,
    one_to_many,
    one_to_one,
    site,
    skin,
    stations,
)
from ml import Engine


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("parts", nargs="*", help="by default, all")
    parser.add_argument("--peer-python", type=Path, help="a Python that has bob.bio.vein")
    parser.add_argument("--split", default="test", help="use train while changing the engine")
    parser.add_argument("--seconds", type=int, default=600, help="of steady load")
    parser.add_argument("--kills", type=int, default=12, help="of each kind of process")
    parser.add_argument("--fuzz-seconds", type=int, default=120, help="for each kind of parser")
    options = parser.parse_args()
    engine, split = Engine.load(threads=1), options.split
    parts: dict[str, Callable[[], None]] = {
        "accuracy": lambda: accuracy.run(engine, _real_images(), split),
        "evaluate": lambda: accuracy.run_timed(_real_images(), split),
        "ablation": lambda: ablation.run(engine, _real_images(), split),
        "impostors": lambda: impostors.run(engine, _real_images(), split),
        "methods": lambda: methods.run(_real_images(), split),
        "method-times": lambda: methods.run_times(_real_images(), split),
        "one-to-one": lambda: one_to_one.run(engine, _real_images(), split, options.peer_python),
        "one-to-many": lambda: one_to_many.run(engine, _real_images(), split),
        "site": site.run,
        "stations": stations.run,
        "door": door.run,
        "skin": skin.run,
        "console": console.run,
        "many-doors": many_doors.run,
        "erasing": erasing.run,
        "importing": importing.run,
        "load": lambda: load.run_embedded(options.seconds),
        "load-scaled-out": lambda: load.run_scaled_out(options.seconds),
        "faults": lambda: faults.run(options.kills),
        "fuzz": lambda: fuzz.run(options.fuzz_seconds),
    }
    if set(options.parts) - parts.keys():
        parser.error(f"the parts are {', '.join(parts)}")
    print(f"Model {engine.model_version}, {platform.machine()}, {os.cpu_count()} cores")
    for name in options.parts or parts:
        print(f"\n## {name}\n", flush=True)
        parts[name]()


def _real_images() -> Path:
    if not os.environ.get("CARPUS_TEST_DATA"):
        sys.exit("Set CARPUS_TEST_DATA to the folder of real images.")
    return Path(os.environ["CARPUS_TEST_DATA"])


if __name__ == "__main__":
    main()
