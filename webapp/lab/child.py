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
from functools import partial
from pathlib import PurePath
from typing import Any

import msgspec

from ml import progress
from ml.arrays import Array, fit_within
from ml.errors import EngineError
from ml.evaluation import evaluate
from ml.evaluation.datasets import LabelledImage, label_images, read_archive
from ml.images import data_url, decode_image, encode_png
from ml.method import Method
from ml.methods import OWN_MATCHER, load_method, load_own_matcher
from ml.synthetic import synthetic_frame

_SYNTHETIC_WRISTS, _SYNTHETIC_SESSIONS = range(400, 420), (1, 1, 2)
_MOST_IMAGES = 10_000


class WorkOrder(msgspec.Struct):
    """What the child process is to do.

    A trial has two `images`, and an evaluation none. `methods` has a user's TFLite files.
    """

    methods: dict[str, bytes]
    images: list[bytes] = []
    archive: bytes = b""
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
        methods = [
            load_own_matcher(name.removeprefix(OWN_MATCHER), file) if file else load_method(name)
            for name, file in order.methods.items()
        ]
        _send(
            ChildMessage(
                result=_trial(methods[0], order) if order.images else _report(methods, order)
            )
        )
    except EngineError as error:
        _send(ChildMessage(problem=str(error)))


def _trial(method: Method[Any], order: WorkOrder) -> str:
    probe, reference = map(decode_image, order.images)
    # The first call loads what later ones find ready, so it is not the one to time.
    first = method.extract(reference)
    started = time.perf_counter()
    template = method.extract(probe)
    extracted = time.perf_counter()
    score = method.compare(template, [first])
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


def _report(methods: list[Method[Any]], order: WorkOrder) -> str:
    from ml.evaluation.report import render_report

    images = read_archive(order.archive).images if order.archive else _synthetic_images()
    if len(images) > _MOST_IMAGES:
        raise EngineError(f"The lab takes {_MOST_IMAGES:,} images. Use `carpus evaluate` for more.")
    evaluations = []
    for place, method in enumerate(methods):
        progress.listeners[:] = [partial(_send_progress, method.name, place, len(methods))]
        evaluations.append(evaluate(method, images))
    _send(ChildMessage("Writing the report", 99))
    progress.listeners.clear()
    return render_report(evaluations, order.title)


def _synthetic_images() -> list[LabelledImage]:
    files = {
        PurePath(f"{wrist}/s{session}_{capture}.png"): partial(synthetic_frame, wrist, capture)
        for wrist in _SYNTHETIC_WRISTS
        for capture, session in enumerate(_SYNTHETIC_SESSIONS)
    }
    return label_images(files, "The synthetic set").images


def _send_progress(method: str, place: int, methods: int, step: str, share: float) -> None:
    of_method = (share + (step != "Extracting")) / 2
    _send(ChildMessage(f"{step} with {method}", int(99 * (place + of_method) / methods)))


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
