"""This process's one engine."""

import threading
from dataclasses import replace
from functools import cache

from ml import Engine
from ml.engine.score import Calibration
from webapp.matching.models import SiteCalibration

_loading = threading.Lock()
_load = cache(Engine.load)


def engine() -> Engine:
    """For templates and pictures. Scores come from `scoring_engine`."""
    with _loading:
        return _load()


def scoring_engine() -> Engine:
    """The engine under this site's latest calibration, if it has one."""
    model = engine().model
    site = SiteCalibration.objects.filter(model_version=model.version).order_by("pk").last()
    if site is None:
        return engine()
    return Engine(
        replace(model, calibration=Calibration(site.location, site.spread, site.comparisons))
    )
