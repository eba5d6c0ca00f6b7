"""The error rates on each set, as `carpus evaluate` finds them."""

from pathlib import Path

from benchmarks.measure import SETS, stopwatch, table
from ml import Engine
from ml.evaluation import evaluate
from ml.evaluation.datasets import read_data_set


def run(engine: Engine, data: Path, split: str) -> None:
    row = table(
        "Set",
        "EER",
        "FNMR at FMR 0.01%",
        "False matches",
        "True probes rejected",
        "Refused",
        "Balanced pairs: accuracy, F1",
        "Time",
    )
    for name in SETS:
        took: list[float] = []
        with stopwatch(took):
            evaluation = evaluate(engine, read_data_set(data / name / split))
            rates = {label: rate.value for label, rate in evaluation.rates.items()}
        row(
            f"`{name}`",
            f"{rates['EER']:.2%}",
            f"{rates['FNMR at FMR 0.01%']:.1%}",
            (evaluation.matches & ~evaluation.mated).sum(),
            f"{rates['FNMR at the threshold']:.1%}",
            f"{rates['FTA']:.1%}",
            ", ".join(f"{rates[f'{each} on balanced pairs']:.1%}" for each in ("Accuracy", "F1")),
            f"{took[0] / 1000:.0f} s",
        )
