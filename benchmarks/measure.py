"""What the benchmarks share."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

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


def slowest_median(*actions: Callable[[], Any], times: int = 3) -> str:
    """The median of the slowest action."""
    medians = []
    for action in actions:
        taken: list[float] = []
        for _ in range(times):
            with stopwatch(taken):
                action()
        medians.append(statistics.median(taken))
    slowest = max(medians)
    return f"{slowest:.0f} ms" if slowest < 1000 else f"{slowest / 1000:.1f} s"


def enrol_all(engine: Engine, folder: Path) -> tuple[Plan, dict[str, list[Template]]]:
    plan = plan_for(read_data_set(folder))
    return plan, {
        identity: [engine.extract(image.read()) for image in images]
        for identity, images in plan.enrolments.items()
    }
