"""Fit a new model's calibration: a bound on strangers' merits, whichever people one draws."""

import logging
import math
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ml.arrays import Array
from ml.engine.engine import Engine
from ml.engine.model import SHIPPED, Model
from ml.engine.score import FEWEST_COMPARISONS, Calibration, search_threshold
from ml.errors import PoorFrameError
from ml.evaluation.datasets import LabelledImage, by_identity
from ml.evaluation.protocol import Extraction, Plan
from ml.synthetic import synthetic_frame

logger = logging.getLogger(__name__)

_ENOUGH_COMPARISONS = 10_000
_MOST_HANDS_A_SET = 100
_SYNTHETIC_WRISTS = range(900_000, 900_040)
# From a verify to a search of 100,000, the result is as strict as each fit.
_THRESHOLDS = (Engine.threshold, search_threshold(Engine.threshold, 100_000))
_RESAMPLES, _CONFIDENCE = 200, 0.9


@dataclass(frozen=True)
class Strangers:
    """Merits, and for each the two people who were compared."""

    merits: Array
    people: Array

    def involving(self, people: Set[str]) -> "Strangers":
        chosen = np.isin(self.people, list(people)).any(axis=1)
        return Strangers(self.merits[chosen], self.people[chosen])

    def bound(self) -> Calibration:
        """The fit that all but a few resamplings of whole people stay under."""
        names, places = np.unique(self.people, return_inverse=True)
        rng = np.random.default_rng(0)
        draws = rng.multinomial(len(names), np.full(len(names), 1 / len(names)), _RESAMPLES)
        resampled = (np.repeat(self.merits, draw[places].prod(axis=1)) for draw in draws)
        fits = [Calibration.fit(each) for each in resampled if len(each) >= FEWEST_COMPARISONS]
        fits = sorted(
            fits or [Calibration.fit(self.merits)], key=lambda fit: fit.merit_for(Engine.threshold)
        )
        return replace(fits[int(_CONFIDENCE * len(fits))], comparisons=len(self.merits))


def calibrate(
    engine: Engine, sets: Sequence[list[LabelledImage]], held_out: Set[str]
) -> Calibration:
    """One threshold must hold on every kind of image, so the hardest set decides.

    Each set is bounded whole. Training may have flattered that, so the comparisons of the people
    who were `held_out` of it are fitted too. They are too few to resample.
    """
    measured = [_real_strangers(engine, images) for images in sets]
    unseen = [strangers.involving(held_out) for strangers in measured]
    fits = [each.bound() for each in measured if len(each.merits) >= FEWEST_COMPARISONS]
    fits += [
        Calibration.fit(each.merits) for each in unseen if len(each.merits) >= FEWEST_COMPARISONS
    ]
    for fit in fits:
        logger.info("A match needs a merit of %.2f by %s", fit.merit_for(Engine.threshold), fit)
    if (count := sum(len(each.merits) for each in unseen)) < _ENOUGH_COMPARISONS:
        logger.warning(
            "There are %d comparisons of real people who were kept out of training, and a "
            "calibration needs %d. Synthetic wrists fill in, and the result is held at least as "
            "strict as the shipped one. Check it with `carpus evaluate` or `carpus calibrate`.",
            count,
            _ENOUGH_COMPARISONS,
        )
        fits.append(Model.load(SHIPPED).calibration)
        if len(merits := _synthetic_strangers(engine)) >= FEWEST_COMPARISONS:
            fits.append(Calibration.fit(merits))
    low, high = (max(fit.merit_for(score) for fit in fits) for score in _THRESHOLDS)
    spread = (high - low) / ((_THRESHOLDS[1] - _THRESHOLDS[0]) * math.log(10))
    location = low - spread * _THRESHOLDS[0] * math.log(10)
    return Calibration(location, spread, sum(len(each.merits) for each in measured))


def _real_strangers(engine: Engine, images: list[LabelledImage]) -> Strangers:
    """A mirror image is a new hand to everyone but its owner, which doubles the strangers."""
    hands = list(by_identity(images).values())[:_MOST_HANDS_A_SET]
    hands = [sorted(own, key=lambda image: image.session) for own in hands]
    probes = [image for own in hands for image in own[-2:]]
    hands += [[_mirrored(image) for image in own] for own in hands]
    plan = Plan({own[0].identity: own[:4] for own in hands}, probes, is_single_session=False)
    merits = Extraction(engine.extract, plan).table(engine.all_merits)
    people = np.array([[(probe.person, own[0].person) for own in hands] for probe in probes])
    usable = (people[..., 0] != people[..., 1]) & ~np.isnan(merits)
    return Strangers(merits[usable], people[usable])


def _mirrored(image: LabelledImage) -> LabelledImage:
    identity = f"{image.identity} mirrored"
    return replace(image, identity=identity, read=lambda: image.read()[:, ::-1].copy())


def _synthetic_strangers(engine: Engine) -> Array:
    templates = []
    for wrist in _SYNTHETIC_WRISTS:
        with suppress(PoorFrameError):
            templates.append(engine.extract(synthetic_frame(wrist, 0)))
    merits = engine.all_merits(templates, [[template] for template in templates])
    return np.asarray(merits[~np.eye(len(templates), dtype=bool)])
