"""One HTML file that holds an evaluation's figures, charts and worst pairs."""

from base64 import b64encode
from dataclasses import dataclass

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from ml.arrays import Array, fit_within
from ml.engine.engine import Engine
from ml.engine.pictures import overlay_picture
from ml.evaluation import charts
from ml.evaluation.metrics import Evaluation
from ml.images import encode_png

_WORST = 5


@dataclass(frozen=True)
class _Pair:
    probe: str
    reference: str
    score: float
    pictures: list[str]


def render_report(evaluation: Evaluation, engine: Engine, title: str) -> str:
    templates = Environment(
        loader=PackageLoader("ml.evaluation", "."), autoescape=True, undefined=StrictUndefined
    )
    draw = (charts.det_chart, charts.cmc_chart, charts.score_chart)
    return templates.get_template("report.html").render(
        title=title,
        model_version=engine.model_version,
        evaluation=evaluation,
        charts=[_data_url("svg+xml", chart(evaluation)) for chart in draw],
        worst={
            "Lowest mated scores": _worst(evaluation, engine, evaluation.mated, 1),
            "Highest non-mated scores": _worst(evaluation, engine, ~evaluation.mated, -1),
        },
    )


def _worst(evaluation: Evaluation, engine: Engine, kind: Array, sign: int) -> list[_Pair]:
    plan, refusals = evaluation.comparisons.plan, evaluation.comparisons.refusals
    enrolments = list(plan.enrolments.values())
    places = np.argwhere(kind & ~np.isnan(evaluation.scores))
    pairs = []
    for row, column in places[np.argsort(sign * evaluation.scores[tuple(places.T)])[:_WORST]]:
        probe = plan.probes[row].read()
        samples = [image for image in enrolments[column] if image not in refusals]
        frames = [image.read() for image in samples]
        best = engine.match(engine.extract(probe), [engine.extract(f) for f in frames]).sample
        pictures = (probe, frames[best], overlay_picture(engine, probe, frames[best]))
        urls = [_data_url("png", encode_png(fit_within(picture, 300))) for picture in pictures]
        pairs.append(
            _Pair(plan.probes[row].name, samples[best].name, evaluation.scores[row, column], urls)
        )
    return pairs


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{b64encode(content).decode()}"
