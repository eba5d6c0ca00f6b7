"""The skin check on simulated wrists and prints. No real skin or paper is in these figures.

Only the veins of a synthetic wrist change with the wavelength here: its creases, tendons and hair
do not. Each person has veins of their own depth, width and oxygen.
"""

from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np

from benchmarks.measure import table
from devicebridge.cameras.reflectance import Vein
from devicebridge.skin import contrast_ratio
from ml.synthetic import Pose, grow_anatomy, photograph
from webapp.stations.skin_limits import separate

_PEOPLE, _SET_UPS = 150, 200
_BANK, _OTHER_BANKS = 860, (740, 770, 880)
# Toner is taken to be the same at every wavelength. One sheet is allowed to differ by this much.
_TONER_SPREAD = 0.02
_PRINT = 0


def run() -> None:
    rng = np.random.default_rng(0)
    ratios: dict[int, list[float | None]] = defaultdict(list)
    for person in range(_PEOPLE):
        for bank, ratio in _measure(9000 + person, rng).items():
            ratios[bank].append(ratio)
    prints = ratios[_PRINT]
    row = table(
        "Second bank", "Skin gives", "Set-ups that switch on", "Wrists refused", "Prints passed"
    )
    for bank in _OTHER_BANKS:
        refused, passed = [], []
        for _ in range(_SET_UPS):
            order = rng.permutation(_PEOPLE)
            shown_prints = [ratio for n in order if (ratio := prints[n])][:4]
            shown_wrists = [ratio for n in order if (ratio := ratios[bank][n])][:5]
            if limits := separate(prints=shown_prints, wrists=shown_wrists).limits:
                others = order[10:]
                refused.append(1 - _share_within(limits, [ratios[bank][n] for n in others]))
                passed.append(_share_within(limits, [prints[n] for n in others]))
        low, high = np.percentile([ratio for ratio in ratios[bank] if ratio], [5, 95])
        rates = [f"{np.mean(each):.1%}" if each else "" for each in (refused, passed)]
        row(f"{bank} nm", f"{low:.2f} to {high:.2f}", f"{len(refused) / _SET_UPS:.0%}", *rates)
    low, high = np.percentile([ratio for ratio in prints if ratio], [5, 95])
    print(f"\nPrints give {low:.2f} to {high:.2f}. Each range leaves out 5% at either end.")


def _measure(seed: int, rng: np.random.Generator) -> dict[int, float | None]:
    anatomy, pose = grow_anatomy(seed), Pose.held_freely(rng)
    vein = Vein(rng.uniform(0.5, 0.8), rng.uniform(0.15, 0.3), rng.uniform(0.05, 0.2))
    first = photograph(anatomy, pose, np.random.default_rng(seed)).image
    factors = {bank: vein.contrast(bank) / vein.contrast(_BANK) for bank in _OTHER_BANKS}
    ratios = {}
    for bank, factor in (factors | {_PRINT: rng.normal(1, _TONER_SPREAD)}).items():
        changed = replace(anatomy, vein_contrast=anatomy.vein_contrast * factor)
        second = photograph(changed, pose, np.random.default_rng(seed)).image
        # The wrist drifts between the two frames, and the second has noise of its own.
        drift = cv2.getRotationMatrix2D((320, 240), rng.normal(0, 1), 1)
        drift = drift + np.column_stack([np.zeros((2, 2)), rng.normal(0, 4, 2)])
        second = cv2.warpAffine(second, drift, second.shape[::-1])
        second = cv2.convertScaleAbs(second + rng.normal(0, 2, second.shape))
        ratios[bank] = contrast_ratio(first, second, np.zeros_like(first), 1)
    return ratios


def _share_within(limits: tuple[float, float], ratios: list[float | None]) -> float:
    return float(np.mean([bool(ratio and limits[0] <= ratio <= limits[1]) for ratio in ratios]))
