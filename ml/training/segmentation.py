"""Teach the U-Net: a degraded frame must give the labels of its clean original."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import keras
import numpy as np
import tensorflow as tf

from ml.arrays import Array, masked_blur
from ml.engine.inputs import log_canvas, unet_input
from ml.engine.limb import Limb
from ml.engine.runtime import Network
from ml.training.decoys import badly_blurred, not_skin
from ml.training.degrade import Framing, expose
from ml.training.hands import Hand, synthetic_hand
from ml.training.loop import Batch, Lesson
from ml.training.material import Material
from ml.training.networks import Tensor, build_unet
from ml.training.views import Frame

_BATCH = 16
_EXAMPLES_A_ROUND = 640
_FLIPS = ((), (1,), (2,), (1, 2))
_SHOTS = {"wide": 0.15, "close": 0.4, "strip": 0.22, "crop": 0.23}


def segmentation_lesson(material: Material, locator: Network) -> Lesson:
    return Lesson(
        build_unet, lambda rng, _: _round(material, locator, rng), _loss, learning_rate=2e-3
    )


def _round(material: Material, locator: Network, rng: np.random.Generator) -> Iterator[Batch]:
    veinless = [synthetic_hand(int(number), veins=False) for number in rng.integers(10**6, size=6)]
    made = material.examples(lambda hand: _example(hand, locator, rng), rng, 0.42, also=veinless)
    stack = np.stack(list(islice(made, _EXAMPLES_A_ROUND)))
    for axes in _FLIPS:
        for chosen in rng.permutation(len(stack)).reshape(-1, _BATCH):
            batch = np.flip(stack[chosen], axes)
            yield batch[..., :2], batch[..., 2:]


def _example(hand: Hand, locator: Network, rng: np.random.Generator) -> Array:
    """Two channels of input, then the limb's mask and the three labels."""
    kind = rng.choice(["plain", "blurred", "decoy"], p=[0.84, 0.08, 0.08])
    framing = Framing.draw(rng, _SHOTS, is_whole_arm=hand.is_synthetic)
    frame = Frame.draw(hand.any_capture(rng), framing, rng)
    width = frame.viewpoint.limb_width
    if kind == "blurred":
        frame = replace(frame, image=badly_blurred(frame.image, width, rng))
    elif kind == "decoy":
        light = not_skin(frame.scene.skin, rng)
        frame = replace(frame, image=expose(light, width, rng.random() ** 2, rng))
    view = frame.located(locator)
    skin = view.inner_skin * np.float32(kind != "decoy")
    veins = view.on_canvas(frame.scene.veins) * skin
    veins *= _visibility(view.limb, veins)
    blurred = view.limb.mask * np.float32(kind == "blurred")
    return np.dstack([unet_input(view.limb), view.limb.mask, veins, skin, blurred])


def _visibility(limb: Limb, veins: Array) -> Array:
    """A label on a vein that the frame does not show would teach the U-Net to make veins up."""
    log_image = log_canvas(limb)
    dip = masked_blur(log_image, limb.mask, 2.5) - masked_blur(log_image, limb.mask, 0.8)
    return np.asarray(np.clip(masked_blur(dip, veins, 4) / 0.004 - 0.4, 0, 1))


def _loss(model: keras.Model, images: Tensor, truth: Tensor) -> Tensor:
    limb, labels = truth[..., :1], truth[..., 1:]
    logits = model(images, training=True)["logits"]
    errors = tf.nn.sigmoid_cross_entropy_with_logits(labels, logits) * (1.0, 0.6, 0.3)
    veins, true_veins = tf.sigmoid(logits[..., :1]) * limb, labels[..., :1]
    dice = 2 * tf.reduce_sum(veins * true_veins) / (tf.reduce_sum(veins + true_veins) + 1)
    return tf.reduce_sum(errors * limb) / tf.reduce_sum(limb) + 0.5 * (1 - dice)
