"""Measure a method on labelled images."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ml.errors import DataSetError, MatcherError
from ml.evaluation.datasets import LabelledImage
from ml.evaluation.metrics import Evaluation
from ml.evaluation.protocol import compare_all, plan_for
from ml.method import Method


@dataclass(frozen=True)
class Failure:
    """Why one method of several has no result."""

    method: str
    problem: str

    def __str__(self) -> str:
        return f"{self.method} has no result. {self.problem}"


def evaluate(method: Method[Any], images: Sequence[LabelledImage]) -> Evaluation:
    return Evaluation(compare_all(method, plan_for(images)))


def evaluate_each(
    loaders: Mapping[str, Callable[[], Method[Any]]], images: Sequence[LabelledImage]
) -> Iterator[Evaluation | Failure]:
    """Evaluate several methods. One that fails does not take the others' results with it."""
    plan, methods = plan_for(images), []
    # All are loaded first, so that a misspelt name is refused before any long work.
    for name, load in loaders.items():
        try:
            methods.append(load())
        except MatcherError as error:
            yield Failure(name, str(error))
    for method in methods:
        try:
            yield Evaluation(compare_all(method, plan))
        except (MatcherError, DataSetError) as error:
            yield Failure(method.name, str(error))
