"""Images in, templates and scores out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from ml.arrays import Array
from ml.engine import quality
from ml.engine.align import Alignment, align
from ml.engine.embedding import embed, embed_poses
from ml.engine.inputs import Segmentation, segment, siamese_input
from ml.engine.locate import Limb, locate, without_clutter
from ml.engine.model import Model
from ml.engine.runtime import limit_threads
from ml.engine.template import Template, pattern_of, quantise
from ml.errors import Flaw, PoorFrameError, TemplateError

_Key = TypeVar("_Key")

# Samples of one sitting are far more alike than this, and two people's rarely are.
_AGREEMENT = 3.5


@dataclass(frozen=True)
class Survey:
    """What is wrong with a frame, if anything, and as much as was found in it."""

    flaw: Flaw | None
    limb: Limb | None
    segmentation: Segmentation | None


@dataclass(frozen=True)
class Reading:
    limb: Limb
    segmentation: Segmentation
    template: Template


@dataclass(frozen=True)
class Match:
    score: float
    alignment: Alignment

    @property
    def sample(self) -> int:
        """Which of the enrolment's templates the score rests on."""
        return self.alignment.reference


class Engine:
    """Locate, U-Net, Siamese network, alignment, calibrated score. Threads may share one."""

    threshold = 5.0

    def __init__(self, model: Model) -> None:
        self.model = model

    @classmethod
    def load(cls, threads: int = 1, folder: Path | None = None) -> "Engine":
        """The model in `folder`, or in `CARPUS_MODEL_DIR`, or the shipped one.

        `threads` also becomes the limit of OpenCV and of BLAS, for the whole process.
        """
        limit_threads(threads)
        return cls(Model.load(folder, threads))

    @property
    def model_version(self) -> str:
        return self.model.version

    def search_threshold(self, hands: int) -> float:
        """Holds the chance that a stranger matches any of so many hands to 1 in 1,000."""
        return max(self.threshold, self.threshold - 2 + math.log10(max(hands, 1)))

    def extract(self, frame: Array) -> Template:
        """From a grey uint8 array. Raises `PoorFrameError`, with advice, on a poor frame."""
        return self.read(frame).template

    def read(self, frame: Array) -> Reading:
        survey = self.survey(frame)
        if survey.flaw:
            raise PoorFrameError(survey.flaw)
        assert survey.limb
        assert survey.segmentation
        descriptors = self.describe(survey.limb, survey.segmentation)
        template = self.template_from(descriptors, survey.segmentation.skin, survey.limb.is_crop)
        return Reading(survey.limb, survey.segmentation, template)

    def survey(self, frame: Array) -> Survey:
        """The first half of `extract`, cheap enough to guide a live preview."""
        limb = segmentation = None
        try:
            quality.check_frame(frame)
            limb = locate(frame)
            quality.check_limb(frame, limb)
            segmentation = self.segment(limb)
            if bare_limb := without_clutter(frame, limb, segmentation.skin):
                limb, segmentation = bare_limb, self.segment(bare_limb)
                quality.check_limb(frame, limb)
            quality.check_segmentation(limb, segmentation)
        except PoorFrameError as error:
            return Survey(error.flaw, limb, segmentation)
        return Survey(None, limb, segmentation)

    def segment(self, limb: Limb) -> Segmentation:
        return segment(limb, self.model.unet)

    def describe(self, limb: Limb, segmentation: Segmentation) -> Array:
        return self.model.encoder(siamese_input(segmentation))["descriptors"]

    def template_from(self, descriptors: Array, skin: Array, is_crop: bool = False) -> Template:
        levels, mask = quantise(descriptors, skin)
        embedding = embed(pattern_of(levels, mask), self.model.head)
        return Template(self.model_version, is_crop, embedding, mask, levels)

    def compare(self, probe: Template, enrolment: Sequence[Template]) -> float:
        """The estimated -log10 of the chance that a stranger scores as high: from 0 upwards."""
        return self.match(probe, enrolment).score

    def match(self, probe: Template, enrolment: Sequence[Template]) -> Match:
        if not enrolment:
            raise ValueError("An enrolment needs at least one template.")
        if any(each.model_version != self.model_version for each in (probe, *enrolment)):
            raise TemplateError("This template is of another model. Extract it again.")
        alignment = align(probe.pattern, [template.pattern for template in enrolment])
        return Match(float(self.model.calibration.evidence(alignment.merit)), alignment)

    def rank(
        self, probe: Template, enrolments: Mapping[_Key, Sequence[Template]]
    ) -> list[tuple[_Key, Match]]:
        """Compare with each enrolment in full. The best comes first."""
        matches = [(key, self.match(probe, templates)) for key, templates in enrolments.items()]
        return sorted(matches, key=lambda pair: -pair[1].score)

    def agree(self, samples: Sequence[Template]) -> bool:
        """Whether a chain of close matches joins all the samples into one wrist."""
        joined, left = list(samples[:1]), list(samples[1:])
        while left:
            close = [sample for sample in left if self.compare(sample, joined) >= _AGREEMENT]
            if not close:
                return False
            joined += close
            left = [sample for sample in left if sample not in close]
        return True

    def posed_embeddings(self, probe: Template) -> Array:
        return embed_poses(probe.pattern, self.model.head)
