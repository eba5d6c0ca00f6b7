"""The networks, in Keras, and their conversion to LiteRT."""

import tempfile
from typing import Any, TypeAlias

import keras
import tensorflow as tf
from keras import layers

from ml.engine import embedding
from ml.engine.comparator import PATCH_FEATURES, PATCHES, SIZE_FEATURES
from ml.engine.limb import CANVAS
from ml.engine.locate import THUMBNAIL
from ml.engine.surface import CHANNELS
from ml.engine.template import EMBEDDING_SIZE

Tensor: TypeAlias = Any


def build_locator() -> keras.Model:
    """A small U-Net on the thumbnail: the logits of limb, bare skin and wrist, then the axis."""
    image = keras.Input((*THUMBNAIL, 3), name="image")
    levels = [_conv(image, 16, strides=2, size=4)]
    for filters in (32, 48, 64, 64):
        levels.append(_conv(_conv(levels[-1], filters, strides=2), filters))
    features = levels.pop()
    features += _conv(_conv(features, 64), 64)
    for skip in reversed(levels):
        features = _conv(_merge(features, skip), skip.shape[-1])
    maps = layers.Conv2D(5, 1, dtype="float32", kernel_initializer="zeros")(features)
    return keras.Model(image, {"maps": maps})


def build_unet() -> keras.Model:
    """Four levels. Gives the logits of three maps: vein, skin, and blurred."""
    image = keras.Input((CANVAS, CANVAS, 2), name="image")
    full = _conv(image, 12)
    half = _conv(_conv(full, 24, strides=2), 24)
    quarter = _conv(_conv(half, 32, strides=2), 32)
    eighth = _conv(_conv(quarter, 48, strides=2), 48)
    # Telling skin from a cushion takes a view of most of the limb.
    wide = _conv(_conv(_conv(eighth, 48, strides=3), 48), 48)
    eighth = _conv(_merge(wide, eighth), 48)
    quarter = _conv(_merge(eighth, quarter), 32)
    half = _conv(_merge(quarter, half), 24)
    logits = layers.Conv2D(3, 3, padding="same", dtype="float32")(_merge(half, full))
    return keras.Model(image, {"logits": logits})


def build_encoder() -> keras.Model:
    """The Siamese network's one encoder. Its view is too narrow to learn a hand by heart."""
    image = keras.Input((CANVAS, CANVAS, 3), name="image")
    half = _conv(_conv(image, 32, strides=2, size=4), 32)
    quarter = _conv(_conv(_conv(half, 48, strides=2, size=2), 48), 48)
    eighth = _conv(_conv(quarter, 64, strides=2, size=2), 64)
    quarter += _residual(_conv(quarter + layers.UpSampling2D()(_residual(eighth, 48)), 64), 48)
    half = _conv(_merge(quarter, half), 32)
    half += _residual(_conv(half, 32), 32)
    descriptors = layers.Conv2D(CHANNELS, 1, dtype="float32")(half)
    skin = layers.AveragePooling2D(2, dtype="float32")(image[..., 2:])
    return keras.Model(image, {"descriptors": EvenContrast(dtype="float32")(descriptors, skin)})


class EvenContrast(layers.Layer):
    """Keeps one bold vein, which many strangers share, from outweighing all the faint detail."""

    def call(self, descriptors: Tensor, skin: Tensor) -> Tensor:
        energy = tf.reduce_mean(descriptors**2, axis=-1, keepdims=True) * skin
        total, area = (tf.reduce_sum(each, axis=(1, 2), keepdims=True) for each in (energy, skin))
        floor = 0.3 * total / (area + 1) + 1e-6
        return descriptors * tf.math.rsqrt(tf.nn.avg_pool2d(energy, 3, 1, "SAME") + floor)


def build_head() -> keras.Model:
    """Sums a shrunken descriptor map up in one vector, whatever small shifts it has."""
    image = keras.Input((embedding.SIZE, embedding.SIZE, CHANNELS), name="image")
    features = layers.MaxPooling2D()(_conv(image, 48))
    features = layers.MaxPooling2D()(_conv(features, 96))
    features = layers.Flatten()(_conv(features, 96))
    vector = layers.Dense(EMBEDDING_SIZE, dtype="float32")(features)
    return keras.Model(image, {"embedding": vector})


def build_comparator() -> keras.Model:
    """A sum over patches, which cannot see the plain merit and so cannot merely stretch it."""
    image = keras.Input((PATCHES, PATCHES, PATCH_FEATURES), name="image")
    sizes = keras.Input((SIZE_FEATURES,), name="sizes")
    features = _conv(_conv(image, 16, size=1), 16)
    votes = layers.Conv2D(1, 1, kernel_initializer="zeros", dtype="float32")(features)
    skin = layers.Activation("linear", dtype="float32")(image)[..., -2:-1]
    total, area = (keras.ops.sum(each, axis=(1, 2)) for each in (votes * skin, skin))
    by_size = layers.Dense(8, activation="tanh", dtype="float32")(sizes)
    by_size = layers.Dense(1, kernel_initializer="zeros", dtype="float32")(by_size)
    # It only ever takes away, so a picture unlike any it has seen gains nothing by it.
    doubt = keras.ops.softplus(-2 * (0.3 * total / (area + 10) ** 0.67 + by_size)) / 2
    return keras.Model([image, sizes], {"correction": -doubt})


def to_litert(model: keras.Model, *, quantised: bool = False) -> bytes:
    """`quantised` stores the weights in 8 bits."""
    with tempfile.TemporaryDirectory() as folder:
        inputs = [tf.TensorSpec((1, *one.shape[1:]), tf.float32, one.name) for one in model.inputs]
        model.export(folder, input_signature=[inputs] if inputs[1:] else inputs, verbose=False)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder)
        converter.optimizations = {tf.lite.Optimize.DEFAULT} if quantised else set()
        return bytes(converter.convert())


def _conv(features: Tensor, filters: int, *, strides: int = 1, size: int = 3) -> Tensor:
    # No batch normalisation: on a CPU it halves the speed of training.
    convolution = layers.Conv2D(
        filters, size, strides, "same", activation="relu", kernel_initializer="he_normal"
    )
    return convolution(features)


def _residual(features: Tensor, filters: int) -> Tensor:
    """The end of a branch that starts out adding nothing."""
    return layers.Conv2D(filters, 1, kernel_initializer="zeros")(features)


def _merge(deep: Tensor, skip: Tensor) -> Tensor:
    narrowed = _conv(deep, skip.shape[-1], size=1)
    factor = skip.shape[1] // deep.shape[1]
    return layers.UpSampling2D(factor)(narrowed) + skip
