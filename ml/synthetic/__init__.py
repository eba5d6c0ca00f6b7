"""Seeded synthetic wrists, with exact vein and skin masks."""

from ml.synthetic.anatomy import Anatomy, grow_anatomy
from ml.synthetic.camera import Photograph, Pose, photograph, synthetic_frame
from ml.synthetic.scene import Setting

__all__ = [
    "Anatomy",
    "Photograph",
    "Pose",
    "Setting",
    "grow_anatomy",
    "photograph",
    "synthetic_frame",
]
