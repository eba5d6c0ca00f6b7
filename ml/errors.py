"""Everything that `ml` raises on purpose. Each message is fit to show to a user."""

from enum import StrEnum


class EngineError(Exception):
    """The root of this package's errors."""


class UnreadableImageError(EngineError):
    """The file is no image, or is damaged."""


class ImageTooLargeError(UnreadableImageError):
    """The file is past a stated limit."""


class TemplateError(EngineError):
    """A template is damaged, or belongs to another format or model."""


class DataSetError(EngineError):
    """A folder of images cannot be used."""


class MatcherError(EngineError):
    """A user's TFLite file cannot match two masks."""


class Flaw(StrEnum):
    NO_WRIST = "no_wrist"
    NO_FACE = "no_face"
    TOO_FAR = "too_far"
    OFF_CENTRE = "off_centre"
    TOO_DARK = "too_dark"
    TOO_BRIGHT = "too_bright"
    BLURRED = "blurred"
    FEW_VEINS = "few_veins"
    COVERED = "covered"

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    Flaw.NO_WRIST: "No wrist is in view. Hold a bare wrist in front of the camera.",
    Flaw.NO_FACE: "No face is in view. It must be warmer than its background.",
    Flaw.TOO_FAR: "The wrist is too small in the frame. Move it closer.",
    Flaw.OFF_CENTRE: "Too little of the wrist is in view. Move it to the middle of the frame.",
    Flaw.TOO_DARK: "The frame is too dark. Hold the wrist closer, and check the LEDs.",
    Flaw.TOO_BRIGHT: "The frame is too bright. Move the wrist back, or shade the station.",
    Flaw.BLURRED: "The frame is blurred. Hold the wrist still, and check the focus.",
    Flaw.FEW_VEINS: "Too few veins are visible. Show more bare skin, flat to the camera.",
    Flaw.COVERED: "A band or a sleeve hides too much of the wrist. Move it out of the way.",
}


class PoorFrameError(EngineError):
    """The image is readable, but no decision can rest on it."""

    def __init__(self, flaw: Flaw) -> None:
        super().__init__(flaw)
        self.flaw = flaw

    def __str__(self) -> str:
        return self.flaw.advice
