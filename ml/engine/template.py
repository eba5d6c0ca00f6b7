"""A template, and its stored form.

Format 1: `CPT`, the format's number, 12 characters of model version, a byte that is 1 for a crop,
the embedding as 128 signed bytes, the skin mask at one bit a cell, and the descriptors at four bits
a value.
"""

import struct
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ml.arrays import Array, resize
from ml.engine.align import Pattern
from ml.engine.surface import CHANNELS, GRID
from ml.errors import TemplateError

FORMAT_VERSION = 1
EMBEDDING_SIZE = 128
_MAGIC = b"CPT"
_LAYOUT = struct.Struct(f"3sB12s?{EMBEDDING_SIZE}s{GRID**2 // 8}s{GRID**2 * CHANNELS // 2}s")
_TOP_LEVEL = 7
_LEVELS_PER_DEVIATION = 2.2


@dataclass(frozen=True, eq=False)
class Template:
    """`levels` are the descriptors as integers from -7 to 7, and `mask` is boolean."""

    model_version: str
    is_crop: bool
    embedding: Array = field(repr=False)
    mask: Array = field(repr=False)
    levels: Array = field(repr=False)

    @cached_property
    def pattern(self) -> Pattern:
        return pattern_of(self.levels, self.mask, self.is_crop)

    def to_bytes(self) -> bytes:
        nibbles = (self.levels + _TOP_LEVEL).astype(np.uint8).reshape(-1, 2)
        return _LAYOUT.pack(
            _MAGIC,
            FORMAT_VERSION,
            self.model_version.encode(),
            self.is_crop,
            self.embedding.tobytes(),
            np.packbits(self.mask).tobytes(),
            (nibbles[:, 0] << 4 | nibbles[:, 1]).tobytes(),
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        if len(data) != _LAYOUT.size or not data.startswith(_MAGIC + bytes([FORMAT_VERSION])):
            raise TemplateError(f"This is no template of format {FORMAT_VERSION}.")
        _, _, model_version, is_crop, embedding, mask, levels = _LAYOUT.unpack(data)
        packed = np.frombuffer(levels, np.uint8)
        nibbles = np.column_stack([packed >> 4, packed & 15]).view(np.int8)
        return cls(
            model_version.decode("latin-1"),
            is_crop,
            np.frombuffer(embedding, np.int8),
            np.unpackbits(np.frombuffer(mask, np.uint8)).view(bool).reshape(GRID, GRID),
            nibbles.reshape(GRID, GRID, CHANNELS) - np.int8(_TOP_LEVEL),
        )


def quantise(descriptors: Array, skin: Array) -> tuple[Array, Array]:
    """A template's levels and mask, from the encoder's output and the canvas's soft skin mask."""
    skin = resize(skin, GRID, GRID)
    mask = skin > 0.5
    descriptors = descriptors * (skin * mask)[..., None]
    deviation = np.sqrt(np.vdot(descriptors, descriptors) / (CHANNELS * mask.sum() + 1)) + 1e-9
    levels = np.rint(descriptors * np.float32(_LEVELS_PER_DEVIATION / deviation))
    return np.clip(levels, -_TOP_LEVEL, _TOP_LEVEL).astype(np.int8), mask


def pattern_of(levels: Array, mask: Array, is_crop: bool = False) -> Pattern:
    return Pattern(levels / np.float32(_LEVELS_PER_DEVIATION), mask.astype(np.float32), is_crop)
