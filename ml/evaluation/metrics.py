"""Error rates, named as in ISO/IEC 19795. A refusal counts as a non-match."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ml.arrays import Array
from ml.evaluation.mislabelling import labelling_warnings
from ml.evaluation.protocol import Comparisons
from ml.evaluation.wording import counted
from ml.method import Method

_RESAMPLES = 300
# With fewer trials, one error moves a rate by over five points.
_FEWEST_TRIALS = 20
_STRICT_FMR = 1e-4


@dataclass(frozen=True)
class Rate:
    """A share from 0 to 1, with its 95% interval.

    `shortfall` says what is lacking, if the comparisons are too few to measure it.
    """

    value: float
    low: float
    high: float
    trials: int
    shortfall: str

    @property
    def interval(self) -> str:
        """Where no error was seen, resampling finds none either, which is no proof of none."""
        return f"{self.low:.3%} to {self.high:.3%}" if self.low < self.high else "no interval"

    @property
    def figure(self) -> str:
        """The rate as a report gives it."""
        if self.shortfall:
            return "too few"
        return f"{self.value:.3%}" if self.value else f"0 of {self.trials:,}"

    @property
    def remark(self) -> str:
        """How far the figure can be trusted."""
        if self.shortfall or self.value:
            return self.shortfall or self.interval
        return f"under {300 / self.trials:.2g}%, if the trials were independent"


class ErrorCurve:
    """FMR and FNMR at every threshold. The scores are sorted once, for any weights."""

    def __init__(self, scores: Array, mated: Array) -> None:
        scores = np.where(np.isnan(scores), -np.inf, scores).ravel()
        self._order = np.argsort(scores)
        self._mated = mated.ravel()[self._order]
        ordered = scores[self._order]
        self.thresholds = np.append(np.unique(ordered[np.isfinite(ordered)]), np.inf)
        self._below = np.searchsorted(ordered, self.thresholds)

    def rates(self, weights: Array | None = None) -> tuple[Array, Array]:
        weight = 1.0 if weights is None else weights.ravel()[self._order]
        strangers, mates = (
            np.append(0, np.cumsum(weight * kind)) for kind in (~self._mated, self._mated)
        )
        with np.errstate(invalid="ignore"):
            return 1 - strangers[self._below] / strangers[-1], mates[self._below] / mates[-1]

    def equal_error(self) -> tuple[float, float]:
        """The rate, and the threshold that gives it."""
        rate, place = _equal_error(*self.rates())
        return rate, float(self.thresholds[place])


def _equal_error(fmr: Array, fnmr: Array) -> tuple[float, int]:
    closest = int(np.abs(fmr - fnmr).argmin())
    return float(fmr[closest] + fnmr[closest]) / 2, closest


class Evaluation:
    def __init__(self, comparisons: Comparisons) -> None:
        self.comparisons = comparisons
        self.method: Method[Any] = comparisons.method
        self.plan, self.refusals = comparisons.extraction.plan, comparisons.extraction.refusals
        self.scores, self.mated = comparisons.scores, self.plan.mated
        self.matches = self.scores >= self.method.threshold
        self.curve = ErrorCurve(self.scores, self.mated)

    @property
    def extraction_milliseconds(self) -> float:
        return 1000 * float(np.median(self.comparisons.extraction.seconds))

    @property
    def template_bytes(self) -> int:
        templates = self.comparisons.extraction.features.values()
        return int(np.median([len(template.to_bytes()) for template in templates]))

    @cached_property
    def ranks(self) -> Array:
        """Of each probe's own hand, from 1; infinite if it was refused. A tie counts against it."""
        own = self.scores[self.mated][:, None]
        return np.where(np.isnan(own[:, 0]), np.inf, (self.scores >= own).sum(axis=1))

    @cached_property
    def rates(self) -> dict[str, Rate]:
        """One person's comparisons are not independent, so the intervals resample whole people."""
        people, owners = np.unique(
            [images[0].person for images in self.plan.enrolments.values()], return_inverse=True
        )
        rng = np.random.default_rng(0)
        draws = rng.multinomial(len(people), np.full(len(people), 1 / len(people)), _RESAMPLES)
        resampled = [list(self._weighted_rates(draw[owners]).values()) for draw in draws]
        lows, highs = np.nanpercentile(resampled, [2.5, 97.5], axis=0)
        measured = self._weighted_rates(np.ones(len(owners)))
        return {
            name: Rate(value, low, high, *self._trials_and_shortfall(name))
            for (name, value), low, high in zip(measured.items(), lows, highs, strict=True)
        }

    @property
    def warnings(self) -> list[str]:
        return labelling_warnings(self.plan, self.scores, self.method.threshold)

    def _trials_and_shortfall(self, rate: str) -> tuple[int, str]:
        probes, hands = self.scores.shape
        strangers = (probes * (hands - 1), "non-mated comparisons")
        needs = {
            "FMR at the threshold": [(_FEWEST_TRIALS, *strangers)],
            "FTE": [(_FEWEST_TRIALS, hands, "hands")],
        }.get(rate, [(_FEWEST_TRIALS, probes, "probes")])
        trials = needs[0][1]
        if rate == "FNMR at FMR 0.01%":
            needs.insert(0, (round(1 / _STRICT_FMR), *strangers))
        for least, count, kind in needs:
            if count < least:
                return trials, f"needs {least:,} {kind}, and has {count:,}"
        return trials, ""

    def _weighted_rates(self, hands: Array) -> dict[str, float]:
        """`hands` says how many times each enrolled hand, and so each of its probes, counts."""
        probes = self.mated @ hands
        fmr, fnmr = self.curve.rates(np.where(self.mated, hands, np.outer(probes, hands)))
        shipped = np.searchsorted(self.curve.thresholds, self.method.threshold)
        plan, refusals = self.plan, self.refusals
        found = self.scores >= self.method.search_threshold(len(hands))

        def share(events: Array | list[bool], weights: Array) -> float:
            return float(np.dot(events, weights) / weights.sum()) if weights.any() else np.nan

        accepted = self.comparisons.pair_scores >= self.method.threshold
        true_pairs, false_pairs = (share(column, probes) for column in accepted.T)
        return {
            "EER": _equal_error(fmr, fnmr)[0],
            "FNMR at FMR 0.01%": fnmr[np.argmax(fmr <= _STRICT_FMR + 1e-12)],
            "FMR at the threshold": fmr[shipped],
            "FNMR at the threshold": fnmr[shipped],
            "FTA": share([probe in refusals for probe in plan.probes], probes),
            "FTE": share([set(own) <= refusals.keys() for own in plan.enrolments.values()], hands),
            "FPIR": share((found & ~self.mated).sum(axis=1) > 0, probes),
            "FNIR": share(~found[self.mated] | (self.ranks > 1), probes),
            "Rank 1": share(self.ranks == 1, probes),
            "Accuracy on balanced pairs": (true_pairs + 1 - false_pairs) / 2,
            "F1 on balanced pairs": 2 * true_pairs / (true_pairs + false_pairs + 1),
        }

    def summary(self) -> list[str]:
        plan = self.plan
        strangers = int((~self.mated).sum())
        false_matches = int((self.matches & ~self.mated).sum())
        missed = int((~self.matches & self.mated).sum())
        lines = [
            self.method.fitting,
            f"An image takes {self.extraction_milliseconds:.1f} ms and a pair "
            f"{1000 * self.comparisons.seconds_a_pair:.2f} ms. A template has "
            f"{self.template_bytes:,} bytes.",
            f"{len(plan.enrolments)} hands, {len(plan.probes)} mated and {strangers} non-mated "
            f"comparisons, {counted(len(self.refusals), 'image')} refused.",
            f"At the threshold of {self.method.threshold:.3g}: "
            f"{counted(false_matches, 'false match', 'false matches')} and "
            f"{counted(missed, 'false non-match', 'false non-matches')}.",
        ]
        if plan.is_single_session:
            lines.append(
                "There is one capture session, so each hand's first half of samples was enrolled "
                "and the rest were probes. That flatters the figures."
            )
        return lines
