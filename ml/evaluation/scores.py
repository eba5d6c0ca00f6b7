"""Every comparison of an evaluation, as CSV."""

import csv
from typing import TextIO

import numpy as np

from ml.evaluation.metrics import Evaluation


def write_scores(evaluation: Evaluation, file: TextIO) -> None:
    plan = evaluation.comparisons.plan
    writer = csv.writer(file)
    writer.writerow(["probe", "reference", "score", "match"])
    for probe, scores in zip(plan.probes, evaluation.scores, strict=True):
        for identity, score in zip(plan.enrolments, scores, strict=True):
            written = "" if np.isnan(score) else float(score)
            is_match = int(score >= evaluation.threshold)
            writer.writerow([_as_text(probe.name), _as_text(identity), written, is_match])


def _as_text(name: str) -> str:
    """A spreadsheet would run a folder's name that starts like a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name
