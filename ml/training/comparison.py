"""Teach the comparator, against the strangers that the engine itself aligns best."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import keras
import numpy as np
import tensorflow as tf

from ml.arrays import Array
from ml.engine.align import Pattern, align
from ml.engine.comparator import comparator_input
from ml.engine.template import Template
from ml.training.loop import Batch, Lesson
from ml.training.networks import Tensor, build_comparator
from ml.training.pool import Mates
from ml.training.rivals import Rivals

_HARDEST = 4
_MATES_A_BATCH, _STRANGERS_A_BATCH = 128, 512
# A quarter of the hardest strangers is about the top 1% of all, which is an evidence of 2.
_TAIL, _EVIDENCE_OF_TAIL = _STRANGERS_A_BATCH // 4, 2.0
_BATCHES_A_ROUND = 100


def comparison_lesson(pool: Callable[[], list[Mates]]) -> Lesson:
    examples = cache(lambda: aligned_examples(pool()))
    return Lesson(
        build_comparator, lambda rng, _: _round(*examples(), rng), _loss, learning_rate=5e-3
    )


def aligned_examples(pool: list[Mates]) -> tuple[Batch, Batch]:
    """The mates and the hardest strangers, each as patches, sizes and plain merits."""
    rng = np.random.default_rng(0)
    references = (_unpacked(mates.second) for mates in pool)
    rivals = Rivals(references, [mates.hand for mates in pool], [mates.kind for mates in pool])
    own, strangers = [], []
    for place, mates in enumerate(pool):
        probe = _unpacked(mates.first)
        own.append(_example(probe, mates.second))
        hardest = rivals.of(probe, place, rng)[:_HARDEST]
        strangers += [_example(probe, pool[rival].second) for rival in hardest]
    return _stacked(own), _stacked(strangers)


def _unpacked(template: Template) -> Pattern:
    """A pattern that the pool does not keep, since its spectra are large."""
    return replace(template).pattern


def _example(probe: Pattern, reference: Template) -> Batch:
    alignment = align(probe, [_unpacked(reference)])
    patches, sizes = comparator_input(alignment)
    return patches.astype(np.float16), sizes, np.asarray(alignment.overlap.merit, np.float32)


def _stacked(examples: list[Batch]) -> Batch:
    return tuple(np.stack(part) for part in zip(*examples, strict=True))


def _round(mates: Batch, strangers: Batch, rng: np.random.Generator) -> Iterator[Batch]:
    def drawn(examples: Batch, count: int) -> list[Array]:
        chosen = rng.integers(len(examples[0]), size=count)
        return [part[chosen] for part in examples]

    for _ in range(_BATCHES_A_ROUND):
        parts = zip(drawn(mates, _MATES_A_BATCH), drawn(strangers, _STRANGERS_A_BATCH), strict=True)
        yield tuple(np.concatenate(part) for part in parts)


def _loss(model: keras.Model, patches: Tensor, sizes: Tensor, plain_merits: Tensor) -> Tensor:
    """The share of mates that would miss, were the score calibrated on this batch's strangers."""
    corrections = model([tf.cast(patches, tf.float32), sizes], training=True)["correction"][:, 0]
    mates, strangers = tf.split(plain_merits + corrections, [_MATES_A_BATCH, _STRANGERS_A_BATCH])
    tail = tf.math.top_k(strangers, _TAIL).values
    # The third moment of an exponential gives its spread, and weighs the look-alikes most.
    spread = (tf.reduce_mean((tail - tail[-1]) ** 3) / 6 + 1e-9) ** (1 / 3)
    evidence = _EVIDENCE_OF_TAIL + (mates - tail[-1]) / (spread * np.log(10))
    missed = tf.sigmoid(4.5 - evidence) + tf.sigmoid(7 - evidence)
    return tf.reduce_mean(missed) + 0.02 * tf.reduce_mean(corrections**2)
