"""The report's charts, as SVG."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ml.evaluation.metrics import Evaluation

_TEAL, _ORANGE = "#0b6b74", "#d9730d"


def det_chart(evaluations: Sequence[Evaluation]) -> bytes:
    axes = _axes("Detection error trade-off", "False match rate", "False non-match rate")
    # A log axis has no zero, so a rate of zero is drawn at half of one error.
    mated = evaluations[0].mated
    floors = [0.5 / kind.sum() for kind in (~mated, mated)]
    for evaluation in evaluations:
        axes.loglog(*map(np.maximum, evaluation.curve.rates(), floors), label=_label(evaluation))
    axes.set(xlim=(0.8 * floors[0], 1), ylim=(0.8 * floors[1], 1))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda rate, _: f"{100 * rate:g}%")
    return _svg(axes)


def cmc_chart(evaluations: Sequence[Evaluation]) -> bytes:
    axes = _axes("Cumulative match characteristic", "Rank", "Probes found")
    ranks = np.arange(1, min(20, evaluations[0].scores.shape[1]) + 1)
    for evaluation in evaluations:
        found = (evaluation.ranks[:, None] <= ranks).mean(axis=0)
        axes.plot(ranks, found, ".-", label=_label(evaluation))
    axes.set_ylim(top=1.002)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return _svg(axes)


def score_chart(evaluation: Evaluation) -> bytes:
    axes = _axes("Scores", "Score", "Comparisons")
    scored, threshold = ~np.isnan(evaluation.scores), evaluation.method.threshold
    bins = np.histogram_bin_edges(np.append(evaluation.scores[scored], threshold), 60)
    for kind, label, colour in (
        (~evaluation.mated, "Non-mated", _ORANGE),
        (evaluation.mated, "Mated", _TEAL),
    ):
        counts, _ = np.histogram(evaluation.scores[scored & kind], bins)
        axes.stairs(counts, bins, fill=True, alpha=0.75, color=colour, label=label)
    axes.axvline(threshold, color="black", linestyle="--", label="Threshold")
    axes.set_yscale("symlog")
    return _svg(axes)


def _label(evaluation: Evaluation) -> str:
    """Matplotlib would read a user's dollar signs as mathematics."""
    return evaluation.method.name.replace("$", r"\$")


def _axes(title: str, x_label: str, y_label: str) -> Axes:
    axes = Figure((4.4, 3.5), layout="constrained").subplots()
    axes.set(title=title, xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.grid(color="#e3e8ec")
    return axes


def _svg(axes: Axes) -> bytes:
    file = io.BytesIO()
    axes.legend(fontsize="small")
    figure = axes.get_figure(root=True)
    assert figure
    figure.savefig(file, format="svg")
    return file.getvalue()
