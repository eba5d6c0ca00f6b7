import argparse
import os
import platform
import sys
from pathlib import Path

from benchmarks import (
    ablation,
    accuracy,
    impostors,
    methods,
    one_to_many,
    one_to_one,
    site,
    stations,
)
from ml import Engine


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("parts", nargs="*", help="by default, all")
    parser.add_argument("--peer-python", type=Path, help="a Python that has bob.bio.vein")
    parser.add_argument("--split", default="test", help="use train while changing the engine")
    options = parser.parse_args()
    if not os.environ.get("CARPUS_TEST_DATA"):
        sys.exit("Set CARPUS_TEST_DATA to the folder of real images.")
    data, engine = Path(os.environ["CARPUS_TEST_DATA"]), Engine.load(threads=1)
    parts = {
        "accuracy": lambda: accuracy.run(engine, data, options.split),
        "ablation": lambda: ablation.run(engine, data, options.split),
        "impostors": lambda: impostors.run(engine, data, options.split),
        "methods": lambda: methods.run(data, options.split),
        "one-to-one": lambda: one_to_one.run(engine, data, options.split, options.peer_python),
        "one-to-many": lambda: one_to_many.run(engine, data, options.split),
        "site": lambda: site.run(),
        "stations": lambda: stations.run(),
    }
    if set(options.parts) - parts.keys():
        parser.error(f"the parts are {', '.join(parts)}")
    print(f"Model {engine.model_version}, {platform.machine()}, {os.cpu_count()} cores")
    for name in options.parts or parts:
        print(f"\n## {name}\n", flush=True)
        parts[name]()


if __name__ == "__main__":
    main()
