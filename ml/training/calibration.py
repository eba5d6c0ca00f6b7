"""Fit a new model's calibration, on people that its networks have never seen."""

import logging
from contextlib import suppress
from dataclasses import replace
from functools import reduce

import numpy as np

from ml.arrays import Array
from ml.engine.batch import align_all
from ml.engine.engine import Engine
from ml.engine.model import SHIPPED, Model
from ml.engine.score import FEWEST_COMPARISONS, Calibration
from ml.errors import PoorFrameError
from ml.evaluation.datasets import LabelledImage, by_identity
from ml.evaluation.protocol import Extraction, Plan
from ml.synthetic import synthetic_frame

logger = logging.getLogger(__name__)

_ENOUGH_COMPARISONS = 10_000
_MOST_IMAGES_A_SET = 400
_SYNTHETIC_WRISTS = range(900_000, 900_040)


def calibrate(engine: Engine, held_out_sets: list[list[LabelledImage]]) -> Calibration:
    """One threshold must hold on every kind of image, so the hardest set decides."""
    sets = [_real_strangers(engine, images) for images in held_out_sets if images]
    sets = [merits[~np.isnan(merits)] for merits in sets]
    merits = np.concatenate([[], *sets])
    if len(merits) >= _ENOUGH_COMPARISONS:
        fits = [
            Calibration.fit(each) for each in (merits, *sets) if len(each) >= FEWEST_COMPARISONS
        ]
        return reduce(lambda fit, other: fit.no_looser_than(other, Engine.threshold), fits)
    logger.warning(
        "There are %d comparisons between real people who were kept out of training, and a "
        "calibration needs %d. Synthetic wrists fill in, and the result is held at least as strict "
        "as the shipped one. Check it with `carpus evaluate` or `carpus calibrate`.",
        len(merits),
        _ENOUGH_COMPARISONS,
    )
    merits = np.append(merits, _synthetic_strangers(engine))
    shipped = Model.load(SHIPPED).calibration
    if np.isfinite(merits).sum() < FEWEST_COMPARISONS:
        return replace(shipped, comparisons=0)
    return Calibration.fit(merits).no_looser_than(shipped, Engine.threshold)


def _real_strangers(engine: Engine, images: list[LabelledImage]) -> Array:
    """A mirror image is a new hand to everyone but its owner, which doubles the strangers."""
    images = images[:_MOST_IMAGES_A_SET]
    enrolments = {
        identity: sorted(own, key=lambda image: image.session)[:4]
        for identity, own in by_identity([*images, *map(_mirrored, images)]).items()
    }
    plan = Plan(enrolments, images, is_single_session=False)
    merits = Extraction(engine.extract, plan).table(align_all)
    owners = np.array([own[0].person for own in enrolments.values()])
    return np.asarray(merits[np.array([image.person for image in images])[:, None] != owners])


def _mirrored(image: LabelledImage) -> LabelledImage:
    identity = f"{image.identity} mirrored"
    return replace(image, identity=identity, read=lambda: image.read()[:, ::-1].copy())


def _synthetic_strangers(engine: Engine) -> Array:
    templates = []
    for wrist in _SYNTHETIC_WRISTS:
        with suppress(PoorFrameError):
            templates.append(engine.extract(synthetic_frame(wrist, 0)))
    merits = align_all(templates, [[template] for template in templates])
    return np.asarray(merits[~np.eye(len(templates), dtype=bool)])
