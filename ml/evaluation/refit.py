"""Refit a calibration on a site's own enrolments."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ml.arrays import Array
from ml.engine.engine import Engine
from ml.engine.score import Calibration
from ml.engine.template import Template

# A fit on fewer is too noisy to tighten by.
ENOUGH_TO_TIGHTEN = 2000
# More would only take longer.
MOST_HANDS = 400


@dataclass(frozen=True)
class Refit:
    calibration: Calibration
    findings: list[str]


def stranger_merits(engine: Engine, hands: Sequence[tuple[Hashable, Sequence[Template]]]) -> Array:
    """Each hand is its owner and its templates. A pair of hands counts once."""
    merits = engine.all_merits([templates[0] for _, templates in hands], [t for _, t in hands])
    strangers = np.array([[one != other for other, _ in hands] for one, _ in hands], bool)
    return np.asarray(merits[np.triu(strangers.reshape(merits.shape))])


def refit(merits: Array, standing: Calibration) -> Refit:
    """Tighten `standing` if the site's strangers call for it. It is never loosened.

    The duplicate check turned away every wrist that matched an enrolled one. So these merits lack
    the very false matches that would speak against loosening, and their tail is cut off.
    """
    count, threshold = len(merits), Engine.threshold
    false_matches = int((standing.evidence(merits) >= threshold).sum())
    findings = [f"{count} comparisons between different people, {false_matches} false matches."]
    if count - false_matches < ENOUGH_TO_TIGHTEN:
        findings.append(
            f"That is too few to refit on: it takes {ENOUGH_TO_TIGHTEN}. Nothing changes."
        )
        return Refit(standing, findings)
    findings.append(
        "The duplicate check keeps matching wrists from being enrolled, so the true number of "
        "false matches may be higher. The fit allows for that, and never loosens the threshold."
    )
    fitted = Calibration.fit(merits, ceiling=standing.merit_for(threshold))
    fitted = fitted.no_looser_than(Calibration.fit(merits), threshold)
    if fitted.merit_for(threshold) <= standing.merit_for(threshold) + 1e-9:
        return Refit(standing, [*findings, "The threshold is strict enough. Nothing changes."])
    fitted = fitted.no_looser_than(standing, threshold)
    before = float(standing.evidence(fitted.merit_for(threshold)))
    findings.append(f"A match now needs what scored {before:.1f} until now.")
    return Refit(fitted, findings)
