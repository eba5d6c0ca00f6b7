"""Images in, templates and scores out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self, TypeVar

from ml.arrays import Array, to_bytes
from ml.engine import quality
from ml.engine.align import Alignment, Pattern, align, more_alignments
from ml.engine.batch import compare_in_blocks
from ml.engine.comparator import merit_of
from ml.engine.embedding import embed, embed_poses
from ml.engine.fixed_pattern import is_unmoved, may_rest_on_dirt, without_fixed_pattern
from ml.engine.inputs import Segmentation, segment, siamese_input
from ml.engine.limb import Limb
from ml.engine.locate import locate
from ml.engine.model import Model
from ml.engine.pictures import overlay_picture, vein_picture
from ml.engine.runtime import limit_threads
from ml.engine.score import DEFAULT_THRESHOLD, search_threshold
from ml.engine.template import UNKNOWN_GEOMETRY, Template, descriptors_of, geometry_of, quantise
from ml.errors import Flaw, PoorFrameError, TemplateError
from ml.method import Method

_Key = TypeVar("_Key")

# Samples of one sitting are far more alike than this, and two people's rarely are.
_AGREEMENT = 3.5
# A lower score opens nothing, so it is not worth a look at other people's templates.
_WORTH_CHECKING = 3.0
# One stranger in a hundred reaches the first, and the second opens everything. Between them it pays
# to look for a better alignment.
_LEAST_DOUBTFUL_MERIT, _AMPLE_MERIT = 1.65, 4.2
# About what so many more tries give a stranger by chance.
_PRICE_OF_MORE_ALIGNMENTS = 0.2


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
    merit: float
    alignment: Alignment

    @property
    def sample(self) -> int:
        """Which of the enrolment's templates the score rests on."""
        return self.alignment.reference


