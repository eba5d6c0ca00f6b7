"""Teach the locator: in any room, find the limb, its bare skin, the wrist and its axis."""

from collections.abc import Iterator
from itertools import islice

import cv2
import keras
import numpy as np
import tensorflow as tf

from ml.arrays import Array, resize
from ml.engine.locate import THUMBNAIL, locator_input
from ml.synthetic.rooms import room
from ml.training.degrade import Framing, capture, draw_roll, draw_setting, expose
from ml.training.hands import Hand
from ml.training.loop import Batch, Lesson
from ml.training.material import Material
from ml.training.networks import Tensor, build_locator

_BATCH = 16
_EXAMPLES_A_ROUND = 1600
_SHOTS = {"wide": 0.42, "close": 0.3, "strip": 0.23, "crop": 0.05}
_EMPTY_SHARE = 0.04


def locating_lesson(material: Material) -> Lesson:
    return Lesson(build_locator, lambda rng, _: _round(material, rng), _loss, learning_rate=3e-3)


def _round(material: Material, rng: np.random.Generator) -> Iterator[Batch]:
    made = material.examples(lambda hand: _example(hand, rng), rng, real_share=0.33)
    examples = list(islice(made, _EXAMPLES_A_ROUND))
    for axes in ((), (0,), (1,), (0, 1)):
        for chosen in rng.permutation(len(examples)).reshape(-1, _BATCH):
            flipped = [_flipped(*examples[index], axes) for index in map(int, chosen)]
            yield tuple(np.stack(part) for part in zip(*flipped, strict=True))


def _example(hand: Hand, rng: np.random.Generator) -> tuple[Array, Array]:
    """A thumbnail, and at half its size the three masks and the axis."""
    framing = Framing.draw(rng, _SHOTS, is_whole_arm=hand.is_synthetic)
    limb_width = min(np.divide(THUMBNAIL[::-1], framing.size)) + 0.01
    viewpoint = framing.viewpoint(rng, limb_width, draw_roll(rng, 0.1))
    width, height = viewpoint.size
    if rng.random() < _EMPTY_SHARE:
        frame = expose(rng.uniform(0.1, 1.2) * room(rng, (height, width)), 30, rng.random(), rng)
        return frame, np.zeros((height // 2, width // 2, 5), np.float32)
    setting = draw_setting(rng, framing, clutter=0.7)
    frame, scene = capture(
        hand.any_capture(rng),
        viewpoint,
        setting,
        rng,
        harshness=rng.random(),
        is_dirty=rng.random() < 0.1,
    )
    masks = cv2.merge([scene.body, scene.body * scene.skin, scene.wrist])
    masks = resize(masks, width // 2, height // 2)
    ends = viewpoint.to_frame(np.array([[[0, 0], [0, 0.5]]], np.float32))[0]
    axis = np.exp(2j * np.angle(complex(*(ends[1] - ends[0])))) * (framing.shot != "crop")
    return frame, np.dstack(
        [masks, np.full((*masks.shape[:2], 2), (axis.real, axis.imag), np.float32)]
    )


def _flipped(frame: Array, truth: Array, axes: tuple[int, ...]) -> Batch:
    padded = np.zeros((THUMBNAIL[0] // 2, THUMBNAIL[1] // 2, 5), np.float32)
    padded[: truth.shape[0], : truth.shape[1]] = np.flip(truth, axes)
    padded[..., 4] *= (-1) ** len(axes)
    return locator_input(np.flip(frame, axes)), padded


def _loss(model: keras.Model, images: Tensor, truth: Tensor) -> Tensor:
    maps = model(images, training=True)["maps"]
    in_frame, body, axis = images[:, ::2, ::2, 2:], truth[..., :1], truth[..., 3:]
    errors = tf.nn.sigmoid_cross_entropy_with_logits(truth[..., :3], maps[..., :3]) * (1, 1, 0.5)
    on_axis = (truth[..., 2:3] + 0.2 * body) * tf.reduce_sum(axis**2, axis=-1, keepdims=True)
    turn = tf.sqrt(tf.reduce_sum((maps[..., 3:] - axis) ** 2, axis=-1, keepdims=True) + 0.003)

    def mean(values: Tensor, weight: Tensor) -> Tensor:
        """Each frame counts alike, however small its limb."""
        total, area = (tf.reduce_sum(each, axis=(1, 2, 3)) for each in (values * weight, weight))
        return tf.reduce_mean(total / (area + 10))

    return mean(errors, in_frame * (1 + 2 * truth[..., 2:3])) + 0.3 * mean(turn, on_axis)
