"""What another threshold would have made of recent attempts."""

from collections import Counter
from dataclasses import dataclass

from ml.engine.score import search_threshold
from webapp.attempts.models import RECOGNISED, Attempt
from webapp.core.models import SiteRecord
from webapp.reports.figures import LATEST_ATTEMPTS


@dataclass(frozen=True)
class ThresholdPreview:
    threshold: int
    false_match_rate: str
    recognised: int
    newly_rejected: int
    newly_recognised: int


def threshold_previews() -> list[ThresholdPreview]:
    latest = Attempt.objects.values_list("score", "searched", "decision")[:LATEST_ATTEMPTS]
    scored = [(score, size, decision in RECOGNISED) for score, size, decision in latest if score]
    previews = []
    for threshold, rate in SiteRecord.FALSE_MATCH_RATES.items():
        counts = Counter(
            (was, score >= search_threshold(threshold, size)) for score, size, was in scored
        )
        kept, lost, gained = counts[True, True], counts[True, False], counts[False, True]
        previews.append(ThresholdPreview(threshold, rate, kept + gained, lost, gained))
    return previews