class Engine(Method[Template]):
    """Locator, U-Net, Siamese network, alignment, calibrated score. Threads may share one."""

    name = "carpus"
    threshold = DEFAULT_THRESHOLD
    minds_dirt = True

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
        geometry = geometry_of(survey.limb, frame.shape[1])
        template = self.template_from(
            descriptors, survey.segmentation.skin, survey.limb.is_crop, geometry
        )
        return Reading(survey.limb, survey.segmentation, template)

    def survey(self, frame: Array) -> Survey:
        """The first half of `extract`, cheap enough to guide a live preview."""
        limb = segmentation = None
        try:
            quality.check_frame(frame)
            limb = self.locate(frame)
            quality.check_limb(frame, limb)
            segmentation = self.segment(limb)
            quality.check_segmentation(limb, segmentation)
        except PoorFrameError as error:
            return Survey(error.flaw, limb, segmentation)
        return Survey(None, limb, segmentation)

    def locate(self, frame: Array) -> Limb:
        try:
            return locate(frame, self.model.locator)
        except PoorFrameError:
            quality.check_silhouette(frame)
            raise

    def segment(self, limb: Limb) -> Segmentation:
        return segment(limb, self.model.unet)

    def describe(self, limb: Limb, segmentation: Segmentation) -> Array:
        return self.model.encoder(siamese_input(segmentation))["descriptors"]

    def template_from(
        self,
        descriptors: Array,
        skin: Array,
        is_crop: bool = False,
        geometry: Array = UNKNOWN_GEOMETRY,
    ) -> Template:
        levels, mask = quantise(descriptors, skin)
        embedding = embed(descriptors_of(levels), self.model.head)
        return Template(self.model_version, is_crop, embedding, mask, levels, geometry)

    def compare(self, probe: Template, enrolment: Sequence[Template]) -> float:
        """The estimated -log10 of the chance that a stranger scores as high: from 0 upwards."""
        return self.match(probe, enrolment).score

    def match(
        self,
        probe: Template,
        enrolment: Sequence[Template],
        witnesses: Callable[[], Sequence[Template]] = tuple,
    ) -> Match:
        """`witnesses` gives other people's templates, from about when the enrolment was made.

        What they share with either side at the same place in the frame is left out of the score.
        """
        if not enrolment:
            raise ValueError("An enrolment needs at least one template.")
        if any(each.model_version != self.model_version for each in (probe, *enrolment)):
            raise TemplateError("This template is of another model. Extract it again.")
        match = self._aligned(probe.pattern, [sample.pattern for sample in enrolment])
        return self._without_dirt(match, probe, enrolment, witnesses) if self.minds_dirt else match

    def _without_dirt(
        self,
        match: Match,
        probe: Template,
        enrolment: Sequence[Template],
        witnesses: Callable[[], Sequence[Template]],
    ) -> Match:
        if match.score < _WORTH_CHECKING:
            return match
        reference = enrolment[match.sample]
        dirt_could_help = is_unmoved(probe, reference, match.alignment)
        if match.merit > _AMPLE_MERIT and not dirt_could_help:
            return match
        clean = partial(without_fixed_pattern, witnesses=witnesses(), may_mask=dirt_could_help)
        if cleaned := clean(probe):
            return self._aligned(cleaned, [clean(each) or each.pattern for each in enrolment])
        if may_rest_on_dirt(probe, enrolment, match.alignment):
            cleaned = without_fixed_pattern(probe, [reference])
        return self._aligned(cleaned, [each.pattern for each in enrolment]) if cleaned else match

    def _aligned(self, probe: Pattern, samples: Sequence[Pattern]) -> Match:
        best = self._scored(align(probe, samples))
        if _LEAST_DOUBTFUL_MERIT < best.merit < _AMPLE_MERIT:
            for alignment in more_alignments(probe, samples):
                match = self._scored(alignment, _PRICE_OF_MORE_ALIGNMENTS)
                best = max(best, match, key=lambda each: each.merit)
                if best.merit > _AMPLE_MERIT:
                    break
        return best

    def _scored(self, alignment: Alignment, price: float = 0) -> Match:
        merit = self.merit(alignment) - price
        return Match(float(self.model.calibration.evidence(merit)), merit, alignment)

    def merit(self, alignment: Alignment) -> float:
        return merit_of(alignment, self.model.comparator)

    def compare_all(
        self, probes: Sequence[Template], enrolments: Sequence[Sequence[Template]]
    ) -> Array:
        return self.model.calibration.evidence(self.all_merits(probes, enrolments))

    def all_merits(
        self, probes: Sequence[Template], enrolments: Sequence[Sequence[Template]]
    ) -> Array:
        """Probes x enrolments, as on a site where these were enrolled in this order."""
        return compare_in_blocks(self._merit_among, probes, enrolments)

    def _merit_among(
        self, probe: Template, enrolment: Sequence[Template], witnesses: list[Template]
    ) -> float:
        return self.match(probe, enrolment, witnesses.copy).merit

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
        self,
        probe: Template,
        enrolments: Mapping[_Key, Sequence[Template]],
        witnesses: Callable[[_Key], Sequence[Template]] = lambda _: (),
    ) -> list[tuple[_Key, Match]]:
        """Compare with each enrolment in full. The best comes first."""
        matches = [
            (key, self.match(probe, templates, partial(witnesses, key)))
            for key, templates in enrolments.items()
        ]
        return sorted(matches, key=lambda pair: -pair[1].score)

    def odd_ones_out(self, samples: Sequence[Template]) -> list[int]:
        """The places of those outside the largest set that a chain of close matches joins."""
        left, sets = dict(enumerate(samples)), []
        while left:
            joined = [left.pop(min(left))]
            while close := [n for n, sample in left.items() if self._agrees(sample, joined)]:
                joined += [left.pop(place) for place in close]
            sets.append(joined)
        return [place for place, sample in enumerate(samples) if sample not in max(sets, key=len)]

    def _agrees(self, sample: Template, others: Sequence[Template]) -> bool:
        """With no look for dirt, since a hand that is held still stays in place as dirt does."""
        return self._aligned(sample.pattern, [each.pattern for each in others]).score >= _AGREEMENT

    def posed_embeddings(self, probe: Template) -> Array:
        return embed_poses(probe.pattern, self.model.head)
