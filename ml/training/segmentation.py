"""Teach the U-Net: a degraded frame must give the labels of its clean original."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import keras
import numpy as np
import tensorflow as tf

from ml.arrays import Array
from ml.engine.inputs import unet_input
from ml.errors import PoorFrameError
from ml.training.decoys import badly_blurred, not_skin
from ml.training.degrade import Framing, degrade
from ml.training.hands import CleanFrame, synthetic_hand
from ml.training.loop import Batch, Lesson
from ml.training.material import Material
from ml.training.networks import Tensor, build_unet

_BATCH = 16
_EXAMPLES_A_ROUND = 640
_FLIPS = ((), (1,), (2,), (1, 2))


def segmentation_lesson(material: Material) -> Lesson:
    return Lesson(build_unet, partial(_round, material), _loss, learning_rate=2e-3)


def _round(material: Material, rng: np.random.Generator) -> Iterator[Batch]:
    examples: list[Array] = []
    while len(examples) < _EXAMPLES_A_ROUND:
        hands = material.draw(rng, 40, real_share=0.35)
        hands.append(synthetic_hand(int(rng.integers(10**6)), frames=1, veins=False))
        for hand in hands:
            with suppress(PoorFrameError):
                examples.append(_example(hand[rng.integers(len(hand))], rng))
    stack = np.stack(examples[:_EXAMPLES_A_ROUND])
    for axes in _FLIPS:
        for chosen in rng.permutation(len(stack)).reshape(-1, _BATCH):
            batch = np.flip(stack[chosen], axes)
            yield batch[..., :2], batch[..., 2:]


def _example(frame: CleanFrame, rng: np.random.Generator) -> Array:
    """Two channels of input, then the limb's mask and the three labels."""
    kind = rng.choice(["plain", "clutter", "blurred", "decoy"], p=[0.6, 0.28, 0.06, 0.06])
    image, skin = frame.image, frame.skin
    if kind == "blurred":
        image = badly_blurred(image, rng)
    elif kind == "decoy":
        image, skin = not_skin(skin, rng), np.zeros_like(skin)
    framing = Framing.draw(rng, whole=0.9 if kind == "clutter" else 0.35)
    view = degrade(image, skin, framing, rng, clutter=kind == "clutter")
    veins = view.carry(frame.veins / np.float32(255))
    blurred = view.limb.mask * np.float32(kind == "blurred")
    return np.dstack([unet_input(view.limb), view.limb.mask, veins, view.skin, blurred])


def _loss(model: keras.Model, images: Tensor, truth: Tensor) -> Tensor:
    limb, labels = truth[..., :1], truth[..., 1:]
    logits = model(images, training=True)["logits"]
    errors = tf.nn.sigmoid_cross_entropy_with_logits(labels, logits) * (1.0, 0.6, 0.2)
    veins, true_veins = tf.sigmoid(logits[..., :1]) * limb, labels[..., :1]
    dice = 2 * tf.reduce_sum(veins * true_veins) / (tf.reduce_sum(veins + true_veins) + 1)
    return tf.reduce_sum(errors * limb) / tf.reduce_sum(limb) + 0.5 * (1 - dice)
