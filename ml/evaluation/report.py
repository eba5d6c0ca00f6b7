"""One HTML file that holds the figures, charts and worst pairs of one or more evaluations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ml.arrays import Array, fit_within
from ml.evaluation import Failure, charts
from ml.evaluation.datasets import DataSet
from ml.evaluation.metrics import Evaluation
from ml.evaluation.wording import MEANINGS
from ml.images import data_url, encode_png

_WORST = 5


@dataclass(frozen=True)
class _Pair:
    probe: str
    reference: str
    score: float
    pictures: list[str]


def render_report(
    evaluations: Sequence[Evaluation],
    title: str,
    data_set: DataSet | None = None,
    failures: Sequence[Failure] = (),
) -> str:
    templates = Environment(
        loader=PackageLoader("ml.evaluation", "."), autoescape=True, undefined=StrictUndefined
    )
    together = (charts.det_chart, charts.cmc_chart)
    return templates.get_template("report.html").render(
        title=title,
        data_set=data_set,
        failures=failures,
        meanings=MEANINGS,
        evaluations=evaluations,
        charts=[data_url(chart(evaluations), "svg+xml") for chart in together],
        score_chart=lambda evaluation: data_url(charts.score_chart(evaluation), "svg+xml"),
        worst=lambda evaluation: {
            "Lowest mated scores": _worst(evaluation, evaluation.mated, 1),
            "Highest non-mated scores": _worst(evaluation, ~evaluation.mated, -1),
        },
    )


def _worst(evaluation: Evaluation, kind: Array, sign: int) -> list[_Pair]:
    method, features = evaluation.method, evaluation.comparisons.extraction.features
    enrolments = list(evaluation.plan.enrolments.values())
    places = np.argwhere(kind & ~np.isnan(evaluation.scores))
    pairs = []
    for row, column in places[np.argsort(sign * evaluation.scores[tuple(places.T)])[:_WORST]]:
        probe = evaluation.plan.probes[row]
        samples = [image for image in enrolments[column] if image in features]
        scores = [method.compare(features[probe], [features[image]]) for image in samples]
        closest = samples[int(np.argmax(scores))]
        frames = (probe.read(), closest.read())
        urls = [
            data_url(encode_png(fit_within(picture, 300)))
            for picture in (*frames, method.overlay(*frames))
            if picture is not None
        ]
        pairs.append(_Pair(probe.name, closest.name, evaluation.scores[row, column], urls))
    return pairs
