"""Run a LiteRT file from any thread."""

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


class Network:
    """An interpreter is not thread-safe, so each call borrows one that no other call is using."""

    def __init__(self, content: bytes, threads: int = 1) -> None:
        self.content = content
        self._threads = threads
        self._idle: SimpleQueue[Any] = SimpleQueue()

    def __call__(self, image: Array) -> dict[str, Array]:
        """The network's named outputs for one image."""
        try:
            run = self._idle.get_nowait()
        except Empty:
            interpreter = Interpreter(model_content=self.content, num_threads=self._threads)
            run = interpreter.get_signature_runner()
        outputs = {name: batch[0] for name, batch in run(image=image[None]).items()}
        self._idle.put(run)
        return outputs
