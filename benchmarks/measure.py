"""What the benchmarks share."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ml import Engine, Template
from ml.evaluation.datasets import read_data_set
from ml.evaluation.protocol import Plan, plan_for

SETS = ("hands", "moved", "wrists", "crops")


def table(*headings: str) -> Callable[..., None]:
    """Starts a Markdown table, and returns the function that prints a row of it."""

    def row(*cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    row(*headings)
    print("|" + "---|" * len(headings))
    return row


@contextmanager
def stopwatch(milliseconds: list[float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    milliseconds.append(1000 * (time.perf_counter() - start))


def enrol_all(engine: Engine, folder: Path) -> tuple[Plan, dict[str, list[Template]]]:
    plan = plan_for(read_data_set(folder))
    return plan, {
        identity: [engine.extract(image.read()) for image in images]
        for identity, images in plan.enrolments.items()
    }
