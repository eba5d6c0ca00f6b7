"""A study as a ZIP file that `evaluate` and `train` read, with its data sheet."""

from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.text import slugify

from ml.evaluation.datasets import OTHER_BANKS
from webapp import __version__
from webapp.audit import trail
from webapp.audit.models import Action
from webapp.core.exports import csv_chunks, download, zip_chunks
from webapp.core.models import SiteRecord
from webapp.lab.collecting import progress_of
from webapp.lab.models import Study, StudyImage

_COLUMNS = ("file", "subject", "side", "session", "capture", "bank_nm", "station", "captured_at")


def download_study(*, study: Study, actor: trail.AuditActor) -> StreamingHttpResponse:
    trail.record(actor, Action.STUDY_DOWNLOADED, study)
    return download(f"{slugify(study.name) or 'study'}.zip", zip_chunks(_files(study)))


def _files(study: Study) -> Iterator[tuple[str, bytes]]:
    rows = []
    for image_id in list(study.images.values_list("pk", flat=True)):
        # One by one, so that a withdrawal during a long download counts from that moment.
        for image in StudyImage.objects.filter(pk=image_id).select_related("subject"):
            name = (f"{OTHER_BANKS}/{image.bank}nm/" if image.is_other_bank else "") + image.path
            label = (image.subject.pseudonym, image.side, image.session, image.number)
            rows.append((name, *label, image.bank or "", image.station, image.created_at))
            yield name, image.unseal("image")
    yield "images.csv", b"".join(csv_chunks(_COLUMNS, rows))
    yield "DATASHEET.md", _data_sheet(study, len(rows)).encode()


def _data_sheet(study: Study, images: int) -> str:
    progress = progress_of(study, list(study.subjects.taking_part()))
    context = {
        "study": study,
        "images": images,
        "subjects": len(progress),
        "missing": [each for own in progress.values() for each in own if each.missing],
        "withdrawn": study.subjects.exclude(withdrawn_at=None),
        "part": SiteRecord.current().get_part_display().lower(),
        "now": timezone.now(),
        "version": __version__,
        "other_banks": OTHER_BANKS,
    }
    return render_to_string("lab/data_sheet.md", context)
