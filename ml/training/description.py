"""Teach the Siamese encoder, on batches in which each hand has a look-alike beside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import keras
import numpy as np

from ml.arrays import Array
from ml.engine.align import Pattern, align
from ml.engine.limb import Limb
from ml.engine.runtime import Network
from ml.engine.surface import GRID
from ml.engine.template import descriptors_of, quantise
from ml.training.description_loss import PAIRS, description_loss, query_patches
from ml.training.loop import Batch, Lesson
from ml.training.material import Material
from ml.training.networks import build_encoder
from ml.training.pairs import Pair, capture_pairs, overlap_of, turn_of
from ml.training.rivals import Rivals

_PAIRS_A_ROUND = 400
_FLIPS = ((), (0,), (1,), (0, 1))
# In cells. An alignment of mates that is this close to the truth is finer than the truth.
_NEAR = 2


@dataclass(frozen=True)
class _Laid:
    """Where each cell of a second capture lies on a first one, and their overlap's weight."""

    sources: Array
    weight: float


@dataclass(frozen=True)
class _Example:
    """A pair, with its own first capture laid on its second, and a look-alike's."""

    pair: Pair
    own: _Laid
    rival: _Laid


def description_lesson(material: Material, locator: Network, unet: Network, steps: int) -> Lesson:
    size = min(_PAIRS_A_ROUND, PAIRS * (steps + 10))
    batches = partial(_round, material, locator, unet, size)
    return Lesson(build_encoder, batches, description_loss, learning_rate=3e-3)


def _round(
    material: Material,
    locator: Network,
    unet: Network,
    size: int,
    rng: np.random.Generator,
    model: keras.Model,
) -> Iterator[Batch]:
    pairs = list(islice(capture_pairs(material, locator, unet, rng), size))
    look_alikes = list(_look_alikes(pairs, model, rng))
    for axes in _FLIPS:
        batch: list[_Example] = []
        for place in rng.permutation(len(look_alikes)):
            # One hand twice in a batch would count as a stranger to itself.
            if {each.pair.hand for each in batch}.isdisjoint(
                each.pair.hand for each in look_alikes[place]
            ):
                batch += look_alikes[place]
            if len(batch) == PAIRS:
                rows = [
                    _row(each, batch[row ^ 1].pair, axes, rng) for row, each in enumerate(batch)
                ]
                yield tuple(np.stack(part) for part in zip(*rows, strict=True))
                batch = []


def _look_alikes(
    pairs: list[Pair], model: keras.Model, rng: np.random.Generator
) -> Iterator[tuple[_Example, _Example]]:
    firsts = _patterns(model, [pair.first for pair in pairs], [pair.limbs[0] for pair in pairs])
    seconds = _patterns(model, [pair.second for pair in pairs], [pair.limbs[1] for pair in pairs])
    rivals = Rivals(iter(seconds), [pair.hand for pair in pairs], [pair.kind for pair in pairs])

    def laid(first: int, second: int) -> _Laid:
        alignment = align(firsts[first], [seconds[second]])
        return _Laid(
            (alignment.warp.on_grid(GRID) + 1) * (GRID / 2) - 0.5, alignment.overlap.weight
        )

    own = []
    for place, pair in enumerate(pairs):
        found = laid(place, place)
        error = np.linalg.norm(found.sources - pair.sources, axis=-1)
        shared = overlap_of(pair.first[..., 2], pair.second[..., 2], pair.sources) + 1e-6
        own.append(
            found
            if np.average(error, weights=shared) < _NEAR
            else _Laid(pair.sources, found.weight)
        )
    for place, pair in enumerate(pairs):
        for rival in rivals.of(firsts[place], place, rng)[:1]:
            yield (
                _Example(pair, own[place], laid(rival, place)),
                _Example(pairs[rival], own[rival], laid(place, rival)),
            )


def _patterns(model: keras.Model, inputs: list[Array], limbs: list[Limb]) -> list[Pattern]:
    outputs = model.predict(np.stack(inputs), batch_size=16, verbose=0)["descriptors"]
    patterns = []
    for descriptors, seen, limb in zip(outputs, inputs, limbs, strict=True):
        levels, mask = quantise(descriptors, seen[..., 2].copy())
        patterns.append(
            Pattern(descriptors_of(levels), mask.astype(np.float32), limb.is_crop, limb.cylinder)
        )
    return patterns


def _row(example: _Example, rival: Pair, axes: tuple[int, ...], rng: np.random.Generator) -> Batch:
    """A mirror image of all captures is a new pair of look-alikes."""
    first, second, other = (
        np.flip(each, axes) for each in (example.pair.first, example.pair.second, rival.first)
    )
    sources = np.flip(
        [example.own.sources, example.rival.sources], tuple(1 + axis for axis in axes)
    ).copy()
    for axis in axes:
        sources[..., 1 - axis] = GRID - 1 - sources[..., 1 - axis]
    overlaps = [
        overlap_of(each[..., 2], second[..., 2], its)
        for each, its in zip((first, other), sources, strict=True)
    ]
    angles = np.array([turn_of(*each) for each in zip(sources, overlaps, strict=True)], np.float32)
    weights = np.array([example.own.weight, example.rival.weight], np.float32)
    return (
        first,
        second,
        sources,
        angles,
        np.stack(overlaps),
        weights,
        *query_patches(overlaps[0], rng),
    )
