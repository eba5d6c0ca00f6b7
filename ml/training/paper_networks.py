"""The three networks of Marattukalam et al., Sensors 23(6), 3132, 2023.

Where the paper's text and its parameter counts disagree, these follow the counts.
"""

import cv2
import keras
import numpy as np
from keras import layers, ops

from ml.training.networks import Tensor

_UNET_FILTERS = (16, 32, 64, 128)
# Keras's default takes a thousand steps to forget its start, which is longer than a short run.
_MOMENTUM = 0.9


def build_unet(size: int) -> keras.Model:
    """1,179,121 parameters at any size."""
    features = image = keras.Input((size, size, 1), name="image")
    skips = []
    for filters in _UNET_FILTERS:
        skips.append(_unet_block(features, filters))
        features = layers.MaxPooling2D()(skips[-1])
    features = _unet_block(features, 256)
    for skip in reversed(skips):
        features = layers.Conv2DTranspose(skip.shape[-1], 3, 2, "same")(features)
        features = layers.Dropout(0.1)(layers.Concatenate()([features, skip]))
        features = _unet_block(features, skip.shape[-1])
    model = keras.Model(image, {"veins": layers.Conv2D(1, 1, activation="sigmoid")(features)})
    model.layers[1].kernel.assign(_gabor_kernels())
    return model


def _unet_block(features: Tensor, filters: int) -> Tensor:
    features = layers.Conv2D(filters, 3, padding="same", kernel_initializer="he_normal")(features)
    return layers.ReLU()(layers.BatchNormalization(momentum=_MOMENTUM)(features))


def _gabor_kernels() -> Tensor:
    """Eight directions, each as a line and as an edge."""
    kernels = [
        cv2.getGaborKernel((3, 3), 1.0, angle, 3.0, 0.5, phase)
        for angle in np.arange(8) * np.pi / 8
        for phase in (np.pi, np.pi / 2)
    ]
    kernels = [kernel - kernel.mean() for kernel in kernels]
    return np.stack([kernel / np.linalg.norm(kernel) for kernel in kernels], axis=-1)[:, :, None]


def build_cnn(size: int) -> keras.Model:
    """18,291,201 parameters at 128."""
    masks = [keras.Input((size, size, 1), name=name) for name in ("probe", "reference")]
    features = layers.Concatenate()([_cnn_block(_cnn_block(mask, 32), 64) for mask in masks])
    features = layers.Flatten()(_cnn_block(_cnn_block(features, 256), 512))
    features = layers.Dropout(0.25)(layers.Dense(512, activation="relu")(features))
    return keras.Model(masks, layers.Dense(1, activation="sigmoid")(features))


def _cnn_block(features: Tensor, filters: int) -> Tensor:
    features = layers.Conv2D(filters, 3, padding="same", activation="relu")(features)
    return layers.Dropout(0.25)(layers.MaxPooling2D()(features))


def build_siamese(size: int) -> keras.Model:
    """7,678,602 parameters at 256."""
    image = keras.Input((size, size, 1), name="image")
    features = layers.BatchNormalization(momentum=_MOMENTUM)(image)
    for _ in range(3):
        features = layers.BatchNormalization(momentum=_MOMENTUM)(layers.Conv2D(64, 3)(features))
        features = layers.Dropout(0.1)(layers.AveragePooling2D(2)(layers.ReLU()(features)))
    features = layers.BatchNormalization(momentum=_MOMENTUM)(layers.Flatten()(features))
    embedding = layers.Dense(128, activation="relu")(features)
    arm = keras.Model(image, {"embedding": embedding}, name="arm")

    masks = [keras.Input((size, size, 1)) for _ in range(2)]
    first, second = (arm(mask)["embedding"] for mask in masks)
    distance = ops.sqrt(ops.sum(ops.square(first - second), axis=1, keepdims=True) + 1e-7)
    # From a positive weight, the network would set out to push true pairs apart.
    verdict = layers.Dense(1, "sigmoid", kernel_initializer=keras.initializers.Constant(-1.5))
    return keras.Model(masks, verdict(layers.BatchNormalization(momentum=_MOMENTUM)(distance)))


def verdict_of(siamese: keras.Model) -> dict[str, float]:
    """The last two layers are one line: the logit is slope x distance + offset."""
    normalise, dense = siamese.layers[-2:]
    at_zero, at_one = ops.matmul(normalise(np.array([[0.0], [1.0]])), dense.kernel) + dense.bias
    return {"slope": float(at_one[0] - at_zero[0]), "offset": float(at_zero[0])}
