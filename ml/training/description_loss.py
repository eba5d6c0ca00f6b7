"""The encoder's loss, on patches and on whole overlaps.

A patch must find itself in another capture of the hand, among every patch in the batch. And as
a whole, the two captures must agree far better than the look-alike that each is paired with.
"""

from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

from ml.arrays import Array, resize
from ml.engine.surface import CHANNELS, GRID, SPINS
from ml.training.networks import Tensor

PAIRS = 12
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
_LEVEL_WEIGHTS = (0.4, 0.3)
_WHOLE_WEIGHT = 4.0


def query_patches(overlap: Array, rng: np.random.Generator) -> list[Array]:
    return [_patch_corners(overlap, level, rng) for level in _LEVELS]


def _patch_corners(overlap: Array, level: _Level, rng: np.random.Generator) -> Array:
    """Random patches that lie mostly on skin which both captures show."""
    size = GRID // level.step
    windows = np.lib.stride_tricks.sliding_window_view(
        resize(overlap, size, size), (level.window, level.window)
    )
    chance = windows.mean(axis=(2, 3), dtype=np.float64) ** 4 + 1e-9
    chosen = rng.choice(chance.size, level.queries, p=chance.ravel() / chance.sum())
    return np.column_stack(np.unravel_index(chosen, chance.shape)).astype(np.int32)


def description_loss(
    model: keras.Model,
    first: Tensor,
    second: Tensor,
    sources: Tensor,
    angles: Tensor,
    overlaps: Tensor,
    weights: Tensor,
    *corners: Tensor,
) -> Tensor:
    """Pairs 0 and 1 are look-alikes, and so on.

    For each second capture, `sources`, `angles` and `overlaps` lay its own first capture on it,
    and then its look-alike's. `weights` are what the engine's merit gives each overlap.
    """
    images = tf.concat([first, second], axis=0)
    skin = tf.nn.avg_pool2d(images[..., 2:], 2, 2, "VALID")
    first, second = tf.split(model(images, training=True)["descriptors"] * skin, 2)
    own, rival = (
        _steer(_sample(maps, sources[:, side]), -angles[:, side])
        for side, maps in enumerate((first, tf.gather(first, np.arange(PAIRS) ^ 1)))
    )
    mates, strangers = (
        _merit(laid, second, overlaps[:, side], weights[:, side])
        for side, laid in enumerate((own, rival))
    )
    # These means are led by the worst mates and the best strangers.
    whole = tf.math.log(tf.reduce_mean(1 / mates)) + tf.math.log(tf.reduce_mean(strangers**4)) / 4
    return _WHOLE_WEIGHT * whole + sum(
        weight * _patch_loss(own, second, level, level_corners)
        for weight, level, level_corners in zip(_LEVEL_WEIGHTS, _LEVELS, corners, strict=True)
    )


def _merit(first: Tensor, second: Tensor, overlap: Tensor, weight: Tensor) -> Tensor:
    shared, first_energy, second_energy = (
        tf.reduce_sum(one * other * overlap[..., None], axis=(1, 2, 3))
        for one, other in ((first, second), (first, first), (second, second))
    )
    correlation = shared * tf.math.rsqrt(first_energy * second_energy + 1e-6)
    return tf.maximum(tf.atanh(0.97 * correlation) * weight, 1.5)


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
    owner = np.repeat(np.arange(PAIRS), level.queries)
    places = np.arange(cosines.shape[1], dtype=np.int32)[:, None]
    rows, columns = tf.unstack(tf.reshape(corners, (-1, 2)), axis=-1)
    distance = tf.abs(places - rows)[:, None] + tf.abs(places - columns)[None]
    is_own = (np.arange(PAIRS)[:, None] == owner)[:, None, None]
    odds = tf.exp((cosines - 0.5) / _TEMPERATURE)
    found = tf.reduce_sum(tf.where(is_own & (distance <= 1)[None], odds, 0), axis=(0, 1, 2))
    return tf.reduce_mean(tf.math.log(tf.reduce_sum(odds, axis=(0, 1, 2)) / found))
