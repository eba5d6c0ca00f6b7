"""Measure an engine on labelled images."""

from pathlib import Path

from ml.engine.engine import Engine
from ml.evaluation.datasets import LabelledImage, read_data_set
from ml.evaluation.metrics import Evaluation
from ml.evaluation.protocol import compare_all, plan_for


def evaluate(engine: Engine, folder: Path) -> Evaluation:
    comparisons = compare_all(engine, plan_for(read_data_set(folder)), LabelledImage.read)
    return Evaluation(
        comparisons,
        engine.model.calibration.evidence(comparisons.merits),
        engine.threshold,
        engine.search_threshold(len(comparisons.plan.enrolments)),
    )
