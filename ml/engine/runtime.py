"""Run a LiteRT file from any thread."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any

import cv2
from ai_edge_litert.interpreter import Interpreter
from threadpoolctl import threadpool_limits

from ml.arrays import Array


def limit_threads(threads: int) -> None:
    """For the whole process. On arrays this small, OpenCV and BLAS lose time by sharing work."""
    cv2.setNumThreads(threads)
    threadpool_limits(threads, "blas")


class Lender:
    """An interpreter is not thread-safe, so each call borrows one that no other call is using."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        self._idle: SimpleQueue[Any] = SimpleQueue()

    @contextmanager
    def borrow(self) -> Iterator[Any]:
        try:
            borrowed = self._idle.get_nowait()
        except Empty:
            borrowed = self._make()
        yield borrowed
        self._idle.put(borrowed)


class Network:
    def __init__(self, content: bytes, threads: int = 1) -> None:
        self.content = content
        self._runners = Lender(
            lambda: Interpreter(model_content=content, num_threads=threads).get_signature_runner()
        )

    def __reduce__(self) -> tuple[type["Network"], tuple[bytes]]:
        return Network, (self.content,)

    @cached_property
    def input_size(self) -> int:
        with self._runners.borrow() as run:
            return int(run.get_input_details()["image"]["shape"][1])

    def __call__(self, image: Array, **others: Array) -> dict[str, Array]:
        """The network's named outputs for one image."""
        with self._runners.borrow() as run:
            outputs = run(image=image[None], **{name: one[None] for name, one in others.items()})
        return {name: batch[0] for name, batch in outputs.items()}
