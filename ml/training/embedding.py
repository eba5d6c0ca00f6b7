"""Teach the head to give two captures of a hand the same embedding, on a finished encoder.

A few dozen real hands are far too few identities, so each batch splices new ones from them.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import cv2
import keras
import numpy as np
import tensorflow as tf

from ml.arrays import Array, similarity
from ml.engine.embedding import SIZE
from ml.engine.surface import GRID, Surface, steer, unit_grid
from ml.training.loop import Batch, Lesson
from ml.training.networks import Tensor, build_head
from ml.training.pairs import turn_of
from ml.training.pool import Mates
from ml.training.splice import Splice

_PAIRS = 192
_BATCHES_A_ROUND = 60
_TEMPERATURE = 0.08


def embedding_lesson(pool: Callable[[], list[Mates]]) -> Lesson:
    registered = cache(lambda: [_registered(mates) for mates in pool()])
    return Lesson(build_head, lambda rng, _: _round(registered(), rng), _loss, learning_rate=3e-3)


def _registered(mates: Mates) -> tuple[Surface, Surface]:
    """Both captures' descriptors, on the second one's canvas."""
    first, second = (replace(template).pattern for template in (mates.first, mates.second))
    descriptors, mask = first.sample((mates.sources + 0.5) * np.float32(2 / GRID) - 1)
    angle = turn_of(mates.sources, mask * second.mask)
    return Surface(steer(descriptors, -angle), mask).half_size, second.half_size


def _round(pool: list[tuple[Surface, Surface]], rng: np.random.Generator) -> Iterator[Batch]:
    for _ in range(_BATCHES_A_ROUND // 2):
        pairs = np.stack([_new_identity(pool, rng) for _ in range(_PAIRS)])
        yield pairs[:, 0], pairs[:, 1]
        turned = steer(np.ascontiguousarray(pairs[:, :, ::-1, ::-1]), np.pi)
        yield turned[:, 0], turned[:, 1]


def _new_identity(pool: list[tuple[Surface, Surface]], rng: np.random.Generator) -> Array:
    parents = [pool[index] for index in rng.integers(len(pool), size=2)]
    splice = Splice.draw(rng, parents[0][0].size)
    return np.stack([_misplaced(splice(*sides), rng) for sides in zip(*parents, strict=True)])


def _misplaced(surface: Surface, rng: np.random.Generator) -> Array:
    """Locating a limb never gives quite the same place twice."""
    angle, scale = rng.normal(0, 0.07), np.exp(rng.normal(0, 0.045))
    matrix = similarity((0, 0), (rng.normal(0, 0.03), rng.normal(0, 0.07)), angle, scale)
    descriptors, _ = surface.sample(cv2.transform(_POINTS, matrix[:2]))
    return Surface(steer(descriptors, -angle), surface.mask).shrunk(SIZE).descriptors


_POINTS = unit_grid(2 * SIZE)


def _loss(model: keras.Model, first: Tensor, second: Tensor) -> Tensor:
    embeddings = model(tf.concat([first, second], axis=0), training=True)["embedding"]
    first, second = tf.split(tf.math.l2_normalize(embeddings, axis=1), 2)
    logits = tf.matmul(first, second, transpose_b=True) / _TEMPERATURE
    both_ways = tf.concat([logits, tf.transpose(logits)], axis=0)
    labels = np.tile(np.arange(_PAIRS), 2)
    return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, both_ways))
