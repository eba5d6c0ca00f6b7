"""Every comparison of an evaluation, as CSV."""

import csv
from collections.abc import Sequence
from typing import TextIO

import numpy as np

from ml.evaluation.metrics import Evaluation
from ml.spreadsheets import as_text


def write_scores(
    evaluations: Sequence[Evaluation], file: TextIO, names_methods: bool = False
) -> None:
    """With `names_methods`, a last column tells the methods apart."""
    width = 5 if names_methods else 4
    writer = csv.writer(file)
    writer.writerow(["probe", "reference", "score", "match", "method"][:width])
    for evaluation in evaluations:
        plan, method = evaluation.plan, evaluation.method
        for probe, scores in zip(plan.probes, evaluation.scores, strict=True):
            for identity, score in zip(plan.enrolments, scores, strict=True):
                written = "" if np.isnan(score) else float(score)
                is_match = int(score >= method.threshold)
                row = [as_text(probe.name), as_text(identity), written, is_match, method.name]
                writer.writerow(row[:width])
