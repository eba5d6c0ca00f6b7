"""Find two identities that are probably one hand."""

import numpy as np

from ml.arrays import Array
from ml.evaluation.protocol import Plan

_SHARE_THAT_MATCHES = 0.75
# A method that matches more of the other strangers than this cannot tell a mistake from its own.
_STRAY_MATCHES, _STRAY_SHARE = 2, 0.001


def labelling_warnings(plan: Plan, scores: Array, threshold: float) -> list[str]:
    """A sentence for each two identities that match throughout."""
    matched, compared = (
        _between_hands(plan, events) for events in (scores >= threshold, ~np.isnan(scores))
    )
    are_alike = (matched >= 2) & (matched >= _SHARE_THAT_MATCHES * compared)
    if matched[~are_alike].sum() > max(_STRAY_MATCHES, _STRAY_SHARE * compared.sum()):
        return []
    names = list(plan.enrolments)
    return [
        f"Likely labelling mistake: {names[one]} and {names[other]} match in "
        f"{matched[one, other]} of their {compared[one, other]} comparisons, so they may be one "
        "hand. The rates count these as false matches."
        for one, other in np.argwhere(are_alike)
    ]


def _between_hands(plan: Plan, events: Array) -> Array:
    """From probes x hands to hands x hands, with each two hands' count above the diagonal."""
    counts = np.zeros((events.shape[1],) * 2, int)
    np.add.at(counts, plan.mated.argmax(axis=1), events)
    return np.triu(counts + counts.T, 1)
