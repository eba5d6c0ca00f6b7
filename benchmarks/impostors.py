"""What a stranger gains by showing less, or something else, than a sharp wrist."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from benchmarks.measure import enrol_all, table
from ml import Engine, PoorFrameError
from ml.arrays import Array, blur, to_bytes


def _striped(frame: Array, rng: np.random.Generator) -> Array:
    """Wavering lines along the limb, drawn on its skin with its own veins smoothed away."""
    y, x = np.indices(frame.shape)
    across = x + rng.normal(0, 0.15) * y + rng.uniform(0, 6) * np.sin(y / rng.uniform(20, 60))
    lines = np.maximum(0, np.sin(across / rng.uniform(3, 8))) ** 4
    return to_bytes(blur(frame, 6) / 255 * (1 - 0.25 * lines))


def _patch(frame: Array, rng: np.random.Generator) -> Array:
    middle = int(np.average(np.arange(frame.shape[1]), weights=frame.sum(axis=0)))
    return frame[:64, middle - 32 : middle + 32]


_TRICKS: dict[str, Callable[[Array, np.random.Generator], Array]] = {
    "Their own wrist": lambda frame, _: frame,
    "A strip of 80 rows": lambda frame, _: frame[:80],
    "A strip of 60 rows": lambda frame, _: frame[:60],
    "A 64-pixel patch": _patch,
    "Blurred, sigma 2": lambda frame, _: blur(frame, 2),
    "Blurred, sigma 3": lambda frame, _: blur(frame, 3),
    "Stripes": _striped,
}


def run(engine: Engine, data: Path, split: str) -> None:
    plan, enrolments = enrol_all(engine, data / "wrists" / split)
    probes = plan.probes[::3]
    is_stranger = np.array([[probe.identity != key for key in enrolments] for probe in probes])
    row = table("Shown", "Refused", "99th percentile", "Highest score", "False matches")
    rng = np.random.default_rng(0)
    for label, trick in _TRICKS.items():
        templates, accepted = [], []
        for number, probe in enumerate(probes):
            with suppress(PoorFrameError):
                templates.append(engine.extract(trick(probe.read(), rng)))
                accepted.append(number)
        scores = np.zeros(is_stranger.shape)
        scores[accepted] = engine.compare_all(templates, list(enrolments.values()))
        scores = scores[is_stranger]
        row(
            label,
            f"{len(probes) - len(accepted)} of {len(probes)}",
            f"{np.percentile(scores, 99):.1f}",
            f"{scores.max():.1f}",
            (scores >= engine.threshold).sum(),
        )
