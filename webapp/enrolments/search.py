"""Compare a probe with enrolments: one person's, or everybody's."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from uuid import UUID

from django.db.models import F, QuerySet, Subquery

from ml import Engine, Gallery, Match, Template
from ml.engine.fixed_pattern import WITNESSES
from ml.engine.gallery import summarise
from ml.errors import PoorFrameError, TemplateError
from webapp.core.database import write_transaction
from webapp.core.engine import engine
from webapp.core.errors import Refusal
from webapp.core.vault import VaultError
from webapp.enrolments import damage
from webapp.enrolments.models import Enrolment, GalleryChange, Sample
from webapp.enrolments.samples import template_of
from webapp.people.models import Person

logger = logging.getLogger(__name__)

# So few enrolments of another model are rebuilt on the spot, in about a second.
_MOST_REBUILT_FOR_A_SEARCH = 20
# The seal binds a sample to its person, so this binds it to that person's enrolments.
_ENROLLED_SAMPLES = (
    Sample.objects.filter(enrolment__is_active=True, enrolment__person=F("person"))
    .only("person", "enrolment", "template", "template_format", "model_version")
    .order_by()
)
_CHANGES_NEWEST_FIRST = GalleryChange.objects.order_by("-pk").values_list("pk", flat=True)
# Gives templates of the latest people at a station, other than this one.
RecentTemplates = Callable[[UUID], list[Template]]


def _nobody(_: UUID) -> list[Template]:
    return []


@dataclass(frozen=True)
class Candidate:
    score: float
    sample: Sample


@dataclass(frozen=True)
class SearchResult:
    """What a search found.

    `candidates` has the best first. A search is not complete while templates are rebuilt. It is
    faulty if a template would not open, and outdated if an enrolment went while it ran.
    """

    candidates: list[Candidate]
    searched: int
    is_complete: bool = True
    is_faulty: bool = False
    is_outdated: bool = False


def rebuilding_refusal() -> Refusal:
    message = "The templates are being rebuilt for a new model. Use Verify, or try again later."
    return Refusal("rebuilding", message, HTTPStatus.SERVICE_UNAVAILABLE)


def enrolled_samples() -> QuerySet[Sample]:
    return _ENROLLED_SAMPLES.all()


class TemplateLoader:
    """Decrypts the templates that one search looks at, and remembers their samples."""

    def __init__(
        self, recent_templates: RecentTemplates = _nobody, among: QuerySet[Person] | None = None
    ) -> None:
        self._recent_templates, self._among = recent_templates, among
        self._samples: dict[UUID, list[Sample]] = defaultdict(list)
        self.damaged: set[UUID] = set()
        self.has_lost_any = False

    def fetch(self, enrolment_ids: Iterable[UUID]) -> dict[UUID, list[Template]]:
        wanted = set(enrolment_ids)
        if self._among is not None:
            others = Enrolment.objects.filter(pk__in=wanted).exclude(person__in=self._among)
            wanted -= set(others.values_list("pk", flat=True))
        samples = list(enrolled_samples().filter(enrolment__in=wanted))
        if missing := wanted - {sample.enrolment_id for sample in samples}:
            self.has_lost_any = True
            emptied = Enrolment.objects.active().filter(pk__in=missing)
            self.damaged.update(emptied.values_list("pk", flat=True))
        return self.open(samples)

    def open(self, samples: Iterable[Sample]) -> dict[UUID, list[Template]]:
        templates: dict[UUID, list[Template]] = defaultdict(list)
        for sample in samples:
            assert sample.enrolment_id
            try:
                # A new model may refuse a sample that the old one took.
                with suppress(PoorFrameError, Sample.DoesNotExist):
                    templates[sample.enrolment_id].append(template_of(sample))
                    self._samples[sample.enrolment_id].append(sample)
            except (VaultError, TemplateError) as error:
                # One damaged row must not shut the door on everybody else.
                logger.error("%s", error)
                self.damaged.add(sample.enrolment_id)
        damage.report(self.damaged)
        return {enrolment_id: found for enrolment_id, found in templates.items() if found}

    def witnesses(self, enrolment_id: UUID) -> list[Template]:
        """Other people's templates that may show the same dirt as this enrolment."""
        sample = self._samples[enrolment_id][0]
        others = Enrolment.objects.active().exclude(person=sample.person_id)
        made_at = Subquery(Enrolment.objects.filter(pk=enrolment_id).values("created_at"))
        before = others.filter(created_at__lte=made_at).order_by("-created_at")
        after = others.filter(created_at__gt=made_at).order_by("created_at")
        nearest = [
            pk
            for side in (before, after)
            for pk in side.values_list("pk", flat=True)[: WITNESSES // 2]
        ]
        one_each = {
            each.enrolment_id: each for each in enrolled_samples().filter(enrolment__in=nearest)
        }
        enrolled = [own[0] for own in TemplateLoader().open(one_each.values()).values()]
        return enrolled + self._recent_templates(sample.person_id)

    def candidates(self, matches: list[tuple[UUID, Match]]) -> list[Candidate]:
        return [Candidate(match.score, self._samples[key][match.sample]) for key, match in matches]


def compare_with(scoring: Engine, probe: Template, samples: Iterable[Sample]) -> list[Candidate]:
    """Score a probe against each enrolment that these samples belong to, best first."""
    loader = TemplateLoader()
    return loader.candidates(scoring.rank(probe, loader.open(samples), loader.witnesses))


def search_person(
    scoring: Engine,
    probe: Template,
    person_id: UUID | None,
    recent_templates: RecentTemplates = _nobody,
) -> SearchResult:
    """Score a probe against one person's enrolments."""
    loader, samples = TemplateLoader(recent_templates), enrolled_samples().filter(person=person_id)
    candidates = loader.candidates(scoring.rank(probe, loader.open(samples), loader.witnesses))
    has_none_usable = (
        not candidates and Enrolment.objects.active().filter(person=person_id).exists()
    )
    return SearchResult(candidates, 1, is_faulty=bool(loader.damaged) or has_none_usable)


def publish_to_index(enrolment: Enrolment, templates: list[Template], **changes: str) -> None:
    """Store an enrolment's summary, and tell the indexes. Call it in a transaction."""
    if templates:
        enrolment.seal("summary", summarise(templates))
    Enrolment.objects.filter(pk=enrolment.pk).update(
        summary=enrolment.summary if templates else b"",
        model_version=engine().model_version,
        **changes,
    )
    GalleryChange.objects.create(enrolment_id=enrolment.pk)


def rebuild(enrolment: Enrolment) -> None:
    loader = TemplateLoader()
    templates = loader.fetch([enrolment.pk]).get(enrolment.pk, [])
    reason = damage.BEYOND_REPAIR if loader.damaged else "" if templates else "unusable"
    if not templates:
        logger.error("No sample of the %s is usable. Enrol it again.", enrolment)
    with write_transaction():
        publish_to_index(enrolment, templates, reason=reason)


def latest_change() -> int:
    return next(iter(_CHANGES_NEWEST_FIRST[:1]), 0)


class SearchIndex:
    """This process's copy of the active enrolments' summaries. It catches up before a search."""

    def __init__(self) -> None:
        self._gallery: Gallery[UUID] = Gallery()
        self._of_another_model: set[UUID] = set()
        self._unopened: set[UUID] = set()
        self._seen: int | None = None
        self._lock = threading.Lock()

    def search(
        self,
        scoring: Engine,
        probe: Template,
        recent_templates: RecentTemplates = _nobody,
        among: QuerySet[Person] | None = None,
    ) -> SearchResult:
        """Search everybody, or compare only those of the short list who are `among` these."""
        self.catch_up()
        if 0 < len(self._of_another_model) <= _MOST_REBUILT_FOR_A_SEARCH:
            for enrolment in Enrolment.objects.filter(pk__in=self._of_another_model.copy()):
                rebuild(enrolment)
            self.catch_up()
        loader, left_out = TemplateLoader(recent_templates, among), len(self._of_another_model)
        matches = self._gallery.search(scoring, probe, loader.fetch, loader.witnesses)
        return SearchResult(
            loader.candidates(matches),
            len(self._gallery) + left_out,
            is_complete=not left_out,
            is_faulty=bool(loader.damaged or self._unopened),
            is_outdated=loader.has_lost_any,
        )

    def catch_up(self) -> None:
        with self._lock:
            latest = latest_change()
            if latest == self._seen:
                return
            enrolments = Enrolment.objects.active().only(
                "person_id", "model_version", "summary", "reason"
            )
            changed: set[UUID] = set()
            if self._seen is not None:
                ids = GalleryChange.objects.filter(pk__gt=self._seen).values_list(
                    "enrolment_id", flat=True
                )
                changed, enrolments = set(ids), enrolments.filter(pk__in=ids)
            for enrolment in enrolments.iterator():
                self._add(enrolment)
                changed.discard(enrolment.pk)
            for enrolment_id in changed:
                self._gallery.remove(enrolment_id)
            self._of_another_model -= changed
            self._unopened -= changed
            self._seen = latest
            damage.report(self._unopened)

    def _add(self, enrolment: Enrolment) -> None:
        self._unopened.discard(enrolment.pk)
        if enrolment.model_version != engine().model_version:
            self._of_another_model.add(enrolment.pk)
            self._gallery.remove(enrolment.pk)
            return
        self._of_another_model.discard(enrolment.pk)
        try:
            if enrolment.reason != "unusable":
                self._gallery.put(enrolment.pk, enrolment.unseal("summary"))
        except VaultError as error:
            logger.error("%s", error)
            self._gallery.remove(enrolment.pk)
            self._unopened.add(enrolment.pk)


index = SearchIndex()
