"""Refuse a frame on which no decision can rest, and say what is wrong with it."""

import math

import cv2
import numpy as np

from ml.arrays import Array, blur, centre_of, erode, masked_blur, median
from ml.engine.inputs import Segmentation, log_canvas
from ml.engine.limb import CANVAS, Limb
from ml.engine.silhouette import locate_silhouette
from ml.errors import Flaw, PoorFrameError

_LEAST_PIXELS_ACROSS = 56
_LONGEST_ASPECT = 8
_LEAST_SHARE_ACROSS = 0.14
_FARTHEST_FROM_MIDDLE = 0.37
_DARKEST_SKIN = 36
_BURNT_OUT = 250
# Around one half, the U-Net also doubts soft frames whose veins still match well.
_SURELY_BLURRED, _LIKELY_BLURRED = 0.75, 0.5
_MOST_BURNT_SHARE = 0.4
_LEAST_SKIN_SHARE, _LEAST_SKIN_SHARE_OF_CROP = 0.35, 0.65
# In pixels of the canvas.
_LEAST_SKIN_AREA = 1500
_LEAST_VEIN_AREA = 70
_VEIN_WIDTH, _EDGE_WIDTH = np.ones((9, 9), np.uint8), np.ones((7, 7), np.uint8)
# In log intensity: about one level of an 8-bit frame.
_LEAST_VEIN_DEPTH = 0.004
_NOTABLY_COVERED = 0.25
_FACING_SHARE = 0.7
_ACROSS = np.linspace(-1, 1, CANVAS, dtype=np.float32)
_AMPLE_VEIN_AREA, _AMPLE_VEIN_DEPTH = 1200, 0.04


def check_frame(frame: Array) -> None:
    if frame.ndim != 2 or frame.dtype != np.uint8:
        raise ValueError("A frame is a two-dimensional array of uint8.")
    _refuse_if(min(frame.shape) < _LEAST_PIXELS_ACROSS, Flaw.TOO_FAR)
    _refuse_if(max(frame.shape) > _LONGEST_ASPECT * min(frame.shape), Flaw.NO_WRIST)


def check_limb(frame: Array, limb: Limb) -> None:
    skin = limb.canvas[limb.mask > 0]
    _refuse_if(skin.size == 0, Flaw.NO_WRIST)
    if median(skin) < _DARKEST_SKIN:
        # With no outline either, this is the empty background.
        raise PoorFrameError(Flaw.NO_WRIST if limb.is_crop else Flaw.TOO_DARK)
    _refuse_if(np.mean(skin > _BURNT_OUT) > _MOST_BURNT_SHARE, Flaw.TOO_BRIGHT)
    middle = np.linalg.solve(limb.matrix, [CANVAS / 2, CANVAS / 2, 1])[:2]
    offset = np.abs(middle - centre_of(frame)) / frame.shape[::-1]
    _refuse_if(offset.max() > _FARTHEST_FROM_MIDDLE, Flaw.OFF_CENTRE)
    least_width = max(_LEAST_PIXELS_ACROSS, _LEAST_SHARE_ACROSS * min(frame.shape))
    _refuse_if(limb.width_in_frame < least_width, Flaw.TOO_FAR)


def check_silhouette(frame: Array) -> None:
    """Say why the locator found no wrist, if a bright shape shows it: too far, or burnt out."""
    check_limb(frame, locate_silhouette(frame))


def check_segmentation(limb: Limb, segmentation: Segmentation) -> None:
    skin_area = segmentation.skin.sum()
    is_covered = limb.covered > _NOTABLY_COVERED
    if segmentation.blurred > _SURELY_BLURRED:
        raise PoorFrameError(Flaw.NO_WRIST if _is_plain_slope(limb.canvas) else Flaw.BLURRED)
    _refuse_if(skin_area < _LEAST_SKIN_SHARE * limb.mask.sum(), Flaw.NO_WRIST)
    # A crop has no outline to vouch for it, so blotches could pass for veins if doubt were allowed.
    sure_skin = skin_area * (1 - segmentation.blurred) / limb.mask.sum()
    _refuse_if(limb.is_crop and sure_skin < _LEAST_SKIN_SHARE_OF_CROP, Flaw.NO_WRIST)
    _refuse_if(skin_area < _LEAST_SKIN_AREA, Flaw.COVERED if is_covered else Flaw.OFF_CENTRE)
    too_few = valley_area(limb, segmentation) < _LEAST_VEIN_AREA
    _refuse_if(too_few and segmentation.blurred > _LIKELY_BLURRED, Flaw.BLURRED)
    _refuse_if(too_few, Flaw.COVERED if is_covered else Flaw.FEW_VEINS)


def _is_plain_slope(canvas: Array) -> bool:
    """An unevenly lit wall has no edge and no vein, however soft."""
    smooth = blur(canvas, 2)
    return bool(np.median(np.abs(smooth - blur(smooth, 5))) < 0.003 * smooth.mean())


def valley_area(limb: Limb, segmentation: Segmentation) -> float:
    """How much of the vein map is darker than the skin on both its sides, away from any edge.

    The U-Net sees contrast normalised, and can read veins into shading or an edge's shadow.
    """
    smooth = blur(log_canvas(limb), 1)
    is_valley = cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, _VEIN_WIDTH) > _LEAST_VEIN_DEPTH
    skin = (segmentation.skin > 0.5).astype(np.uint8)
    inner = cv2.erode(skin, _EDGE_WIDTH, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    # Where a cushion was taken for part of the arm, the arm's own edge lies near the flank.
    middles, radii = limb.cylinder.middles[:, None], limb.cylinder.radii[:, None]
    is_facing = np.abs(_ACROSS - middles) < _FACING_SHARE * radii
    return float(
        np.vdot(segmentation.veins, ((inner > 0) & is_facing & is_valley).astype(np.float32))
    )


def vein_area_and_depth(limb: Limb, segmentation: Segmentation) -> tuple[float, float]:
    """Away from the limb's edge. The depth is in log intensity, so brightness does not move it."""
    inner = erode(limb.mask, 5)
    veins, between = segmentation.veins * inner, (segmentation.skin - segmentation.veins) * inner
    log_image = log_canvas(limb)
    dip = masked_blur(log_image, limb.mask, 3) - masked_blur(log_image, limb.mask, 0.7)
    on_veins, off_veins = (np.vdot(dip, where) / (where.sum() + 1) for where in (veins, between))
    return float(veins.sum()), float(on_veins - off_veins)


def richness(limb: Limb, segmentation: Segmentation) -> int:
    """From 0 to 100, for an operator: how much vein there is to go on. It decides nothing."""
    area, depth = vein_area_and_depth(limb, segmentation)
    return round(
        100 * math.sqrt(min(1, area / _AMPLE_VEIN_AREA) * min(1, depth / _AMPLE_VEIN_DEPTH))
    )


def _refuse_if(condition: bool | np.bool_, flaw: Flaw) -> None:
    if condition:
        raise PoorFrameError(flaw)
