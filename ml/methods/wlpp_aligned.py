"""The palm method after registration: its two vectors are taken where both images overlap."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import pywt

from ml.arrays import Array, stretched
from ml.methods.palm_features import (
    LEVEL,
    PATTERNS,
    SIZE,
    WAVELETS,
    PalmFeatures,
    binary_patterns,
    features_of,
    matched_filter,
)
from ml.methods.region import region_of_interest
from ml.methods.registration import register, thumbnail
from ml.methods.wlpp_lbpv import WlppLbpv
from ml.progress import tracked

# The approximation is linear, so a matrix gives it, far sooner than a transform for each pair.
_APPROXIMATE = pywt.wavedec(np.eye(SIZE, dtype=np.float32), WAVELETS[0], level=LEVEL, axis=0)[0]
# A cell is the pixels about one coefficient of the approximation.
_CELLS = len(_APPROXIMATE)
_MARGIN = 3
_MIDDLES = np.clip(_APPROXIMATE @ np.arange(SIZE) / _APPROXIMATE.sum(axis=1), 4, SIZE - 5)
_CELL_POINTS = np.array([(x, y, 1) for y in _MIDDLES for x in _MIDDLES]).T
_CELL_OF_PIXEL = np.abs(np.arange(SIZE)[:, None] - _MIDDLES).argmin(axis=1)


@dataclass(frozen=True, eq=False)
class Palm(PalmFeatures):
    """A region, with all that can be worked out before its partner is known.

    `histograms` has each cell's LBPV, of the filtered image and of its approximation.
    """

    region: Array
    thumbnail: Array
    filtered: Array
    histograms: Array

    def to_bytes(self) -> bytes:
        return self.region.tobytes()


@dataclass(eq=False)
class AlignedWlppLbpv(WlppLbpv[Palm]):
    # Once the images are registered, finer detail agrees too.
    variance_kept = 0.95
    file = "wlpp-lbpv-aligned.npz"

    def __post_init__(self) -> None:
        self.name = "wlpp-lbpv:aligned"

    def extract(self, frame: Array) -> Palm:
        region = region_of_interest(frame, SIZE)
        filtered = matched_filter(region)
        whole = features_of(filtered)
        histograms = [
            _histogram_of_each_cell(filtered, _CELL_OF_PIXEL),
            _histogram_of_each_cell(_approximation(filtered), np.arange(_CELLS)),
        ]
        small = thumbnail(region)
        return Palm(whole.wavelets, whole.patterns, region, small, filtered, np.array(histograms))

    def overlay(self, probe: Array, reference: Array) -> Array:
        first, second = self.extract(probe), self.extract(reference)
        _, [matrix] = register(first.thumbnail, [second.thumbnail], SIZE)
        moved = cv2.warpAffine(stretched(first.filtered), matrix[:2], (SIZE, SIZE))
        return np.dstack([moved, *[stretched(second.filtered)] * 2])

    def nearest_distances(
        self, probes: Sequence[Palm], enrolments: Sequence[Sequence[Palm]]
    ) -> list[Array]:
        """The nearest sample of an enrolment is the one that the probe registers with best."""
        samples = [sample for enrolment in enrolments for sample in enrolment]
        thumbnails = [sample.thumbnail for sample in samples]
        places = np.split(np.arange(len(samples)), np.cumsum([len(own) for own in enrolments])[:-1])
        rows = []
        for probe in tracked(probes, "Comparing", len(probes)) if probes[1:] else probes:
            fits, matrices = register(probe.thumbnail, thumbnails, SIZE)
            best = [own[fits[own].argmax()] for own in places]
            differences = _differences(probe, [samples[n] for n in best], matrices[best])
            pairs = zip(differences, self.projections, strict=True)
            rows.append([np.linalg.norm(each @ onto.axes, axis=1) for each, onto in pairs])
        return list(np.array(rows).swapaxes(0, 1))


def _approximation(images: Array) -> Array:
    return np.asarray(_APPROXIMATE @ images @ _APPROXIMATE.T)


def _histogram_of_each_cell(image: Array, cell_of_line: Array) -> Array:
    codes, variance = binary_patterns(image).astype(int), binary_patterns(image, "var")
    lines = cell_of_line[1:-1]
    bins = (lines[:, None] * _CELLS + lines) * PATTERNS + codes
    counts = np.bincount(bins.ravel(), variance.ravel(), _CELLS**2 * PATTERNS)
    return counts.reshape(-1, PATTERNS).astype(np.float32)


def _differences(probe: Palm, references: list[Palm], matrices: Array) -> list[Array]:
    """The probe's global and local vector less each reference's, both over their overlap alone."""
    moved = [
        cv2.warpAffine(probe.filtered, matrix[:2], (SIZE, SIZE), borderMode=cv2.BORDER_REPLICATE)
        for matrix in matrices
    ]
    of_reference, of_probe = _cells_in_view(np.linalg.inv(matrices)), _cells_in_view(matrices)
    first, second = (
        _z_normalised(_approximation(np.array(images)).reshape(len(images), -1), of_reference)
        for images in (moved, [reference.filtered for reference in references])
    )
    # The patterns do not change with a turn, so each image's own are counted.
    own, theirs = (
        _z_normalised((cells[:, None, None] @ histograms)[:, :, 0], np.ones(PATTERNS, bool))
        for cells, histograms in (
            (of_probe, probe.histograms),
            (of_reference, np.array([reference.histograms for reference in references])),
        )
    )
    # The two wavelets give equal parts.
    patterns = (own - theirs)[:, [0, 1, 1]].reshape(len(references), -1)
    return [np.tile(first - second, len(WAVELETS)), patterns]


def _cells_in_view(matrices: Array) -> Array:
    """For each matrix, which cells it takes to a place inside the other image."""
    places = matrices[:, :2] @ _CELL_POINTS
    return np.asarray(((places >= _MARGIN) & (places <= SIZE - 1 - _MARGIN)).all(axis=1))


def _z_normalised(rows: Array, counted: Array) -> Array:
    """By the values that are counted. The others become zero, and a row keeps its full length."""
    centred = (rows - rows.mean(axis=-1, keepdims=True, where=counted)) * counted
    return np.asarray(centred / (centred.std(axis=-1, keepdims=True) + 1e-9))
