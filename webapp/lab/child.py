"""The process in which lab work runs, at the lowest priority. It has no database and no key.

It reads one pickled `WorkOrder`, and writes each `ChildMessage` as a line of JSON. It ends when
its input does.
"""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from ml import progress
from ml.arrays import Array, fit_within
from ml.errors import EngineError, PoorFrameError
from ml.evaluation import Failure, evaluate_each
from ml.images import data_url, decode_image, encode_png
from ml.method import Method
from ml.methods import OWN_MATCHER, load_method, load_own_matcher
from webapp.lab.data_sets import data_set_from


class WorkOrder(msgspec.Struct):
    """What the child process is to do.

    A trial has two `images`, the probe first, each under the words that name it. An evaluation has
    none, and may have an `archive` or a study's `files`. `methods` has a user's TFLite files.
    """

    methods: dict[str, bytes]
    images: dict[str, bytes] = {}
    archive: bytes = b""
    files: dict[str, bytes] | None = None
    title: str = ""


class ChildMessage(msgspec.Struct):
    stage: str = ""
    percent: int = 0
    result: str = ""
    problem: str = ""


def main() -> None:
    order = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        _send(ChildMessage(result=_trial(order)) if order.images else _report(order))
    except EngineError as error:
        _send(ChildMessage(problem=str(error)))


def _loader(name: str, file: bytes) -> Callable[[], Method[Any]]:
    if file:
        return partial(load_own_matcher, name.removeprefix(OWN_MATCHER), file)
    return partial(load_method, name)


def _trial(order: WorkOrder) -> str:
    [method] = [_loader(*named)() for named in order.methods.items()]
    probe, reference = frames = [decode_image(file) for file in order.images.values()]
    templates, refusals = [], []
    for name, frame in zip(order.images, frames, strict=True):
        try:
            templates.append(method.extract(frame))
        except PoorFrameError as error:
            refusals.append(f"{name}: {error}")
    if refusals:
        raise EngineError(" ".join(refusals))
    # The first calls load what later ones find ready, so they are not the ones to time.
    started = time.perf_counter()
    template = method.extract(probe)
    extracted = time.perf_counter()
    score = method.compare(template, templates[1:])
    compared = time.perf_counter()
    overlay, stored = method.overlay(probe, reference), template.to_bytes()
    result = {
        "score": score,
        "threshold": method.threshold,
        "is_alike": bool(score >= method.threshold),
        "extract_milliseconds": 1000 * (extracted - started),
        "compare_milliseconds": 1000 * (compared - extracted),
        "template_bytes": len(stored),
        "stages": [
            {name: _picture(each) for name, each in ({"Image": f} | method.stages(f)).items()}
            for f in (probe, reference)
        ],
        "overlay": None if overlay is None else _picture(overlay),
    }
    return msgspec.json.encode(result).decode()


def _picture(pixels: Array) -> str:
    return data_url(encode_png(fit_within(pixels, 480)))


def _report(order: WorkOrder) -> ChildMessage:
    from ml.evaluation.report import render_report

    data_set = data_set_from(order.archive, order.files)
    loaders = {name: _loader(name, file) for name, file in order.methods.items()}
    evaluations, failures, waiting = [], [], list(loaders)
    progress.listeners.append(partial(_send_progress, waiting, len(loaders)))
    for result in evaluate_each(loaders, data_set.images):
        if isinstance(result, Failure):
            failures.append(result)
            waiting.remove(result.method)
        else:
            evaluations.append(result)
            waiting.remove(result.method.name)
    progress.listeners.clear()
    _send(ChildMessage("Writing the report", 99))
    report = render_report(evaluations, order.title, data_set, failures) if evaluations else ""
    return ChildMessage(result=report, problem=" ".join(map(str, failures)))


def _send_progress(waiting: list[str], methods: int, step: str, share: float) -> None:
    done = methods - len(waiting) + (share + (step != "Extracting")) / 2
    _send(ChildMessage(f"{step} with {waiting[0]}", int(99 * done / methods)))


def _send(message: ChildMessage) -> None:
    print(msgspec.json.encode(message).decode(), flush=True)


def _end_with_parent() -> None:
    # Not through sys.stdin, whose lock Python wants at exit.
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    # Pickle finds `WorkOrder` under the module's own name.
    from webapp.lab import child

    child.main()
