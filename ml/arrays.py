"""Array types and the few image operations that several stages share."""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

# OpenCV's stubs lose the element type at every call, so a narrower alias would only add casts.
Array: TypeAlias = NDArray[Any]


def blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def wide_blur(image: Array, sigma: float) -> Array:
    """Close to `blur`, and as quick for any `sigma`."""
    return cv2.stackBlur(image, (2 * round(2.4 * sigma - 0.7) + 1,) * 2)


def masked_blur(image: Array, mask: Array, sigma: float) -> Array:
    """The local mean over the mask alone, so that the background does not bleed into the skin."""
    return blur(image * mask, sigma) / (blur(mask, sigma) + np.float32(1e-4))


def median(values: Array) -> np.float32:
    """Of every fifth value, which is close enough for a picture's level and far quicker."""
    some = values.ravel()[::5]
    return np.float32(np.partition(some, len(some) // 2)[len(some) // 2])


def erode(mask: Array, radius: int) -> Array:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
    return cv2.erode(mask, disc)


def resize(image: Array, width: int, height: int) -> Array:
    shrinking = width < image.shape[1]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    return cv2.resize(image, (width, height), interpolation=method)


def fit_within(image: Array, longest_side: int) -> Array:
    shrink = longest_side / max(image.shape[:2])
    if shrink >= 1:
        return image
    height, width = (max(1, round(side * shrink)) for side in image.shape[:2])
    return resize(image, width, height)


def similarity(
    source: tuple[float, float], target: tuple[float, float], angle: float, scale: float
) -> Array:
    """The 3x3 matrix that takes `source` to `target`, turning from x towards y by `angle`."""
    cosine, sine = scale * np.cos(angle), scale * np.sin(angle)
    matrix = np.array([[cosine, -sine, 0.0], [sine, cosine, 0.0], [0.0, 0.0, 1.0]])
    matrix[:2, 2] = np.asarray(target) - matrix[:2, :2] @ source
    return matrix


def scaling(factor_x: float, factor_y: float) -> Array:
    """The 3x3 matrix of a resize, whose pixel edges, not pixel centres, stay in place."""
    return np.array(
        [[factor_x, 0, (factor_x - 1) / 2], [0, factor_y, (factor_y - 1) / 2], [0, 0, 1]]
    )


def centre_of(image: Array) -> tuple[float, float]:
    return (image.shape[1] - 1) / 2, (image.shape[0] - 1) / 2


def pixel_grid(width: int, height: int) -> Array:
    """The x and y of each pixel."""
    return cv2.merge(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in (width, height))))


def smooth_noise(rng: np.random.Generator, shape: tuple[int, ...], cell: float) -> Array:
    """Noise of about unit strength whose blobs are `cell` pixels across."""
    height, width = shape[:2]
    coarse = rng.standard_normal((int(height / cell) + 2, int(width / cell) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def to_bytes(unit_image: Array) -> Array:
    """An image whose range is 0 to 1, as 8 bits."""
    return np.asarray(np.clip(unit_image * 255 + 0.5, 0, 255), np.uint8)


def to_signed_bytes(values: Array) -> Array:
    """Keeps the direction and drops the length."""
    return np.asarray(np.rint(values * (127 / (np.abs(values).max() + 1e-9))), np.int8)


def stretched(image: Array) -> Array:
    """As 8 bits, from the image's darkest value to its brightest."""
    return to_bytes((image - image.min()) / (np.ptp(image) + 1e-9))
