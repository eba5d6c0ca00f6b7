"""Search many enrolments in three steps, each dearer than the last and run on fewer of them.

Embeddings pick a long list. A coarse alignment of small sketches, held in memory, picks a short
one. Only the short list's templates are fetched and compared in full.
"""

import threading
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Generic, TypeVar

import numpy as np

from ml.arrays import Array
from ml.engine.coarse import CoarseSearch
from ml.engine.embedding import to_signed_bytes
from ml.engine.engine import Engine, Match
from ml.engine.surface import CHANNELS
from ml.engine.template import EMBEDDING_SIZE, Template

Key = TypeVar("Key", bound=Hashable)

_SKETCHES = CoarseSearch(size=15, source_size=20, step=1)
_SKETCH_SHAPE = (_SKETCHES.size, _SKETCHES.size, CHANNELS)
_SUMMARY_BYTES = EMBEDDING_SIZE + int(np.prod(_SKETCH_SHAPE))
_LONG_LIST = 400
_SHORT_LIST = 8
# Enough sketches at a time to keep the matrix products busy, and few enough to stay in the cache.
_CHUNK = 24


def summarise(enrolment: Sequence[Template]) -> bytes:
    """All that a gallery keeps of an enrolment: its mean embedding, and its most typical sketch."""
    embeddings = np.stack([template.embedding for template in enrolment]).astype(np.float32)
    mean = embeddings.mean(axis=0)
    typical = enrolment[int(np.argmax(embeddings @ mean))]
    sketch = typical.pattern.shrunk(_SKETCHES.size).descriptors
    return to_signed_bytes(mean).tobytes() + to_signed_bytes(sketch).tobytes()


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
            self._sketches.append(values[EMBEDDING_SIZE:].reshape(_SKETCH_SHAPE))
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
    ) -> list[tuple[Key, Match]]:
        """The likeliest enrolments, best first. `fetch` gives the templates for a few keys."""
        poses = engine.posed_embeddings(probe)
        with self._lock:
            likeness = (poses @ self._embeddings[: len(self)].T).max(axis=0)
            rows = _best(likeness, _LONG_LIST)
            keys, sketches = [self._keys[r] for r in rows], [self._sketches[r] for r in rows]
        if len(keys) > _SHORT_LIST:
            agreement = _sketch_agreement(probe, sketches)
            # Each of the two finds some hands that the other ranks low.
            promise = agreement / (np.median(agreement) + 1e-6) + likeness[rows]
            keys = [keys[row] for row in _best(promise, _SHORT_LIST)]
        return engine.rank(probe, fetch(keys))


def _sketch_agreement(probe: Template, sketches: list[Array]) -> Array:
    poses = _SKETCHES.probe_spectra(probe.pattern)
    scores = []
    for start in range(0, len(sketches), _CHUNK):
        maps = np.stack(sketches[start : start + _CHUNK]).astype(np.float32)
        agreement = _SKETCHES.agreement(poses, _SKETCHES.reference_spectra(maps))
        norms = np.linalg.norm(maps.reshape(len(maps), -1), axis=1) + 1e-6
        scores.append(agreement.max(axis=0).max(axis=0) / norms)
    return np.concatenate(scores)


def _best(scores: Array, count: int) -> list[int]:
    if len(scores) <= count:
        return list(range(len(scores)))
    return list(np.argpartition(-scores, count - 1)[:count].tolist())
