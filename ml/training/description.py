"""Teach the Siamese encoder: a patch of skin must find itself in another capture of the hand,
among every patch of every hand in the batch."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import cv2
import keras
import numpy as np
import tensorflow as tf

from ml.arrays import Array, resize, scaling
from ml.engine.inputs import segment, siamese_input
from ml.engine.locate import CANVAS
from ml.engine.runtime import Network
from ml.engine.surface import CHANNELS, GRID, SPINS
from ml.errors import PoorFrameError
from ml.training.degrade import Framing, degrade
from ml.training.hands import Hand
from ml.training.loop import Batch, Lesson
from ml.training.material import Material
from ml.training.networks import Tensor, build_encoder

_PAIRS = 12
_BATCHES_A_ROUND = 30
_TEMPERATURE = 0.07


@dataclass(frozen=True)
class _Level:
    """Patches of `window` cells a side, on a map that is `step` times smaller than the grid."""

    step: int
    window: int
    queries: int
    pooled: bool


# The first level is what the final score sees, and the second what the coarse search sees.
_LEVELS = (_Level(2, 9, 6, pooled=False), _Level(3, 9, 3, pooled=True))
_LEVEL_WEIGHTS = (1.0, 0.3)


@dataclass(frozen=True)
class Pair:
    """Two inputs of the encoder. `matrix` takes the second one's canvas to the first one's."""

    first: Array
    second: Array
    matrix: Array

    def flipped(self, first_axes: tuple[int, ...], second_axes: tuple[int, ...]) -> "Pair":
        matrix = _flip_matrix(first_axes) @ self.matrix @ _flip_matrix(second_axes)
        return Pair(np.flip(self.first, first_axes), np.flip(self.second, second_axes), matrix)

    def correspondence(self) -> tuple[Array, float]:
        """Where each cell of the second grid lies on the first, and how far the first is turned."""
        cells = np.dstack(np.meshgrid(np.arange(GRID), np.arange(GRID))).astype(np.float32)
        sources = cv2.perspectiveTransform(cells, scaling(0.5, 0.5) @ self.matrix @ scaling(2, 2))
        (xx, xy) = sources[GRID // 2, -1] - sources[GRID // 2, 0]
        (yx, yy) = sources[-1, GRID // 2] - sources[0, GRID // 2]
        return sources, float(np.arctan2(xy - yx, xx + yy))


def description_lesson(material: Material, unet: Network) -> Lesson:
    return Lesson(build_encoder, partial(_round, material, unet), _loss, learning_rate=2e-3)


def capture_pair(hand: Hand, framing: Framing, unet: Network, rng: np.random.Generator) -> Pair:
    """Two degraded captures, from different days where the hand has them."""
    first = hand[rng.integers(len(hand))]
    others = [frame for frame in hand if frame.session != first.session]
    others = others or [frame for frame in hand if frame is not first]
    frames = (first, others[rng.integers(len(others))])
    views = [degrade(frame.image, frame.skin, framing, rng) for frame in frames]
    inputs = [siamese_input(segment(view.limb, unet)) for view in views]
    return Pair(inputs[0], inputs[1], views[0].matrix @ np.linalg.inv(views[1].matrix))


def _round(material: Material, unet: Network, rng: np.random.Generator) -> Iterator[Batch]:
    groups: list[list[Pair]] = []
    while len(groups) < _BATCHES_A_ROUND:
        hands = material.draw(rng, _PAIRS, real_share=0.75)
        with suppress(PoorFrameError):
            groups.append([capture_pair(hand, Framing.draw(rng), unet, rng) for hand in hands])
    for _ in range(3):
        for group in groups:
            examples = [_example(_flipped_at_random(pair, rng), rng) for pair in group]
            yield tuple(np.stack(part) for part in zip(*examples, strict=True))


def _flipped_at_random(pair: Pair, rng: np.random.Generator) -> Pair:
    """A mirror image of both is a new hand; a half turn of one is the same hand, end for end."""
    axes = tuple(axis for axis in (0, 1) if rng.random() < 0.5)
    turned = tuple(axis for axis in (0, 1) if axis not in axes)
    return pair.flipped(axes, turned if rng.random() < 0.2 else axes)


def _flip_matrix(axes: tuple[int, ...]) -> Array:
    matrix = np.eye(3)
    for axis in axes:
        matrix[1 - axis, [1 - axis, 2]] = -1, CANVAS - 1
    return matrix


def _example(pair: Pair, rng: np.random.Generator) -> Batch:
    sources, angle = pair.correspondence()
    first_skin, second_skin = (
        resize(side[..., 2], GRID, GRID) for side in (pair.first, pair.second)
    )
    overlap = cv2.remap(first_skin, sources, None, cv2.INTER_LINEAR) * second_skin
    corners = [_patch_corners(overlap, level, rng) for level in _LEVELS]
    return (pair.first, pair.second, sources, np.asarray(angle, np.float32), *corners)


def _patch_corners(overlap: Array, level: _Level, rng: np.random.Generator) -> Array:
    """Random patches that lie mostly on skin which both captures show."""
    size = GRID // level.step
    windows = np.lib.stride_tricks.sliding_window_view(
        resize(overlap, size, size), (level.window, level.window)
    )
    chance = windows.mean(axis=(2, 3), dtype=np.float64) ** 4 + 1e-9
    chosen = rng.choice(chance.size, level.queries, p=chance.ravel() / chance.sum())
    return np.column_stack(np.unravel_index(chosen, chance.shape)).astype(np.int32)


def _loss(
    model: keras.Model,
    first: Tensor,
    second: Tensor,
    sources: Tensor,
    angle: Tensor,
    *corners: Tensor,
) -> Tensor:
    images = tf.concat([first, second], axis=0)
    skin = tf.nn.avg_pool2d(images[..., 2:], 2, 2, "VALID")
    first, second = tf.split(model(images, training=True)["descriptors"] * skin, 2)
    first = _steer(_sample(first, sources), -angle)
    return sum(
        weight * _patch_loss(first, second, level, level_corners)
        for weight, level, level_corners in zip(_LEVEL_WEIGHTS, _LEVELS, corners, strict=True)
    )


def _sample(maps: Tensor, points: Tensor) -> Tensor:
    """Bilinear sampling that gradients pass through; zero beyond the map."""
    maps = tf.pad(maps, [[0, 0], [1, 2], [1, 2], [0, 0]])
    points = tf.clip_by_value(points[..., ::-1] + 1, 0, GRID + 1)
    floor = tf.floor(points)
    total = 0
    for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
        weight = tf.reduce_prod(1 - tf.abs(points - floor - corner), axis=-1, keepdims=True)
        total += weight * tf.gather_nd(maps, tf.cast(floor + corner, tf.int32), batch_dims=1)
    return total


def _steer(maps: Tensor, angle: Tensor) -> Tensor:
    phase = angle[:, None, None, None] * SPINS.astype(np.float32)
    real, imaginary = tf.unstack(tf.reshape(maps, (*maps.shape[:3], -1, 2)), axis=-1)
    cosine, sine = tf.cos(phase), tf.sin(phase)
    turned = [real * cosine - imaginary * sine, real * sine + imaginary * cosine]
    return tf.reshape(tf.stack(turned, axis=-1), maps.shape)


def _patch_loss(first: Tensor, second: Tensor, level: _Level, corners: Tensor) -> Tensor:
    first, second = (
        tf.nn.avg_pool2d(maps, level.step, level.step, "VALID")
        if level.pooled
        else maps[:, :: level.step, :: level.step]
        for maps in (first, second)
    )
    offsets = np.moveaxis(np.indices((level.window, level.window), np.int32), 0, -1)
    patches = tf.gather_nd(first, corners[:, :, None, None] + offsets, batch_dims=1)
    patches = tf.reshape(patches, (-1, level.window, level.window, CHANNELS))
    # The floor under each norm keeps empty skin from being blown up into a pattern.
    floor = 0.05 * level.window**2 * tf.reduce_mean(tf.reduce_sum(second**2, axis=-1)) + 1e-6
    patches *= tf.math.rsqrt(tf.reduce_sum(patches**2, axis=(1, 2, 3), keepdims=True) + floor)
    energy = tf.reduce_sum(second**2, axis=-1, keepdims=True)
    energy = tf.nn.avg_pool2d(energy, level.window, 1, "VALID") * level.window**2
    cosines = tf.nn.conv2d(second, tf.transpose(patches, (1, 2, 3, 0)), 1, "VALID")
    cosines *= tf.math.rsqrt(energy + floor)

    # The true place, and the places right beside it, all count as found.
    owner = np.repeat(np.arange(_PAIRS), level.queries)
    places = np.arange(cosines.shape[1], dtype=np.int32)[:, None]
    rows, columns = tf.unstack(tf.reshape(corners, (-1, 2)), axis=-1)
    distance = tf.abs(places - rows)[:, None] + tf.abs(places - columns)[None]
    is_own = (np.arange(_PAIRS)[:, None] == owner)[:, None, None]
    odds = tf.exp((cosines - 0.5) / _TEMPERATURE)
    found = tf.reduce_sum(tf.where(is_own & (distance <= 1)[None], odds, 0), axis=(0, 1, 2))
    return tf.reduce_mean(tf.math.log(tf.reduce_sum(odds, axis=(0, 1, 2)) / found))
