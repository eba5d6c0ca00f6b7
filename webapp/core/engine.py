"""This process's one engine."""

import threading
from dataclasses import replace
from functools import cache

from ml import Engine
from ml.engine.score import Calibration
from webapp.core.models import SiteRecord

_loading = threading.Lock()
_load = cache(Engine.load)


def engine() -> Engine:
    """This process's engine, for templates and pictures.

    Scores come from `scoring_engine`.
    """
    with _loading:
        return _load()


def scoring_engine() -> Engine:
    """The engine under this site's threshold, and its calibration if it has one."""
    site, model = SiteRecord.current(), engine().model
    if fitted := site.calibrations.get(model.version):
        model = replace(model, calibration=Calibration(**fitted))
    scoring = Engine(model)
    scoring.threshold = site.threshold
    return scoring
