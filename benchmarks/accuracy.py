"""The error rates on each set, as `carpus evaluate` finds them."""

import subprocess
from pathlib import Path

import numpy as np

from benchmarks.measure import SETS, stopwatch, table
from benchmarks.running_site import CARPUS, clean_environment
from ml import Engine
from ml.evaluation import evaluate
from ml.evaluation.datasets import read_data_set
from ml.evaluation.metrics import Evaluation

_RENDERED_SETS = ("forearms", "reframed", "rolled", "banded", "backdrop", "smudged")


def run(engine: Engine, data: Path, split: str) -> None:
    row = table(
        "Set",
        "True probes under 5",
        "Under 7",
        "Refused",
        "False matches",
        "Strangers at 4 or more",
        "EER",
        "FNMR at FMR 0.01%",
    )
    # The sets that are rendered from `hands` have no `train` half.
    for name in (name for name in (*SETS, *_RENDERED_SETS) if (data / name / split).exists()):
        evaluation = evaluate(engine, read_data_set(data / name / split))
        rates = {label: rate.value for label, rate in evaluation.rates.items()}
        strangers = evaluation.scores[~evaluation.mated]
        row(
            f"`{name}`",
            *(f"{share_under(evaluation, score):.1%}" for score in (5, 7)),
            f"{rates['FTA']:.1%}",
            *((strangers >= score).sum() for score in (5, 4)),
            f"{rates['EER']:.2%}",
            f"{rates['FNMR at FMR 0.01%']:.1%}",
        )


def run_timed(data: Path, split: str) -> None:
    row = table("Set", "`carpus evaluate`, as a whole process")
    for name in ("hands", "wrists"):
        taken: list[float] = []
        with stopwatch(taken):
            command = [str(CARPUS), "evaluate", str(data / name / split)]
            subprocess.run(command, env=clean_environment(), check=True, capture_output=True)
        row(f"`{name}`", f"{taken[0] / 1000:.1f} s")


def share_under(evaluation: Evaluation, score: float) -> float:
    """Of true probes. One that was refused counts."""
    return float(np.mean(~(evaluation.scores[evaluation.mated] >= score)))
