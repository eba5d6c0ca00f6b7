"""A template, and its stored form.

Format 1: `CPT`, the format's number, 12 characters of model version, a byte that is 1 for a crop,
the embedding as 128 signed bytes, the skin mask at one bit a cell, and the descriptors at four bits
a value. Format 2 adds, as little-endian 16-bit integers in 4096ths, where the canvas lay in the
frame, and the middle and the radius of the limb in each row of the canvas.
"""

import struct
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from ml.arrays import Array, resize
from ml.engine.align import Pattern
from ml.engine.limb import CANVAS, FLAT, Limb, cylinder_on_canvas
from ml.engine.surface import CHANNELS, GRID
from ml.errors import TemplateError

FORMAT_VERSION = 2
EMBEDDING_SIZE = 128
_MAGIC = b"CPT"
_LAYOUT = struct.Struct(f"3sB12s?{EMBEDDING_SIZE}s{GRID**2 // 8}s{GRID**2 * CHANNELS // 2}s")
_SIZES = {1: _LAYOUT.size, 2: _LAYOUT.size + 2 * (6 + 2 * CANVAS)}
_GEOMETRY_STEPS = 4096
_TOP_LEVEL = 7
_LEVELS_PER_DEVIATION = 2.2
_NIBBLES = np.column_stack(np.divmod(np.arange(256), 16))
_DESCRIPTORS_OF_BYTE = ((_NIBBLES - _TOP_LEVEL) / _LEVELS_PER_DEVIATION).astype(np.float32)


def _geometry(to_frame: Array, middles: Array, radii: Array) -> Array:
    values = np.concatenate([to_frame.ravel(), middles, radii]) * _GEOMETRY_STEPS
    return np.asarray(np.clip(np.rint(values), 1 - 2**15, 2**15 - 1), "<i2")


UNKNOWN_GEOMETRY = _geometry(np.zeros((2, 3)), FLAT.middles, FLAT.radii)


def geometry_of(limb: Limb, frame_width: int) -> Array:
    half = CANVAS / 2
    from_unit = np.array([[half, 0, half - 0.5], [0, half, half - 0.5], [0, 0, 1]])
    to_frame = np.linalg.solve(limb.matrix, from_unit)[:2] / frame_width
    return _geometry(to_frame, limb.cylinder.middles, limb.cylinder.radii)


@dataclass(frozen=True, eq=False)
class Template:
    """`levels` are the descriptors, two to a byte, and `mask` is boolean."""

    model_version: str
    is_crop: bool
    embedding: Array = field(repr=False)
    mask: Array = field(repr=False)
    levels: Array = field(repr=False)
    geometry: Array = field(repr=False)

    @cached_property
    def pattern(self) -> Pattern:
        middles, radii = self.geometry[6:].reshape(2, CANVAS) / np.float32(_GEOMETRY_STEPS)
        cylinder = cylinder_on_canvas(middles, np.maximum(radii, 0.1))
        return Pattern(
            descriptors_of(self.levels), self.mask.astype(np.float32), self.is_crop, cylinder
        )

    @property
    def to_frame(self) -> Array:
        """The 2x3 matrix from the unit canvas to the frame, in frame widths from its top left."""
        return np.asarray(self.geometry[:6].reshape(2, 3) / _GEOMETRY_STEPS)

    def to_bytes(self) -> bytes:
        fields = (self.embedding, np.packbits(self.mask), self.levels)
        head = (_MAGIC, FORMAT_VERSION, self.model_version.encode(), self.is_crop)
        return _LAYOUT.pack(*head, *(each.tobytes() for each in fields)) + self.geometry.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        if len(data) < _LAYOUT.size or data[:3] != _MAGIC or len(data) != _SIZES.get(data[3]):
            raise TemplateError(f"This is no template of format {FORMAT_VERSION} or earlier.")
        _, _, model_version, is_crop, embedding, mask, levels = _LAYOUT.unpack_from(data)
        geometry = np.frombuffer(data[_LAYOUT.size :], "<i2")
        return cls(
            model_version.decode("latin-1"),
            is_crop,
            np.frombuffer(embedding, np.int8),
            np.unpackbits(np.frombuffer(mask, np.uint8)).view(bool).reshape(GRID, GRID),
            np.frombuffer(levels, np.uint8),
            geometry if geometry.size else UNKNOWN_GEOMETRY,
        )


def quantise(descriptors: Array, skin: Array) -> tuple[Array, Array]:
    """A template's levels and mask, from the encoder's output and the canvas's soft skin mask."""
    skin = resize(skin, GRID, GRID)
    mask = skin > 0.5
    descriptors = descriptors * cv2.merge([skin * mask] * CHANNELS)
    deviation = np.sqrt(np.vdot(descriptors, descriptors) / (CHANNELS * mask.sum() + 1)) + 1e-9
    levels = np.rint(descriptors * np.float32(_LEVELS_PER_DEVIATION / deviation))
    nibbles = (np.clip(levels, -_TOP_LEVEL, _TOP_LEVEL) + _TOP_LEVEL).astype(np.uint8).ravel()
    return nibbles[::2] << 4 | nibbles[1::2], mask


def descriptors_of(levels: Array) -> Array:
    return np.asarray(_DESCRIPTORS_OF_BYTE.take(levels, axis=0)).reshape(GRID, GRID, CHANNELS)
