"""How dark a vein looks at each wavelength, for the simulator. A model, checked against no skin.

The skin's absorption and scattering are from S. Jacques, "Skin Optics" (Oregon Medical Laser
Center, 1998), and haemoglobin's extinction is from S. Prahl's table there. Water is left out, so
the model is poor above 900 nm. Paper and toner are assumed to be the same at every wavelength.
"""

import math
from dataclasses import dataclass

import numpy as np

# Nanometres, and the molar extinction of oxygenated and of deoxygenated haemoglobin, per cm and M.
_EXTINCTION = np.array(
    [
        (700, 290, 1794),
        (720, 348, 1326),
        (740, 446, 1116),
        (760, 586, 1549),
        (770, 650, 1312),
        (780, 710, 1075),
        (800, 816, 762),
        (820, 916, 694),
        (850, 1058, 691),
        (860, 1092, 694),
        (880, 1154, 726),
        (900, 1198, 762),
        (940, 1214, 693),
    ]
)
# Whole blood has 150 g of haemoglobin a litre, at 64,500 g a mole.
_MOLARITY = 150 / 64_500
_BLOOD_IN_DERMIS = 0.002


@dataclass(frozen=True)
class Vein:
    """The share of its blood that carries oxygen, and its width and depth in centimetres."""

    saturation: float = 0.65
    width: float = 0.2
    depth: float = 0.1

    def contrast(self, wavelength: float) -> float:
        """The share of the light that gets down to the vein and back, and that its blood absorbs.

        Melanin lies above both the vein and the skin beside it, and so changes no contrast.
        """
        oxygenated, deoxygenated = (
            np.interp(wavelength, _EXTINCTION[:, 0], column) for column in _EXTINCTION.T[1:]
        )
        extinction = self.saturation * oxygenated + (1 - self.saturation) * deoxygenated
        blood = math.log(10) * extinction * _MOLARITY
        absorption = 0.244 + 85.3 * math.exp((154 - wavelength) / 66.2) + _BLOOD_IN_DERMIS * blood
        scattering = 2e5 * wavelength**-1.5 + 2e12 * wavelength**-4
        attenuation = math.sqrt(3 * absorption * (absorption + scattering))
        return math.exp(-2 * attenuation * self.depth) * -math.expm1(-blood * self.width)
