"""What an evaluation says, on scores that the test chooses."""

from pathlib import PurePath

import numpy as np
import pytest

from ml.errors import MatcherError
from ml.evaluation import Failure, evaluate, evaluate_each
from ml.evaluation.datasets import label_images
from ml.evaluation.report import render_report
from ml.evaluation.wording import MEANINGS
from ml.method import Method
from ml.methods.unet_matchers import Embedding


class ByBrightness(Method):
    """Two frames match if their brightness differs by no more than `tolerance`."""

    name, fitting = "brightness", "Nothing was fitted."

    def __init__(self, tolerance=0.5):
        self.threshold = -tolerance

    def extract(self, frame):
        return Embedding(frame[0, :1].astype(float))

    def compare(self, probe, enrolment):
        return -min(abs(probe.vector[0] - sample.vector[0]) for sample in enrolment)

    def stages(self, frame):
        return {}


def data_set(levels, probes=1):
    files = {
        PurePath(f"{hand:03}_L/s{min(n, 1) + 1}_{n}.png"): lambda level=level: np.full(
            (8, 8), level, np.uint8
        )
        for hand, level in enumerate(levels)
        for n in range(probes + 1)
    }
    return label_images(files, "The set")


def test_two_identities_that_match_throughout_are_flagged():
    twins = data_set([10, 20, 30, 20], probes=2)
    evaluation = evaluate(ByBrightness(), twins.images)
    [warning] = evaluation.warnings
    assert "001_L and 003_L match in 4 of their 4 comparisons" in warning
    report = render_report([evaluation], "Twins", twins)
    assert report.index("Found 12 images of 4 hands") < report.index(warning) < report.index("EER")
    assert all(meaning.replace("'", "&#39;") in report for meaning in MEANINGS.values())
    assert not evaluate(ByBrightness(), data_set([10, 20, 30]).images).warnings


def test_a_method_that_confuses_strangers_flags_nobody():
    class Lopsided(ByBrightness):
        def compare(self, probe, enrolment):
            return probe.vector[0] - enrolment[0].vector[0]

    assert not evaluate(Lopsided(1), data_set(range(6)).images).warnings


@pytest.mark.parametrize(
    ("hands", "eer", "strict", "fmr"),
    [
        (4, "too few", "too few", "too few"),
        (20, "0 of 20", "too few", "0 of 380"),
        (101, "0 of 101", "0 of 101", "0 of 10,100"),
    ],
)
def test_no_rate_is_given_that_the_comparisons_cannot_measure(hands, eer, strict, fmr):
    rates = evaluate(ByBrightness(), data_set(range(hands)).images).rates
    assert list(rates) == list(MEANINGS)
    assert [rate.figure for rate in rates.values()][:3] == [eer, strict, fmr]
    if hands == 20:
        remark = rates["FNMR at FMR 0.01%"].remark
        assert remark == "needs 10,000 non-mated comparisons, and has 380"
        assert rates["EER"].remark.startswith("under 15%")


def test_a_failed_method_is_named_and_the_others_keep_their_results():
    class Failing(ByBrightness):
        name = "late"

        def compare(self, probe, enrolment):
            raise MatcherError("It gave 7.")

    def refused():
        raise MatcherError("It is damaged.")

    loaders = {"late": Failing, "early": refused, "brightness": ByBrightness}
    *failures, evaluation = evaluate_each(loaders, data_set([1, 2]).images)
    assert failures == [Failure("early", "It is damaged."), Failure("late", "It gave 7.")]
    assert "late has no result. It gave 7." in render_report([evaluation], "", None, failures)
