from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from webapp.accounts.roles import Right
from webapp.console.capturing import image_sources_in, station_choice
from webapp.console.forms.lab import StudyEvaluationForm, StudyForm, SubjectForm
from webapp.console.pages import post_data, refusal_as_message, submit_form
from webapp.console.permissions import StaffRequest, requires
from webapp.core.errors import Refusal
from webapp.lab import collecting, services, studies, study_export
from webapp.lab.collecting import Series
from webapp.lab.models import Study, StudyImage, Subject


@requires(Right.OPERATE)
def study_list(request: StaffRequest) -> HttpResponse:
    return render(request, "lab/studies.html", {"studies": Study.objects.with_counts()})


@requires(Right.ADMINISTER)
def add_study(request: StaffRequest) -> HttpResponse:
    form = StudyForm(post_data(request))
    if added := submit_form(form, studies.add_study, actor=request.user):
        return redirect(added)
    return render(request, "lab/add_study.html", {"form": form})


@requires(Right.OPERATE)
def study(request: StaffRequest, study_id: UUID) -> HttpResponse:
    study = get_object_or_404(Study.objects.with_counts(), pk=study_id)
    context = {
        "study": study,
        "progress": collecting.progress_of(study, list(study.subjects.taking_part())).items(),
        "withdrawn": study.subjects.exclude(withdrawn_at=None),
        "form": StudyEvaluationForm(study),
        "evaluations": study.evaluations.without_files(),
    }
    return render(request, "lab/study.html", context)


@require_POST
@requires(Right.ADMINISTER)
def remove_study(request: StaffRequest, study_id: UUID) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    services.remove(row=study, actor=request.user)
    messages.success(request, f"{study} is deleted, with its images and reports.")
    return redirect("studies")


@requires(Right.ADMINISTER)
def download(request: StaffRequest, study_id: UUID) -> HttpResponseBase:
    study = get_object_or_404(Study, pk=study_id)
    return study_export.download_study(study=study, actor=request.user)


@require_POST
@requires(Right.ADMINISTER)
def evaluate(request: StaffRequest, study_id: UUID) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    with refusal_as_message(request):
        if not (form := StudyEvaluationForm(study, request.POST)).is_valid():
            raise Refusal("invalid", "Choose at least one of the methods, and a bank, on offer.")
        started = services.evaluate_study(study=study, actor=request.user, **form.cleaned_data)
        return redirect(started)
    return redirect(study)


@requires(Right.OPERATE)
def add_subject(request: StaffRequest, study_id: UUID) -> HttpResponse:
    study, form = get_object_or_404(Study, pk=study_id), SubjectForm(post_data(request))
    if subject := submit_form(form, studies.add_subject, study=study, actor=request.user):
        messages.success(
            request,
            f"Their pseudonym is {subject}. Write it down for them: they need it to come back or "
            "to withdraw, since Carpus does not know their name.",
        )
        return redirect("collect", subject.pk, 1, study.sides[0])
    context = {"study": study, "form": form, "statement": study.consent_text}
    return render(request, "lab/add_subject.html", context)


@require_POST
@requires(Right.ADMINISTER)
def withdraw(request: StaffRequest, subject_id: UUID) -> HttpResponse:
    subject = get_object_or_404(Subject, pk=subject_id)
    studies.withdraw(subject=subject, actor=request.user)
    messages.success(
        request, f"{subject} has withdrawn. Delete their folders from any download of this study."
    )
    return redirect(subject.study)


@requires(Right.OPERATE)
def collect(request: StaffRequest, subject_id: UUID, session: int, side: str) -> HttpResponse:
    subject = get_object_or_404(Subject, pk=subject_id)
    if not subject.study.plans_for(session, side):
        raise Http404
    if subject.withdrawn_at:
        raise Refusal("withdrawn", f"{subject} has withdrawn from the study.")
    series, problems = Series(subject, session, side), []
    if "retake" in request.POST:
        image_id = request.POST["retake"]
        collecting.remove_capture(series=series, image_id=image_id, actor=request.user)
    elif request.method == "POST":
        problems = _add_captures(request, series)
    progress = collecting.progress_of(subject.study, [subject])[subject]
    images = list(series.images.filter(is_other_bank=False).defer("image"))
    unfinished = [each.series for each in progress if each.missing and each.series != series]
    context = {
        "study": subject.study,
        "series": series,
        "images": images,
        "blanks": range(subject.study.captures - len(images)),
        "next": min(unfinished, key=lambda each: each.session != session, default=None),
        "problems": problems,
    }
    if request.method == "POST":
        return render(request, "lab/series.html", context)
    return render(request, "lab/collect.html", context | station_choice(request))


def _add_captures(request: StaffRequest, series: Series) -> list[str]:
    """Add what was captured or uploaded, and return why any of it was refused."""
    problems = []
    try:
        for source in image_sources_in(request):
            try:
                if source.station:
                    collecting.capture_at(station=source.station, series=series, actor=request.user)
                else:
                    file = source.read_or_capture()
                    collecting.add_file(file=file, series=series, actor=request.user)
            except Refusal as refusal:
                problems.append(source.label + refusal.message)
    except Refusal as refusal:
        problems.append(refusal.message)
    return problems


@requires(Right.OPERATE)
def image(request: StaffRequest, image_id: UUID) -> HttpResponse:
    image = get_object_or_404(StudyImage, pk=image_id)
    return services.show_image(image=image, actor=request.user)
