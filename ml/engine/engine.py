"""Images in, templates and scores out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self, TypeVar

from ml.arrays import Array, to_bytes
from ml.engine import quality
from ml.engine.align import Alignment, align
from ml.engine.batch import align_all
from ml.engine.embedding import embed, embed_poses
from ml.engine.inputs import Segmentation, segment, siamese_input
from ml.engine.locate import Limb, locate, without_clutter
from ml.engine.model import Model
from ml.engine.pictures import overlay_picture, vein_picture
from ml.engine.runtime import limit_threads
from ml.engine.score import DEFAULT_THRESHOLD, search_threshold
from ml.engine.template import Template, pattern_of, quantise
from ml.errors import Flaw, PoorFrameError, TemplateError
from ml.method import Method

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


class Engine(Method[Template]):
    """Locate, U-Net, Siamese network, alignment, calibrated score. Threads may share one."""

    name = "carpus"
    threshold = DEFAULT_THRESHOLD

    def __init__(self, model: Model) -> None:
        self.model = model
        self.fitting = f"Model {model.version} was trained beforehand, and not fitted again here."

    @classmethod
    def load(cls, threads: int = 1, folder: Path | None = None) -> Self:
        """The model in `folder`, or in `CARPUS_MODEL_DIR`, or the shipped one.

        `threads` also becomes the limit of OpenCV and of BLAS, for the whole process.
        """
        limit_threads(threads)
        return cls(Model.load(folder, threads))

    @property
    def model_version(self) -> str:
        return self.model.version

    def search_threshold(self, hands: int) -> float:
        return search_threshold(self.threshold, hands)

    def extract(self, frame: Array) -> Template:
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

    def compare_all(
        self, probes: Sequence[Template], enrolments: Sequence[Sequence[Template]]
    ) -> Array:
        return self.model.calibration.evidence(align_all(probes, enrolments))

    def stages(self, frame: Array) -> dict[str, Array]:
        reading = self.read(frame)
        return {
            "Located": to_bytes(reading.limb.canvas * reading.limb.mask / 255),
            "Vein map": vein_picture(reading.segmentation),
            "Descriptors": to_bytes(0.5 + reading.template.pattern.descriptors[..., :6:2] / 5),
        }

    def overlay(self, probe: Array, reference: Array) -> Array:
        first, second = self.read(probe), self.read(reference)
        warp = self.match(first.template, [second.template]).alignment.warp
        return overlay_picture(first.segmentation, second.segmentation, warp)

    def rank(
        self, probe: Template, enrolments: Mapping[_Key, Sequence[Template]]
    ) -> list[tuple[_Key, Match]]:
        """Compare with each enrolment in full. The best comes first."""
        matches = [(key, self.match(probe, templates)) for key, templates in enrolments.items()]
        return sorted(matches, key=lambda pair: -pair[1].score)

    def odd_ones_out(self, samples: Sequence[Template]) -> list[int]:
        """The places of those outside the largest set that a chain of close matches joins."""
        left, sets = dict(enumerate(samples)), []
        while left:
            joined = [left.pop(min(left))]
            while close := [n for n, s in left.items() if self.compare(s, joined) >= _AGREEMENT]:
                joined += [left.pop(place) for place in close]
            sets.append(joined)
        return [place for place, sample in enumerate(samples) if sample not in max(sets, key=len)]

    def posed_embeddings(self, probe: Template) -> Array:
        return embed_poses(probe.pattern, self.model.head)
