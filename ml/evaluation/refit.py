"""Refit a calibration on a site's own enrolments."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ml.arrays import Array
from ml.engine.batch import align_all
from ml.engine.engine import Engine
from ml.engine.score import Calibration
from ml.engine.template import Template

# With no error in n trials, a rate is below 3/n at 95% confidence.
ENOUGH_TO_LOOSEN = round(3 * 10**Engine.threshold)
# A fit on fewer is too noisy even to tighten by.
ENOUGH_TO_TIGHTEN = 2000
# Enough hands to loosen. More would only take longer.
MOST_HANDS = 800


@dataclass(frozen=True)
class Refit:
    calibration: Calibration
    findings: list[str]


def stranger_merits(hands: Sequence[tuple[Hashable, Sequence[Template]]]) -> Array:
    """Each hand is its owner and its templates. A pair of hands counts once."""
    merits = align_all([templates[0] for _, templates in hands], [t for _, t in hands])
    strangers = np.array([[one != other for other, _ in hands] for one, _ in hands], bool)
    return np.asarray(merits[np.triu(strangers.reshape(merits.shape))])


def refit(merits: Array, standing: Calibration) -> Refit:
    count, threshold = len(merits), Engine.threshold
    false_matches = int((standing.evidence(merits) >= threshold).sum())
    findings = [f"{count} comparisons between different people, {false_matches} false matches."]
    if count < ENOUGH_TO_TIGHTEN:
        findings.append(
            f"That is too few to refit on: it takes {ENOUGH_TO_TIGHTEN}. Nothing changes."
        )
        return Refit(standing, findings)
    findings.append(
        f"So many can show a false match rate of 1 in {count // 3:,} at best. "
        "Anything stricter is an extrapolation."
    )
    fitted = Calibration.fit(merits)
    if count < ENOUGH_TO_LOOSEN or (fitted.evidence(merits) >= threshold).any():
        fitted = fitted.no_looser_than(standing, threshold)
        findings.append(
            f"The threshold is not loosened: that takes {ENOUGH_TO_LOOSEN:,} comparisons with no "
            "false match."
        )
    before = float(standing.evidence(fitted.merit_for(threshold)))
    findings.append(f"A match now needs what the model's own calibration scores as {before:.1f}.")
    return Refit(fitted, findings)
