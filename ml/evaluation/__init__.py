"""Measure a method on labelled images."""

from collections.abc import Sequence
from typing import Any

from ml.evaluation.datasets import LabelledImage
from ml.evaluation.metrics import Evaluation
from ml.evaluation.protocol import compare_all, plan_for
from ml.method import Method


def evaluate(method: Method[Any], images: Sequence[LabelledImage]) -> Evaluation:
    return Evaluation(compare_all(method, plan_for(images)))
