"""Wrist-vein recognition: images in, templates and scores out."""

from ml.engine.engine import Engine, Match
from ml.engine.gallery import Gallery
from ml.engine.template import Template
from ml.errors import EngineError, PoorFrameError

__all__ = ["Engine", "EngineError", "Gallery", "Match", "PoorFrameError", "Template"]
