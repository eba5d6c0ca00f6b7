"""Coarse alignment: try every shift of a fixed set of poses at once, as a product of spectra."""

from collections.abc import Iterator

import numpy as np

from ml.arrays import Array
from ml.engine.surface import CHANNELS

# Shares of the canvas. A forearm has no landmark along its axis, so it may slide far that way.
_REACH_X, _REACH_Y = 0.17, 0.5


class CoarseSearch:
    """Works on maps of `size` cells a side, and tries shifts that are `step` cells apart.

    At these sizes a Fourier transform is quickest as a matrix product, which also gives shifts
    between cells.
    """

    def __init__(self, size: int, step: float) -> None:
        self.size = size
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

    def probe_spectra(self, posed: Array) -> Array:
        """From size x size x poses x channels to waves x poses x channels."""
        # Without this the largest scale would win on its size alone.
        norms = np.sqrt(np.einsum("ijk,ijk->j", *[posed.reshape(self.size**2, -1, CHANNELS)] * 2))
        flat = posed.reshape(self.size, self.size, -1) / np.repeat(norms + 1e-6, CHANNELS)
        return self._spectrum(flat).reshape(-1, len(norms), CHANNELS)

    def reference_spectra(self, maps: Array) -> Array:
        """From references x size x size x channels to waves x channels x references."""
        return self._spectrum(np.moveaxis(maps, 0, -1)).reshape(-1, CHANNELS, len(maps)).conj()

    def agreement(self, poses: Array, references: Array) -> Array:
        """Unnormalised correlation: shifts x poses x references."""
        products = (poses @ references).reshape(self._back_y.shape[1], -1)
        rows = (self._back_y @ products).reshape(len(self._shifts_y), len(self._forward_x), -1)
        agreement = self._back_x @ np.concatenate([rows.real, rows.imag], axis=1)
        return np.asarray(agreement.reshape(-1, poses.shape[1], references.shape[2]))

    def best_placements(
        self, poses: Array, references: Array, count: int
    ) -> Iterator[tuple[int, int, tuple[float, float]]]:
        """The best pairs of a pose and a reference, with their shifts on the unit canvas."""
        agreement = self.agreement(poses, references)
        for pair in np.argsort(-agreement.max(axis=0), axis=None)[:count].tolist():
            pose, reference = divmod(pair, references.shape[2])
            y, x = divmod(int(agreement[:, pose, reference].argmax()), len(self._shifts_x))
            yield (
                pose,
                reference,
                (2 * self._shifts_x[x] / self.size, 2 * self._shifts_y[y] / self.size),
            )

    def _spectrum(self, maps: Array) -> Array:
        along_x = self._forward_x @ maps.astype(np.complex64, "C").reshape(self.size, self.size, -1)
        return np.asarray(self._forward_y @ along_x.reshape(self.size, -1))
