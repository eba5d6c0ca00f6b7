"""Compare a probe with enrolments: one person's, or everybody's."""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, Max

from ml import Gallery, Match, Template
from ml.engine.gallery import summarise
from ml.errors import PoorFrameError
from webapp.core.vault import VaultError
from webapp.matching.engine import engine, scoring_engine
from webapp.matching.models import Enrolment, GalleryChange, Sample
from webapp.matching.samples import template_of

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Candidate:
    score: float
    sample: Sample


class Shelf:
    """The templates of the enrolments that one search looks at."""

    def __init__(self) -> None:
        self._samples: dict[UUID, list[Sample]] = defaultdict(list)

    def fetch(self, enrolment_ids: Iterable[UUID]) -> dict[UUID, list[Template]]:
        templates: dict[UUID, list[Template]] = defaultdict(list)
        # The seal binds a sample to its person, so this binds it to that person's enrolments.
        samples = Sample.objects.filter(enrolment__in=enrolment_ids, person=F("enrolment__person"))
        for sample in samples.defer("image"):
            assert sample.enrolment_id
            try:
                # A new model may refuse a sample that the old one took.
                with suppress(PoorFrameError):
                    templates[sample.enrolment_id].append(template_of(sample))
                    self._samples[sample.enrolment_id].append(sample)
            except VaultError as error:
                # One damaged row must not shut the door on everybody else.
                logger.error("%s", error)
        return {enrolment_id: found for enrolment_id, found in templates.items() if found}

    def candidates(self, matches: list[tuple[UUID, Match]]) -> list[Candidate]:
        return [Candidate(match.score, self._samples[key][match.sample]) for key, match in matches]


def compare_with(probe: Template, enrolment_ids: Iterable[UUID]) -> list[Candidate]:
    """The best first."""
    shelf = Shelf()
    return shelf.candidates(scoring_engine().rank(probe, shelf.fetch(enrolment_ids)))


def store_summary(enrolment: Enrolment, templates: list[Template]) -> None:
    enrolment.model_version = engine().model_version
    enrolment.seal("summary", summarise(templates))
    Enrolment.objects.filter(pk=enrolment.pk).update(
        summary=enrolment.summary, model_version=enrolment.model_version
    )


def latest_change() -> int:
    return GalleryChange.objects.aggregate(latest=Max("pk"))["latest"] or 0


class Index:
    """This process's copy of the active enrolments' summaries. It catches up before a search."""

    def __init__(self) -> None:
        self._gallery: Gallery[UUID] = Gallery()
        self._seen: int | None = None
        self._lock = threading.Lock()

    def search(self, probe: Template) -> tuple[list[Candidate], float]:
        """The likeliest enrolments, best first, and the threshold for a search of this size."""
        self.catch_up()
        shelf = Shelf()
        matches = self._gallery.search(scoring_engine(), probe, shelf.fetch)
        return shelf.candidates(matches), engine().search_threshold(len(self._gallery))

    def catch_up(self) -> None:
        with self._lock:
            latest = latest_change()
            if latest == self._seen:
                return
            enrolments = Enrolment.objects.active().only("person_id", "model_version", "summary")
            if self._seen is not None:
                changed = GalleryChange.objects.filter(pk__gt=self._seen).values("enrolment_id")
                for change in changed:
                    self._gallery.remove(change["enrolment_id"])
                enrolments = enrolments.filter(pk__in=changed)
            for enrolment in list(enrolments):
                self._add(enrolment)
            self._seen = latest

    def _add(self, enrolment: Enrolment) -> None:
        if enrolment.model_version != engine().model_version:
            templates = Shelf().fetch([enrolment.pk]).get(enrolment.pk)
            if not templates:
                logger.error("No sample of the %s is usable. Enrol it again.", enrolment)
                return
            store_summary(enrolment, templates)
        try:
            self._gallery.put(enrolment.pk, enrolment.unseal("summary"))
        except VaultError as error:
            logger.error("%s", error)


index = Index()
