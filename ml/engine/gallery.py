"""Search many enrolments in three steps, each dearer than the last and run on fewer of them.

Embeddings pick a long list. A coarse alignment of small sketches, held in memory, picks a short
one. Only the short list's templates are fetched and compared in full.
"""

import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np

from ml.arrays import Array, to_signed_bytes
from ml.engine.engine import Engine, Match
from ml.engine.sketch import SKETCH_SHAPE, Sketcher, sketch_of
from ml.engine.template import EMBEDDING_SIZE, Template

Key = TypeVar("Key", bound=Hashable)

_SUMMARY_BYTES = EMBEDDING_SIZE + int(np.prod(SKETCH_SHAPE))
_LONG_LIST = 300
_SHORT_LIST, _SHORTEST_LIST = 5, 3
# Those whose promise is under this share of the best one's are not worth a full comparison.
_IN_THE_RUNNING = 0.85


def summarise(enrolment: Sequence[Template]) -> bytes:
    """All that a gallery keeps of an enrolment: its mean embedding, and its most typical sketch."""
    embeddings = np.stack([template.embedding for template in enrolment]).astype(np.float32)
    mean = embeddings.mean(axis=0)
    typical = enrolment[int(np.argmax(embeddings @ mean))]
    return to_signed_bytes(mean).tobytes() + sketch_of(typical.pattern).tobytes()


class Gallery(Generic[Key]):
    """Safe to use from several threads. A change counts in the very next search."""

    def __init__(self) -> None:
        self._keys: list[Key] = []
        self._rows: dict[Key, int] = {}
        self._sketches: list[Array] = []
        self._embeddings = np.zeros((64, EMBEDDING_SIZE), np.float32)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._keys)

    def put(self, key: Key, summary: bytes) -> None:
        values = np.frombuffer(summary, np.int8, _SUMMARY_BYTES)
        embedding = values[:EMBEDDING_SIZE].astype(np.float32)
        self.remove(key)
        with self._lock:
            row = self._rows[key] = len(self._keys)
            if row == len(self._embeddings):
                self._embeddings = np.vstack([self._embeddings, np.zeros_like(self._embeddings)])
            self._keys.append(key)
            self._sketches.append(values[EMBEDDING_SIZE:].reshape(SKETCH_SHAPE))
            self._embeddings[row] = embedding / (np.linalg.norm(embedding) + 1e-6)

    def remove(self, key: Key) -> None:
        with self._lock:
            if (row := self._rows.pop(key, None)) is None:
                return
            last_key, last_sketch = self._keys.pop(), self._sketches.pop()
            if row < len(self._keys):
                self._keys[row], self._sketches[row], self._rows[last_key] = (
                    last_key,
                    last_sketch,
                    row,
                )
            self._embeddings[row] = self._embeddings[len(self._keys)]
            self._embeddings[len(self._keys)] = 0

    def search(
        self,
        engine: Engine,
        probe: Template,
        fetch: Callable[[list[Key]], Mapping[Key, Sequence[Template]]],
        witnesses: Callable[[Key], Sequence[Template]] = lambda _: (),
    ) -> list[tuple[Key, Match]]:
        """The likeliest enrolments, best first. `fetch` gives the templates for a few keys."""
        poses = engine.posed_embeddings(probe)
        with self._lock:
            likeness = (poses @ self._embeddings[: len(self)].T).max(axis=0)
            rows = _best(likeness, _LONG_LIST)
            keys, sketches = [self._keys[r] for r in rows], [self._sketches[r] for r in rows]
        if len(keys) > _SHORT_LIST:
            agreement = Sketcher(probe.pattern).agreement(np.stack(sketches))
            # Each of the two finds some hands that the other ranks low.
            promise = agreement / (np.median(agreement) + 1e-6) + likeness[rows]
            running = int((promise >= _IN_THE_RUNNING * promise.max()).sum())
            count = min(max(running, _SHORTEST_LIST), _SHORT_LIST)
            keys = [keys[row] for row in _best(promise, count)]
        return engine.rank(probe, fetch(keys), witnesses)


def _best(scores: Array, count: int) -> list[int]:
    if len(scores) <= count:
        return list(range(len(scores)))
    return list(np.argpartition(-scores, count - 1)[:count].tolist())
