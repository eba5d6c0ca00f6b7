"""Many pairs of templates from a finished encoder, for the comparator and the head to learn on."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from ml.arrays import Array
from ml.engine.limb import CANVAS, Limb
from ml.engine.runtime import Network
from ml.engine.template import Template, geometry_of, quantise
from ml.training.material import Material
from ml.training.pairs import capture_pairs


@dataclass(frozen=True)
class Mates:
    """A `Pair` as two templates, which take far less memory."""

    first: Template
    second: Template
    sources: Array
    hand: int
    kind: tuple[bool, str]


def capture_pool(
    material: Material, locator: Network, unet: Network, encoder: Network, size: int
) -> list[Mates]:
    pool = []
    for pair in islice(capture_pairs(material, locator, unet, np.random.default_rng(0)), size):
        first = _template(pair.first, pair.limbs[0], encoder)
        second = _template(pair.second, pair.limbs[1], encoder)
        pool.append(Mates(first, second, pair.sources, pair.hand, pair.kind))
    return pool


def _template(seen: Array, limb: Limb, encoder: Network) -> Template:
    """With no embedding, since the head is yet to be trained."""
    levels, mask = quantise(encoder(seen)["descriptors"], seen[..., 2].copy())
    return Template("", limb.is_crop, np.zeros(0), mask, levels, geometry_of(limb, CANVAS))
