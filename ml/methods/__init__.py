"""The published methods, by name. Each is imported only when it is asked for."""

from pathlib import Path
from typing import Any

from ml.engine.engine import Engine
from ml.engine.runtime import limit_threads
from ml.errors import EngineError
from ml.method import Method

SHIPPED = Path(__file__).with_name("weights")
OWN_MATCHER = "tflite:"
METHODS = {
    "carpus": "The engine that decides at this site",
    "unet-siamese": "U-Net and Siamese network, for wrists",
    "unet-cnn": "U-Net and CNN, for wrists",
    "wlpp-lbpv": "Wavelets and local binary patterns, for palms",
    "wlpp-lbpv:cosine": "The same, by cosine distance",
    "wlpp-lbpv:manhattan": "The same, by Manhattan distance",
    "wlpp-lbpv:aligned": "The same, after registering the two images",
    "mcmt": "Minutiae tree, for thermal faces",
    "mcmt:aligned": "The same, compared by its geometry",
    "carpus:thermal": "The engine's alignment, for thermal faces",
}


def load_method(name: str, weights: Path = SHIPPED) -> Method[Any]:
    """`weights` is a folder that `carpus train --method` wrote."""
    if name not in METHODS:
        raise EngineError(
            f"There is no method '{name}'. Use {', '.join(METHODS)}, or the path of a TFLite file."
        )
    limit_threads(1)
    family, _, variant = name.partition(":")
    if name == "carpus":
        return Engine.load()
    if family == "carpus":
        from ml.methods.thermal import ThermalEngine

        return ThermalEngine.load()
    if family == "mcmt":
        from ml.methods.mcmt import AlignedMcmt, Mcmt

        return AlignedMcmt() if variant else Mcmt()
    try:
        if name == "wlpp-lbpv:aligned":
            from ml.methods.wlpp_aligned import AlignedWlppLbpv

            return AlignedWlppLbpv.load(weights, "euclidean")
        if family == "wlpp-lbpv":
            from ml.methods.wlpp_lbpv import PublishedWlppLbpv

            return PublishedWlppLbpv.load(weights, variant or "euclidean")
        from ml.methods.unet_matchers import load_unet_matcher

        return load_unet_matcher(name, weights)
    except (OSError, ValueError, KeyError) as error:
        raise EngineError(
            f"{weights} holds no weights from `carpus train --method {family}`: {error}"
        ) from error


def load_own_matcher(name: str, content: bytes, weights: Path = SHIPPED) -> Method[Any]:
    """A user's TFLite file, which takes two masks and gives a probability."""
    from ml.methods.own_matcher import check_apart, own_matcher

    limit_threads(1)
    check_apart(content, weights)
    return own_matcher(OWN_MATCHER + name, content, weights)
