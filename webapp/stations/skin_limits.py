"""Decide whether prints and wrists are far apart, and where the limits between them lie."""

import math
import statistics
from dataclasses import dataclass

# These are differences between logarithms of ratios. Noise moves a print by less than the margin.
_LEAST_GAP, _LEAST_MARGIN = 0.15, 0.06


@dataclass(frozen=True)
class Separation:
    """The ratios that prints and wrists gave, in order, and the gap between their logarithms.

    `limits` are the lowest and highest ratio that count as skin. None unless the two are far apart.
    """

    prints: list[float]
    wrists: list[float]
    gap: float
    limits: tuple[float, float] | None


def separate(*, prints: list[float], wrists: list[float]) -> Separation:
    side = 1 if statistics.median(wrists) > statistics.median(prints) else -1
    paper, skin = ([side * math.log(ratio) for ratio in each] for each in (prints, wrists))
    gap, limits = min(skin) - max(paper), None
    if gap >= max(_LEAST_GAP, 2 * (max(paper) - min(paper))):
        # Nearer to the prints, because people differ from each other far more than sheets do.
        near = max(paper) + max(gap / 3, _LEAST_MARGIN)
        far = max(paper) + 2 * (max(skin) - max(paper))
        low, high = sorted(round(math.exp(side * limit), 3) for limit in (near, far))
        limits = low, high
    return Separation(sorted(prints), sorted(wrists), gap, limits)
