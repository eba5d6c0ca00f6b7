"""Coarse alignment: try every shift of a fixed set of poses at once, as a product of spectra."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ml.arrays import Array, similarity
from ml.engine.surface import CHANNELS, Surface, dot_channels, steer, unit_grid

_ANGLES = np.radians([-22, -11, 0, 11, 22])
_SCALES = (0.88, 1.0, 1.136)
# A forearm has no obvious up, so each pose is also tried end for end.
_POSES = np.array([(a + turn, s) for turn, a, s in product((0, np.pi), _ANGLES, _SCALES)])
# Shares of the canvas. A forearm has no landmark along its axis, so it may slide far that way.
_REACH_X, _REACH_Y = 0.2, 0.5


@dataclass(frozen=True)
class Placement:
    """A point p of reference number `reference` lies at `offset + p @ linear` on the probe."""

    reference: int
    offset: Array
    linear: Array


class CoarseSearch:
    """Works on maps of `size` cells a side, and tries shifts that are `step` cells apart.

    The probe's poses are sampled from a map of `source_size`, so that they keep their detail.

    At these sizes a Fourier transform is quickest as a matrix product, which also gives shifts
    between cells.
    """

    def __init__(self, size: int, source_size: int, step: float) -> None:
        self.size, self._source_size = size, source_size
        period = size + size // 2
        waves_x, waves_y = np.arange(period // 2), np.arange(1 - period // 2, period // 2)
        self._shifts_x, self._shifts_y = (
            step * np.arange(-round(reach * size / step), round(reach * size / step) + 1)
            for reach in (_REACH_X, _REACH_Y)
        )

        def transform(rows: Array, columns: Array) -> Array:
            return np.asarray(np.exp(2j * np.pi * np.outer(rows, columns) / period), np.complex64)

        self._forward_x = transform(-waves_x, np.arange(size))
        self._forward_y = transform(-waves_y, np.arange(size))
        self._back_y = transform(self._shifts_y, waves_y)
        back_x = transform(self._shifts_x, waves_x) * np.where(waves_x > 0, 2, 1).astype(np.float32)
        self._back_x = np.hstack([back_x.real, -back_x.imag])
        grids = np.stack([unit_grid(size) @ _linear_part(*pose) for pose in _POSES], axis=2)
        self._posed_grids = grids.reshape(size, -1, 2).astype(np.float32)

    def probe_spectra(self, probe: Surface) -> Array:
        """Every pose of the probe, prepared once for all references: waves x poses x channels."""
        posed, _ = probe.shrunk(self._source_size).sample(self._posed_grids)
        steered = steer(posed.reshape(self.size, self.size, len(_POSES), CHANNELS), -_POSES[:, :1])
        # Without this the largest scale would win on its size alone.
        steered /= np.sqrt(dot_channels(steered, steered).sum(axis=(0, 1)))[:, None] + 1e-6
        return self._spectrum(steered).reshape(-1, len(_POSES), CHANNELS)

    def reference_spectra(self, maps: Array) -> Array:
        """From references x size x size x channels to waves x channels x references."""
        return self._spectrum(np.moveaxis(maps, 0, -1)).reshape(-1, CHANNELS, len(maps)).conj()

    def agreement(self, poses: Array, references: Array) -> Array:
        """Unnormalised correlation: shifts x poses x references."""
        products = (poses @ references).reshape(self._back_y.shape[1], -1)
        rows = (self._back_y @ products).reshape(len(self._shifts_y), len(self._forward_x), -1)
        agreement = self._back_x @ np.concatenate([rows.real, rows.imag], axis=1)
        return np.asarray(agreement.reshape(-1, poses.shape[1], references.shape[2]))

    def best_placements(self, poses: Array, references: Array, count: int) -> list[Placement]:
        """The `count` best pairs of a pose and a reference, each at its best shift."""
        agreement = self.agreement(poses, references)
        placements = []
        for pair in np.argsort(-agreement.max(axis=0), axis=None)[:count].tolist():
            pose, reference = divmod(pair, references.shape[2])
            y, x = divmod(int(agreement[:, pose, reference].argmax()), len(self._shifts_x))
            linear = _linear_part(*_POSES[pose])
            shift = np.array([self._shifts_x[x], self._shifts_y[y]]) * 2 / self.size
            placements.append(Placement(reference, shift @ linear, linear))
        return placements

    def _spectrum(self, maps: Array) -> Array:
        along_x = self._forward_x @ maps.astype(np.complex64, "C").reshape(self.size, self.size, -1)
        return np.asarray(self._forward_y @ along_x.reshape(self.size, -1))


def _linear_part(angle: float, scale: float) -> Array:
    """Takes a row vector on the reference's canvas to the probe's."""
    return similarity((0, 0), (0, 0), angle, scale)[:2, :2].T
